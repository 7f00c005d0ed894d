package cepbench.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class ClockTest {
    private final Clock clock = new Clock.Distinct();

    @Test
    void theWatermarkCoversTheLastEventAndNoLaterOne() {
        long first = clock.stamp(0);
        assertTrue(first > 0);
        assertEquals(first, clock.watermark(-1));
        assertEquals(first + 1, clock.stamp(0));
        assertEquals(clock.watermark(4) + 1, clock.stamp(5));
        assertTrue(clock.watermark(1L << 53) > clock.watermark(5));
    }

    @Test
    void tiesKeepTheirOrderWhenOtherTimesComeBetween() {
        long late = clock.stamp(100, 10);
        long early = clock.stamp(90, 10);
        assertTrue(0 < early && early < late);
        assertEquals(early, clock.watermark(89));
        assertEquals(late + 1, clock.stamp(100, 10));
        assertEquals(early + 1, clock.stamp(90, 10));
    }

    @Test
    void refusesMoreTiesThanItCanTellApart() {
        for (int i = 0; i < 500_000; i++) {
            clock.stamp(7);
        }
        assertThrows(IllegalStateException.class, () -> clock.stamp(7));
    }

    @Test
    void refusesAStreamOfMoreThanACentury() {
        clock.stamp(0);
        assertThrows(IllegalStateException.class, () -> clock.stamp(253_402_300_799_999L));
    }
}
