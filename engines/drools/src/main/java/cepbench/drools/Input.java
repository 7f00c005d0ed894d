package cepbench.drools;

import cepbench.kit.Event;
import cepbench.kit.FieldType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.function.Function;
import org.kie.api.definition.type.FactField;

/** Turns events into facts of one declared type. The Java type of each field decides how its text is read. */
final class Input {
    private record Column(FactField field, Function<Event, Object> value) {
    }

    private final DeclaredType type;
    private final List<Column> columns = new ArrayList<>();

    Input(DeclaredType type) {
        this.type = type;
        for (FactField field : type.fact().getFields()) {
            Function<String, Object> parser = parser(field.getType());
            if (parser != null) {
                columns.add(new Column(field, reader(DeclaredType.nameOf(field), parser)));
            }
        }
    }

    boolean read() {
        return type.read();
    }

    Object fact(Event event) {
        Object fact;
        try {
            fact = type.fact().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot make a " + type.fact().getName(), e);
        }
        for (Column column : columns) {
            Object value = column.value.apply(event);
            // Null has to be set: in a declared type even a Long starts as 0.
            if (value != null || !column.field.getType().isPrimitive()) {
                column.field.set(fact, value);
            }
        }
        return fact;
    }

    private static Function<Event, Object> reader(String name, Function<String, Object> parser) {
        return switch (name) {
            case "_seq" -> Event::seq;
            case "_time" -> Event::time;
            case "_id" -> Event::id;
            default -> event -> {
                String text = event.text(name);
                return text == null ? null : parser.apply(text);
            };
        };
    }

    /** Returns null for any other class: such a field is the rules' own, and is not filled. */
    private static Function<String, Object> parser(Class<?> javaClass) {
        return switch (javaClass.getName()) {
            case "java.lang.String", "java.lang.Object" -> text -> text;
            case "long", "java.lang.Long" -> FieldType.INT::parse;
            case "double", "java.lang.Double" -> FieldType.FLOAT::parse;
            case "boolean", "java.lang.Boolean" -> FieldType.BOOL::parse;
            case "int", "java.lang.Integer" ->
                text -> FieldType.INT.parse(text) instanceof Long n && n == n.intValue() ? n.intValue() : null;
            case "float", "java.lang.Float" ->
                text -> FieldType.FLOAT.parse(text) instanceof Double n ? n.floatValue() : null;
            case "java.math.BigDecimal" -> text -> FieldType.FLOAT.parse(text) == null ? null : new BigDecimal(text);
            case "java.util.Date" -> text -> FieldType.INT.parse(text) instanceof Long n ? new Date(n) : null;
            default -> null;
        };
    }
}
