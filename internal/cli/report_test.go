package cli_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/recordtest"
)

// inFolderWithRuns makes a new current folder whose database has the runs "before", then
// "after", in which the engine b is half as slow again.
func inFolderWithRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	db, err := store.Open("cepbench.db")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for i, label := range []string{"before", "after"} {
		run := recordtest.Run([]string{"a111", "b222"}[i], slices.Concat(
			recordtest.Repeats("s", "a", slices.Repeat([]float64{200}, 10)...),
			recordtest.Repeats("s", "b", slices.Repeat([]float64{100 + 50*float64(i)}, 10)...))...)
		run.Label, run.Started = label, run.Started.Add(time.Duration(i)*time.Hour)
		if _, err := db.Import(run); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReportAndCompareCommands(t *testing.T) {
	inFolderWithRuns(t)
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"report", 0, "Run b222 (after): passed"},
		{"report A1 --format CSV", 0, "a111,before,load,s,a,1,ok"},
		{"report --list", 0, "a111 (before)"},
		{"report --list --json", 0, `"ok": 20`},
		{"report before -o before.json", 0, "wrote before.json"},
		{"report before.json --db none.db --format md", 0, "# cepbench run a111"},
		{"report --format hdr", 0, "Tag=load/s/a/latency"},
		{"report --format html", 0, "<canvas"},
		{"report --baseline before.json --format junit", 0, `failures="2"`},
		{"report nonesuch", 2, "report --list"},
		{"report typo.json", 2, "typo.json: no such file"},
		{"report --db none.db", 2, "none.db: file does not exist"},
		{"report --db before.json", 2, "not a database"},
		{"report --format pdf", 2, "text, html, json"},
		{"report --json -o cepbench.db", 2, "would be lost"},
		{"report before.json -o before.json", 2, "would be lost"},
		{"report -o no/such/folder.csv", 2, "no such file"},
		{"report before --list", 2, "take no RUN"},

		{"compare before after", 1, "Regression"},
		{"compare before.json latest --json", 1, `"change": 0.5`},
		{"compare after before", 0, "B is better"},
		{"compare before after --engine a", 0, "No regression"},
		{"compare before after --engine b --engine a", 1, "B: a in run b222"},
		{"compare before after --min-change 60%", 0, "No regression"},
		{"compare before after --figures cpu,RSS", 0, "4 no change"},
		{"compare before after --figures p999", 4, "not measured"},
		{"compare before after --alpha 1e-9", 4, "at least 19 repeats"},
		{"compare a b", 0, "B: b in run b222"}, // engines, though each also starts an ID
		{"compare b a --run before.json", 1, "+100%"},
		{"compare a c --run before", 2, "it has a, b"},
		{"compare before after --min-change 0.1", 2, "10%"},
		{"compare before after --alpha 5 --figures p95", 2, "no figure \"p95\""},
		{"compare before after --format csv", 2, "junit"},
	} {
		t.Run(c.line, func(t *testing.T) { clitest.Run(t, strings.Fields(c.line)...).Want(t, c.code, c.says) })
	}
	if files, _ := filepath.Glob("*"); !slices.Equal(files, []string{"before.json", "cepbench.db"}) {
		t.Errorf("the folder holds %v", files)
	}
}

func TestReportServes(t *testing.T) {
	server := clitest.Command(t, "report", "--serve")
	inFolderWithRuns(t)
	stdout, err := server.StdoutPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("cannot start the server", err)
	}
	address, _ := bufio.NewReader(stdout).ReadString('\n')
	response, err := http.Get(strings.TrimSpace(address))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.HasPrefix(address, "http://127.0.0.1:") || !strings.Contains(string(body), "b222 (after)") {
		t.Errorf("%s gave %.300s", address, body)
	}
	if err := server.Process.Signal(os.Interrupt); err != nil || server.Wait() != nil {
		t.Errorf("Ctrl-C: %v, %v", err, server.ProcessState)
	}
}

func TestRunHoldsToThresholdsAndABaseline(t *testing.T) {
	t.Chdir(t.TempDir())
	run := func(steps string, args ...string) clitest.Outcome {
		text := "source: exchanges\nrate: 200\nprime: 0s\nwarmup: 0s\nduration: 200ms\nlag_limit: 1m\ndrain: 1m\nsteps: " + steps
		if err := os.WriteFile("mine.yaml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return clitest.Run(t, append([]string{"run", "mine.yaml"}, args...)...)
	}
	run("[{name: a, thresholds: [p99 < 5, p95 < 1ms]}]").Want(t, 2, "mine.yaml:8", "the unit of p99", `no figure "p95"`)
	run("[{name: a}]", "--baseline", "latest").Want(t, 2, "--baseline")

	first := run("[{name: a, thresholds: p50 < 60s}]", "--json").Want(t, 0, `"met": true`)
	var stored record.Run
	if err := json.Unmarshal([]byte(first.Stdout), &stored); err != nil {
		t.Fatal(err)
	}
	page := "cepbench-" + stored.ID[:8] + ".html"
	if text, _ := os.ReadFile(page); !strings.Contains(string(text), stored.ID) || !strings.Contains(first.Stderr, page) {
		t.Errorf("no page %s in:\n%s", page, first.Stderr)
	}
	if again := clitest.Run(t, "report", "--json").Stdout; again != first.Stdout {
		t.Errorf("report --json differs from run --json:\n%s\n%s", again, first.Stdout)
	}
	run("[{name: a}]", "--baseline", "latest").Want(t, 4, "A: run "+stored.ID[:8], "It needs at least")
	run("[{name: b}]", "--baseline", "latest", "--json").Want(t, 1, "ok in A, absent in B")
	run("[{name: a, thresholds: [p999 < 60s]}]").Want(t, 1, "a: not measured", "1 missed a threshold")
}
