package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/enginetest"
	"cepbench/internal/verify/differ"
)

const (
	loginRule = "name: login\nsequence: [fail, ok]\nby: id\nwithin: 1m\n"

	// The fail of a is exactly 30 s behind, and that of b a millisecond more.
	loginEvents = `type,time,id
ok,1700000030000,a
ok,1700000030000,b
fail,1700000000000,a
fail,1699999999999,b
fail,1700000031000,c
ok,1700000032000,c
`
)

func login(key string, time int64, events string) string {
	return fmt.Sprintf(`{"rule":"login","time":%d,"key":%q,"events":[%s],"fields":{}}`+"\n", 1700000000000+time, key, events)
}

// ownWatermark is an engine that sorts events itself, with a lateness that is off by so much.
func ownWatermark(off int64) enginetest.Flawed {
	return enginetest.Flawed{Lateness: func(asked int64) int64 { return asked + off }}
}

func TestApplyTakesAFileAsItArrived(t *testing.T) {
	inFolderWith(t, "r.yaml", loginRule, "e.csv", loginEvents)
	flawedEngines(t, map[string]enginetest.Flawed{"own": ownWatermark(0)})
	a, b, c := login("a", 30_000, "3,1"), login("b", 30_000, "4,2"), login("c", 32_000, "5,6")
	for flags, want := range map[string][2]string{
		"--lateness 30001ms":                  {a + b + c, "0 of 6 events were late"},
		"--lateness 30s":                      {a + c, "1 of 6 events were late at a lateness of 30s, and were dropped"},
		"--lateness 29.999s":                  {c, "2 of 6 events were late"},
		"--lateness 10s --late now":           {a + b + c, "2 of 6 events were late at a lateness of 10s, and took the watermark"},
		"--lateness 0s --late now":            {c, "2 of 6 events were late"},
		"--lateness 0s --until 1700000029000": {"", "1 of 2 events were late"},
	} {
		for _, engine := range []string{"oracle", "native", "own"} {
			out := clitest.Run(t, strings.Fields("apply r.yaml e.csv --engines engines.yaml --engine "+engine+" "+flags)...).Want(t, 0, want[1])
			if out.Stdout != want[0] || strings.Contains(out.Stderr, "sorted by time") {
				t.Errorf("%s on %s gave\n%s%swant\n%s", flags, engine, out.Stdout, out.Stderr, want[0])
			}
		}
	}
}

func TestTheSuggestedLatenessesDoWhatTheNoteSays(t *testing.T) {
	events := "type,time\n"
	for i := range 1000 {
		events += fmt.Sprintf("e,%d\n", 100_000+i-map[bool]int{true: 10 * i}[i%50 == 49])
	}
	inFolderWith(t, "r.yaml", "from: e", "e.csv", events)
	clitest.Run(t, "apply", "r.yaml", "e.csv").Want(t, 0, "--lateness 9989ms, at which none is late, or --lateness 4989ms, at which at most 1% are")
	clitest.Run(t, "apply", "r.yaml", "e.csv", "--lateness", "9989ms").Want(t, 0, "note: 0 of 1000 events were late")
	clitest.Run(t, "apply", "r.yaml", "e.csv", "--lateness", "4989ms").Want(t, 0, "note: 10 of 1000 events were late")
}

func TestDiffHoldsArrivalOrderAgainstAWatermark(t *testing.T) {
	inFolderWith(t, "r.yaml", loginRule, "e.csv", loginEvents, "engines.yaml", `
old: {base: native, lateness: 0s, late: now}
new: {base: native, lateness: 30s}
patient: {base: new, lateness: 1m}`)
	out := runDiff(t, "r.yaml e.csv --reference old --engine new --out out").Want(t, 1, "old: 2 of 6 events were late", "new: 1 of 6 events were late")
	wantResults(t, out, `login on new: differs (1 expected: 1 spurious)
  Shrunk from 6 events to 2; compared: time, key, events, fields
    from 2023-11-14T22:13:20.000Z
      +0.000s   event 2        fail id=a (arrived 30s behind; taken at +30.000s for old)
      +30.000s  event 1        ok id=a
    ! +30.000s  only new gave  key=a events=[2,1] {}
  Replay it:
    cepbench apply out/login.new.yaml out/login.new.jsonl --engine old --engines engines.yaml
    cepbench apply out/login.new.yaml out/login.new.jsonl --engine new --engines engines.yaml

RULE   new
login  differs (1 expected: 1 spurious)

new: 1 differs
Events for old: lateness 0s, late now
Events for new: lateness 30s, late drop
Compared with old, whose results were taken as the truth and not checked.
`)
	for _, line := range []string{"--reference old --engine new", "--engine new", "--engine old --lateness 5s --late now"} {
		wantReplay(t, diffReport(t, 1, "r.yaml e.csv "+line).Rules[0].Outcomes[0].Example)
	}
	runDiff(t, "r.yaml e.csv --engine patient").Want(t, 0, "same (3 results)", "Events for oracle: sorted by time")
	runDiff(t, "r.yaml e.csv --engine new --lateness 30s").Want(t, 0, "same (2 results)")
	runDiff(t, "r.yaml e.csv --engine new --lateness 1m").Want(t, 1, "new keeps what the engines file gives it: lateness 30s, late drop")
}

func TestDiffCatchesAWatermarkThatIsOffByOne(t *testing.T) {
	inFolderWith(t, "r.yaml", "from: e\nby: id\nwindow: {sliding: 1s}\nemit: {n: count()}")
	flawedEngines(t, map[string]enginetest.Flawed{"exact": ownWatermark(0), "early": ownWatermark(-1), "tardy": ownWatermark(1)})
	for _, lateness := range []string{"1ms", "30s"} {
		outcomes := diffReport(t, 1, "r.yaml --engine exact --engine early --engine tardy --lateness "+lateness).Rules[0].Outcomes
		if outcomes[0].Status != differ.Same {
			t.Errorf("at %s the exact engine is %s", lateness, outcomes[0].Status)
		}
		for _, o := range outcomes[1:] {
			if o.Status != differ.Differs || !o.Example.Shrunk || o.Example.Events != 2 {
				t.Fatalf("at %s %s is %s, with the example %+v", lateness, o.Engine, o.Status, o.Example)
			}
			wantReplay(t, o.Example)
		}
	}
}

func TestBadLatenesses(t *testing.T) {
	inFolderWith(t, "r.yaml", loginRule, "e.csv", loginEvents)
	for flags, want := range map[string]string{
		"--lateness 30":            "needs a unit",
		"--lateness 1us":           "whole number of milliseconds",
		"--late now":               "it needs --lateness",
		"--lateness 1s --late all": "neither drop nor now",
		"--max-results -1":         "negative",
	} {
		for _, command := range []string{"apply", "diff"} {
			clitest.Run(t, strings.Fields(command+" r.yaml e.csv "+flags)...).Want(t, 2, want)
		}
	}
	for keys, want := range map[string]string{"late: now": "needs a lateness", "lateness: 30": "needs a unit", "lateness: 1s, late: keep": "drop"} {
		if err := os.WriteFile("engines.yaml", []byte("x: {base: native, "+keys+"}"), 0o666); err != nil {
			t.Fatal(err)
		}
		runDiff(t, "--engine x").Want(t, 2, "engines.yaml:1", want)
	}
}

func TestServeRefusesAnEngineWithALateness(t *testing.T) {
	inFolderWith(t, "engines.yaml", "patient: {base: native, lateness: 30s}")
	clitest.Run(t, "serve", "--state", "", "--engines", "engines.yaml", "--engine", "patient").Want(t, 2, "has a lateness")
}
