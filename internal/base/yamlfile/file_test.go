package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const sample = `# a title
Name: 007
max-rate: 15_000
warmUp: 2 min
mode: Open-Loop
strict: yes
share: 0.5
tags: one
note: |
  two
  lines
`

func readSample(f *File) string {
	m := f.Doc().Map("name", "max_rate", "warmup", "mode", "strict", "share", "tags", "note")
	return fmt.Sprintf("%s %d %v %s %t %g %q %q", m.Need("name").Text(), m.Get("max_rate").Int(1, 1e6),
		m.Get("warmup").Duration(), m.Get("mode").Enum("open_loop", "closed"), m.Get("strict").Bool(),
		m.Get("share").Float(), m.Get("tags").Texts(), m.Get("note").Text())
}

func TestEverySpellingReadsTheSame(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"plain":           sample,
		"BOM":             "\ufeff" + sample,
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":          utf16,
		"empty documents": "%YAML 1.2\n---\n---\n# nothing\n---\n" + sample + "...\n---\n",
	} {
		f := Parse("a.yaml", []byte(text))
		const want = `007 15000 2m0s open_loop true 0.5 ["one"] "two\nlines\n"`
		if got := readSample(f); got != want || f.Err() != nil {
			t.Errorf("%s: got %s, %v", name, got, f.Err())
		}
	}
}

func TestEveryErrorIsReportedInLineOrder(t *testing.T) {
	f := Parse("a.yaml", []byte("strict: maybe\nwarmup: 5\nshares: 1\nmax_rate: 1.000\nMAX-RATE: 2\nmode: x\nmode: y\nnote: [a]\nzzz: 1\n"))
	readSample(f)
	want := `a.yaml:1: missing key "name"
a.yaml:1: strict: "maybe" is neither true nor false
a.yaml:2: warmup: "5" needs a unit, such as 5ms, 5s or 5m
a.yaml:3: unknown key "shares"; did you mean "share"?
a.yaml:4: max_rate: "1.000" is not a whole number, such as 15000
a.yaml:5: key "MAX-RATE" is repeated; it is also on line 4
a.yaml:6: mode: unknown value "x"; the choices are open_loop, closed
a.yaml:7: key "mode" is repeated; it is also on line 6
a.yaml:8: note: expected a single value, found a list
a.yaml:9: unknown key "zzz"; the choices are name, max_rate, warmup, mode, strict, share, tags, note`
	if got := fmt.Sprint(f.Err()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAliasesAndMerges(t *testing.T) {
	f := Parse("a.yaml", []byte("base: &b {x: 1, y: &two 2}\nuse:\n  <<: *b\n  x: *two\n"))
	var got []string
	for _, e := range f.Doc().Map("base", "use").Get("use").Entries() {
		got = append(got, e.Key+"="+e.Value.Text())
	}
	if !slices.Equal(got, []string{"x=2", "y=2"}) || f.Err() != nil {
		t.Errorf("got %v, %v", got, f.Err())
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 90; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"":                                "a.yaml: the file is empty",
		"a: 1\n---\nb: 2":                 "a.yaml:3: this file takes one document",
		"a: 1\n---\nb: [\n":               "a.yaml:3: not valid YAML",
		"a: &a [*a]":                      "a.yaml:1: a: no anchor &a",
		"a: !b c":                         "a.yaml:1: a: YAML reads !b as a tag",
		"a: caf\xe9":                      "not UTF-8",
		"a: 1\nb:\u00a02\nc: 3":           "no-break spaces",
		strings.Repeat("a: 1\n", 10_001):  "limit of 10,000 keys",
		strings.Repeat("a", 1025) + ": 1": "1,024 bytes a key",
		bomb:                              "limit of 200,000 values",
		strings.Repeat("[", 10_000):       "limit of 64 levels",
		strings.Repeat("- ", 10_000):      "limit of 64 levels",
		strings.Repeat("#", MaxBytes+1):   "limit of 1 MiB",
	} {
		f := Parse("a.yaml", []byte(text))
		f.Doc()
		if got := fmt.Sprint(f.Err()); !strings.Contains(got, want) {
			t.Errorf("%.20q: got %s, want %s", text, got, want)
		}
	}
}

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.yaml")
	if err := Read(path).Err(); err == nil || strings.Count(err.Error(), path) != 1 {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(path, []byte("\ufeffa"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := ReadText(path); text != "a" || Read(path).Doc().Text() != "a" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "180s": 3 * time.Minute, "1h30m": 90 * time.Minute, "7d": 168 * time.Hour, "2 S": 2 * time.Second,
		"1 hour 5 Minutes": 65 * time.Minute, "500ms": time.Second / 2, "1.001s": 1001 * time.Millisecond,
		".5h": 30 * time.Minute, "200µs": 200 * time.Microsecond,
	} {
		got, err := ParseDuration(text)
		again, _ := ParseDuration(FormatDuration(got))
		if got != want || again != want || err != nil {
			t.Errorf("%q: got %v, then %v, %v", text, got, again, err)
		}
	}
	for _, text := range []string{"", "5", "1m30", "-1s", "s", "1,5s", "1 month", "999999d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("a: &x {b: [1, ~]}\n? c\n: *x\n<<: *x\n---\n- !!str d")
	f.Fuzz(func(t *testing.T, text string) {
		file := Parse("a.yaml", []byte(text))
		if file.Doc() == nil && file.Err() == nil {
			t.Error("neither a document nor a problem")
		}
	})
}

func TestAColonInsideAListItemIsText(t *testing.T) {
	f := Parse("f.yaml", []byte("{a: [-XX:+UseZGC, case:concept:name, 12:30, http://127.0.0.1:80/cep], b: [k: v]}"))
	m := f.Doc().Map("a", "b")
	got, pair := strings.Join(m.Get("a").Texts(), " "), m.Get("b").List()
	if err := f.Err(); err != nil || got != "-XX:+UseZGC case:concept:name 12:30 http://127.0.0.1:80/cep" || !pair[0].IsMap() {
		t.Errorf("%q, %v", got, err)
	}
}
