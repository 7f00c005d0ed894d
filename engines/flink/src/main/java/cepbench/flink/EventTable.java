package cepbench.flink;

import static org.apache.flink.table.api.Expressions.$;

import cepbench.kit.Event;
import cepbench.kit.Rule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarCharType;

/** The rows of a job's source, which hold every event, and the table that a rule sees for each declared type. */
final class EventTable {
    private static final List<String> BUILT_IN = List.of("_seq", "_time", "_id", "_rowtime");
    private static final String TYPE = "_type";

    private final List<Rule.EventType> types;
    private final List<RowType.RowField> columns = new ArrayList<>(List.of(
            new RowType.RowField("_seq", new BigIntType(false)),
            new RowType.RowField("_time", new BigIntType(false)),
            new RowType.RowField("_id", VarCharType.STRING_TYPE),
            new RowType.RowField("_rowtime", new TimestampType(false, 3)),
            new RowType.RowField(TYPE, VarCharType.STRING_TYPE)));

    /** Types that declare a field alike share its column. */
    private final Map<Rule.FieldDecl, Integer> indexes = new HashMap<>();
    private final Map<String, List<Slot>> slots = new HashMap<>();

    private record Slot(Rule.FieldDecl field, int index) {
    }

    EventTable(List<Rule.EventType> types) {
        this.types = types;
        for (Rule.EventType type : types) {
            slots.put(type.name(), type.fields().stream()
                    .map(field -> new Slot(field, indexes.computeIfAbsent(field, this::addColumn))).toList());
        }
    }

    private int addColumn(Rule.FieldDecl field) {
        if (BUILT_IN.contains(field.name())) {
            throw new IllegalArgumentException("a field cannot be called " + field.name() + ": every table has that");
        }
        LogicalType type = switch (field.type()) {
            case STRING -> VarCharType.STRING_TYPE;
            case INT -> new BigIntType();
            case FLOAT -> new DoubleType();
            case BOOL -> new BooleanType();
        };
        columns.add(new RowType.RowField("f" + columns.size(), type));
        return columns.size() - 1;
    }

    InternalTypeInfo<RowData> type() {
        return InternalTypeInfo.of(new RowType(columns));
    }

    void register(StreamTableEnvironment tables, DataStream<RowData> stream) {
        Table events = tables.fromDataStream(stream,
                Schema.newBuilder().watermark("_rowtime", "SOURCE_WATERMARK()").build());
        for (Rule.EventType type : types) {
            List<Expression> view = new ArrayList<>();
            BUILT_IN.forEach(name -> view.add($(name)));
            for (Slot slot : slots.get(type.name())) {
                view.add($(columns.get(slot.index()).getName()).as(slot.field().name()));
            }
            tables.createTemporaryView(Script.quote(type.name()),
                    events.where($(TYPE).isEqual(type.name())).select(view.toArray(Expression[]::new)));
        }
    }

    RowData row(Event event, long rowtime) {
        GenericRowData row = new GenericRowData(columns.size());
        row.setField(0, event.seq());
        row.setField(1, event.time());
        row.setField(2, StringData.fromString(event.id()));
        row.setField(3, TimestampData.fromEpochMillis(rowtime));
        row.setField(4, StringData.fromString(event.type()));
        for (Slot slot : slots.getOrDefault(event.type(), List.of())) {
            row.setField(slot.index(), internal(event.value(slot.field())));
        }
        return row;
    }

    /** Adding zero turns minus zero into zero. Flink groups by a value's bytes, and would keep the two apart. */
    private static Object internal(Object value) {
        if (value instanceof Double number) {
            return number + 0.0;
        }
        return value instanceof String text ? StringData.fromString(text) : value;
    }
}
