package vagrant_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cepbench/evaluator/record"
	"cepbench/internal/base/shell"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/sshtest"
	"cepbench/internal/testkit/testenv"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// The stand-in starts no VM: one sshd answers at both addresses. It notes what it is asked, and
// fails if that is a line of the file `failing`.
const standIn = `#!/bin/sh
ip=$1 namespace=$2 home=$3 dir=$4
shift 4
[ -f Vagrantfile ] || exit 1
if [ "$1" = ssh ]; then exec "$ip" netns exec "$namespace" env HOME="$home" sh -c "$5"; fi
asked=$(echo $1 $2)
echo "$asked" >>"$dir/asked"
if grep -qsx -- "$asked" "$dir/failing"; then echo "it broke"; exit 1; fi
`

type rig struct {
	*sshtest.Network
	t *testing.T
}

// newRig has a batch of two engines. The guest's go is a stand-in too, which builds by linking.
func newRig(t *testing.T) rig {
	t.Parallel()
	n := sshtest.New(t)
	n.Write(".stand-in", standIn)
	n.Write("vagrant", "#!/bin/sh\nexec "+shell.Line([]string{n.Dir + "/.stand-in", testenv.Tool(t, "ip"), n.Far, n.Home, n.Dir})+` "$@"`)
	n.Write(n.Home+"/bin/go", "#!/bin/sh\n[ -f cmd/cepbench/main.go ] && ln -sf "+shell.Line([]string{n.Self})+` "$5"`)
	n.Write(n.Home+"/.ssh/authorized_keys", "")
	n.Write("checkout/cmd/cepbench/main.go", "")
	n.Write("short.yaml", sshtest.Scenario)
	n.Write("night.yaml", `scenarios: short.yaml
engines: [native, two: {base: native, settings: {workers: 2}}]
hosts: {vms: {vagrant: {source: checkout, box: debian12, program: ./vagrant, cpus: 3, memory: 1GB, bench_cpus: 1}}}`)
	return rig{n, t}
}

// want checks what vagrant was asked since the last time, and the stored run.
func (r rig) want(asked string, verdicts ...record.Verdict) *record.Run {
	r.t.Helper()
	if got := strings.ReplaceAll(strings.TrimSpace(r.Read("asked")), "\n", ", "); got != asked {
		r.t.Errorf("vagrant was asked: %s\nwant: %s", got, asked)
	}
	r.Write("asked", "")
	run := r.Stored()
	var got []record.Verdict
	for _, step := range run.Steps {
		got = append(got, step.Verdict)
	}
	if fmt.Sprint(got) != fmt.Sprint(verdicts) {
		r.t.Fatalf("the verdicts are %v, want %v", got, verdicts)
	}
	r.Await("the guests run nothing", func() bool { return len(r.Processes(r.Far)) == 0 })
	return run
}

func TestUpSwapAndHalt(t *testing.T) {
	r := newRig(t)
	r.Run("batch", "night.yaml", "--repeat", "2").Want(t, 0)
	run := r.want("up bench, up engine-native, halt engine-native, up engine-two, halt", record.OK, record.OK, record.OK, record.OK)
	for i, name := range []string{"native@vms", "native@vms", "two@vms", "two@vms"} {
		if s := run.Steps[i]; s.Engine != name || s.Repeat != 1+i%2 || s.Results.Correct != 50 || s.Conditions["engine_vm"] != "3 CPUs, 1024 MB" {
			t.Errorf("%+v", s)
		}
	}
	if text := r.Read(".cepbench-vagrant/vms/Vagrantfile"); strings.Count(text, "cpus = 3") != 2 || strings.Count(text, "cpus = 1") != 1 {
		t.Error(text)
	}
}

func TestAFailedVMIsHaltedAndMadeUpFor(t *testing.T) {
	r := newRig(t)
	r.Write("failing", "up bench\nhalt\n")
	r.Run("batch", "night.yaml").Want(t, 3, "it broke")
	first := r.want("up bench, halt, halt --force", record.Skipped, record.Skipped)

	r.Write("failing", "up engine-native\n")
	r.Run("batch", "night.yaml").Want(t, 3, "it broke")
	run := r.want("halt, up bench, up engine-native, halt engine-native, up engine-two, halt", record.Skipped, record.OK)
	if !strings.Contains(run.Steps[0].Reason, "vagrant up engine-native") || run.Steps[1].Reason != "" {
		t.Errorf("the reasons are %q and %q", run.Steps[0].Reason, run.Steps[1].Reason)
	}

	r.Write("failing", "")
	r.Run("batch", "night.yaml").Want(t, 0)
	if run = r.want("halt, up bench, up engine-native, halt", record.OK, record.OK); run.ID != first.ID || run.Status != record.Finished {
		t.Errorf("run %s is %s, and the first was %s", run.ID, run.Status, first.ID)
	}
}

func TestCtrlCHalts(t *testing.T) {
	r := newRig(t)
	batch := r.Command("batch", "night.yaml", "--duration", "10m", "--rate", "4")
	if err := batch.Start(); err != nil {
		t.Fatal(err)
	}
	r.Await("the engine runs", func() bool { return strings.Contains(fmt.Sprint(r.Processes(r.Far)), " host native") })
	if err := batch.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := batch.Wait(); batch.ProcessState.ExitCode() != 130 {
		t.Error(err)
	}
	r.want("up bench, up engine-native, halt", record.Interrupted, record.Skipped)
}

func TestAScheduleDoesTheSame(t *testing.T) {
	r := newRig(t)
	r.Write("night.yaml", r.Read("night.yaml")+"\nschedule: '@every 1s'")
	scheduler := r.Command("schedule", "night.yaml")
	if err := scheduler.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = scheduler.Wait() }) // the test's end kills it
	const want = "up bench\nup engine-native\nhalt engine-native\nup engine-two\nhalt\n"
	r.Await("a batch is over", func() bool { return len(r.Read("asked")) >= len(want) })
	if asked := r.Read("asked"); !strings.HasPrefix(asked, want) {
		t.Error(asked)
	}
	r.Await("its run is stored", func() bool {
		return strings.Contains(clitest.Run(t, "report", "--list", "--json", "--db", r.Dir+"/cepbench.db").Stdout, `"ok": 2`)
	})
}

func TestBadHosts(t *testing.T) {
	t.Parallel()
	file := t.TempDir() + "/night.yaml"
	if err := os.WriteFile(file, []byte(`scenarios: load
hosts:
  a: {vagrant: {network: 10.0.0.0/24, memory: 4, box: lost.box, program: no-vagrant, source: .}}
  b: {vagrant: {cpus: 0}, identity: id}
  c: {ssh: "me:word@lab", known_hosts: lost}
  d: {ssh: lab, vagrant: {}}
  local: ssh://lab
`), 0o600); err != nil {
		t.Fatal(err)
	}
	clitest.Run(t, "batch", file, "--dry-run").Want(t, 2, "192.168.56.0/21", "like 4GB", "lost.box", "no program no-vagrant", "no checkout",
		`missing key "source"`, "name a `box`", "cpus: 0 is out of range", "goes with ssh", "no password", ":5: known_hosts", "either ssh or vagrant", "another name")
}
