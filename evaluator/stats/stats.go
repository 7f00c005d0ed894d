// Package stats sums up durations.
package stats

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"cepbench/evaluator/record"
)

// longest is above the length of any step, so no sample is out of range.
const longest = 30 * 24 * time.Hour

// A Histogram keeps durations to three digits. The zero value is empty and small.
type Histogram struct {
	hdr *hdrhistogram.Histogram
	max time.Duration

	// spoilt is set by a negative sample, which only a bad clock gives. Leaving it out
	// would bias the other figures, so the histogram then has no figures at all.
	spoilt bool
}

// Add records a sample.
func (h *Histogram) Add(d time.Duration) {
	if h.hdr == nil {
		h.hdr = hdrhistogram.New(1, int64(longest), 3)
	}
	if d < 0 || h.hdr.RecordValue(int64(d)) != nil {
		h.spoilt = true
	}
	h.max = max(h.max, d)
}

// Spoilt reports whether a sample was negative or out of range.
func (h *Histogram) Spoilt() bool { return h.spoilt }

// Median is zero for an empty histogram.
func (h *Histogram) Median() time.Duration {
	if h.hdr == nil {
		return 0
	}
	return h.at(50)
}

func (h *Histogram) at(percentile float64) time.Duration {
	return min(time.Duration(h.hdr.ValueAtPercentile(percentile)), h.max) // a bucket's upper end may lie above it
}

// Distribution is nil for a histogram that is empty or spoilt.
func (h *Histogram) Distribution() *record.Distribution {
	if h.hdr == nil || h.spoilt {
		return nil
	}
	count := h.hdr.TotalCount()
	tail := func(percentile float64) *float64 {
		if !Enough(count, percentile) {
			return nil
		}
		return Micros(h.at(percentile))
	}
	return &record.Distribution{
		Count: count, P50: Micros(h.at(50)), P90: tail(90), P99: tail(99), P999: tail(99.9), Max: Micros(h.max),
	}
}

// Enough reports whether count samples have ten beyond a percentile below 100.
func Enough(count int64, percentile float64) bool {
	return float64(count) >= math.Round(10*100/(100-percentile))
}

// Encode returns HdrHistogram's compressed base64 form, or "" when Distribution is nil.
func (h *Histogram) Encode() (string, error) {
	if h.hdr == nil || h.spoilt {
		return "", nil
	}
	text, err := h.hdr.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
	return string(text), err
}

// Micros returns d in microseconds, to a tenth.
func Micros(d time.Duration) *float64 { return new(math.Round(float64(d)/100) / 10) }

// Seconds returns d in seconds, to a millisecond.
func Seconds(d time.Duration) *float64 { return new(d.Round(time.Millisecond).Seconds()) }

// Round keeps two decimals. No rate or percentage is measured more precisely.
func Round(v float64) *float64 { return new(math.Round(v*100) / 100) }

// A Sketch gives a median to within 1%, in a few kilobytes. A step has one for each
// second, and a Histogram for each would take hundreds of kilobytes.
type Sketch struct {
	buckets map[int16]int32
	Count   int64
	Max     time.Duration
}

const bucketsPerE = 100

// Add records a sample that is not negative.
func (s *Sketch) Add(d time.Duration) {
	if s.buckets == nil {
		s.buckets = map[int16]int32{}
	}
	s.buckets[int16(math.Round(math.Log1p(float64(d))*bucketsPerE))]++
	s.Count, s.Max = s.Count+1, max(s.Max, d)
}

// Median is zero for an empty sketch.
func (s *Sketch) Median() time.Duration {
	var below int64
	for _, bucket := range slices.Sorted(maps.Keys(s.buckets)) {
		below += int64(s.buckets[bucket])
		if 2*below >= s.Count {
			return min(time.Duration(math.Expm1(float64(bucket)/bucketsPerE)), s.Max)
		}
	}
	return 0
}
