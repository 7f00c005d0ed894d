package cepbench.kit;

import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryManagerMXBean;
import java.lang.management.MemoryType;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** What the JVM and the processes that it started have used. */
final class ProcessStats {
    // Finding the children means reading every process of the host, and that CPU time would count as the engine's.
    private static final long RESCAN = TimeUnit.SECONDS.toNanos(5);

    private final CpuClock own = new CpuClock();
    private final Map<ProcessHandle, Long> childNanos = new HashMap<>(); // an ended child keeps its last reading
    private List<ProcessHandle> children = List.of();
    private long nextScan;

    /** Writes the figures that this platform has. Resident memory needs Linux. */
    synchronized void write(boolean collect, XmlWriter out) {
        if (collect || Clock.now() >= nextScan) {
            children = ProcessHandle.current().descendants().toList();
            nextScan = Clock.now() + RESCAN;
        }
        long rss = residentBytes(ProcessHandle.current());
        for (ProcessHandle child : children) {
            child.info().totalCpuDuration().ifPresent(cpu -> childNanos.put(child, cpu.toNanos()));
            rss += residentBytes(child);
        }
        long cpuNanos = childNanos.values().stream().reduce(own.nanos(), Long::sum);
        if (cpuNanos > 0) {
            out.element("cpuMicros", cpuNanos / 1000);
        }
        if (rss > 0) {
            out.element("rssBytes", rss);
        }
        if (collect) {
            System.gc();
        }
        liveHeap().ifPresent(bytes -> out.element("heapBytes", bytes));
    }

    private static long residentBytes(ProcessHandle process) {
        try {
            return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status"), StandardCharsets.ISO_8859_1)
                    .stream().filter(line -> line.startsWith("VmRSS:"))
                    .mapToLong(line -> 1024 * Long.parseLong(line.split("\\s+")[1])).sum();
        } catch (IOException e) {
            return 0; // it has ended, or this is not Linux
        }
    }

    /** The heap in use after the latest collection of any kind. Some collectors also list pauses, with no sizes. */
    private static Optional<Long> liveHeap() {
        return ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class).stream()
                .map(GarbageCollectorMXBean::getLastGcInfo).filter(Objects::nonNull).filter(gc -> heapAfter(gc) > 0)
                .max(Comparator.comparingLong(GcInfo::getEndTime)).map(ProcessStats::heapAfter);
    }

    private static long heapAfter(GcInfo gc) {
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> gc.getMemoryUsageAfterGc().get(pool.getName()).getUsed()).sum();
    }

    /** How long the JIT compiler has been at work, unless this JVM has none or does not tell. */
    static List<Field> compileTime() {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        if (compiler == null || !compiler.isCompilationTimeMonitoringSupported()) {
            return List.of();
        }
        return List.of(new Field("compileMicros", Long.toString(1000 * compiler.getTotalCompilationTime())));
    }

    /** The JVM's choices that affect speed. */
    static List<Field> jvmSettings() {
        return List.of(
                new Field("jvm", System.getProperty("java.vm.name") + " " + Runtime.version()),
                new Field("jvm.flags", ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                        .filter(flag -> flag.startsWith("-X")).collect(Collectors.joining(" "))),
                new Field("jvm.collectors", ManagementFactory.getGarbageCollectorMXBeans().stream()
                        .map(MemoryManagerMXBean::getName).collect(Collectors.joining(", "))),
                new Field("jvm.max_heap_bytes", String.valueOf(Runtime.getRuntime().maxMemory())),
                new Field("jvm.processors", String.valueOf(Runtime.getRuntime().availableProcessors())));
    }
}
