package cepbench.esper;

import cepbench.kit.BadRuleException;
import cepbench.kit.Columns;
import cepbench.kit.Output;
import cepbench.kit.Rule;
import com.espertech.esper.common.client.EPCompiled;
import com.espertech.esper.common.client.EventBean;
import com.espertech.esper.common.client.EventPropertyGetter;
import com.espertech.esper.common.client.EventType;
import com.espertech.esper.runtime.client.DeploymentOptions;
import com.espertech.esper.runtime.client.EPDeployException;
import com.espertech.esper.runtime.client.EPRuntime;
import com.espertech.esper.runtime.client.EPStatement;
import com.espertech.esper.runtime.client.EPUndeployException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** One version of a rule in a runtime, with listeners that turn its rows into results. */
record Deployment(Rule rule, EPCompiled compiled, EPRuntime runtime, Output output) {
    private String id() {
        return rule.version() + ":" + rule.name();
    }

    /** After a failure nothing is deployed. */
    void start() throws BadRuleException, EPUndeployException {
        List<EPStatement> statements;
        try {
            statements = List.of(runtime.getDeploymentService()
                    .deploy(compiled, new DeploymentOptions().setDeploymentId(id())).getStatements());
        } catch (EPDeployException e) {
            throw new BadRuleException(e.getMessage(), e);
        }
        try {
            outputs(statements).forEach(this::listen);
        } catch (BadRuleException e) {
            stop();
            throw e;
        }
    }

    void stop() throws EPUndeployException {
        runtime.getDeploymentService().undeploy(id());
    }

    private List<EPStatement> outputs(List<EPStatement> statements) throws BadRuleException {
        if (statements.isEmpty()) {
            throw new BadRuleException("the text has no statement");
        }
        if (rule.outputs().isEmpty()) {
            return statements.subList(statements.size() - 1, statements.size());
        }
        List<String> names = statements.stream().map(EPStatement::getName).toList();
        for (String name : rule.outputs()) {
            if (!names.contains(name)) {
                throw new BadRuleException("the output \"" + name + "\" is not the @name of a statement; they are "
                        + String.join(", ", names));
            }
        }
        return statements.stream().filter(statement -> rule.outputs().contains(statement.getName())).toList();
    }

    private void listen(EPStatement statement) {
        EventType type = statement.getEventType();
        List<String> names = List.of(type.getPropertyNames());
        Columns columns = new Columns(rule, statement.getName(), names.stream().map(Names::unescape).toList());
        EventPropertyGetter[] getters = names.stream().map(type::getGetter).toArray(EventPropertyGetter[]::new);
        statement.addListener((rows, removed, source, unused) -> {
            try {
                for (int i = 0; rows != null && i < rows.length; i++) {
                    EventBean row = rows[i];
                    output.emit(columns.result(column -> flatten(getters[column].get(row))));
                }
            } catch (RuntimeException e) {
                output.fail(e); // Esper would only log it
            }
        });
    }

    // A whole event or a window in a column is an array, whose own text would differ from run to run.
    private static Object flatten(Object value) {
        if (value instanceof Object[] items) {
            return Arrays.stream(items).map(item -> String.valueOf(flatten(item)))
                    .collect(Collectors.joining(", ", "[", "]"));
        }
        return value instanceof EventBean event ? flatten(event.getUnderlying()) : value;
    }
}
