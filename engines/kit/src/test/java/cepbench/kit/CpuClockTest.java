package cepbench.kit;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** These count CPU time and not elapsed time, so a busy machine does not change them. */
class CpuClockTest {
    private static final long MS = TimeUnit.MILLISECONDS.toNanos(1);

    private static void burn(long nanos) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + nanos;
        while (threads.getCurrentThreadCpuTime() < end) {
            Thread.onSpinWait();
        }
    }

    @Test
    void eachMillisecondOfWorkShows() {
        assumeTrue(Files.exists(Path.of("/proc/self/schedstat")));
        CpuClock clock = new CpuClock();
        for (int i = 0; i < 20; i++) {
            long before = clock.nanos();
            burn(MS);
            long used = clock.nanos() - before;
            assertTrue(used >= MS, used + " ns");
        }
    }

    @Test
    void aThreadThatEndedBetweenTwoReadingsCounts() throws InterruptedException {
        CpuClock clock = new CpuClock();
        long before = clock.nanos();
        Thread worker = new Thread(() -> burn(200 * MS));
        worker.start();
        worker.join();
        long used = clock.nanos() - before;
        assertTrue(used >= 170 * MS, used + " ns");
    }
}
