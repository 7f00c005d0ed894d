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

    /**
     * The accumulator, in types that Flink stores natively. The exact sum is high + low + rest. The two doubles hold
     * about 106 bits, so rest stays null unless the values differ vastly in size.
     */
    public static class Total extends Running.State {
        public long count;
        public double high;
        public double low;
        public byte[] rest;

        final void add(long values, double value) {
            count += values;
            double newHigh = high + value;
            double carry = roundingError(high, value, newHigh);
            double newLow = low + carry;
            double lost = roundingError(low, carry, newLow);
            if (!Double.isFinite(lost)) { // one of the additions overflowed
                addToRest(units(value));
                return;
            }
            high = newHigh;
            low = newLow;
            if (lost != 0) {
                addToRest(units(lost));
            }
        }

        private void addToRest(BigInteger units) {
            BigInteger sum = rest == null ? units : units.add(new BigInteger(rest));
            rest = sum.signum() == 0 ? null : sum.toByteArray();
        }

        final Double sum() {
            double sum = high + low;
            if (rest != null) {
                BigInteger units = new BigInteger(rest).add(units(high)).add(units(low));
                int shift = Math.max(0, units.bitLength() - Double.MAX_EXPONENT);
                BigInteger top = units.shiftRight(shift);
                // A set last bit keeps a sum just above a tie from being rounded as the tie.
                top = units.getLowestSetBit() < shift && shift > 0 ? top.setBit(0) : top;
                sum = Math.scalb(top.doubleValue(), shift + UNIT);
            }
            return count == 0 || !Double.isFinite(sum) ? null : sum;
        }
    }

    /** What rounding took from a + b to give sum, exactly. This is Knuth's TwoSum. */
    private static double roundingError(double a, double b, double sum) {
        double partOfB = sum - a;
        return (a - (sum - partOfB)) + (b - partOfB);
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
            total.add(1, value);
        }
    }

    public void retract(Total total, Double value) {
        if (value != null) {
            total.add(-1, -value);
        }
    }

    public void merge(Total total, Iterable<Total> others) {
        for (Total other : others) {
            total.add(other.count, other.high);
            total.add(0, other.low);
            if (other.rest != null) {
                total.addToRest(new BigInteger(other.rest));
            }
        }
    }

    @Override
    public Double getValue(Total total) {
        return total.sum();
    }
}
