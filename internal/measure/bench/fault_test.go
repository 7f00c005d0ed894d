//go:build unix

package bench_test

import (
	"testing"

	"cepbench/evaluator/record"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/testenv"
)

// Each sliding count needs the whole second before it, so a lost state always shows.
const faulty = `
rules: {name: count, from: e1, window: {sliding: 1s}, emit: {n: count()}}
source: exchanges
rate: 200
warmup: 1s
duration: 3s
lag_limit: 20s
drain: 30s
`

func TestFaultsThatKeepTheProcessLoseNothing(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, kind := range []string{"pause", "cut", "stall"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			step := run(t, 0, faulty+"fault: {kind: "+kind+", at: 0s, for: 500ms}").Steps[0]
			// No machine can deliver a result while the fault lasts.
			if *step.Results != (record.Counts{Expected: 150, Correct: 150}) || step.Fault.Kind != kind || *step.Latency.Max < 450e3 {
				t.Errorf("%+v, %+v, the longest latency %v µs", step.Results, step.Fault, *step.Latency.Max)
			}
		})
	}
}

func TestAKillCostsOneWindowOfResults(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	step := run(t, 0, faulty+"fault: {kind: kill, at: 0s, for: 100ms}\nallow: wrong").Steps[0]
	// The window holds 50 events, so the counts of the first 49 after the restart are too low.
	// Results that were on their way at the kill are lost too.
	if c := step.Rules[0].WholeStep; step.Verdict != record.Wrong || c.Spurious != 49 || c.Missing < 49 || c.Duplicate != 0 {
		t.Errorf("%s, %+v", step.Verdict, c)
	}
}

func TestBadFaults(t *testing.T) {
	t.Parallel()
	for addition, want := range map[string]string{
		"fault: kill":                 "needs an engine that the bench starts",
		"fault: {kind: cut, for: 2s}": "first half",
		"fault: melt":                 "kill",
		"allow: wrong":                "only a step with a fault",
	} {
		clitest.Run(t, "run", write(t, faulty+addition), "--engine", serve(t, flaw{}), "--db", newDB(t)).Want(t, 2, want)
	}
}
