package cepbench.drools;

import cepbench.kit.ExactSum;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.kie.api.runtime.rule.AccumulateFunction;

/**
 * The rule language's aggregates, for generated DRL. Unlike Drools' own they skip nulls, give null for no values and
 * for overflow, and take a value back without drift and without a new pass over the window.
 */
public final class Aggregates {
    private Aggregates() {
    }

    /** An accumulate function whose state takes values in and out. */
    public abstract static class Reversible<S extends Serializable> implements AccumulateFunction<S> {
        private static final long serialVersionUID = 1;

        /** Adds a value that is not null ({@code sign} is 1), or takes it back (-1). */
        abstract void change(S state, Object value, int sign);

        @Override
        public S initContext(S used) {
            return createContext();
        }

        @Override
        public void init(S state) {
            throw new UnsupportedOperationException("Drools calls initContext");
        }

        @Override
        public void accumulate(S state, Object value) {
            if (value != null) {
                change(state, value, 1);
            }
        }

        @Override
        public void reverse(S state, Object value) {
            if (value != null) {
                change(state, value, -1);
            }
        }

        @Override
        public boolean supportsReverse() {
            return true;
        }

        @Override
        public Class<?> getResultType() {
            return Object.class;
        }

        @Override
        public void writeExternal(ObjectOutput out) {
            // A function has no state of its own.
        }

        @Override
        public void readExternal(ObjectInput in) {
            // A function has no state of its own.
        }
    }

    /** An aggregate outside any accumulate, to which a rule adds values itself. */
    public static final class Running {
        private final AccumulateFunction<Serializable> function;
        private final Serializable state;

        @SuppressWarnings("unchecked") // the state is the function's own
        public Running(Reversible<?> function) {
            this.function = (AccumulateFunction<Serializable>) function;
            state = function.createContext();
        }

        public void add(Object value) {
            function.accumulate(state, value);
        }

        public Object result() throws Exception {
            return function.getResult(state);
        }
    }

    /** {@code sum}. */
    public static class Sum extends Reversible<ExactSum> {
        private static final long serialVersionUID = 1;

        @Override
        public ExactSum createContext() {
            return new ExactSum();
        }

        @Override
        void change(ExactSum total, Object value, int sign) {
            total.change((Number) value, sign);
        }

        @Override
        public Object getResult(ExactSum total) {
            return total.sum();
        }
    }

    /** {@code avg}. */
    public static final class Mean extends Sum {
        private static final long serialVersionUID = 1;

        @Override
        public Object getResult(ExactSum total) {
            return total.average();
        }
    }

    /** {@code min}. */
    public static class Min extends Reversible<TreeMap<Object, Integer>> {
        private static final long serialVersionUID = 1;

        @Override
        public TreeMap<Object, Integer> createContext() {
            return new TreeMap<>(Operators::compare);
        }

        @Override
        void change(TreeMap<Object, Integer> counts, Object value, int sign) {
            tally(counts, value, sign);
        }

        @Override
        public Object getResult(TreeMap<Object, Integer> counts) {
            return counts.isEmpty() ? null : counts.firstKey();
        }
    }

    /** {@code max}. */
    public static final class Max extends Min {
        private static final long serialVersionUID = 1;

        @Override
        public Object getResult(TreeMap<Object, Integer> counts) {
            return counts.isEmpty() ? null : counts.lastKey();
        }
    }

    /** {@code count_distinct}. */
    public static final class CountDistinct extends Reversible<HashMap<Object, Integer>> {
        private static final long serialVersionUID = 1;

        @Override
        public HashMap<Object, Integer> createContext() {
            return new HashMap<>();
        }

        @Override
        void change(HashMap<Object, Integer> counts, Object value, int sign) {
            // Adding zero makes minus zero the same value as zero.
            tally(counts, value instanceof Double d ? Double.valueOf(d + 0.0) : value, sign);
        }

        @Override
        public Object getResult(HashMap<Object, Integer> counts) {
            return (long) counts.size();
        }
    }

    /** The values themselves, the oldest first. */
    public static final class Members extends Reversible<ArrayDeque<Object>> {
        private static final long serialVersionUID = 1;

        @Override
        public ArrayDeque<Object> createContext() {
            return new ArrayDeque<>(2);
        }

        @Override
        void change(ArrayDeque<Object> values, Object value, int sign) {
            if (sign > 0) {
                values.add(value);
            } else {
                values.remove(value);
            }
        }

        @Override
        public Object getResult(ArrayDeque<Object> values) {
            return values;
        }
    }

    private static void tally(Map<Object, Integer> counts, Object value, int sign) {
        counts.merge(value, sign, (count, change) -> count + change == 0 ? null : count + change);
    }
}
