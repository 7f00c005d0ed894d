package cepbench.kit;

/** The contract's clock: nanoseconds since the process started. */
final class Clock {
    private static final long START = System.nanoTime();

    private Clock() {
    }

    static long now() {
        return System.nanoTime() - START;
    }
}
