package cepbench.kit;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Properties;

/**
 * Describes an engine.
 *
 * @param languages the rule languages that Deploy takes, the preferred first
 * @param features those of {@link #JIT}, {@link #WATERMARK} and {@link #LATENESS} that hold
 * @param settings the fixed choices that affect speed. The kit adds the {@link Settings} and the JVM's own.
 */
public record Info(String name, String version, List<String> languages, List<String> features, List<Field> settings) {
    /** The engine is slow until its code has run for a while. */
    public static final String JIT = "jit";

    /** The engine holds an event back until its time is complete. */
    public static final String WATERMARK = "watermark";

    /** The engine can keep a watermark of its own, and so takes a {@link Batch} with a lateness. */
    public static final String LATENESS = "lateness";

    /**
     * The version of a Maven artifact on the class path. A library's version constant would not do: javac copies it
     * into the wrapper, where it stays the same whichever jar runs.
     */
    public static String jarVersion(String group, String artifact) {
        String path = "/META-INF/maven/" + group + "/" + artifact + "/pom.properties";
        Properties pom = new Properties();
        try (InputStream in = Info.class.getResourceAsStream(path)) {
            if (in != null) {
                pom.load(in);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return pom.getProperty("version", "unknown");
    }
}
