//go:build unix

package batch_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/internal/measure/batch"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/recordtest"
)

func TestHooksGetTheFactsAsData(t *testing.T) {
	t.Parallel()
	posted := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted <- body
	}))
	defer server.Close()
	const label = `it's $(touch spliced) "odd"`
	f := newFolder(t, `scenarios: short.yaml
thresholds: p50 < 1ns
on_end:
  command: cat >stdin; printf '%s|%s' "$CEPBENCH_LABEL" "$CEPBENCH_EXIT_CODE" >env; test -s "$CEPBENCH_REPORT" || exit 9
  webhook: `+server.URL)
	out := f.batch("--label", label, "--json").Want(t, 1)
	var e batch.Ending
	if err := json.Unmarshal([]byte(f.read("stdin")), &e); err != nil || strings.Contains(out.Stderr, "on_end") {
		t.Fatal(err, out.Stderr)
	}
	if e.Run != decode[record.Run](t, out).ID || e.Verdicts[record.OK] != 1 || !strings.Contains(e.Text, "missed a threshold") {
		t.Errorf("%+v", e)
	}
	if _, err := os.Stat(f.path("spliced")); err == nil || f.read("env") != label+"|1" || string(<-posted) != f.read("stdin") {
		t.Errorf("the variables are %q", f.read("env"))
	}
}

func TestHooksThatHangOrRedirectAreWarnings(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, _ = io.Copy(io.Discard, r.Body); r.URL.Path {
		case "/secret-hangs":
			<-r.Context().Done()
		case "/secret-moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		default:
			t.Error("the redirect was followed")
		}
	}))
	defer server.Close()
	for hooks, want := range map[string][]string{
		"{timeout: 200ms, command: sleep 600; true, webhook: " + server.URL + "/secret-hangs}": {"command was not done after 200ms", "webhook was not done"},
		"{command: [./absent], webhook: " + server.URL + "/secret-moved}":                      {"command failed", "307"},
	} {
		if out := newFolder(t, "scenarios: short.yaml\non_end: "+hooks).batch().Want(t, 0, want...); strings.Contains(out.Stderr, "secret") {
			t.Errorf("the URL is shown:\n%s", out.Stderr)
		}
	}
}

func TestRetentionIsOffByDefaultAndKeepsToTheBatch(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: short.yaml")
	db, err := store.Open(f.path("cepbench.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for id, name := range map[string]string{"old": "batch", "golden": "batch", "other": "another"} {
		run := recordtest.Run(id)
		run.Started, run.Status, run.Batch = time.Now().AddDate(0, 0, -8), record.Finished, &record.Batch{Name: name}
		if _, err := db.Import(run); err != nil {
			t.Fatal(err)
		}
	}
	page := f.write("cepbench-old.html", "")
	left := func() []string {
		return slices.DeleteFunc([]string{"old", "golden", "other"}, func(id string) bool { _, err := db.Load(id, false); return err != nil })
	}
	if f.batch().Want(t, 0); len(left()) != 3 {
		t.Errorf("by default only %v are left", left())
	}
	f.write("batch.yaml", "scenarios: short.yaml\nretain: 7d\nbaseline: golden")
	out := f.batch()
	if _, err := os.Stat(page); err == nil || strings.Join(left(), " ") != "golden other" || !strings.Contains(out.Stderr, "deleted 1 run older than 7d") {
		t.Errorf("%v are left\n%s", left(), out.Stderr)
	}
}

func TestTheScheduleIsCheckedAndListed(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: short.yaml\ntime_zone: Asia/Kolkata\nschedule: ['30 2 * * 7', '30 2 * * sun']")
	runs := decode[struct{ Runs []struct{ Due time.Time } }](t, clitest.Run(t, "schedule", f.file, "--next", "2", "--json")).Runs
	if len(runs) != 2 || runs[0].Due.UTC().Format("Mon 15:04") != "Sat 21:00" || runs[1].Due.Sub(runs[0].Due) != 7*24*time.Hour {
		t.Errorf("%v", runs)
	}
	clitest.Run(t, "schedule", f.file, "--next", "1").Want(t, 0, "02:30:00 IST")
	clitest.Run(t, "schedule", f.file, f.file).Want(t, 2, "two batches are called batch")
	clitest.Run(t, "schedule", f.file, "--next", "0").Want(t, 2, "--next")
	clitest.Run(t, "schedule", f.write("plain.yaml", "scenarios: short.yaml")).Want(t, 2, "has no schedule")
	f.write("batch.yaml", "scenarios: short.yaml\ntime_zone: Madrid\nschedule: CRON_TZ=UTC\nretain: 6m\non_end: {webhook: chat.example}")
	clitest.Run(t, "schedule", f.file).Want(t, 2, "batch.yaml:2:", "batch.yaml:3:", "batch.yaml:4:", "batch.yaml:5:")
	if _, err := os.Stat(f.path("cepbench.db")); err == nil {
		t.Error("a database was made")
	}
}

func TestASchedulerRunsReadsAnewAndStopsCleanly(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: short.yaml\nschedule: '@every 1s'\non_end: {command: cat >>ended}")
	scheduler := clitest.Command(t, "schedule", f.file)
	if err := scheduler.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a run has passed", func() bool { return strings.Contains(f.read("ended"), `"status":"finished","exit_code":0`) })
	f.write("short.yaml", "rate: fast")
	eventually(t, "the hook is told of the error", func() bool { return strings.Contains(f.read("ended"), `"status":"skipped","exit_code":2`) })
	if err := scheduler.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := scheduler.Wait(); err != nil {
		t.Error(err)
	}
	clitest.Run(t, "report", "--list", "--db", f.path("cepbench.db")).Want(t, 0, "passed", "skipped", "short.yaml:1")
	if run := f.stored("latest"); run.Batch.Tick == nil || run.Status != record.Finished {
		t.Errorf("%+v", run)
	}
}

// cron gives a job the folder /, no terminal, no input, and hardly any variables.
func TestCronsBareEnvironmentIsEnough(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "scenarios: short.yaml")
	for _, args := range [][]string{{"run", f.path("short.yaml"), "--db", f.path("cepbench.db")}, {"batch", f.file}} {
		cmd := clitest.Command(t, args...)
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
		cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "CEPBENCH_") }), "PATH=/usr/bin:/bin")
		if out, err := cmd.CombinedOutput(); err != nil || strings.ContainsAny(string(out), "\x1b\r") {
			t.Errorf("%s: %v\n%q", args[0], err, out)
		}
	}
	if pages, _ := filepath.Glob(f.path("*.html")); len(pages) != 2 {
		t.Errorf("beside the database are %v", pages)
	}
}
