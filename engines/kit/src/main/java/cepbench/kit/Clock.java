package cepbench.kit;

import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;

/** The contract's clock: nanoseconds since the process started. */
final class Clock {
    private static final long START =
            System.nanoTime() - TimeUnit.MILLISECONDS.toNanos(ManagementFactory.getRuntimeMXBean().getUptime());

    private Clock() {
    }

    static long now() {
        return System.nanoTime() - START;
    }
}
