package cepbench.kit;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * The CPU time of this process. The JDK gives it in ticks of 10 ms, which is all that a lightly loaded engine uses in a
 * second. Linux has each thread's time in nanoseconds, the collector's and the compiler's included, so this adds those.
 */
final class CpuClock {
    private static final File THREADS = new File("/proc/self/task");

    private final OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    private final byte[] line = new byte[64];
    private Map<String, Long> lastReadings = Map.of();
    private long total;

    /**
     * The time so far, in nanoseconds. What a thread used between the last call and its end shows only in the JDK's
     * figure, so the result is never less than that. Where there is no /proc, it is that figure.
     */
    long nanos() {
        long ticked = system.getProcessCpuTime();
        Map<String, Long> readings = new HashMap<>();
        for (String thread : Objects.requireNonNullElse(THREADS.list(), new String[0])) {
            long used = threadNanos(thread);
            total += Math.max(0, used - lastReadings.getOrDefault(thread, 0L));
            readings.put(thread, used);
        }
        lastReadings = readings;
        total = Math.max(total, ticked);
        return total;
    }

    /** Reads the first number of the thread's schedstat. It is zero if the thread has just ended. */
    private long threadNanos(String thread) {
        try (InputStream in = new FileInputStream(new File(THREADS, thread + "/schedstat"))) {
            long nanos = 0;
            for (int i = 0, length = in.read(line); i < length && line[i] != ' '; i++) {
                nanos = 10 * nanos + line[i] - '0';
            }
            return nanos;
        } catch (IOException e) {
            return 0;
        }
    }
}
