package cepbench.kit;

import java.util.List;

/**
 * Describes an engine.
 *
 * @param languages the rule languages that Deploy takes, the preferred first
 * @param features those of {@link #JIT} and {@link #WATERMARK} that hold
 * @param settings the fixed choices that affect speed. The kit adds the {@link Settings} and the JVM's own.
 */
public record Info(String name, String version, List<String> languages, List<String> features, List<Field> settings) {
    /** The engine is slow until its code has run for a while. */
    public static final String JIT = "jit";

    /** The engine holds an event back until its time is complete. */
    public static final String WATERMARK = "watermark";
}
