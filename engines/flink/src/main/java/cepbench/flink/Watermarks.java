package cepbench.flink;

import cepbench.kit.Batch;
import cepbench.kit.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.eventtime.BoundedOutOfOrdernessWatermarks;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;

/**
 * The stream's watermark, from Flink's own generator for bounded out-of-orderness. Events in time order have a bound
 * of zero. The generator is asked after each event, and not on a timer, so that the same events are late in every run.
 */
final class Watermarks implements WatermarkOutput {
    private WatermarkGenerator<Event> generator;
    private long lateness = -1;
    private long watermark = Event.NO_TIME;
    private long highest = Event.NO_TIME;

    /** No event with this time or less will be admitted. */
    long current() {
        return watermark;
    }

    /** The highest time of an event or a watermark so far. */
    long reached() {
        return Math.max(watermark, highest);
    }

    /** How much earlier than one before it an admitted event may be, in milliseconds. */
    long lateness() {
        return lateness;
    }

    /** Returns the events that are not late, still in order of arrival. Flink's operators sort them. */
    List<Event> admit(Batch batch) {
        long bound = batch.lateness() == Batch.IN_ORDER ? 0 : batch.lateness();
        if (bound != lateness) {
            lateness = bound;
            generator = new BoundedOutOfOrdernessWatermarks<>(Duration.ofMillis(bound));
        }
        List<Event> admitted = new ArrayList<>(batch.events().size());
        for (Event event : batch.events()) {
            if (event.time() > watermark) {
                admitted.add(event);
                highest = Math.max(highest, event.time());
                generator.onEvent(event, event.time(), this);
                generator.onPeriodicEmit(this);
            }
        }
        watermark = Math.max(watermark, batch.completeThrough());
        return admitted;
    }

    @Override
    public void emitWatermark(Watermark next) {
        watermark = Math.max(watermark, next.getTimestamp());
    }

    @Override
    public void markIdle() {
    }

    @Override
    public void markActive() {
    }
}
