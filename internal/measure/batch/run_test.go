//go:build unix

package batch_test

import (
	"fmt"
	"os"
	"reflect"
	"syscall"
	"testing"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/internal/base/shell"
	"cepbench/internal/measure/batch"
	"cepbench/internal/testkit/clitest"
)

func TestAFailedStepDoesNotEndTheBatch(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: short.yaml\nengines: [{broken: {command: echo no licence; exit 3}}, native]\nlabel: night")
	run := decode[*record.Run](t, f.batch("--json").Want(t, 1, "no licence"))
	wantSteps(t, run, "finished: broken failed, native ok")
	if stored := f.stored("night"); !reflect.DeepEqual(stored, run) {
		t.Errorf("stored %+v, printed %+v", stored, run)
	}
	if o := decode[batch.Outline](t, f.batch("--dry-run", "--json")); o.Resumes != nil {
		t.Error("a finished run would be resumed")
	}
}

func TestThresholdsAndTheBaselineAreApplied(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: {scenario: short.yaml, thresholds: p50 < 1ns}\nthresholds: p50 < 60s\nbaseline: latest")
	first := decode[*record.Run](t, f.batch("--json", "--budget", "0s").Want(t, 1, "no baseline"))
	if got := first.Steps[0].Thresholds; len(got) != 2 || !got[0].Met || got[1].Met {
		t.Errorf("%+v", got)
	}
	second := decode[struct{ Baseline compare.Comparison }](t, f.batch("--json", "--budget", "0s"))
	if second.Baseline.A.Run != first.ID {
		t.Errorf("the baseline is %+v, not %s", second.Baseline.A, first.ID)
	}
	f.batch("--baseline", "misspelt").Want(t, 2, "no such run")
}

// interrupted returns a batch of three steps that got a signal in its second. That step's
// engine does not start unless the file "open" exists.
func interrupted(t *testing.T, signal syscall.Signal) folder {
	t.Helper()
	self, _ := os.Executable()
	f := newFolder(t, `scenarios: short.yaml
repeat: 1
engines:
  - native
  - gated: {command: sh gate.sh 2>>log}
  - last: {base: native}`)
	f.write("gate.sh", fmt.Sprintf("test -e open || { echo yes >waiting; sleep 600; }\nexec %s host native", shell.Line([]string{self})))
	cmd := clitest.Command(t, "batch", f.file)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the second step starts", func() bool { return f.read("waiting") != "" })
	if err := cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	f.write("open", "")
	return f
}

func TestAnInterruptedBatchResumesInTheSameRun(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			f := interrupted(t, signal)
			before := f.stored("latest")
			wantSteps(t, before, "interrupted: native ok, gated interrupted, last skipped")
			f.batch("--dry-run").Want(t, 0, "2 steps: 400ms", "what is left")
			printed := decode[*record.Run](t, f.batch("--json").Want(t, 0, "resuming"))
			after := f.stored("latest")
			wantSteps(t, after, "finished: native ok, gated ok, last ok")
			if after.ID != before.ID || len(after.Batch.Resumed) != 1 || !reflect.DeepEqual(after.Steps[0], before.Steps[0]) || !reflect.DeepEqual(after, printed) {
				t.Errorf("before %+v\nafter %+v\nprinted %+v", before, after, printed)
			}
		})
	}
}

func TestAChangedBatchStartsAfresh(t *testing.T) {
	t.Parallel()
	f := interrupted(t, syscall.SIGTERM)
	resumes := func(flags ...string) bool {
		return decode[batch.Outline](t, f.batch(append(flags, "--dry-run", "--json")...)).Resumes != nil
	}
	for _, flags := range [][]string{{"--fresh"}, {"--seed", "2"}, {"--batch", "1"}, {"--repeat", "2"}, {"--engine", "native"}} {
		if resumes(flags...) {
			t.Errorf("it resumes with %v", flags)
		}
	}
	for _, name := range []string{"short.yaml", "batch.yaml"} {
		text := f.read(name)
		f.write(name, text+"\nthresholds: p50 < 10s")
		f.batch("--dry-run").Want(t, 0, "has changed", "3 steps")
		f.write(name, text)
	}
	if !resumes() {
		t.Error("it does not resume once the files are as they were")
	}
}

func TestARebuiltEngineStartsAfresh(t *testing.T) {
	t.Parallel()
	f := interrupted(t, syscall.SIGTERM)
	f.batch("--dry-run").Want(t, 0, "what is left")
	f.write("gate.sh", f.read("gate.sh")+"\n# rebuilt")
	before := f.stored("latest")
	if after := decode[*record.Run](t, f.batch("--json").Want(t, 0, "gated is another build")); after.ID == before.ID {
		t.Error("both builds are in one run")
	}
}
