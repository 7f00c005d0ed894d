package cepbench.drools;

import cepbench.kit.BadRuleException;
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

    Input(DeclaredType type) throws BadRuleException {
        this.type = type;
        for (FactField field : type.fact().getFields()) {
            columns.add(new Column(field, reader(field)));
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
            // A null leaves the field's initial value, which a primitive needs.
            if (value != null) {
                column.field.set(fact, value);
            }
        }
        return fact;
    }

    private Function<Event, Object> reader(FactField field) throws BadRuleException {
        Function<String, Object> parser = parser(field.getType());
        String name = DeclaredType.nameOf(field);
        // An alias always names one of the event's own fields, even one that is called _seq.
        return switch (field.getName()) {
            case "_seq" -> builtIn(field, Long.class, long.class, Event::seq);
            case "_time" -> builtIn(field, Long.class, long.class, Event::time);
            case "_id" -> builtIn(field, String.class, Object.class, Event::id);
            default -> event -> {
                String text = event.text(name);
                return text == null ? null : parser.apply(text);
            };
        };
    }

    private Function<Event, Object> builtIn(FactField field, Class<?> usual, Class<?> other,
            Function<Event, Object> value) throws BadRuleException {
        if (field.getType() != usual && field.getType() != other) {
            throw new BadRuleException("the field " + field.getName() + " of " + type.fact().getSimpleName()
                    + " must be a " + usual.getSimpleName());
        }
        return value;
    }

    /** A field of any other class is the rules' own, and is not filled. */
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
            default -> text -> null;
        };
    }
}
