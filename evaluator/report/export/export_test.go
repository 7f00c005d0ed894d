package export

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/internal/testkit/recordtest"
	"cepbench/internal/testkit/testenv"
)

var hostile = []string{
	"<script>alert(1)</script>", "=1+1", "+1", "-1", "@SUM(A1)", " \t=1+1", `a,"b"`, "a|b", `a\|b`, "*a* _b_ ~~c~~ `d`", "[a](b) ![c](d)",
	"# a", "> a", "1. a", "1)", "- a", "---", "a\n```\n<b>b</b>", "&amp; ]]>", "\x00\x1b", "日本語",
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(t *testing.T, write func(io.Writer, *record.Run) error, run *record.Run) []byte {
	t.Helper()
	var b bytes.Buffer
	must(t, write(&b, run))
	return b.Bytes()
}

// everywhere puts text in each place that a user or an engine can write to.
func everywhere(text string) *record.Run {
	s := recordtest.Wrong(recordtest.Step(text, text, 300))
	s.Scenario, s.Reason, s.Log, s.Notes, s.Conditions = text, text, text, []string{text}, map[string]string{text: text}
	s.Rules[0].Rule, s.EngineInfo.Version, s.Mismatches[0].Result.Key = text, text, text
	run := recordtest.Run("r1", s)
	run.Label, run.Scenarios[0].Description, run.Command[1], run.Machine.Host = text, text, text, text
	return run
}

func csvLines(t *testing.T, run *record.Run) []map[string]string {
	t.Helper()
	table, err := csv.NewReader(bytes.NewReader(written(t, CSV, run))).ReadAll()
	must(t, err)
	var lines []map[string]string
	for _, cells := range table[1:] {
		line := map[string]string{}
		for i, name := range table[0] {
			line[name] = cells[i]
		}
		lines = append(lines, line)
	}
	return lines
}

func TestCSV(t *testing.T) {
	lines := csvLines(t, recordtest.Run("r1", recordtest.Wrong(recordtest.Step("a", "x", 310.5)), recordtest.Planned("b", "x")))
	for column, want := range map[string][2]string{
		"verdict": {"wrong", "skipped"}, "p50_us": {"310.5", ""}, "p999_us": {"", ""}, "rss_bytes": {"48000000", ""}, "missing": {"1", ""}, "spurious": {"0", ""},
	} {
		if got := [2]string{lines[0][column], lines[1][column]}; got != want {
			t.Errorf("%s is %q, want %q", column, got, want)
		}
	}
	measured := recordtest.Run("r1", recordtest.Complete(recordtest.Step("a", "x", 300)))
	for _, f := range figure.All() {
		if got, want := csvLines(t, measured)[0][f.Column], number(f.Of(measured.Steps[0])); got != want || got == "" {
			t.Errorf("%s is %q, want %q", f.Column, got, want)
		}
	}
	for _, text := range hostile {
		line := csvLines(t, everywhere(text))[0]
		for column, value := range line {
			if strings.IndexAny(strings.TrimSpace(value), "=+-@") == 0 {
				t.Errorf("%s is a formula: %q", column, value)
			}
		}
		if strings.TrimPrefix(line["label"], "'") != text {
			t.Errorf("%q became %q", text, line["label"])
		}
	}
}

// rendered returns the elements and the texts of Markdown, as a GitHub-flavoured reader sees it.
func rendered(t *testing.T, run *record.Run) (elements, texts []string) {
	var b bytes.Buffer
	reader := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	must(t, reader.Convert(written(t, Markdown, run), &b))
	root, err := html.Parse(&b)
	must(t, err)
	for n := range root.Descendants() {
		if n.Type == html.ElementNode {
			elements = append(elements, n.Data)
		} else {
			texts = append(texts, n.Data)
		}
	}
	return elements, texts
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	plain, _ := rendered(t, everywhere("plain"))
	for _, text := range append([]string{"https://example.com www.example.com a@example.com"}, hostile...) {
		elements, texts := rendered(t, everywhere(text))
		if !slices.Equal(elements, plain) {
			t.Errorf("%q changed the document's elements:\n%v\n%v", text, elements, plain)
		}
		if !slices.Contains(texts, strings.Join(strings.Fields(text), " ")) && !strings.Contains(text, "\x00") || !slices.Contains(texts, "1999/2000") {
			t.Errorf("%q or the counts are not among %q", text, texts)
		}
	}
}

func junitOf(t *testing.T, run *record.Run, c *compare.Comparison) (all testSuites) {
	t.Helper()
	var b bytes.Buffer
	must(t, JUnit(&b, run, c))
	must(t, xml.Unmarshal(b.Bytes(), &all))
	lint := exec.Command(testenv.Tool(t, "xmllint"), "--noout", "-")
	lint.Stdin = &b
	if out, err := lint.CombinedOutput(); err != nil {
		t.Fatalf("xmllint: %v\n%s", err, out)
	}
	return all
}

func TestJUnit(t *testing.T) {
	slow, unable := recordtest.Repeats("slow", "x", 1, 9000), recordtest.Planned("unable", "x")
	slow[1].Thresholds = []record.ThresholdOutcome{{Threshold: "p50 < 5ms", Figure: "p50", Value: new(9000.0)}}
	unable.Verdict, unable.Allow = record.Unsupported, []record.Verdict{record.Unsupported}
	run := recordtest.Run("b", recordtest.Step("fine", "x", 1), recordtest.Wrong(recordtest.Step("lost", "x", 1)), slow[0], slow[1], unable, recordtest.Planned("never", "x"))
	before := recordtest.Run("a", recordtest.Step("lost", "x", 1))
	all := junitOf(t, run, compare.Sides(compare.Side{Run: before}, compare.Side{Run: run}, compare.Defaults))
	cases := all.Suites[0].Cases
	if all.totals != (totals{Tests: 11, Failures: 4, Errors: 1}) || cases[0].Failure != nil || !strings.Contains(cases[1].Failure.Text, "id-17") ||
		cases[2].Failure.Message != "missed p50 < 5ms: 9.00 ms" || cases[3].Skipped == nil || cases[4].Error == nil {
		t.Errorf("got %+v\n%+v", all.totals, cases)
	}
	for _, text := range hostile {
		if got := junitOf(t, everywhere(text), nil).Suites[0].Name; got != text && !strings.Contains(text, "\x00") {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestHdrLogIsReadByHdrHistogram(t *testing.T) {
	run := recordtest.Run("r1", recordtest.Step("20 pairs, a/b\n", "x", 300), recordtest.Planned("b", "x"))
	reader := hdrhistogram.NewHistogramLogReader(bytes.NewReader(written(t, HdrLog, run)))
	h, err := reader.NextIntervalHistogram()
	must(t, err)
	start := recordtest.Start.UnixMilli()
	if h.Tag() != "load/20+pairs%2C+a%2Fb%0A/x/latency" || h.TotalCount() != 2000 || h.ValueAtPercentile(50)/1000 != 300 ||
		h.StartTimeMs() != start+1000 || h.EndTimeMs() != start+3000 {
		t.Errorf("got %s: %d samples, median %d, from %d to %d", h.Tag(), h.TotalCount(), h.ValueAtPercentile(50), h.StartTimeMs(), h.EndTimeMs())
	}
	if h, err := reader.NextIntervalHistogram(); h != nil {
		t.Errorf("a second interval, %v", err)
	}
}

func TestReadRun(t *testing.T) {
	run, path := everywhere("größe"), filepath.Join(t.TempDir(), "run.json")
	var b strings.Builder
	must(t, JSON(&b, run))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(b.String())
	must(t, err)
	for content, problem := range map[string]string{
		b.String(): "", "\ufeff" + strings.ReplaceAll(b.String(), "\n", "\r\n"): "", utf16: "",
		"": "empty", "{\n\n  nonsense": "line 3", b.String()[:500]: "unexpected EOF", b.String() + b.String(): "more follows",
		`{"engines": []}`: `lacks "run"`, `{"run": "r", "steps": [null]}`: `lacks "run" or "steps"`,
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		got, err := ReadRun(path)
		if problem == "" && !reflect.DeepEqual(got, run) || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%.20q: got %v, want %q", content, err, problem)
		}
	}
}
