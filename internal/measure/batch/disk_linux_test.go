package batch_test

import (
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/testenv"
)

// onSmallDisk runs a script in the batch's folder, where "$0" is cepbench and disk/ has room
// for 1 MB. The mount is in a namespace of the script's own, and goes with it.
func onSmallDisk(f folder, script string) string {
	f.t.Helper()
	testenv.Namespaces(f.t)
	unshare := func(script string) ([]byte, error) {
		self, _ := os.Executable()
		cmd := exec.CommandContext(f.t.Context(), testenv.Tool(f.t, "unshare"), "--mount", "--map-root-user",
			"sh", "-c", "mkdir -p disk && mount -t tmpfs -o size=1m tmpfs disk || exit\n"+script, self)
		cmd.Dir = f.dir
		return cmd.CombinedOutput()
	}
	if out, err := unshare("true"); err != nil {
		testenv.Unavailable(f.t, "cannot mount a tmpfs in a user namespace: "+string(out))
	}
	out, _ := unshare(script) // the scripts print the exit codes
	return string(out)
}

func wantOutput(t *testing.T, out string, texts ...string) {
	t.Helper()
	clitest.Outcome{Stdout: out}.Want(t, 0, texts...)
}

func TestAFullDiskUnderTheDatabaseLosesNoEarlierRun(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: short.yaml\nlabel: earlier")
	f.batch().Want(t, 0)
	earlier := f.stored("earlier")
	self, _ := os.Executable()
	f.write("batch.yaml", `scenarios: short.yaml
repeat: 1
engines:
  - native
  - filler: {command: [sh, -c, 'test -e filled || cat /dev/zero >disk/junk; touch filled; exec "$0" host native', '`+self+`']}
  - last: {base: native}`)
	out := onSmallDisk(f, `cp cepbench.db disk
		"$0" batch batch.yaml --db disk/cepbench.db; echo "midway: $?"
		cat /dev/zero >>disk/junk
		"$0" run short.yaml --db disk/cepbench.db; echo "at the start: $?"
		cp disk/cepbench.db* .`)
	wantOutput(t, out, "midway: 3", "at the start: 3")
	if n := strings.Count(out, "disk/cepbench.db: the disk is full"); n != 2 {
		t.Errorf("the cause is given %d times:\n%s", n, out)
	}
	if now := f.stored("earlier"); !reflect.DeepEqual(now, earlier) {
		t.Errorf("the earlier run was %+v, and is %+v", earlier, now)
	}
	wantSteps(t, f.stored("latest"), "interrupted: native ok, filler interrupted, last skipped")
	f.batch().Want(t, 0, "resuming")
	wantSteps(t, f.stored("latest"), "finished: native ok, filler ok, last ok")
}

func TestAFullTMPDIRBlamesNoEngineAndSparesTheOtherSteps(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: [{scenario: short.yaml, name: big, rate: 10000}, short.yaml]")
	out := onSmallDisk(f, `head -c 1000000 /dev/zero >disk/junk; TMPDIR=$PWD/disk "$0" batch batch.yaml; echo "exit: $?"`)
	wantOutput(t, out, "exit: 3", "TMPDIR", "no space left on device", "1 step left")
	run := f.stored("latest")
	if wantSteps(t, run, "interrupted: native interrupted, native ok"); !strings.Contains(run.Steps[0].Reason, "no space left") {
		t.Errorf("the stored reason is %q", run.Steps[0].Reason)
	}
	f.batch().Want(t, 0, "resuming")
}
