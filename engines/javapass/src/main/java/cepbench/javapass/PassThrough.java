package cepbench.javapass;

import cepbench.kit.BadRuleException;
import cepbench.kit.Batch;
import cepbench.kit.Engine;
import cepbench.kit.Event;
import cepbench.kit.Info;
import cepbench.kit.Kit;
import cepbench.kit.Output;
import cepbench.kit.Result;
import cepbench.kit.Rule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An engine that does no matching, and so shows the kit's own cost. A rule's text is the name of an event type, and
 * each event of that type with an ID gives a result.
 */
public final class PassThrough implements Engine {
    private final Map<String, Rule> rules = new LinkedHashMap<>();
    private final Output output;

    private PassThrough(Output output) {
        this.output = output;
    }

    public static void main(String[] args) {
        Kit.run(args, Map.of(), (settings, output) -> new PassThrough(output));
    }

    @Override
    public Info info() {
        return new Info("java-passthrough", "1", List.of("echo"), List.of(Info.JIT), List.of());
    }

    @Override
    public void deploy(Rule rule) throws BadRuleException {
        if (!rule.outputs().isEmpty()) {
            throw new BadRuleException("an echo rule has no statements, so it takes no outputs");
        }
        rules.put(rule.name(), rule);
    }

    @Override
    public void undeploy(String name) {
        rules.remove(name);
    }

    @Override
    public void process(Batch batch) {
        for (Event event : batch.events()) {
            for (Rule rule : rules.values()) {
                if (event.id() != null && event.type().equals(rule.text())) {
                    output.emit(new Result(rule, null, event.time(), event.id(), new long[] {event.seq()}, List.of()));
                }
            }
        }
    }

    @Override
    public void close() {
        rules.clear();
    }
}
