package bench_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"cepbench/cepws"
	"cepbench/evaluator/record"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/enginetest"
	"cepbench/internal/testkit/testenv"
)

// Only a full window gives results: it holds the 6,000 e1 of a minute.
const windowed = `
rules: {name: full, from: e1, window: {sliding: 1m}, emit: {n: count()}, having: n >= 6000}
source: exchanges
rate: 400
warmup: 0s
duration: 500ms
lag_limit: 20s
drain: 30s
`

// compiling is an engine that says it has a JIT compiler, and counts its deployments.
type compiling struct {
	cepws.Engine
	deploys *atomic.Int64
}

func (c compiling) Info() cepws.Info {
	info := c.Engine.Info()
	info.Features = []string{cepws.FeatureJIT}
	return info
}

func (c compiling) Deploy(r cepws.Rule) error {
	c.deploys.Add(1)
	return c.Engine.Deploy(r)
}

func serveCompiling(t *testing.T, deploys *atomic.Int64) string {
	return enginetest.Serve(t, func(emit func(cepws.Result)) (cepws.Engine, error) {
		engine, err := builtIn(t)(emit)
		return compiling{engine, deploys}, err
	})
}

func TestWindowsAreFullInAShortStep(t *testing.T) {
	t.Parallel()
	step := run(t, 0, windowed).Steps[0]
	if !step.Steady || step.Results.Correct != 50 || step.Priming.FilledSeconds != 60 || step.Priming.Events != 6000 || *step.Events != 200 {
		t.Errorf("steady %v, %+v, %+v, %d events", step.Steady, step.Results, step.Priming, *step.Events)
	}
	clitest.Run(t, "run", write(t, windowed+"prime: 0s"), "--db", newDB(t)).Want(t, 2, "no result is expected")
}

func TestTheDeploymentThatWasPrimedIsTheOneMeasured(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	var deploys atomic.Int64
	scenario := `
rules:
  - {name: tumbling, from: e1, window: {tumbling: 300ms}, emit: {n: count()}}
  - {name: hopping, from: e2, window: {hopping: 1s, every: 200ms}, emit: {n: count()}}
  - {name: absence, sequence: [{as: a, type: e1}, {as: b, type: e1, absent: true}], by: id, within: 700ms}
source: exchanges
rate: 400
prime: 2s
warmup: 100ms
duration: 900ms
lag_limit: 20s
drain: 30s
keep_engine: true
steps: [{name: first}, {name: second}]
`
	steps := run(t, 0, scenario, "--engine", serveCompiling(t, &deploys), "--engine", "native", "--repeat", "1").Steps
	if deploys.Load() != 3 || steps[0].Priming.Events <= steps[2].Priming.Events || steps[1].Priming.Events != steps[2].Priming.Events {
		t.Errorf("%d deployments of 3 rules; primed with %+v, %+v and %+v", deploys.Load(), steps[0].Priming, steps[1].Priming, steps[2].Priming)
	}
	// However long the priming was, what is measured is the same.
	for _, s := range steps {
		got := []int64{s.Rule("tumbling").Results.Correct, s.Rule("hopping").Results.Correct, s.Rule("absence").Results.Correct}
		if !slices.Equal(got, []int64{3, 4, 90}) || *s.SentDigest != *steps[0].SentDigest || *s.Latency.Max > 30e6 {
			t.Errorf("%s on %s: %v results, the digest %s, a latency of %v µs", s.Name, s.Engine, got, *s.SentDigest, *s.Latency.Max)
		}
	}
}

func TestAWrongResultWhilePrimingIsWrong(t *testing.T) {
	t.Parallel()
	var results atomic.Int64
	url := serve(t, flaw{emit: func(r cepws.Result, pass func(cepws.Result)) {
		if results.Add(1) != 100 {
			pass(r)
		}
	}})
	step := run(t, 1, strings.Replace(short, "prime: 0s", "", 1), "--engine", url).Steps[0]
	if step.Verdict != record.Wrong || step.Rules[0].WholeStep.Missing != 1 || step.Results.Missing != 0 {
		t.Errorf("%s (%s), %+v", step.Verdict, step.Reason, step.Results)
	}
}

func TestAWindowThatDoesNotFitIsExtrapolated(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	scenario := strings.NewReplacer("1m", "10000d", "n >= 6000", "n > 0").Replace(windowed) + "prime: 1s"
	step := run(t, 0, scenario).Steps[0]
	// No engine holds an event in less than 8 bytes, and the window would have 86 billion.
	if step.Steady || step.FullHeapBytes == nil || *step.FullHeapBytes < 8*86e9 || !strings.Contains(strings.Join(step.Notes, "\n"), "extrapolated") {
		t.Errorf("steady %v, %+v, %v, %q", step.Steady, step.Priming, step.FullHeapBytes, step.Notes)
	}
}

func TestAnOverlaidFileFillsTheWindowAsRealTrafficWould(t *testing.T) {
	t.Parallel()
	// Each card pays twice, 30 s apart. At 200 events/s the pairs end at half that rate.
	events := "type,time,card\n"
	for i := range 100 {
		events += fmt.Sprintf("pay,%d,c%d\npay,%d,c%d\n", 1000*i, i, 1000*i+30_000, i)
	}
	file := write(t, events)
	scenario := "rules: {name: twice, from: pay, by: card, window: {sliding: 1m}, emit: {n: count()}, having: n >= 2}\n" +
		"file: " + file + "\nrate: 200\nwarmup: 0s\nduration: 1s\nlag_limit: 20s\n"
	step := run(t, 0, scenario).Steps[0]
	if !step.Steady || step.Results.Correct < 99 || step.Results.Correct > 101 || step.Priming.Events < 11_900 || step.Conditions["replay"] != "overlay" {
		t.Errorf("%+v, %+v, %v", step.Results, step.Priming, step.Conditions)
	}
}

func TestAnOwnTextIsFilledWithUpToADay(t *testing.T) {
	t.Parallel()
	url := enginetest.Serve(t, enginetest.Flawed{}.Factory)
	reference := enginetest.Serve(t, enginetest.Flawed{}.Factory)
	text := write(t, "{from: e4, by: id}")
	scenario := "rules: {name: own, text: {toy: '" + text + "'}}\nsource: exchanges\nrate: 0.1\nwarmup: 0s\nduration: 100ms\nlag_limit: 20s\n"
	step := run(t, 0, scenario, "--engine", url, "--reference", reference).Steps[0]
	// At this rate a whole day, the longest that is tried, has too few events to tell sooner.
	if !step.Steady || step.Priming.FilledSeconds != 86400 || step.Results.Correct != 1 {
		t.Errorf("steady %v, %+v, %+v", step.Steady, step.Priming, step.Results)
	}
}

func TestFillingDoesNotMakeAnEngineShed(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	// The filling is 1,500 events, which in one message would take three times the engine's bound.
	engines := write(t, "shedder: {base: native, settings: {cost: 4ms, shed_bound: 2s}}")
	scenario := "{rules: {name: r, from: e1, window: {sliding: 5m}, emit: {n: count()}}, source: exchanges, rate: 20, warmup: 0s, duration: 500ms, lag_limit: 20s}"
	if step := run(t, 0, scenario, "--engines", engines, "--engine", "shedder").Steps[0]; step.Priming.Events != 1500 || step.Loss.Shed != 0 {
		t.Errorf("%+v, %+v", step.Priming, step.Loss)
	}
}
