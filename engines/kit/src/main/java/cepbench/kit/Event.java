package cepbench.kit;

import java.util.List;

/**
 * One thing that happened.
 *
 * @param id the correlation ID, or null for none
 * @param time milliseconds since the epoch; it never decreases along a stream
 * @param seq rises along a stream, from 1
 */
public record Event(String type, String id, long time, long seq, List<Field> fields) {
    /** Stands for an absent time. Zero cannot, because it is the epoch. */
    public static final long NO_TIME = Long.MIN_VALUE;

    /** The text of the first field of that name, or null if it is missing or empty. */
    public String text(String name) {
        for (Field field : fields) {
            if (field.name().equals(name)) {
                return field.value().isEmpty() ? null : field.value();
            }
        }
        return null;
    }

    /** The value of a declared field: a String, Long, Double or Boolean, or null. */
    public Object value(Rule.FieldDecl field) {
        return field.type().parse(text(field.name()));
    }
}
