//go:build unix

package batch_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/internal/measure/batch"
	"cepbench/internal/testkit/clitest"
)

// memory is compared in place of latency, which a loaded machine can make anything.
var memory = []string{"--figures", "heap", "--min-change", "1000%", "--json"}

type compared struct {
	record.Run
	Baseline *compare.Comparison
}

func order(run *record.Run) string {
	var turns []string
	for _, s := range run.Steps {
		turns = append(turns, fmt.Sprint(s.Engine, s.Repeat))
	}
	return strings.Join(turns, " ")
}

func TestEnginesRepeatInTurnsUntilDecided(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "")
	engines := f.write("engines.yaml", "a: {base: native}\nb: {base: native}")
	run := func(flags ...string) clitest.Outcome {
		args := []string{"run", f.path("short.yaml"), "--engines", engines, "--engine", "a,b", "--db", f.path("cepbench.db")}
		return clitest.Run(t, append(append(args, memory...), flags...)...)
	}
	decided := decode[*record.Run](t, run().Want(t, 0, "repeating until decided"))
	if got := order(decided); got != "a1 b1 b2 a2 a3 b3 b4 a4 a5 b5 b6 a6 a7 b7" || decided.Steps[11].Sequential || !decided.Steps[12].Sequential {
		t.Errorf("got %s", got)
	}
	if got := order(f.stored("latest")); got != order(decided) {
		t.Errorf("stored %s", got)
	}
	if got := order(decode[*record.Run](t, run("--budget", "1ms").Want(t, 0, "the budget of 1ms"))); got != "a1 b1" {
		t.Errorf("past the budget: %s", got)
	}
	if got := order(decode[*record.Run](t, run("--repeat", "2").Want(t, 0))); got != "a1 b1 a2 b2" {
		t.Errorf("with a count: %s", got)
	}
}

func TestACountTooSmallForABaselineIsRefusedBeforeMeasuring(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: [latency, {scenario: short.yaml, duration: 30s}]\nrepeat: 5\nbaseline: latest")
	f.batch().Want(t, 2, "with 5 repeats", "at least 7 repeats")
	if f.read("cepbench.db") != "" {
		t.Error("it began to measure")
	}
	if o := decode[batch.Outline](t, f.batch("--repeat", "7", "--dry-run", "--json")); o.UntilDecided || len(o.Steps) != 14 {
		t.Errorf("%+v", o)
	}
}

func TestARegressionDoesNotBecomeTheBaseline(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: slow.yaml\nengines: x\nengines_file: engines.yaml\nbaseline: latest\nbudget: 0s")
	f.write("slow.yaml", "source: exchanges\nrules: {name: passthrough, from: e4, by: id}\nrate: 40\nprime: 0s\nwarmup: 0s\nduration: 100ms\nlag_limit: 1m\ndrain: 1m")
	night := func(delay string, flags ...string) clitest.Outcome {
		f.write("engines.yaml", "x: {base: passthrough, settings: {delay: "+delay+"}}")
		return f.batch(append(flags, "--json", "--figures", "p50", "--alpha", "0.5")...)
	}
	first := decode[compared](t, night("1ms").Want(t, 0, "no baseline"))
	var last compared
	for range 2 {
		out := night("1s")
		last = decode[compared](t, out)
		// If other programs took the machine only now, the result is withdrawn. It never passes.
		p50 := last.Baseline.Steps[0].Figures[0]
		if last.Baseline.A.Run != first.ID || !last.Batch.Rejected || out.Code != 1 && p50.Reason != "B's machine was busy" {
			t.Fatalf("exit code %d against %s: %s\n%s", out.Code, last.Baseline.A, p50, out.Stderr)
		}
	}
}

func TestABatchResumesInARoundThatItAdded(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: short.yaml\nkeep_engine: true\nengines: [{a: {base: native}}, {b: {base: native}}]")
	cmd := clitest.Command(t, append([]string{"batch", f.file}, memory...)...)
	clitest.Start(t, cmd)
	eventually(t, "a round is added", func() bool {
		return strings.Contains(clitest.Run(t, "report", "--json", "--db", f.path("cepbench.db")).Stdout, `"repeat": 2`)
	})
	if err := cmd.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it has ended", func() bool { return f.stored("latest").Status == record.RunInterrupted })
	run := decode[*record.Run](t, f.batch(memory...).Want(t, 0, "resuming"))
	if got := order(run); !strings.HasPrefix(got, "a1 b1 b2") || !strings.HasSuffix(got, "a7 b7") || len(run.Batch.Resumed) != 1 {
		t.Errorf("got %s", got)
	}
}
