package cepbench.flink;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.watermark.LongWatermark;
import org.apache.flink.runtime.event.WatermarkEvent;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactoryUtil;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.util.OutputTag;

/** An operator's output that lets only the last copy of each marker through, and leaves all else as it is. */
final class MarkerGate<T> implements Output<StreamRecord<T>> {
    private final Map<Long, Integer> seen = new HashMap<>();
    private final Output<StreamRecord<T>> out;
    private final int copies;
    private final String name;

    /**
     * Makes Flink's own operator, with a gate behind it.
     *
     * @param sender the operator's node if its markers need a name of their own, otherwise null
     */
    record Factory<T>(StreamOperatorFactory<T> factory, int copies, Integer sender)
            implements StreamOperatorFactory<T> {
        @Override
        public <O extends StreamOperator<T>> O createStreamOperator(StreamOperatorParameters<T> parameters) {
            @SuppressWarnings("unchecked")
            StreamTask<T, ?> task = (StreamTask<T, ?>) parameters.getContainingTask();
            String name = sender == null ? Markers.NAME : Markers.senderName(sender, task.getIndexInSubtaskGroup());
            return StreamOperatorFactoryUtil.<T, O>createOperator(factory, task, parameters.getStreamConfig(),
                    new MarkerGate<>(parameters.getOutput(), copies, name), parameters.getOperatorEventDispatcher()).f0;
        }

        @Override
        public void setChainingStrategy(ChainingStrategy strategy) {
            factory.setChainingStrategy(strategy);
        }

        @Override
        public ChainingStrategy getChainingStrategy() {
            return factory.getChainingStrategy();
        }

        @Override
        @SuppressWarnings("rawtypes")
        public Class<? extends StreamOperator> getStreamOperatorClass(ClassLoader loader) {
            return factory.getStreamOperatorClass(loader);
        }
    }

    private MarkerGate(Output<StreamRecord<T>> out, int copies, String name) {
        this.out = out;
        this.copies = copies;
        this.name = name;
    }

    @Override
    public void emitWatermark(WatermarkEvent event) {
        long marker = Markers.value(event);
        if (seen.merge(marker, 1, Integer::sum) == copies) {
            seen.remove(marker);
            out.emitWatermark(new WatermarkEvent(new LongWatermark(marker, name), false));
        }
    }

    @Override
    public void emitWatermark(Watermark watermark) {
        out.emitWatermark(watermark);
    }

    @Override
    public void emitWatermarkStatus(WatermarkStatus status) {
        out.emitWatermarkStatus(status);
    }

    @Override
    public void emitLatencyMarker(LatencyMarker marker) {
        out.emitLatencyMarker(marker);
    }

    @Override
    public void emitRecordAttributes(RecordAttributes attributes) {
        out.emitRecordAttributes(attributes);
    }

    @Override
    public void collect(StreamRecord<T> row) {
        out.collect(row);
    }

    @Override
    public <X> void collect(OutputTag<X> tag, StreamRecord<X> row) {
        out.collect(tag, row);
    }

    @Override
    public void close() {
        out.close();
    }
}
