package store

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cepbench/evaluator/figure"
	"cepbench/internal/testkit/recordtest"
	"cepbench/internal/testkit/testenv"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// openFormat opens, for reading, the database that the release with that format wrote.
func openFormat(t *testing.T, version int) *Store {
	path := filepath.Join(t.TempDir(), "old.db")
	execSQL(t, path, readFile(t, fmt.Sprintf("testdata/format%d.sql", version)))
	s, err := OpenExisting(path)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// wantWithin lets got have fields that were added later.
func wantWithin(t *testing.T, path string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name := range want {
			wantWithin(t, path+"."+name, fields[name], want[name])
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Fatalf("%s has %d items, want %d", path, len(items), len(want))
		}
		for i := range want {
			wantWithin(t, fmt.Sprintf("%s[%d]", path, i), items[i], want[i])
		}
	default:
		if got != want {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}

// formatN.json holds what `report --json` gave for each run of formatN.sql.
func TestEveryFormatOpensWhole(t *testing.T) {
	schema := func(s *Store) (text string) {
		must(t, s.reads.QueryRow("SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_master").Scan(&text))
		return strings.Join(strings.Fields(regexp.MustCompile(`--.*`).ReplaceAllString(text, "")), " ")
	}
	for version := 1; version <= len(migrations); version++ {
		s := openFormat(t, version)
		if schema(openAt(t, s.Path())) != schema(tempStore(t)) {
			t.Errorf("format %d is not upgraded to a new database's schema; was a released migration edited?", version)
		}
		var runs []map[string]any
		must(t, json.Unmarshal([]byte(readFile(t, fmt.Sprintf("testdata/format%d.json", version))), &runs))
		wantSame(t, count(t, s, "runs"), len(runs))
		for _, want := range runs {
			var got any
			data, err := json.Marshal(loaded(t, s, want["run"].(string)))
			must(t, err)
			must(t, json.Unmarshal(data, &got))
			wantWithin(t, "run", got, want)
		}
		add(t, s, sampleRun("new"))
	}
}

func TestTheViewOfStepsHasEveryFigure(t *testing.T) {
	columns := func(s *Store) (names string) {
		must(t, s.reads.QueryRow("SELECT group_concat(name) FROM pragma_table_info('steps')").Scan(&names))
		return names
	}
	old := openFormat(t, 1)
	released := columns(old)
	s := openAt(t, old.Path())
	if !strings.HasSuffix(released, ",json") || !strings.HasPrefix(columns(s), released+",") {
		t.Errorf("the released columns %s became %s", released, columns(s))
	}
	step := recordtest.Complete(recordtest.Step("a", "alpha", 300))
	add(t, s, recordtest.Run("new", step))
	for _, f := range figure.All() {
		var got float64
		must(t, s.reads.QueryRow("SELECT "+f.Column+" FROM steps WHERE run = 'new'").Scan(&got))
		if got != *f.Of(step) {
			t.Errorf("%s is %v in SQL, and %v in the step", f.Column, got, *f.Of(step))
		}
	}
}

func TestAnUpgradeIsAllOrNothing(t *testing.T) {
	old, released := openFormat(t, 1), migrations
	defer func() { migrations = released }()
	migrations = append(slices.Clone(released), "CREATE TABLE later (x); not SQL")
	if _, err := Open(old.Path()); err == nil {
		t.Fatal("a broken migration passed")
	}
	migrations[len(released)] = "CREATE TABLE later (x)"
	s := openAt(t, old.Path())
	wantSame(t, []int{count(t, s, "later"), count(t, s, "runs")}, []int{0, 2})
}

func TestTheManualInTheShell(t *testing.T) {
	shell, s, manual := testenv.Tool(t, "sqlite3"), openAt(t, openFormat(t, 1).Path()), readFile(t, "../../docs/database.md")
	add(t, s, recordtest.Run("complete", recordtest.Complete(recordtest.Step("a", "alpha", 300))))
	ask := func(query string, flags ...string) string {
		out, err := exec.Command(shell, append(flags, "-init", os.DevNull, "-batch", "-readonly", s.Path(), query)...).CombinedOutput()
		if err != nil || len(out) == 0 {
			t.Fatalf("%s\ngave %v: %s", query, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(manual, -1)
	for _, query := range queries {
		ask(query[1])
	}
	views := regexp.MustCompile("(?m)^\\| `(\\w+)` \\|[^|]*\\| (.*) \\|$").FindAllStringSubmatch(manual, -1)
	wantSame(t, []int{len(queries), len(views)}, []int{6, count(t, s, "sqlite_master WHERE type = 'view'")})
	for _, view := range views {
		columns := strings.Split(strings.ReplaceAll(view[2], "`", ""), ", ")
		header, _, _ := strings.Cut(ask("SELECT * FROM "+view[1], "-header"), "\n")
		wantSame(t, strings.Split(header, "|"), columns)
		for _, column := range columns { // a misspelt JSON path gives only nulls
			if count(t, s, fmt.Sprintf("%s WHERE %q IS NOT NULL", view[1], column)) == 0 {
				t.Errorf("%s.%s is always null", view[1], column)
			}
		}
	}
	run := sampleRun("new")
	run.Steps[1].Latency.P999 = new(700.0)
	add(t, s, run)
	wantSame(t, ask("SELECT engine, s.verdict, s.missing, s.p50_us, s.p99_us, p999_us, engine_p99_us, r.p99_us, rss_bytes, started, key "+
		"FROM runs JOIN steps s USING (run) JOIN rule_outcomes r USING (run, position) JOIN mismatches USING (run, position) WHERE run = 'new'"),
		"beta|wrong|1|200.0|400.0|700.0|100.0|400.0|48000000|2025-03-01 12:00:00.000|id-17")
}
