package cepbench.kit;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** An engine's adjustable settings: its defaults, overridden by {@code --set name=value}. GetInfo reports them. */
public final class Settings {
    private final Map<String, String> values;

    /**
     * Reads a command line.
     *
     * @param defaults every setting that the engine has
     * @throws IllegalArgumentException for any other argument or name
     */
    public Settings(Map<String, String> defaults, String... args) {
        values = new TreeMap<>(defaults);
        for (int i = 0; i < args.length; i += 2) {
            if (!"--set".equals(args[i]) || i + 1 == args.length || !args[i + 1].contains("=")) {
                throw new IllegalArgumentException("the only argument is --set name=value; got "
                        + String.join(" ", List.of(args).subList(i, Math.min(i + 2, args.length))));
            }
            String[] pair = args[i + 1].split("=", 2);
            if (values.replace(pair[0], pair[1]) == null) {
                throw new IllegalArgumentException("unknown setting \"" + pair[0] + "\"; this engine has "
                        + (values.isEmpty() ? "none" : String.join(", ", values.keySet())));
            }
        }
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

    /** All of them, sorted by name. */
    public List<Field> fields() {
        return values.entrySet().stream().map(e -> new Field(e.getKey(), e.getValue())).toList();
    }
}
