package cepbench.flink;

import cepbench.kit.Settings;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;

/**
 * The options that the jars on the class path declare. Flink ignores any other key, so a misspelt option would be
 * reported as set while the default was measured.
 */
final class KnownOptions {
    /** Flink hands the keys under these on to plug-ins and other systems, and declares none of them. */
    private static final List<String> OPEN_PREFIXES = List.of("s3.", "s3a.", "s3p.", "gs.", "fs.", "presto.s3.",
            "flink.hadoop.", "metrics.reporter.", "traces.reporter.", "events.reporter.", "containerized.",
            "external-resource.", "security.delegation.token.provider.", "table.catalog-store.");
    private static final int MOST_TYPOS = 3;

    private final Map<String, ConfigOption<?>> declared = new TreeMap<>();

    private KnownOptions() throws IOException {
        for (String path : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (path.endsWith(".jar")) {
                try (ZipFile jar = new ZipFile(path)) {
                    jar.stream().map(ZipEntry::getName)
                            .filter(name -> name.endsWith("Options.class") && !name.startsWith("org/rocksdb/"))
                            .forEach(name -> addClass(name.replace(".class", "").replace('/', '.')));
                }
            }
        }
    }

    /** Throws an IllegalArgumentException for an unknown key, or a value that is not of its option's type. */
    static void check(Map<String, String> options) throws IOException {
        if (!options.isEmpty()) {
            options.forEach(new KnownOptions()::checkOne);
        }
    }

    private void addClass(String name) {
        try {
            for (Field field : Class.forName(name, false, getClass().getClassLoader()).getDeclaredFields()) {
                if (field.getType() == ConfigOption.class && Modifier.isStatic(field.getModifiers())) {
                    field.setAccessible(true);
                    ConfigOption<?> option = (ConfigOption<?>) field.get(null);
                    option.fallbackKeys().forEach(older -> declared.putIfAbsent(older.getKey(), option));
                    declared.put(option.key(), option);
                }
            }
        } catch (ReflectiveOperationException | LinkageError e) {
            // The class needs a library that is not there, so its options could have no effect.
        }
    }

    private void checkOne(String key, String value) {
        ConfigOption<?> option = declared.get(key);
        if (option == null) {
            if (OPEN_PREFIXES.stream().noneMatch(key::startsWith) && !isEntryOfMap(key)) {
                throw new IllegalArgumentException("Flink has no option " + key + "; " + advice(key));
            }
            return;
        }
        try {
            Configuration.fromMap(Map.of(key, value)).get(option);
        } catch (IllegalArgumentException e) {
            String shown = Settings.masked(key, value);
            throw new IllegalArgumentException("the Flink option " + key + " cannot be \"" + shown + "\""
                    + (shown.equals(value) && e.getCause() != null ? ": " + e.getCause().getMessage() : ""));
        }
    }

    /** An option that is a map may be given entry by entry, as in {@code pipeline.global-job-parameters.NAME}. */
    private boolean isEntryOfMap(String key) {
        return declared.values().stream().filter(ConfigurationUtils::canBePrefixMap)
                .anyMatch(option -> key.startsWith(option.key() + "."));
    }

    private String advice(String key) {
        LevenshteinDistance edits = LevenshteinDistance.getDefaultInstance();
        return declared.keySet().stream().filter(known -> edits.apply(key, known) <= MOST_TYPOS)
                .min(Comparator.comparing(known -> edits.apply(key, known)))
                .map(known -> "did you mean " + known + "?")
                .orElse("if it belongs to another of Flink's modules, add that under dependencies");
    }
}
