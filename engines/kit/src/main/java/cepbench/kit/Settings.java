package cepbench.kit;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** An engine's adjustable settings: its defaults, overridden by {@code --set name=value}. GetInfo reports them. */
public final class Settings {
    /**
     * The default of a setting that is a map. {@code name.key=value} sets one entry, and
     * {@code name=key=value;key=value} several.
     */
    public static final String MAP = "{}";

    private static final String SECRET_WORD = "(password|passwd|secret|token|credential|jaas.config|http-headers"
            + "|auth-params|basic-auth|(api|access|account|service|private|encryption).?key)";
    private static final Pattern SECRET_KEY = Pattern.compile("(?i)" + SECRET_WORD);
    private static final Pattern SECRET_INSIDE =
            Pattern.compile("(?i)" + SECRET_WORD + "[\\w.-]*\\s*[=:]|://[^/\\s]*@");

    private final Map<String, String> values;
    private final Map<String, Map<String, String>> maps = new TreeMap<>();

    /**
     * Reads a command line.
     *
     * @param defaults every setting that the engine has
     * @throws IllegalArgumentException for any other argument or name
     */
    public Settings(Map<String, String> defaults, String... args) {
        values = new TreeMap<>(defaults);
        defaults.keySet().stream().filter(name -> MAP.equals(get(name))).forEach(n -> maps.put(n, new TreeMap<>()));
        for (int i = 0; i < args.length; i += 2) {
            if (!"--set".equals(args[i]) || i + 1 == args.length || !args[i + 1].contains("=")) {
                throw new IllegalArgumentException("the only argument is --set name=value; got "
                        + String.join(" ", List.of(args).subList(i, Math.min(i + 2, args.length))));
            }
            String[] pair = args[i + 1].split("=", 2);
            set(pair[0], pair[1]);
        }
    }

    /** Reads CEPBENCH_SET_1, CEPBENCH_SET_2 and so on, each a {@code name=value}, and then the command line. */
    static Settings from(Map<String, String> defaults, Map<String, String> env, String... args) {
        List<String> all = new ArrayList<>();
        for (int n = 1; env.containsKey("CEPBENCH_SET_" + n); n++) {
            all.addAll(List.of("--set", env.get("CEPBENCH_SET_" + n)));
        }
        all.addAll(List.of(args));
        return new Settings(defaults, all.toArray(String[]::new));
    }

    private void set(String name, String value) {
        String[] path = name.split("\\.", 2);
        Map<String, String> map = maps.get(path[0]);
        if (map != null && path.length == 2) {
            map.put(path[1], value);
        } else if (map != null) {
            setPairs(name, value);
        } else if (values.replace(name, value) == null) {
            throw new IllegalArgumentException("unknown setting \"" + name + "\"; this engine has "
                    + (values.isEmpty() ? "none" : String.join(", ", values.keySet())));
        }
    }

    private void setPairs(String name, String text) {
        String[] parts = text.split(";");
        for (int i = 0; i < parts.length; i++) {
            String[] pair = parts[i].split("=", 2);
            if (pair.length == 2) {
                maps.get(name).put(pair[0].strip(), pair[1].strip());
            } else if (!parts[i].isBlank()) {
                // The part itself is not shown, since it may be the rest of a secret.
                throw new IllegalArgumentException("setting " + name + " must be key=value pairs, separated by"
                        + " semicolons, but part " + (i + 1) + " has no =; for a value with a semicolon, use a map");
            }
        }
    }

    /** The value as it may be shown and stored: stars if its key, or a part of it, suggests a secret. */
    public static String masked(String key, String value) {
        return SECRET_KEY.matcher(key).find() || SECRET_INSIDE.matcher(value).find() ? "******" : value;
    }

    /** The entries of a setting whose default is {@link #MAP}, sorted by key. */
    public Map<String, String> getMap(String name) {
        return Collections.unmodifiableMap(maps.get(name));
    }

    /** The value of one of the defaults' names. */
    public String get(String name) {
        return values.get(name);
    }

    /** The value as a whole number, or an IllegalArgumentException that names the setting. */
    public long getLong(String name) {
        return (Long) typed(name, FieldType.INT, "a whole number");
    }

    /** The value as true or false, or an IllegalArgumentException that names the setting. */
    public boolean getBoolean(String name) {
        return (Boolean) typed(name, FieldType.BOOL, "true or false");
    }

    private Object typed(String name, FieldType type, String wanted) {
        Object value = type.parse(get(name));
        if (value == null) {
            throw new IllegalArgumentException("setting " + name + " is \"" + get(name) + "\"; it must be " + wanted);
        }
        return value;
    }

    /** All of them, sorted by name, with the secrets in maps masked. */
    public List<Field> fields() {
        return values.keySet().stream().map(name -> new Field(name, shown(name))).toList();
    }

    private String shown(String name) {
        if (!maps.containsKey(name)) {
            return get(name);
        }
        return maps.get(name).entrySet().stream().map(e -> e.getKey() + "=" + masked(e.getKey(), e.getValue()))
                .collect(Collectors.joining(";"));
    }
}
