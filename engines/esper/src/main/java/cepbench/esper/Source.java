package cepbench.esper;

import cepbench.kit.BadRuleException;
import cepbench.kit.FieldType;
import cepbench.kit.Rule;
import com.espertech.esper.common.client.configuration.Configuration;
import com.espertech.esper.common.client.module.Module;
import com.espertech.esper.common.client.module.ModuleItem;
import com.espertech.esper.common.client.module.ParseException;
import com.espertech.esper.common.client.soda.CreateSchemaClause;
import com.espertech.esper.common.client.soda.EPStatementObjectModel;
import com.espertech.esper.common.client.soda.SchemaColumnDesc;
import com.espertech.esper.compiler.client.EPCompileException;
import com.espertech.esper.compiler.client.EPCompiler;
import com.espertech.esper.compiler.client.EPCompilerProvider;
import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A rule's parsed text. Existing EPL often has "create schema" for its inputs, but only the wrapper's own types get
 * events. So such a statement is taken out of the module, and its columns join the rule's declarations.
 */
record Source(Rule rule, Module module) {
    private static final Pattern MAYBE_SCHEMA = Pattern.compile("(?is)\\bcreate\\b.*\\bschema\\b");

    static Source parse(Rule rule, Configuration configuration) throws BadRuleException {
        Map<String, Rule.EventType> types = new LinkedHashMap<>();
        rule.types().forEach(type -> types.put(type.name(), type));
        EPCompiler compiler = EPCompilerProvider.getCompiler();
        try {
            Module module = compiler.parseModule(rule.text());
            for (ModuleItem item : List.copyOf(module.getItems())) {
                if (!item.isCommentOnly() && MAYBE_SCHEMA.matcher(item.getExpression()).find()
                        && takeInputSchema(compiler.eplToModel(item.getExpression(), configuration), types)) {
                    module.getItems().remove(item);
                }
            }
            return new Source(new Rule(rule.name(), rule.version(), rule.language(), rule.text(),
                    List.copyOf(types.values()), rule.outputs()), module);
        } catch (IOException | ParseException | EPCompileException | RuntimeException | StackOverflowError e) {
            throw new BadRuleException(e.getMessage() == null ? e.toString() : e.getMessage(), e);
        }
    }

    /** Says whether the statement is the schema of an input. Its columns come before, and overrule, those declared. */
    private static boolean takeInputSchema(EPStatementObjectModel statement, Map<String, Rule.EventType> types)
            throws BadRuleException {
        CreateSchemaClause schema = statement.getCreateSchema();
        if (schema == null) {
            return false;
        }
        String name = schema.getSchemaName();
        boolean onBus = has(statement.getAnnotations())
                && statement.getAnnotations().stream().anyMatch(a -> "buseventtype".equalsIgnoreCase(a.getName()));
        if (!onBus && !types.containsKey(name)) {
            return false;
        }
        if (has(schema.getTypes()) || has(schema.getInherits()) || has(schema.getCopyFrom())) {
            throw new BadRuleException("the schema " + name + " is an input, so it must list its own columns");
        }
        Map<String, Rule.FieldDecl> fields = new LinkedHashMap<>();
        for (SchemaColumnDesc column : schema.getColumns()) {
            String field = Names.unescape(column.getName().replace("`", ""));
            fields.put(field, new Rule.FieldDecl(field, fieldType(name, column)));
        }
        fields.keySet().removeAll(List.of("_seq", "_time", "_id"));
        if (types.containsKey(name)) {
            types.get(name).fields().forEach(field -> fields.putIfAbsent(field.name(), field));
        }
        types.put(name, new Rule.EventType(name, List.copyOf(fields.values())));
        return true;
    }

    private static boolean has(Collection<?> items) {
        return items != null && !items.isEmpty();
    }

    private static FieldType fieldType(String schema, SchemaColumnDesc column) throws BadRuleException {
        return switch (column.getType().replace("java.lang.", "").toLowerCase(Locale.ROOT)) {
            case "string" -> FieldType.STRING;
            case "byte", "short", "int", "integer", "long" -> FieldType.INT;
            case "float", "double" -> FieldType.FLOAT;
            case "bool", "boolean" -> FieldType.BOOL;
            default -> throw new BadRuleException("the schema " + schema + " is an input, so its column "
                    + column.getName() + " must be a string, number or boolean, not " + column.getType());
        };
    }
}
