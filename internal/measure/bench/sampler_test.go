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
	for i, r := range []struct{ cpuMs, compileMs, rss int64 }{{0, 0, 900}, {1000, 800, 30}, {1500, 900, 50}, {1500, 900, 40}} {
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
	if want := "25 50 5 10 50 100 50 0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if notes := strings.Join(step.Notes, "\n"); strings.Contains(notes, "JIT compiler") || !strings.Contains(notes, "other programs") {
		t.Errorf("notes: %s", notes)
	}
}

func TestAColdEngineHasNoCPUFigure(t *testing.T) {
	for _, c := range []struct {
		cpu, compile float64
		cold         bool
	}{{96, 80, true}, {90, 11, true}, {90, 9, false}, {7, 3, true}, {7, 2, false}, {1, 1, false}} {
		at := func(seconds int64, compilePercent float64) reading {
			return reading{taken: time.Unix(seconds, 0), stats: contract.Stats{Details: []cepws.Field{{Name: "compileMicros", Value: fmt.Sprint(int(compilePercent * 1e4))}}}}
		}
		step := &record.Step{CPUPercent: &c.cpu}
		reportCompiler(step, at(0, 0), at(1, c.compile))
		if step.Cold() != c.cold || (step.CPUPercent == nil) != c.cold || (len(step.Notes) > 0) != c.cold {
			t.Errorf("%+v: CPU %v, notes %q", c, step.CPUPercent, step.Notes)
		}
	}
}

func TestTheCompilerIsQuietAfterThreeIdleRoundsAndEnoughMessages(t *testing.T) {
	for name, c := range map[string]struct {
		compiledMs []int64 // by the end of each round; the last repeats
		messages   int
		quietAt    int
	}{
		"it works for four seconds":         {[]int64{900, 1800, 2700, 3600}, 10_000, 7},
		"a long compilation ends late":      {[]int64{900, 900, 900, 3000}, 10_000, 7},
		"a stray method":                    {[]int64{900, 910, 950, 1000}, 10_000, 4},
		"too few messages to have woken it": {[]int64{900}, 2000, 10},
		"a very slow engine":                {[]int64{900}, 10, 30},
	} {
		var watch compilerWatch
		n := 1
		for !watch.quiet(time.Duration(n)*time.Second, time.Duration(c.compiledMs[min(n, len(c.compiledMs))-1])*time.Millisecond, c.messages) {
			n++
		}
		if n != c.quietAt {
			t.Errorf("%s: quiet after %d rounds, want %d", name, n, c.quietAt)
		}
	}
}
