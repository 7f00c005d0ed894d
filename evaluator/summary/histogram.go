package summary

import (
	"errors"
	"fmt"

	"github.com/HdrHistogram/hdrhistogram-go"

	"cepbench/evaluator/record"
)

// Histogram decodes one of a step's histograms, in nanoseconds. It is nil if the step
// has none of that name.
func Histogram(s *record.Step, name string) (*hdrhistogram.Histogram, error) {
	encoded, ok := s.Histograms[name]
	if !ok {
		return nil, nil
	}
	h, err := hdrhistogram.Decode([]byte(encoded))
	if err != nil {
		return nil, fmt.Errorf("%s at %s on %s: the %s histogram is damaged: %w", s.Scenario, s.Name, s.Engine, name, err)
	}
	return h, nil
}

// Pooled is the latency of all the row's repeats together, or nil.
func (r *Row) Pooled() (*hdrhistogram.Histogram, error) {
	var pooled *hdrhistogram.Histogram
	for _, s := range r.Judged() {
		h, err := Histogram(s, "latency")
		switch {
		case err != nil:
			return nil, err
		case h == nil:
			continue
		case pooled == nil:
			pooled = h
			continue
		case h.HighestTrackableValue() > pooled.HighestTrackableValue():
			pooled, h = h, pooled
		}
		if pooled.Merge(h) > 0 {
			return nil, errors.New("the repeats' histograms do not fit together")
		}
	}
	return pooled, nil
}
