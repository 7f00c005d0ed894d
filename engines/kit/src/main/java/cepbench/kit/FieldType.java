package cepbench.kit;

/** The type of a declared field. Text that does not fit it is null. */
public enum FieldType {
    STRING(String.class), INT(Long.class), FLOAT(Double.class), BOOL(Boolean.class);

    private final Class<?> javaClass;

    FieldType(Class<?> javaClass) {
        this.javaClass = javaClass;
    }

    /** The class of what {@link #parse} returns. */
    public Class<?> javaClass() {
        return javaClass;
    }

    /** Returns the value, or null if the text is null, is empty or does not fit. */
    public Object parse(String text) {
        if (text == null || text.isEmpty()) {
            return null;
        }
        return switch (this) {
            case STRING -> text;
            case INT -> parseInt(text);
            case FLOAT -> parseFloat(text);
            case BOOL -> parseBool(text);
        };
    }

    // The JDK's parsers alone take more than the contract does: other scripts' digits, spaces, "NaN", hex, "1f".
    private static boolean only(String text, String symbols) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if ((c < '0' || c > '9') && symbols.indexOf(c) < 0) {
                return false;
            }
        }
        return true;
    }

    private static Long parseInt(String text) {
        try {
            return only(text, "+-") ? Long.valueOf(text) : null;
        } catch (NumberFormatException e) {
            return null;
        }
    }

    private static Double parseFloat(String text) {
        try {
            double value = only(text, "+-.eE") ? Double.parseDouble(text) : Double.NaN;
            return Double.isFinite(value) ? value + 0.0 : null; // -0.0 + 0.0 is 0.0: Double.equals tells them apart
        } catch (NumberFormatException e) {
            return null;
        }
    }

    private static Boolean parseBool(String text) {
        if (!only(text, "trueTRUEfalsFALS")) {
            return null;
        }
        if ("1".equals(text) || "true".equalsIgnoreCase(text)) {
            return Boolean.TRUE;
        }
        return "0".equals(text) || "false".equalsIgnoreCase(text) ? Boolean.FALSE : null;
    }
}
