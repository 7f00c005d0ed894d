// Package sshtest gives a test two machines: network namespaces that are joined to each other
// and to nothing else. The bench runs in one, and a real sshd in the other.
package sshtest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"cepbench/evaluator/record"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/testenv"
	"cepbench/vm"
)

// Address is the host's. It also has the next, and so can stand for both VMs of a pair.
const Address = "192.168.56.10"

// Scenario is a short one that no busy machine fails. It gives 50 results.
const Scenario = "{name: short, rules: exchange, source: exchanges, rate: 200, prime: 0s, warmup: 0s, duration: 1s, lag_limit: 1m, drain: 1m}"

// A Network is the two machines. They share this one's files.
type Network struct {
	Near, Far string // the namespaces of the bench and of the host

	// Dir is the bench's working folder. It holds the key `id`, and `known_hosts`.
	Dir string

	// Home is the home folder on the host. Its bin is first on the PATH there.
	Home string

	// Self is the test's executable, which acts as cepbench on both.
	Self string

	t *testing.T
}

// New returns once sshd listens.
func New(t *testing.T) *Network {
	t.Helper()
	testenv.Namespaces(t)
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		testenv.Unavailable(t, "network namespaces need root on Linux")
	}
	testenv.Tool(t, "ip")
	testenv.Tool(t, "ssh")
	sshd, name, root := testenv.Tool(t, "sshd"), "cepbench-"+rand.Text()[:8], t.TempDir()
	n := &Network{Near: name + "-near", Far: name + "-far", Dir: filepath.Join(root, "it's 100%h $here"), Home: filepath.Join(root, "my home"), t: t}
	n.Self, _ = os.Executable()
	n.join()
	n.Must("mkdir", "-p", "/run/sshd", n.Dir, n.Home+"/.ssh", n.Home+"/bin")
	n.Write(n.Home+"/.ssh/authorized_keys", n.NewKey(n.Dir+"/id"))
	n.Write("known_hosts", Address+" "+n.NewKey(root+"/host"))
	n.Write(root+"/sshd_config", fmt.Sprintf(`HostKey "%s/host"
AuthorizedKeysFile "%s/.ssh/authorized_keys"
SetEnv "HOME=%[2]s" "PATH=%[2]s/bin:/usr/bin:/bin" CEPBENCH_TEST_MAIN=1
ForceCommand cd && echo Welcome && exec sh -c "$SSH_ORIGINAL_COMMAND"
PasswordAuthentication no
StrictModes no
PidFile none
`, root, n.Home))
	server := exec.Command("ip", "netns", "exec", n.Far, sshd, "-D", "-E", root+"/sshd.log", "-f", root+"/sshd_config")
	kill, err := vm.StartTied(server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		kill()
		_ = server.Wait() // it was killed
	})
	n.Await("sshd listens", func() bool { return strings.Contains(n.Read(root+"/sshd.log"), "listening on 0.0.0.0") })
	return n
}

func (n *Network) join() {
	for _, namespace := range []string{n.Near, n.Far} {
		if out, err := exec.Command("ip", "netns", "add", namespace).CombinedOutput(); err != nil {
			testenv.Unavailable(n.t, "no network namespace can be made: "+string(out))
		}
		n.t.Cleanup(func() {
			_ = exec.Command("sh", "-c", `for pid in $(ip netns pids "$0"); do kill -9 "$pid"; done`, namespace).Run() // some end by themselves
			n.Must("ip", "netns", "delete", namespace)
		})
	}
	n.Must("sh", "-ec", `ip -n "$0" link add wire type veth peer name wire netns "$1"
		ip -n "$0" address add 192.168.56.1/24 dev wire
		for last in 10 11; do ip -n "$1" address add 192.168.56.$last/24 dev wire; done
		for side in "$0" "$1"; do ip -n "$side" link set lo up; ip -n "$side" link set wire up; done`, n.Near, n.Far)
}

// Must runs a program on this machine, and returns its output.
func (n *Network) Must(args ...string) string {
	n.t.Helper()
	out, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	if err != nil {
		n.t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

// NewKey makes a key in a file, and returns its public half.
func (n *Network) NewKey(file string) string {
	n.Must("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file)
	return n.Read(file + ".pub")
}

func (n *Network) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(n.Dir, name)
}

// Write makes an executable file. A relative name counts from Dir.
func (n *Network) Write(name, text string) {
	n.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(n.path(name)), 0o700), os.WriteFile(n.path(name), []byte(text), 0o700)); err != nil {
		n.t.Fatal(err)
	}
}

// Read returns "" for a file that is not there.
func (n *Network) Read(name string) string {
	text, _ := os.ReadFile(n.path(name))
	return string(text)
}

// Await fails the test unless something comes true within three minutes.
func (n *Network) Await(what string, holds func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Fatalf("waited in vain until %s; the host runs %q", what, n.Processes(n.Far))
		}
	}
}

// Processes returns the command lines in a namespace by their folder in /proc, but for sshd's.
func (n *Network) Processes(namespace string) map[string]string {
	lines := map[string]string{}
	for pid := range strings.FieldsSeq(n.Must("ip", "netns", "pids", namespace)) {
		if line := n.Read("/proc/" + pid + "/cmdline"); line != "" && !strings.HasPrefix(n.Read("/proc/"+pid+"/comm"), "sshd") {
			lines["/proc/"+pid] = strings.ReplaceAll(line, "\x00", " ")
		}
	}
	return lines
}

// Command returns cepbench on the bench's side, with no more environment than cron gives.
func (n *Network) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(n.t.Context(), "ip", append([]string{"netns", "exec", n.Near, n.Self}, args...)...)
	cmd.Dir, cmd.Env = n.Dir, []string{"PATH=/usr/bin:/bin", "HOME=" + n.Dir, "SHELL=/bin/sh", "CEPBENCH_TEST_MAIN=1", "CEPBENCH_LOCK=off"}
	return cmd
}

// Run runs Command to its end.
func (n *Network) Run(args ...string) clitest.Outcome {
	n.t.Helper()
	var stdout, stderr strings.Builder
	cmd := n.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil {
		n.t.Fatal(err)
	}
	return clitest.Outcome{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Stored returns the latest run in Dir's database.
func (n *Network) Stored() *record.Run {
	n.t.Helper()
	run, out := &record.Run{}, clitest.Run(n.t, "report", "--json", "--db", n.path("cepbench.db"))
	if err := json.Unmarshal([]byte(out.Stdout), run); err != nil {
		n.t.Fatalf("%v\n%s", err, out.Stderr)
	}
	return run
}
