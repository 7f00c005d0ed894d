package cepbench.esper;

import cepbench.kit.BadRuleException;
import cepbench.kit.Event;
import cepbench.kit.Output;
import cepbench.kit.Rule;
import com.espertech.esper.common.client.EPCompiled;
import com.espertech.esper.common.client.EventSender;
import com.espertech.esper.common.client.configuration.Configuration;
import com.espertech.esper.common.client.module.Module;
import com.espertech.esper.common.client.module.ModuleItem;
import com.espertech.esper.common.client.soda.AnnotationPart;
import com.espertech.esper.common.client.soda.CreateSchemaClause;
import com.espertech.esper.common.client.soda.CreateSchemaClauseTypeDef;
import com.espertech.esper.common.client.soda.EPStatementObjectModel;
import com.espertech.esper.common.client.soda.SchemaColumnDesc;
import com.espertech.esper.compiler.client.CompilerArguments;
import com.espertech.esper.compiler.client.EPCompileException;
import com.espertech.esper.compiler.client.EPCompiler;
import com.espertech.esper.compiler.client.EPCompilerProvider;
import com.espertech.esper.runtime.client.EPDeployException;
import com.espertech.esper.runtime.client.EPRuntime;
import com.espertech.esper.runtime.client.EPRuntimeProvider;
import com.espertech.esper.runtime.client.EPUndeployException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One Esper runtime and the rules in it. Rules share a runtime, and so its filter index, as long as they agree on
 * their event types and cannot affect one another.
 */
final class RuleGroup {
    private static final String UNREAD = "%unread"; // no escaped name can be this one
    private static final Pattern CROSS_RULE = Pattern.compile("(?i)\\b(insert|update)\\b|@(public|protected)");

    private record Input(Rule.EventType type, EPCompiled schema, String deploymentId, EventSender sender) {
    }

    private interface Compilation {
        EPCompiled run(EPCompiler compiler) throws EPCompileException;
    }

    private final Configuration configuration;
    private final boolean shared;
    private final EPRuntime runtime;
    private final EventSender unread;
    private final Map<String, Input> inputs = new HashMap<>();
    private final List<Deployment> deployments = new ArrayList<>();

    RuleGroup(Configuration configuration, boolean shared, long now) {
        this.configuration = configuration;
        this.shared = shared;
        runtime = EPRuntimeProvider.getRuntime(UUID.randomUUID().toString(), configuration);
        runtime.getEventService().advanceTime(Math.max(now, 0)); // it starts at the wall clock
        unread = runtime.getEventService().getEventSender(UNREAD);
    }

    static void declareUnread(Configuration configuration) {
        configuration.getCommon().addEventType(UNREAD, new String[] {"_seq", "_time", "_id", "_type"},
                new Object[] {Long.class, Long.class, String.class, String.class});
    }

    /** False if the text might feed, change or name something that another rule sees. */
    static boolean canShareRuntime(Rule rule) {
        return !CROSS_RULE.matcher(rule.text()).find();
    }

    boolean admits(Rule rule) {
        return shared && canShareRuntime(rule) && rule.types().stream()
                .allMatch(type -> !inputs.containsKey(type.name()) || inputs.get(type.name()).type().equals(type));
    }

    /** After a failure only unused types are left behind. */
    Deployment deploy(Source source, Output output) throws BadRuleException, EPUndeployException {
        Rule rule = source.rule();
        CompilerArguments arguments = new CompilerArguments(configuration);
        for (Rule.EventType type : rule.types()) {
            if (!inputs.containsKey(type.name())) {
                inputs.put(type.name(), declare(type));
            }
            arguments.getPath().add(inputs.get(type.name()).schema());
        }
        EPCompiled compiled = compile(compiler -> compiler.compile(source.module(), arguments));
        Deployment deployment = new Deployment(rule, compiled, runtime, output);
        deployment.start();
        deployments.add(deployment);
        return deployment;
    }

    private Input declare(Rule.EventType type) throws BadRuleException {
        String name = Names.escape(type.name());
        EPCompiled schema = compile(compiler -> compiler.compile(schema(type), new CompilerArguments(configuration)));
        try {
            String id = runtime.getDeploymentService().deploy(schema).getDeploymentId();
            return new Input(type, schema, id, runtime.getEventService().getEventSender(name));
        } catch (EPDeployException e) {
            throw new BadRuleException(e.getMessage(), e);
        }
    }

    // As an object model, because the text of "create schema" takes only a plain identifier for the type's name.
    private static Module schema(Rule.EventType type) {
        List<SchemaColumnDesc> columns = new ArrayList<>(List.of(new SchemaColumnDesc("_seq", "long"),
                new SchemaColumnDesc("_time", "long"), new SchemaColumnDesc("_id", "string")));
        for (Rule.FieldDecl field : type.fields()) {
            columns.add(new SchemaColumnDesc(Names.escape(field.name()), field.type().javaClass().getName()));
        }
        EPStatementObjectModel model = new EPStatementObjectModel();
        model.setAnnotations(List.of(new AnnotationPart("public"), new AnnotationPart("buseventtype")));
        model.setCreateSchema(new CreateSchemaClause(
                Names.escape(type.name()), Set.of(), columns, Set.of(), CreateSchemaClauseTypeDef.OBJECTARRAY));
        Module module = new Module();
        module.getItems().add(new ModuleItem(model));
        return module;
    }

    private static EPCompiled compile(Compilation compilation) throws BadRuleException {
        try {
            return compilation.run(EPCompilerProvider.getCompiler());
        } catch (EPCompileException | RuntimeException | StackOverflowError e) {
            // The compiler touches no runtime, so whatever goes wrong in it leaves the engine intact.
            throw new BadRuleException(e.getMessage() == null ? e.toString() : e.getMessage(), e);
        }
    }

    /** Does nothing for a deployment of another group. */
    void undeploy(Deployment deployment) throws EPUndeployException {
        if (deployments.remove(deployment)) {
            deployment.stop();
        }
    }

    void dropUnusedTypes() throws EPUndeployException {
        Set<String> used = deployments.stream().flatMap(d -> d.rule().types().stream()).map(Rule.EventType::name)
                .collect(Collectors.toSet());
        for (String name : List.copyOf(inputs.keySet())) {
            if (!used.contains(name)) {
                runtime.getDeploymentService().undeploy(inputs.remove(name).deploymentId());
            }
        }
    }

    boolean isEmpty() {
        return deployments.isEmpty();
    }

    /** Jumps to the stream's first time. Timers that were set before it was known start again from there. */
    void startClock(long time) throws BadRuleException, EPUndeployException {
        List<Deployment> again = runtime.getEventService().getNextScheduledTime() == null ? List.of() : deployments;
        for (Deployment deployment : again) {
            deployment.stop();
        }
        runtime.getEventService().advanceTime(time);
        for (Deployment deployment : again) {
            deployment.start();
        }
    }

    /** Stops at each due timer on the way, so that its results carry its own time. */
    void advance(long time) {
        runtime.getEventService().advanceTimeSpan(time);
    }

    /** Says whether a rule here reads the event's type. */
    boolean send(Event event) {
        Input input = inputs.get(event.type());
        if (input == null) {
            return false;
        }
        List<Rule.FieldDecl> fields = input.type().fields();
        Object[] row = row(event, fields.size());
        for (int i = 0; i < fields.size(); i++) {
            row[3 + i] = event.value(fields.get(i));
        }
        input.sender().sendEvent(row);
        return true;
    }

    void sendUnread(Event event) {
        Object[] row = row(event, 1);
        row[3] = event.type();
        unread.sendEvent(row);
    }

    private static Object[] row(Event event, int more) {
        Object[] row = new Object[3 + more];
        row[0] = event.seq();
        row[1] = event.time();
        row[2] = event.id();
        return row;
    }

    void close() {
        runtime.destroy();
    }
}
