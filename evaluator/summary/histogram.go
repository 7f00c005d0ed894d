package summary

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/stats"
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

// Reported is the value that reports show: Value, except for a percentile that some repeat had
// too few results for. That is taken from all repeats together, if they have enough.
func (r *Row) Reported(f figure.Figure) *float64 {
	if v := r.pooledPercentile(f); v != nil {
		return v
	}
	return r.Value(f)
}

// pooledPercentile is nil if every repeat has the figure, or if pooling does not help.
func (r *Row) pooledPercentile(f figure.Figure) *float64 {
	lacks := func(s *record.Step) bool { return s.Histograms[f.Histogram] != "" && f.Of(s) == nil }
	if len(r.Repeats) < 2 || !slices.ContainsFunc(r.Judged(), lacks) {
		return nil
	}
	h, err := r.Pooled(f.Histogram)
	if err != nil || h == nil || !stats.Enough(h.TotalCount(), f.Percentile) {
		return nil
	}
	return stats.Micros(time.Duration(h.ValueAtPercentile(f.Percentile)))
}

// Pooled merges one histogram of all the row's repeats. It is nil if none has it.
func (r *Row) Pooled(name string) (*hdrhistogram.Histogram, error) {
	var pooled *hdrhistogram.Histogram
	for _, s := range r.Judged() {
		h, err := Histogram(s, name)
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
