package stats

import (
	"math"
	"testing"
	"time"
)

func TestAPercentileNeedsTenSamplesBeyondIt(t *testing.T) {
	var h Histogram
	for n := 1; n <= 10_000; n++ {
		h.Add(time.Duration(n) * time.Microsecond)
		if n%100 > 0 && n%100 < 99 {
			continue
		}
		if d := h.Distribution(); (d.P90 != nil) != (n >= 100) || (d.P99 != nil) != (n >= 1000) || (d.P999 != nil) != (n >= 10_000) {
			t.Fatalf("with %d samples: %+v", n, d)
		}
	}
	d := h.Distribution()
	for want, got := range map[float64]*float64{5000: d.P50, 9000: d.P90, 9900: d.P99, 9990: d.P999, 10_000: d.Max} {
		if math.Abs(*got-want) > want/1000 {
			t.Errorf("got %v, want %v", *got, want)
		}
	}
}

func TestNoSampleIsClampedOrDropped(t *testing.T) {
	var h Histogram
	h.Add(25 * time.Hour)
	if d := h.Distribution(); *d.Max != 25*3600e6 || *d.P50 != *d.Max {
		t.Errorf("%+v", d)
	}
	h.Add(-1)
	if h.Distribution() != nil {
		t.Error("a histogram that lost a sample still has figures")
	}
}

func TestSketchMedian(t *testing.T) {
	var s Sketch
	for n := range 1001 {
		s.Add(time.Duration(n) * time.Microsecond)
	}
	if got := s.Median(); got < 495*time.Microsecond || got > 505*time.Microsecond {
		t.Errorf("got %v, want 500µs", got)
	}
}
