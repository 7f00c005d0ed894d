package cepbench.flink;

import cepbench.kit.Settings;
import java.util.Map;
import java.util.TreeMap;

/** The Flink options that differ from Flink's defaults. The README gives the reason for each. */
final class Options {
    private static final int MAX_PARALLELISM = 1024;

    private static final Map<String, String> JOB = Map.of(
            "execution.buffer-timeout.enabled", "false",
            "pipeline.auto-watermark-interval", "0",
            "pipeline.object-reuse", "true",
            "restart-strategy.type", "none",
            "state.backend.type", "hashmap",
            "table.local-time-zone", "UTC");

    private static final Map<String, String> LOCAL = Map.of(
            "taskmanager.numberOfTaskSlots", "128",
            "taskmanager.memory.managed.size", "2g",
            "slotmanager.requirement-check.delay", "0",
            "slotmanager.declare-need-resource.delay", "0",
            "heartbeat.timeout", "1h");

    private Options() {
    }

    static Map<String, String> of(Settings settings) {
        Map<String, String> options = new TreeMap<>(JOB);
        if (settings.get("cluster").isEmpty()) {
            options.putAll(LOCAL);
        }
        long parallelism = settings.getLong("parallelism");
        if (parallelism < 1 || parallelism > MAX_PARALLELISM) {
            throw new IllegalArgumentException(
                    "setting parallelism is " + parallelism + "; it must be from 1 to " + MAX_PARALLELISM);
        }
        options.put("parallelism.default", Long.toString(parallelism));
        options.putAll(settings.getMap("options"));
        return options;
    }
}
