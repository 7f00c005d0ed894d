package export

import (
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// HdrLog writes an HdrHistogram interval log, in nanoseconds. Each repeat is an interval,
// tagged SCENARIO/STEP/ENGINE/HISTOGRAM. A tag may hold no comma or space, so its parts
// are escaped as in a URL's query.
func HdrLog(w io.Writer, run *record.Run) error {
	var b strings.Builder
	start := float64(run.Started.UnixMilli()) / 1e3
	fmt.Fprintf(&b, "#[Histogram log format version 1.3]\n#[StartTime: %.3f (seconds since epoch), %s]\n#[BaseTime: %.3f (seconds since epoch)]\n",
		start, summary.When(run.Started), start)
	b.WriteString(`"StartTimestamp","Interval_Length","Interval_Max","Interval_Compressed_Histogram"` + "\n")
	for _, s := range run.Steps {
		offset := s.WarmupSeconds
		if s.Started != nil {
			offset += s.Started.Sub(run.Started).Seconds()
		}
		for _, name := range slices.Sorted(maps.Keys(s.Histograms)) {
			h, err := summary.Histogram(s, name)
			if err != nil {
				return err
			}
			tag := []string{url.QueryEscape(s.Scenario), url.QueryEscape(s.Name), url.QueryEscape(s.Engine), url.QueryEscape(name)}
			fmt.Fprintf(&b, "Tag=%s,%.3f,%.3f,%.3f,%s\n", strings.Join(tag, "/"), offset, s.DurationSeconds, float64(h.Max())/1e6, s.Histograms[name])
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
