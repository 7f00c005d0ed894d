package page_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/report/page"
	"cepbench/internal/testkit/browsertest"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/recordtest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

const hostile = `</script><img src=x onerror="injected=1"><script>injected=1</script>`

func same(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text, _ := json.Marshal(got); string(text) != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

// saved returns the path of a file that write has filled.
func saved(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "page.html"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := write(file); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func pageOf(t *testing.T, steps ...*record.Step) string {
	return saved(t, page.Run{Run: recordtest.Run("0123456789", steps...)}.Write)
}

// migration has ten rules on four engines at three rates, with old as the reference.
func migration() *record.Run {
	var steps []*record.Step
	for _, rate := range []float64{1000, 5000, 20000} {
		for e, engine := range []string{"old", "new", "tied", "cheat"} {
			for _, s := range recordtest.Repeats(fmt.Sprint(rate, " events/s"), engine, slices.Repeat([]float64{[]float64{900, 600, 1500, 100}[e] + rate/100}, 8)...) {
				s.OfferedRate, s.AchievedRate, s.Steady = rate, new(rate), false
				recordtest.WithRules(s, 10, "old")
				switch {
				case engine == "cheat":
					recordtest.Wrong(s)
				case engine == "tied":
					s.Rules[2].Accepted, s.Rules[2].WholeStep = "ties are ordered by key", &record.Counts{Expected: 2000, Correct: 1997, Missing: 3}
				case engine == "new" && rate == 20000:
					s.Verdict, s.Reason, s.Latency.P50, s.Latency.P99 = record.Overloaded, "it fell behind", new(4e5), new(9e5)
				}
				steps = append(steps, s)
			}
		}
	}
	return recordtest.Run("0123456789", steps...)
}

func TestTheFirstScreenIsTheDecision(t *testing.T) {
	floor := &record.Calibration{Engine: "idle", FloorRate: 1000, FloorLatency: &record.Distribution{P50: new(70.0)}}
	v := browsertest.Start(t).Open(saved(t, page.Run{Run: migration(), Floor: floor}.Write))
	v.WantFirst(t,
		"old is the reference. new agrees with old on all 10 rules. tied agrees with old on all 10 rules, apart from 1 accepted difference. cheat agrees with old on 9 of 10 rules.",
		"new had the lowest median latency: beyond noise.", "at 5000 events/s, the highest load that 3 of the 4 engines held",
		"new|10 of 10|5000 overloaded at 20000 events/s|0.650|1.30|0.125|48.0|6.00\nold|reference|≥ 20000|0.950|",
		"tied|9 of 10 accepted: rule3 (ties are ordered by key)|≥ 20000|1.55|", "cheat not ranked: wrong|9 of 10 differs: rule1|-|",
		"Not steady", "The results of old were taken as right, and were not checked themselves, for 10 rules",
		"Only some parts of the results could be compared: key and fields for 10 rules", "Latency against rate")
	v.Want(t, "rule3|reference", "3 missing, with 2000 expected; accepted: ties are ordered by key", "#41 e4", "match e1, e2, e3, e4", "cepbench run load", "Test CPU")
	same(t, "mentions of the reference's caveat", strings.Count(v.Text, "taken as right"), "1")

	rates, curve, stages := v.Chart(t, "latency against rate").Series, v.Chart(t, "latency by percentile").Series, v.Chart(t, "stages of latency, of ok engines").Series
	same(t, "medians by rate", []any{rates[1].Values, rates[1].Shapes, rates[5].Values}, `[[0.61,0.65,400],["rect","rect","crossRot"],[1.22,1.3,900]]`)
	same(t, "colours kept", []bool{rates[0].Colour == curve[0].Colour, rates[1].Colour == curve[1].Colour, rates[0].Colour == rates[1].Colour}, `[true,true,false]`)
	same(t, "the curve's ends", fmt.Sprintf("%.2f %.2f", *curve[0].Values[0], *curve[0].Values[len(curve[0].Values)-1]), `"0.91 3.64"`)
	same(t, "the floor", stages[len(stages)-1].Values, `[null,null,null,0.07]`)
	same(t, "memory over time", v.Chart(t, "resident memory over time").Series[0].Values, `[48,48,48]`)
}

func TestUsersTextStaysText(t *testing.T) {
	run := recordtest.Run("odd", recordtest.Wrong(recordtest.Step(hostile, hostile, 100)))
	step := run.Steps[0]
	run.Label, run.Command[1], run.Scenarios[0].Text, step.Scenario, step.Log, step.Deployed[0].Text = hostile, hostile, hostile, hostile, hostile, hostile
	step.Rules[0].Rule, step.Notes, step.Mismatches[0].Result.Key = hostile, []string{hostile}, hostile
	baseline := compare.Sides(compare.Side{Run: run}, compare.Side{Run: run}, compare.Defaults)
	b := browsertest.Start(t)
	b.Open(saved(t, page.Run{Run: run, Baseline: baseline}.Write)).Want(t, hostile+": wrong at "+hostile, "Against the baseline")

	// The browser's checks can fail: it does hear of requests and errors.
	browsertest.Run(b, chromedp.Navigate("file://"+saved(t, func(w io.Writer) error {
		_, err := io.WriteString(w, `<meta http-equiv="Content-Security-Policy" content="style-src 'none'"><style>p {}</style>
			<script src="absent.js"></script><script>throw new Error("x")</script>`)
		return err
	})))
	browsertest.Contains(t, "what a bad page did", fmt.Sprint(b.Heard()), "absent.js", "Content Security Policy", "Error: x")
}

func TestEachRepeatsProblemIsShown(t *testing.T) {
	repeats := recordtest.Repeats("a", "x", 100, 100, 100)
	recordtest.Wrong(repeats[1])
	early, reason := repeats[2], "30 spurious, with 2500 expected in the whole step"
	early.Verdict, early.Reason = record.Wrong, reason
	early.Rules[0].Verdict, early.Rules[0].Reason, early.Rules[0].WholeStep = record.Wrong, reason, &record.Counts{Expected: 2500, Correct: 2500, Spurious: 30}
	browsertest.Start(t).Open(pageOf(t, repeats...)).Want(t, "a|x|wrong 2/3|4000|3999|6499/6500 +30",
		"x: wrong at a, in repeat 2\n\n1 result was missing; in the measured interval",
		"x: wrong at a, in repeat 3\n\n"+reason+"; in priming, the warm-up or after the last event, which count too")
}

func TestEqualEnginesAndAPartialLastSecond(t *testing.T) {
	var steps []*record.Step
	for _, engine := range []string{"a", "b", "c"} {
		s := recordtest.Step("load", engine, 100)
		s.WarmupSeconds, s.Series[2].Results = 0.5, 500
		steps = append(steps, s)
	}
	for _, s := range browsertest.Start(t).Open(pageOf(t, steps...)).Chart(t, "results over time").Series {
		same(t, "the results of "+s.Name+", and whether they can be seen", []any{s.Values, s.Visible}, `[[1000,1000,1000],true]`)
	}
}

func TestAComparisonHasRoundTicks(t *testing.T) {
	b := browsertest.Start(t)
	for _, factor := range []float64{1.4321, 0.3, 60.6} {
		side := func(factor float64) compare.Side {
			var p50s []float64
			for i := range 10 {
				p50s = append(p50s, factor*float64(400+23*i))
			}
			return compare.Side{Run: recordtest.Run(fmt.Sprint(factor), recordtest.Repeats("200 sets that never complete", "x", p50s...)...)}
		}
		c := compare.Sides(side(1), side(factor), compare.Defaults)
		ticks := b.Open(saved(t, func(w io.Writer) error { return page.Comparison(w, c, page.Site{}) })).Chart(t, "changes from A to B").Ticks
		for _, tick := range ticks {
			if n, err := strconv.Atoi(strings.NewReplacer("%", "", ",", "").Replace(tick)); err != nil || n%5 != 0 || !slices.Contains(ticks, "0%") {
				t.Fatalf("the ticks are %q", ticks)
			}
		}
	}
}

func TestPrinting(t *testing.T) {
	run := migration()
	wide := recordtest.Complete(recordtest.Step("200 sets that never complete, 30 pairs", "java-passthrough", 123456))
	wide.Verdict, wide.OfferedRate, wide.AchievedRate, wide.HeapBytes = record.BenchLimited, 1e6, new(999999.0), new(int64(7.96e6))
	wide.Rules[0].WholeStep = &record.Counts{Expected: 12345678, Correct: 12345678}
	run.Steps = append(run.Steps, wide)
	b := browsertest.Start(t)
	const margin = 14 * 72 / 25.4 // in points
	overTime := len(slices.DeleteFunc(b.Open(saved(t, page.Run{Run: run}.Write)).Charts, func(c browsertest.Chart) bool {
		return !strings.HasSuffix(c.Title, "over time")
	}))
	for _, paper := range []chromedp.PaperSize{chromedp.PaperA4, chromedp.PaperLetter} {
		pdf := b.Print(paper)
		browsertest.Contains(t, "the printed text", strings.Join(strings.Fields(b.Poppler("pdftotext", "-layout", pdf, "-")), " "),
			"1000000 999999 12345678/12345678 123 247 494 30.9 12.5 1.5 48.0 7.96 7000", // every column of the widest table
			"match e1, e2, e3, e4", "name: load") // from closed sections

		// Charts are printed as text and lines, so one that ran off the page would lose the end of its axis.
		words := b.Poppler("pdftotext", "-bbox", pdf, "-")
		same(t, "the printed ends of the percentile axes", strings.Count(words, ">99.9<"), "3")
		same(t, "the printed charts over time", strings.Count(words, ">shaded<"), fmt.Sprint(overTime))
		width, _ := strconv.ParseFloat(regexp.MustCompile(`<page width="(.*?)"`).FindStringSubmatch(words)[1], 64)
		for _, word := range regexp.MustCompile(`xMax="(.*?)".*>(.*)</word>`).FindAllStringSubmatch(words, -1) {
			if right, _ := strconv.ParseFloat(word[1], 64); right > width-margin {
				t.Errorf("%q reaches into the margin", word[2])
			}
		}
	}
	same(t, "sections closed again", browsertest.Eval[bool](b, `document.querySelector("#rules details").open`), "false")
}
