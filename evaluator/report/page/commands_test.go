package page_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
	"cepbench/internal/testkit/browsertest"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/enginetest"
	"cepbench/internal/testkit/testenv"
)

// These tests read the pages that the commands write after real runs. A generous lag_limit
// keeps their verdicts the same on a busy machine.
const twoRules = `name: shop
rules: [{name: asked, from: ask, by: id}, {name: replied, from: reply, by: id}]
events: [{type: ask, id: counter}, {type: reply, id: counter}]
rate: 200
warmup: 200ms
duration: 600ms
lag_limit: 30s
drain: 1m
`

// inFolder changes to a new folder with files, given as names and texts in turn.
func inFolder(t *testing.T, files ...string) *browsertest.Browser {
	b := browsertest.Start(t)
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.WriteFile(file[0], []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

// written runs a command, which must give one of the exit codes, and returns the page that it wrote.
func written(t *testing.T, line string, codes ...int) (string, clitest.Outcome) {
	t.Helper()
	before, _ := filepath.Glob("*.html")
	out := clitest.Run(t, strings.Fields(line)...)
	pages, _ := filepath.Glob("*.html")
	pages = slices.DeleteFunc(pages, func(name string) bool { return slices.Contains(before, name) })
	if !slices.Contains(codes, out.Code) || len(pages) != 1 {
		t.Fatalf("%s: exit code %d, new pages %q\n%s%s", line, out.Code, pages, out.Stdout, out.Stderr)
	}
	path, _ := filepath.Abs(pages[0])
	return path, out
}

// losesOne drops the result of the rule "asked" for the key 30.
func losesOne(r cepws.Result, emit func(cepws.Result)) {
	if r.Rule != "asked" || r.Key != "30" {
		emit(r)
	}
}

func TestAnAcceptedDifferenceIsShownAndRanked(t *testing.T) {
	const accept = "accept: {rule: %s, engine: lossy, reason: it skips the thirtieth}"
	b := inFolder(t, "right.yaml", twoRules+fmt.Sprintf(accept, "asked"), "other.yaml", twoRules+fmt.Sprintf(accept, "replied"),
		"engines.yaml", fmt.Sprintf("lossy: {url: %q}", enginetest.Serve(t, enginetest.Flawed{Result: losesOne}.Factory)))
	const engines = " --engines engines.yaml --engine native --engine lossy --repeat 1"

	page, out := written(t, "run right.yaml"+engines, 0)
	const headline = "lossy agrees with the oracle on both rules, apart from 1 accepted difference."
	b.Open(page).WantFirst(t, headline, "lossy|1 of 2 accepted: asked (it skips the thirtieth)|≥ 200|", "had the lowest median latency").
		Want(t, "lossy|ok (accepted)", "lossy: accepted difference at shop", "missing asked, key 30").WantNone(t, "not ranked")
	for _, text := range []string{out.Stdout, clitest.Run(t, "report", "--format", "markdown").Stdout} {
		browsertest.Contains(t, "the report's start", strings.Join(strings.Fields(text), " ")[:1100], headline, "accepted: asked (it skips the thirtieth)")
	}
	clitest.Run(t, "report", "--json").Want(t, 0, `"accepted": "it skips the thirtieth"`)
	if out := clitest.Run(t, "compare", "native", "lossy"); !strings.Contains(out.Stdout, "B has an accepted difference in rule asked") {
		t.Errorf("a comparison hides it:\n%s%s", out.Stdout, out.Stderr)
	}

	page, _ = written(t, "run other.yaml"+engines, 1)
	b.Open(page).WantFirst(t, "lossy not ranked: wrong|1 of 2 differs: asked", "accepts for rule replied on lossy did not appear")
}

func TestWrongOutweighsUnsupported(t *testing.T) {
	// The pass-through engine has no windows, and gives the result that the reference lacks.
	b := inFolder(t, "shop.yaml", strings.Replace(twoRules, "from: reply,", "from: reply, window: {last: 2}, emit: {n: count()},", 1)+"allow: unsupported",
		"engines.yaml", fmt.Sprintf("lossy: {url: %q}", enginetest.Serve(t, enginetest.Flawed{Result: losesOne}.Factory)))
	page, _ := written(t, "run shop.yaml --engines engines.yaml --engine passthrough --reference lossy", 1)
	b.Open(page).WantFirst(t, "0 of 2 differs: asked unsupported: replied").Want(t, "shop|passthrough|wrong|", "passthrough: wrong at shop").WantNone(t, "(allowed)")
	clitest.Run(t, "report", "--format", "csv").Want(t, 0, ",passthrough,1,wrong,")
}

func TestThePageOfABaseline(t *testing.T) {
	b := inFolder(t, "shop.yaml", strings.Replace(twoRules, "600ms", "100ms", 1)+"repeat: 6",
		"before.yaml", "mine: {base: passthrough}", "after.yaml", "mine: {base: passthrough, settings: {delay: 300ms}}")
	written(t, "run shop.yaml --engines before.yaml --engine mine --label before", 0)
	page, _ := written(t, "run shop.yaml --engines after.yaml --engine mine --baseline before --figures p50", 1, 4)
	v := b.Open(page).WantFirst(t, "Against the baseline.", "mine agrees with the oracle on both rules.").Want(t, "shop on mine|p50|", "(before)")
	same(t, "the changes drawn", len(v.Chart(t, "changes from A to B").Series[0].Values), "1")
}

func TestThePageOfFaults(t *testing.T) {
	b := inFolder(t, "faults.yaml", strings.Replace(twoRules, "600ms", "3s", 1)+
		"steps: [{name: killed, fault: {kind: kill, at: 500ms, for: 500ms}, allow: [wrong, overloaded]}, {name: paused, fault: {kind: pause, at: 500ms, for: 500ms}}]")
	page, _ := written(t, "run faults.yaml", 0)
	v := b.Open(page).WantFirst(t, "2 faults", "killed|kill for 0.5 s|native|", "paused|pause for 0.5 s|native|ok|0|0|0|", "not ranked under a fault")
	v.Chart(t, "latency over time")
}

func TestThePagesOfCapacityAndCalibrate(t *testing.T) {
	b := inFolder(t, "engines.yaml", "slow: {base: passthrough, settings: {rate: 2000}}")
	const flags = " --engines engines.yaml --engine slow --rate 1000 --warmup 0s --duration 300ms"
	page, _ := written(t, "capacity passthrough --p99 300ms --confirm 500ms"+flags, 0, 1, 4)
	v := b.Open(page).WantFirst(t, "slow agrees with the oracle on the rule.", "|1 of 1|", "with p99 within 300 ms").Want(t, "slow|search|", "passthrough on slow: ")
	if trials := v.Chart(t, "latency against rate, in the trials of passthrough").Series[0].Values; len(trials) < 2 {
		t.Errorf("%d trials are drawn", len(trials))
	}

	clitest.Run(t, strings.Fields("calibrate"+flags)...)
	page, _ = written(t, "report -o calibration.html", 0)
	b.Open(page).WantFirst(t, "Through slow, which does nothing, the bench's own floor is", "end to end|").Want(t, "slow|search|")
}

func TestThePageOfAJVMEngine(t *testing.T) {
	testenv.Tool(t, "mvn")
	b := inFolder(t, "shop.yaml", twoRules+"prime: 0s")
	page, _ := written(t, "run shop.yaml --engine native --engine esper --repeat 1", 0)
	b.Open(page).WantFirst(t, "native and esper agree with the oracle on both rules.", "live heap").Want(t, "JIT", "asked on esper epl", "select").Chart(t, "latency at 200 events/s")
}

func TestThePageOfADiff(t *testing.T) {
	late := enginetest.Flawed{Rule: func(r *rule.Rule) error {
		if r.Within > 0 {
			r.Within++
		}
		return nil
	}}
	b := inFolder(t, "engines.yaml", fmt.Sprintf("late: {url: %q}", enginetest.Serve(t, late.Factory)),
		"rules.yaml", "[{name: unanswered, sequence: [ask, {type: reply, absent: true}], by: id, within: 2s}, {name: asks, from: ask}, {name: idle, from: ask, where: id == 'x'}]",
		"events.csv", "type,time,id\nask,1700000000000,<img/src=x>\nask,1700000001000,b\nreply,1700000001500,b\nask,1700000009000,c\nreply,1700000009100,c\n")
	page, _ := written(t, "diff rules.yaml events.csv --engines engines.yaml --engine native --engine late", 1)
	b.Open(page).
		WantFirst(t, "native agrees with the oracle on 2 of 3 rules. late agrees with the oracle on 1 of 3 rules.",
			"late|1 of 3 differs: unanswered no results: idle|4|1|0|1", "so nothing was compared (idle, on native and late)").
		Want(t, "Shrunk from 5 events to 1", `+0.000s|#1 ask id="<img/src=x>"||`, `+2.000s missing||key="<img/src=x>" events=[1] {}|nothing`,
			"+2.001s spurious||nothing|key=", "cepbench apply cepbench-diff/unanswered.late.yaml", "asks|agrees 3 results|agrees 3 results")

	clitest.Run(t, "diff", "--rules", "3", "--out", "elsewhere").Want(t, 0, "wrote "+filepath.Join("elsewhere", "cepbench-diff.html"))
}
