package cepbench.flink;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.inference.ArgumentTypeStrategy;
import org.apache.flink.table.types.inference.InputTypeStrategies;

/** The {@link Running} aggregates that keep only totals. */
public final class RunningSums {
    private RunningSums() {
    }

    /** The number of values, and their sum in the two parts that {@link WideSum} takes. */
    public static final class IntTotal extends Running.State {
        public long count;
        public long wrapped;
        public long high;
    }

    private static Double mean(Double sum, long count) {
        return sum == null ? null : sum / count + 0.0; // adding zero turns minus zero into zero
    }

    /** The sum of BIGINTs, or null beyond 64 bits. */
    public static class IntSum extends Running<IntTotal> {
        private static final long serialVersionUID = 1;

        @Override
        public IntTotal createAccumulator() {
            return new IntTotal();
        }

        @Override
        void change(IntTotal total, Object value, int sign) {
            long number = (Long) value;
            total.count += sign;
            total.wrapped += sign * number;
            total.high += sign * (number / WideSum.HIGH_UNIT);
        }

        @Override
        Object current(IntTotal total) {
            return total.count == 0 ? null : WideSum.asLong(total.wrapped, total.high);
        }

        @Override
        ArgumentTypeStrategy argument() {
            return InputTypeStrategies.explicit(DataTypes.BIGINT());
        }

        @Override
        DataType stateType(DataType value, DataTypeFactory types) {
            return types.createDataType(IntTotal.class);
        }

        @Override
        DataType resultType(DataType value) {
            return DataTypes.BIGINT();
        }
    }

    /** The number of BIGINTs that are not null. */
    public static final class Count extends IntSum {
        private static final long serialVersionUID = 1;

        @Override
        Object current(IntTotal total) {
            return total.count;
        }
    }

    /** The mean of BIGINTs. */
    public static final class IntAvg extends IntSum {
        private static final long serialVersionUID = 1;

        @Override
        Object current(IntTotal total) {
            return total.count == 0 ? null : mean(WideSum.asDouble(total.wrapped, total.high), total.count);
        }

        @Override
        DataType resultType(DataType value) {
            return DataTypes.DOUBLE();
        }
    }

    /** The sum of DOUBLEs, as {@link ExactSum} gives it. */
    public static class FloatSum extends Running<ExactSum.Total> {
        private static final long serialVersionUID = 1;

        @Override
        public ExactSum.Total createAccumulator() {
            return new ExactSum.Total();
        }

        @Override
        void change(ExactSum.Total total, Object value, int sign) {
            total.add(sign, sign * (Double) value);
        }

        @Override
        Object current(ExactSum.Total total) {
            return total.sum();
        }

        @Override
        ArgumentTypeStrategy argument() {
            return InputTypeStrategies.explicit(DataTypes.DOUBLE());
        }

        @Override
        DataType stateType(DataType value, DataTypeFactory types) {
            return types.createDataType(ExactSum.Total.class);
        }

        @Override
        DataType resultType(DataType value) {
            return DataTypes.DOUBLE();
        }
    }

    /** The mean of DOUBLEs. */
    public static final class FloatAvg extends FloatSum {
        private static final long serialVersionUID = 1;

        @Override
        Object current(ExactSum.Total total) {
            return mean(total.sum(), total.count);
        }
    }
}
