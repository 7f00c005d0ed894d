package cepbench.flink;

import java.math.BigInteger;
import org.apache.flink.table.functions.AggregateFunction;

/**
 * The sum of doubles, rounded once; null if there are none or it is not finite. Flink's SUM subtracts the values that
 * leave a window, so one large value spoils all later sums of its key.
 */
public final class ExactSum extends AggregateFunction<Double, ExactSum.Total> {
    private static final long serialVersionUID = 1;

    private static final int FRACTION_BITS = 52;

    /** Every double is a whole multiple of two to this power. */
    private static final int UNIT = Double.MIN_EXPONENT - FRACTION_BITS;

    /** The accumulator, in types that Flink stores natively. */
    public static final class Total {
        public long count;
        public byte[] units = {0};

        private void add(long values, BigInteger sum) {
            count += values;
            units = new BigInteger(units).add(sum).toByteArray();
        }
    }

    private static BigInteger units(double value) {
        int exponent = Math.max(Math.getExponent(value), Double.MIN_EXPONENT) - FRACTION_BITS;
        return BigInteger.valueOf((long) Math.scalb(value, -exponent)).shiftLeft(exponent - UNIT);
    }

    @Override
    public Total createAccumulator() {
        return new Total();
    }

    public void accumulate(Total total, Double value) {
        if (value != null) {
            total.add(1, units(value));
        }
    }

    public void retract(Total total, Double value) {
        if (value != null) {
            total.add(-1, units(-value));
        }
    }

    public void merge(Total total, Iterable<Total> others) {
        others.forEach(other -> total.add(other.count, new BigInteger(other.units)));
    }

    @Override
    public Double getValue(Total total) {
        BigInteger units = new BigInteger(total.units);
        int shift = Math.max(0, units.bitLength() - Double.MAX_EXPONENT);
        double sum = Math.scalb(units.shiftRight(shift).doubleValue(), shift + UNIT);
        return total.count == 0 || !Double.isFinite(sum) ? null : sum;
    }
}
