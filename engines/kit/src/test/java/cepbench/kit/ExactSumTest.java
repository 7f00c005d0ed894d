package cepbench.kit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ExactSumTest {
    private final Random random = new Random(1);

    @Test
    void floatsAgreeWithBigDecimal() {
        List<Double> edges = List.of(Double.MAX_VALUE, Double.MIN_VALUE, 1e30, 0x1p53, 1.0, 0x1p-53, 0x1p970, 0.1, 0.0);
        slide(() -> edges.get(random.nextInt(edges.size())) * (random.nextBoolean() ? 1 : -1));
        slide(() -> Math.scalb(random.nextGaussian(), random.nextInt(70)));
    }

    @Test
    void intsAgreeWithBigDecimal() {
        List<Long> edges = List.of(Long.MAX_VALUE, Long.MIN_VALUE, 1L << 53, (1L << 53) + 1, -(1L << 53), 1L, -1L);
        slide(() -> edges.get(random.nextInt(edges.size())));
        slide(() -> random.nextLong() >> random.nextInt(16));
    }

    /** Moves a window of changing length over the values. */
    private void slide(Supplier<Number> values) {
        ArrayDeque<Number> window = new ArrayDeque<>();
        ExactSum sum = new ExactSum();
        ExactSum copy = new ExactSum();
        for (int i = 0; i < 3000; i++) {
            copy.change(sum, -1);
            if (window.size() > random.nextInt(8)) {
                sum.change(window.remove(), -1);
            } else {
                window.add(values.get());
                sum.change(window.getLast(), 1);
            }
            copy.change(sum, 1);
            check(window, sum);
            check(window, copy);
        }
    }

    private static void check(ArrayDeque<Number> window, ExactSum actual) {
        BigDecimal total = window.stream()
                .map(v -> v instanceof Double d ? new BigDecimal(d) : new BigDecimal((Long) v))
                .reduce(BigDecimal.ZERO, BigDecimal::add);
        Number sum = null;
        Double average = null;
        if (!window.isEmpty() && Double.isFinite(total.doubleValue())) {
            average = total.doubleValue() / window.size() + 0.0;
            if (window.peek() instanceof Double) {
                sum = total.doubleValue();
            } else if (total.toBigInteger().bitLength() < Long.SIZE) {
                sum = total.longValue();
            }
        }
        assertEquals(sum, actual.sum(), window::toString);
        assertEquals(average, actual.average(), window::toString);
    }
}
