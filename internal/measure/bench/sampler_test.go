package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/evaluator/record"
	"cepbench/internal/measure/machine"
	"cepbench/internal/wire/contract"
)

func TestSamplerCoversTheMeasuredInterval(t *testing.T) {
	s := &sampler{local: true, readings: map[time.Duration]reading{}}
	// The engine is busy and large in its second of warm-up, then at 50%, then idle.
	for i, r := range []struct{ cpuMs, compileMs, rss int64 }{{0, 0, 900}, {1000, 800, 30}, {1500, 1100, 50}, {1500, 1100, 40}} {
		at := time.Duration(i) * time.Second
		s.readings[at] = reading{
			taken: time.Unix(int64(i), 0), hasLoad: true,
			load: machine.Load{Bench: at / 10, Busy: at/10 + at/2 + time.Duration(r.cpuMs)*time.Millisecond},
			stats: contract.Stats{
				CPUMicros: new(r.cpuMs * 1000), RSSBytes: &r.rss, Clock: int64(at + time.Hour),
				Details: []cepws.Field{{Name: "compileMicros", Value: fmt.Sprint(r.compileMs * 1000)}},
			},
		}
	}
	step := &record.Step{}
	step.Series = make([]record.Second, 3)
	s.report(step, time.Second, 3*time.Second)

	got := fmt.Sprint(*step.CPUPercent, *step.RSSBytes, *step.CompilePercent, *step.BenchCPUPercent, *step.OtherCPUPercent,
		*step.Series[0].CPUPercent, *step.Series[1].CPUPercent, *step.Series[2].CPUPercent)
	if want := "25 50 15 10 50 100 50 0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if notes := strings.Join(step.Notes, "\n"); !strings.Contains(notes, "JIT compiler") || !strings.Contains(notes, "other programs") {
		t.Errorf("notes: %s", notes)
	}
}
