package cepbench.kit;

import java.util.List;

/**
 * One output of a rule. {@link Columns} makes one from a row.
 *
 * @param rule the same object that was deployed, which identifies its version
 * @param output the statement that gave it, for a rule deployed with outputs; otherwise null
 * @param time that of the completing event or deadline, or {@link Event#NO_TIME}
 * @param key the group's key, or null
 * @param events the seqs behind the result, in the order of the rule's steps; never null
 * @param fields without null values; never null
 */
public record Result(Rule rule, String output, long time, String key, long[] events, List<Field> fields) {
}
