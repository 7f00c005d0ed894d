package cepbench.flink;

import java.math.BigInteger;
import org.apache.flink.table.functions.ScalarFunction;

/**
 * Gives the true sum of some BIGINTs from two of Flink's own sums: {@code SUM(v)}, which wraps round, and
 * {@code SUM(v / 4294967296)}, which cannot for fewer than 2^31 values. A sum of DECIMALs costs several times as much.
 */
public final class WideSum {
    static final long HIGH_UNIT = 1L << Integer.SIZE;

    private WideSum() {
    }

    /** The sum of the values' remainders. It fits in 64 bits, so the wrapping of the other two cancels out. */
    private static long remainders(long wrapped, long high) {
        return wrapped - high * HIGH_UNIT;
    }

    private static boolean fits(long wrapped, long high) {
        return high + (remainders(wrapped, high) >> Integer.SIZE) == wrapped >> Integer.SIZE;
    }

    static Long asLong(long wrapped, long high) {
        return fits(wrapped, high) ? wrapped : null;
    }

    static double asDouble(long wrapped, long high) {
        return fits(wrapped, high) ? wrapped : BigInteger.valueOf(high).shiftLeft(Integer.SIZE)
                .add(BigInteger.valueOf(remainders(wrapped, high))).doubleValue();
    }

    /** The sum, or null beyond 64 bits. */
    public static final class AsBigint extends ScalarFunction {
        private static final long serialVersionUID = 1;

        public Long eval(Long wrapped, Long high) {
            return wrapped == null ? null : asLong(wrapped, high);
        }
    }

    /** The sum, rounded once. */
    public static final class AsDouble extends ScalarFunction {
        private static final long serialVersionUID = 1;

        public Double eval(Long wrapped, Long high) {
            return wrapped == null ? null : asDouble(wrapped, high);
        }
    }
}
