package cepbench.flink;

import cepbench.kit.Event;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Gives a job's events their {@code _rowtime}, and the job its watermarks. */
interface Clock {
    /** The rowtime of the next event. */
    long stamp(long time);

    /** The same, where later events may be earlier than this one by up to the lateness. */
    default long stamp(long time, long lateness) {
        return stamp(time);
    }

    /** The highest watermark that is safe when no later event has this time or less, or {@link Event#NO_TIME}. */
    long watermark(long complete);

    /** Rowtime is the event's time. */
    final class EventTime implements Clock {
        @Override
        public long stamp(long time) {
            return time;
        }

        @Override
        public long watermark(long complete) {
            return complete;
        }
    }

    /**
     * Rowtime is a millisecond after the event's time, and so never 0. OVER drops a row at rowtime 0 as late, and
     * MATCH_RECOGNIZE sets no timer to end an attempt that starts there.
     */
    final class Positive implements Clock {
        @Override
        public long stamp(long time) {
            return time + 1;
        }

        @Override
        public long watermark(long complete) {
            return complete == Event.NO_TIME || complete == Long.MAX_VALUE ? complete : complete + 1;
        }
    }

    /**
     * Rowtime runs a million times as fast as event time, and the events of one millisecond take successive values.
     * So Flink's own aggregates in OVER RANGE tell them apart, at the price of a scan of the window for each event.
     * Ties use only the first half of their millisecond, so a window's edge can lie safely in the second.
     */
    final class Distinct implements Clock {
        private static final long TICKS = 1_000_000;
        private static final long MAX_TIES = TICKS / 2;

        /** A century. That leaves room in 64 bits for the timers of a window that is as long again. */
        private static final long MAX_SPAN = 36_525L * 24 * 60 * 60 * 1000;

        private long first = Event.NO_TIME;

        /** For each time that may still come, the ticks by which its last event lies after its first. */
        private final NavigableMap<Long, Long> lastTicks = new TreeMap<>();

        @Override
        public long stamp(long time) {
            return stamp(time, 0);
        }

        @Override
        public long stamp(long time, long lateness) {
            first = first == Event.NO_TIME ? Math.max(time - lateness, 0) : first;
            long ties = lastTicks.merge(time, 0L, (ticks, unused) -> ticks + 1);
            while (lastTicks.firstKey() < time - lateness) {
                lastTicks.pollFirstEntry();
            }
            if (ties == MAX_TIES || time - first > MAX_SPAN) {
                throw new IllegalStateException(
                        "with distinct rowtimes, at most 500,000 events may share a time, and all must lie within"
                                + " 100 years; the event at " + time + " goes beyond that");
            }
            return start(time) + ties;
        }

        @Override
        public long watermark(long complete) {
            if (first == Event.NO_TIME) {
                return Event.NO_TIME;
            }
            // Further events of the next millisecond get later ticks, so those that it has had are complete too.
            long next = Math.min(Math.max(complete, first - 1), first + 2 * MAX_SPAN) + 1;
            return start(next) + lastTicks.getOrDefault(next, -1L);
        }

        private long start(long time) {
            return (time - first + 1) * TICKS;
        }
    }
}
