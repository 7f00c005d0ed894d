package batch_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cepbench/evaluator/record"
	"cepbench/internal/testkit/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// short is a scenario with 10 results, which a loaded machine passes too.
const short = "source: exchanges\nrate: 200\nprime: 0s\nwarmup: 0s\nduration: 200ms\nlag_limit: 1m\ndrain: 1m\n"

// A folder holds batch.yaml, short.yaml and, once the batch has run, cepbench.db.
type folder struct {
	t         *testing.T
	dir, file string
}

func newFolder(t *testing.T, batch string) folder {
	f := folder{t: t, dir: t.TempDir()}
	f.write("short.yaml", short)
	f.file = f.write("batch.yaml", batch)
	return f
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) write(name, text string) string {
	f.t.Helper()
	if err := os.WriteFile(f.path(name), []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
	return f.path(name)
}

func (f folder) read(name string) string {
	text, _ := os.ReadFile(f.path(name))
	return string(text)
}

func (f folder) batch(flags ...string) clitest.Outcome {
	return clitest.Run(f.t, append([]string{"batch", f.file}, flags...)...)
}

func (f folder) stored(name string) *record.Run {
	f.t.Helper()
	return decode[*record.Run](f.t, clitest.Run(f.t, "report", name, "--json", "--db", f.path("cepbench.db")))
}

func decode[T any](t *testing.T, out clitest.Outcome) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(out.Stdout), &v); err != nil {
		t.Fatalf("%v: %+v", err, out)
	}
	return v
}

func wantSteps(t *testing.T, run *record.Run, want string) {
	t.Helper()
	var steps []string
	for _, s := range run.Steps {
		steps = append(steps, s.Engine+" "+string(s.Verdict))
	}
	if got := string(run.Status) + ": " + strings.Join(steps, ", "); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}
