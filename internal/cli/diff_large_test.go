package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/enginetest"
	"cepbench/internal/verify/differ"
)

// longFile has more events than shrinking holds. Each ID has two, 10 ms apart, and those of k17000
// are in the wrong order and 20 ms apart.
func longFile() string {
	var file strings.Builder
	file.WriteString("type,time,id,n\n")
	for i := range 18_000 {
		rows := "a,%[1]d,k%[3]d,%[3]d\nb,%[2]d,k%[3]d,0\n"
		start, gap := 100*i, 10
		if i == 17_000 {
			rows, gap = "b,%[2]d,k%[3]d,0\na,%[1]d,k%[3]d,%[3]d\n", 20
		}
		fmt.Fprintf(&file, rows, start, start+gap, i)
	}
	return file.String()
}

func TestDiffShrinksASliceOfALongFile(t *testing.T) {
	const pair = "name: pair\nfields: {n: int}\nsequence: [a, b]\nby: id\nwithin: 50ms\nemit: {n: a.n}\n"
	inFolderWith(t, "r.yaml", pair, "own.toy", pair, "e.csv", longFile())
	lose := func(lost func(cepws.Result) bool) enginetest.Flawed {
		return enginetest.Flawed{Result: func(r cepws.Result, emit func(cepws.Result)) {
			if !lost(r) {
				emit(r)
			}
		}}
	}
	flawedEngines(t, map[string]enginetest.Flawed{
		"good":  {},
		"lossy": lose(func(r cepws.Result) bool { return r.Key == "k16500" }),
		"tired": lose(func(r cepws.Result) bool { return r.Events[1] == 35_000 }),
		"terse": {Result: func(r cepws.Result, emit func(cepws.Result)) {
			emit(cepws.Result{Rule: r.Rule, Time: cepws.NoTime, Fields: r.Fields})
		}},
	})
	wantPair := func(line string) {
		t.Helper()
		o := diffReport(t, 1, line).Rules[0].Outcomes[0]
		if *o.Results != (differ.Counts{Expected: 18_000, Correct: 17_999, Missing: 1}) || o.Example == nil || !o.Example.Shrunk || o.Example.Events != 2 {
			t.Fatalf("%s: %+v, with the example %+v", line, o.Results, o.Example)
		}
		wantReplay(t, o.Example)
	}
	wantPair("r.yaml e.csv --engine lossy")
	wantPair("own.toy e.csv --reference terse --engine lossy")
	runDiff(t, "r.yaml e.csv --engine tired").Want(t, 1, "differs (18000 expected: 1 missing)", "No example", "1970-01-01T00:29:09.910Z, key k17499")

	inFolderWith(t, "r.yaml", pair, "e.csv", longFile(), "engines.yaml", "hasty: {base: native, lateness: 19ms}")
	wantPair("r.yaml e.csv --engine hasty")
}

func TestResultsThatExplodeMeetALimit(t *testing.T) {
	inAskFolder(t, "two.yaml", "name: few\nfrom: reply\n---\nname: many\nfrom: ask\nwindow: {hopping: 1s, every: 10ms}\nemit: {n: count()}\n")
	flawedEngines(t, map[string]enginetest.Flawed{"stutter": {Result: func(r cepws.Result, emit func(cepws.Result)) {
		for range map[string]int{"asks": 10, "unanswered": 1}[r.Rule] {
			emit(r)
		}
	}}})
	const refusal = `rule "many" passes the limit of 20 results`
	out := clitest.Run(t, "apply", "two.yaml", "events.csv", "--max-results", "20").Want(t, 2, refusal, "--max-results")
	if strings.Count(out.Stdout, `"rule":"few"`) != 2 || strings.Contains(out.Stdout, "many") {
		t.Errorf("want only the other rule's results:\n%s", out.Stdout)
	}
	clitest.Run(t, "apply", "two.yaml", "events.csv", "--max-results", "20", "--engine", "native").Want(t, 2, refusal)
	clitest.Run(t, "apply", "two.yaml", "events.csv", "--max-results", "150").Want(t, 0)
	clitest.Run(t, "diff", "two.yaml", "events.csv", "--max-results", "20").Want(t, 2, refusal, "native: 1 same, 1 unchecked")
	runDiff(t, "rules.yaml events.csv --engine stutter --max-results 20").Want(t, 1, `rule "asks" passes the limit`, "stutter: 1 same, 1 failed")
}
