//go:build unix

package slowcalls_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/evaluator/record"
	"cepbench/internal/lang/eventfile"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/testenv"
	"cepbench/internal/wire/contract"
)

func TestMain(m *testing.M) {
	os.Setenv("no_proxy", "127.0.0.1")
	os.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	clitest.Main(m)
}

// start returns the URL that the process prints, and the rest of its output.
func start(t *testing.T, cmd *exec.Cmd) (string, *bufio.Reader) {
	t.Helper()
	cmd.Stderr = t.Output()
	output := bufio.NewReader(clitest.Start(t, cmd))
	line, _ := output.ReadString('\n')
	return clitest.Listening(t, line), output
}

func stop(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestTheAlertsArrive(t *testing.T) {
	t.Parallel()
	python, dir := testenv.Python(t, "zeep"), t.TempDir()
	record := filepath.Join(dir, "calls.jsonl")
	service, _ := start(t, exec.CommandContext(t.Context(), python, "service.py", "0"))
	serve := clitest.Command(t, "serve", "--rules", "rules", "--state", filepath.Join(dir, "state"), "--listen", "127.0.0.1:0", "--print")
	cep, printed := start(t, serve)
	tap := clitest.Command(t, "tap", "--upstream", service, "--publish", cep, "--record", record, "--field", "customer=//customer")
	address, _ := start(t, tap)
	alerts, unsubscribe := subscribe(t, cep)

	transcript, err := exec.CommandContext(t.Context(), python, "client.py", address+"?wsdl").CombinedOutput()
	if string(transcript) != "pen: costs 2\nmoon: no such item\npiano: costs 4000\nunicorn: no answer\n" {
		t.Fatalf("%v\n%s", err, transcript)
	}
	// On a loaded machine any call may be slow as well.
	for missing := map[string]bool{"slow Order c3": true, "unanswered Order c4": true}; len(missing) > 0; {
		select {
		case alert := <-alerts:
			delete(missing, alert)
		case <-time.After(time.Minute):
			t.Fatalf("no alert for %v", missing)
		}
	}
	unsubscribe()
	for line := ""; !strings.Contains(line, `"unanswered"`); {
		if line, err = printed.ReadString('\n'); err != nil {
			t.Fatal("serve did not print the alert:", err)
		}
	}
	stop(t, tap)
	stop(t, serve)

	replayed := clitest.Run(t, "apply", "rules", record).Want(t, 0, `"rule":"slow"`, `"c3"`, `"rule":"unanswered"`, `"c4"`)
	if n := strings.Count(replayed.Stdout, `"unanswered"`); n != 1 {
		t.Errorf("%d calls were unanswered:\n%s", n, replayed.Stdout)
	}
	replayAsScenario(t, dir, strings.Count(replayed.Stdout, `"slow"`))
}

func subscribe(t *testing.T, cep string) (alerts chan string, unsubscribe func()) {
	client, err := client.New(cep, "")
	if err != nil {
		t.Fatal(err)
	}
	alerts = make(chan string, 100)
	subscription, err := client.Listen(t.Context(), func(results []contract.Result, _ time.Time) error {
		for _, r := range results {
			alerts <- r.Rule + " " + cepws.Lookup(r.Fields, "operation") + " " + cepws.Lookup(r.Fields, "customer")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return alerts, subscription.Close
}

// A scenario ends with its file, which is before the last call counts as unanswered.
func replayAsScenario(t *testing.T, dir string, slow int) {
	scenario := filepath.Join(dir, "replay.yaml")
	if err := errors.Join(os.CopyFS(filepath.Join(dir, "rules"), os.DirFS("rules")),
		os.WriteFile(scenario, []byte("rules: rules\nfile: calls.jsonl\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	outcome := clitest.Run(t, "run", scenario, "--json", "--db", filepath.Join(dir, "runs.db"))
	var run record.Run
	if err := json.Unmarshal([]byte(outcome.Stdout), &run); err != nil {
		t.Fatal(err, outcome.Stderr)
	}
	if got := run.Steps[0].Results; got.Correct < int64(slow) || got.Correct != got.Expected {
		t.Errorf("the scenario gave %+v, and apply %d slow calls", got, slow)
	}
}

func TestZeepAndTheServiceSeeTheSameBytes(t *testing.T) {
	t.Parallel()
	python := exec.CommandContext(t.Context(), testenv.Python(t, "zeep"), "bytes_test.py")
	input, err := python.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	service, output := start(t, python)
	record := filepath.Join(t.TempDir(), "calls.jsonl")
	tap := clitest.Command(t, "tap", "--upstream", service, "--record", record, "--field", "customer=//customer", "--response-field", "price=//price")
	address, _ := start(t, tap)
	fmt.Fprintln(input, address)
	transcript, _ := io.ReadAll(output)
	stop(t, tap)

	var wantTranscript, wantEvents, events string
	for _, port := range []struct{ name, faultStatus string }{{"Soap11", "500"}, {"Soap12", "400"}} {
		for _, packing := range []string{"plain", "BOM", "UTF-16", "gzip", "multipart"} {
			wantTranscript += fmt.Sprintf("%s %s 2 same\n%[1]s %[2]s no such item same\n", port.name, packing)
			const request = "e1 Order Zoë <&>   \n"
			wantEvents += request + "e4 Order Zoë <&> 200 false 2\n" + request + "e4 Order Zoë <&> " + port.faultStatus + " true \n"
		}
	}
	if string(transcript) != wantTranscript {
		t.Errorf("zeep printed\n%s", transcript)
	}
	file, err := eventfile.Open(t.Context(), eventfile.Options{}, record)
	if err != nil {
		t.Fatal(err)
	}
	for e, err := range file.All() {
		if err != nil {
			t.Fatal(err)
		}
		events += e.Type
		for _, name := range []string{"operation", "customer", "status", "fault", "price"} {
			events += " " + cepws.Lookup(e.Fields, name)
		}
		events += "\n"
	}
	if events != wantEvents {
		t.Errorf("the record has\n%s", events)
	}
}
