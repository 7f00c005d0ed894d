package eventfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"cepbench/cepws"
	"cepbench/internal/base/errkind"
	"cepbench/internal/lang/rule"
)

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	w.Close()
	return b.String()
}

func zstdOf(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}

// reading returns options whose rules read string fields of the type a.
func reading(fields ...string) Options {
	t := cepws.EventType{Name: "a"}
	for _, name := range fields {
		t.Fields = append(t.Fields, cepws.FieldDecl{Name: name, Type: cepws.String})
	}
	return Options{Types: []cepws.EventType{t}}
}

const (
	twoRows   = "type,id,time,n\na,x,1000,1\na,y,2000,\n"
	twoEvents = "{a x 1000 1 [{n 1}]} {a y 2000 2 []}"
	first     = `{"type":"a","id":"x","time":1000,"n":1}`
	second    = `{"type":"a","id":"y","time":2000,"n":NaN,}`
)

var shapes = map[string]struct {
	text string
	Options
}{
	"gzip":           {text: gzipped(twoRows)},
	"gzip twice":     {text: gzipped(twoRows[:20]) + gzipped(twoRows[20:])},
	"zstd":           {text: zstdOf(twoRows)},
	"array":          {text: "[" + first + "," + second + "]"},
	"indented array": {text: "// export\n[\n  " + strings.ReplaceAll(first, ",", ",\n    ") + ",\n  " + second + "\n]\n"},
	"indented":       {text: strings.NewReplacer("{", "{\n  ", ",", ",\n  ", "}", "\n}\n").Replace(first + second)},
	"envelope":       {text: "// all\n" + `{"count": 2, "meta": {"a": [{}]}, "tags": ["x"], "events": [` + first + "," + second + `], "next": null}`},
	"two envelopes":  {text: `{"Records":[` + first + "]}\n" + `{"Records":[` + second + "]}"},
	"large envelope": {text: `{"Records":[` + first + "," + strings.Repeat(" ", maxEventBytes) + second + "]}"},
	"no header":      {"Export\n# of today\na;x;1000;9;1\na;y;2000;9;\n", Options{Columns: []string{"type", " id", "time", "", "n"}}},
	"needless names": {twoRows, Options{Columns: []string{"type", "id", "time", "n"}}},
	"one type":       {"Sensor export\nid,time,n\nx,1000,1\ny,2000,", Options{Type: "a"}},
	"rules' type":    {"Time,2024-05-06,14:00,UTC\nid,timestamp,n\nx,1000,1\ny,2000,", reading("n")},
	"joined time":    {"type,id,Day,Clock,n\na,x,1970-01-01,00:00:01,1\na,y,1.1.1970,0:00:02,", Options{TimeColumn: "day, clock"}},
	"comma in name":  {"type;id;Date,Time;n\na;x;1000;1\na;y;2000;", Options{TimeColumn: "Date,Time"}},
	"XES as CSV":     {text: "concept:name,case:concept:name,time:timestamp,n\na,x,1000,1\na,y,2000,"},
	"Zeek": {text: "#separator \\x09\n#unset_field\t?\n#path\ta\n#fields\tts\tuid\tn\n#types\ttime\tstring\tcount\n1.000000\tx\t1\n#close\tnow\n" +
		"#fields\tuid\tn\tts\ny\t?\t2.000000\n"},
	"W3C": {"#Version: 1.0\n#Fields: date time method id n\n1970-01-01 00:00:01 a x 1\n1970-01-01 00:00:02 a y -\n", Options{TypeColumn: "method"}},
	"XES": {text: `<?xml version="1.0" encoding="ISO-8859-1"?><log xmlns="http://www.xes-standard.org/"><global scope="event"><int key="n" value="0"/></global>
		<string key="concept:name" value="log"/>
		<trace><event><date key="time:timestamp" value="1970-01-01T01:00:02+01:00"/><string key="concept:name" value="a"/></event><string key="concept:name" value="y"/></trace>
		<trace><string key="concept:name" value="x"/><event><string key="concept:name" value="a"/><int key="n" value="1"/><date key="time:timestamp" value="1970-01-01T00:00:01Z"/></event></trace></log>`},
}

func TestEveryShapeReadsTheSame(t *testing.T) {
	for name, shape := range shapes {
		if got := show(shape.text, shape.Options); got != twoEvents {
			t.Errorf("%s: got %.300s", name, got)
		}
	}
}

func TestDottedPaths(t *testing.T) {
	const event = `{"meta":{"kind":"a","at":[5]},"card":{"Token":"t\u00f6","x.y":{"z":1}},"items":[{"sku":7},{"sku":null}],"a.b":2,"a":{"b":3},"fields":{"f":{"g":4}}}`
	for path, want := range map[string]string{
		"card.Token": "tö", "card.token": "tö", "card.x.y.z": "1", "card.x.y": `{"z":1}`, "items.0.sku": "7", "a.b": "2", "f.g": "4", "fields.f.g": "4",
		"items.1.sku": "", "items.2.sku": "", "card.Token.length": "", "card.": "", "none.x": "",
	} {
		o := reading(path)
		o.TypeColumn, o.TimeColumn, o.IDColumn = "meta.kind", "meta.at.0", "items.0.sku"
		f, err := Read("f", strings.NewReader(event), o)
		if err != nil {
			t.Fatal(err)
		}
		e := events(f)[0]
		if got := cepws.Lookup(e.Fields, path); got != want || e.Type != "a" || e.Time != 5 || e.ID != "7" || cepws.Lookup(e.Fields, "a") != `{"b":3}` {
			t.Errorf("%s: got %q in %v", path, got, e)
		}
	}
	if got := show("type,time,user\na,1,\"{\"\"name\"\":\"\"ida\"\"}\"\na,2,{broken", reading("user.name")); !strings.HasPrefix(got, "{a  1 1 [{user.name ida} ") {
		t.Errorf("JSON in a cell: got %s", got)
	}
}

func TestUnreadValuesNeverStopAFile(t *testing.T) {
	for text, want := range map[string]string{
		`{"type":"a","time":1,"msg":"\u001b[31m","n":"1"}`:          "[{msg \ufffd[31m} {n 1}]",
		"{\"type\":\"a\",\"time\":1,\"msg\":\"\x1b NaN\",\"n\":1}":  "[{msg \ufffd NaN} {n 1}]",
		`{"type":"a","time":1,"x":NaN,"y":[-Infinity],"x":2,"n":1}`: `[{y ["-Infinity"]} {n 1}]`,
		"type,time,caf\xe9,n\na,1,caf\xe9,1":                        "[{caf\ufffd caf\ufffd} {n 1}]",
		"type,time,msg,n\n# a 5\" disk\na,1,5\" disk,1":             `[{msg 5" disk} {n 1}]`,
		"type\ttime\tmsg\tn\na\t1\t\"Go\" he said\t1":               `[{msg "Go" he said} {n 1}]`,
	} {
		if got := show(text, reading("n")); got != "{a  1 1 "+want+"}" {
			t.Errorf("%q: got %s", text, got)
		}
	}
	own := Options{}.For([]*rule.Rule{{Text: map[string]string{"sql": "select * from a where city = 'Köln'"}}})
	if got := show("type,time,city\na,1,K\xf6ln", own); !strings.Contains(got, "not UTF-8") {
		t.Errorf("a value that an own text reads: got %s", got)
	}
}

func TestShapeErrors(t *testing.T) {
	const log = `<log><trace><event><string key="concept:name" value="a"/>`
	for _, c := range []struct {
		text, want string
		Options
	}{
		{"ACME,2024-05-06 09:30,12.5", "seems to have no header; name its 3 columns", Options{}},
		{"ACME,2024-05-06 09:30,12.5", "seems to have no header", Options{TypeColumn: "ACME", TimeColumn: "2024-05-06 09:30"}},
		{"ACME,1714989600,12.5", "file: {columns: [", Options{InYAML: true}},
		{"kind,when\na,1", "if this row is a header, leave out --columns", Options{Columns: []string{"type", "time"}}},
		{"a,1,2", "the row has 3 cells, but --columns names 2", Options{Columns: []string{"type", "time"}}},
		{first, "--columns is for a table", Options{Columns: []string{"type", "time"}}},
		{"type,Date,Time\na,2024-05-06,10:00", "--time-column Date,Time", Options{}},
		{"type,Date,Time\na,2024-05-06,", "this part of the time is empty", Options{TimeColumn: "Date,Time"}},
		{"my kind,time\nb,1\na,2", "use --type-column 'my kind'; if all rows have that type, use --type a", reading()},
		{`{"event":{"kind":"a"},"time":1}`, "use --type-column event.kind", reading()},
		{first + "\n" + `{"time":1}`, `f:2: missing "type"`, reading()},
		{`{"time":1}` + "\n" + first, "f:2: this event has \"type\" for its type, but those above have none", reading()},
		{"id,time\n1,1", "--type gives all rows one type", Options{}},
		{twoRows, "does not go with --type-column", Options{Type: "a", TypeColumn: "b"}},
		{"type,time,n\na,1,\x1b", "U+001B cannot be sent", reading("n")},
		{"type,time,n\na,1,\"x\" y\na,2,\"z\"", "f:2: a double quote", Options{}},
		{"type,time,n\na,1,\"" + strings.Repeat("a,2,3\n", 300_000), "f:2: the event is larger than the limit of 1 MiB, or a double quote is never closed", Options{}},
		{`{"type":"a","time":1,"n":"` + strings.Repeat("x", maxEventBytes) + `"}`, "f:1: the event is larger", Options{}},
		{`{"type":"a","time":1` + "\n" + `{"type":"a"}`, "f:1: not valid JSON at byte 20: unexpected end of JSON input\nf:2: missing \"time\"", Options{}},
		{"[" + first + `,{"type":"a","time":"x"}]`, `f:1: event 2: key "time"`, Options{}},
		{"[" + first + ",\n7]", "f:2: event 2: expected a JSON object", Options{}},
		{"{\n\"type\": \"a\",\n\"time\" 1\n}", "f:3: not valid JSON", Options{}},
		{gzipped(twoRows)[:30], "f: the compressed file is cut short", Options{}},
		{zstdOf(twoRows)[:30], "f: the compressed file is cut short", Options{}},
		{"#fields\tts\tn\n1\t2\n2", "f:3: the row has 1 cells, but #fields names 2", Options{Type: "a"}},
		{`<?xml version="1.0"?><orders/>`, "only XES logs are read", Options{}},
		{log, "not valid XML: unexpected EOF", Options{}},
		{log + "\n</event></trace></log>", `f:1: missing "time:timestamp"`, Options{}},
		{log + strings.Repeat("<a>", 200), "nested deeper", Options{}},
		{log + `<a b="` + strings.Repeat("x", 2*maxEventBytes), "limit of 1 MiB", Options{}},
	} {
		_, err := Read("f", strings.NewReader(c.text), c.Options)
		if err == nil || !strings.Contains(err.Error(), c.want) || errkind.Of(err) != errkind.Input {
			t.Errorf("%.60q: got %.300v, want %s", c.text, err, c.want)
		}
	}
}

func TestNotesOnWhatMayBeMisread(t *testing.T) {
	for _, c := range []struct {
		text, want string
		Options
	}{
		{"type,time\na,1\na.,1", `the type "a." is not the rules' "a"`, reading()},
		{"type,time\na,1\nａ,1", `the type "ａ" is not the rules' "a"`, reading()},
		{"time\n1", `every row is taken as "a"`, reading()},
		{"type,time\na,45355", "--time-format spreadsheet", Options{}},
		{"type,time\na,1714989600", "read as seconds", Options{}},
		{"type,time,x\na,1,\x1b", `replaced with U+FFFD in "x"`, Options{}},
		{"type,Date,Time\na,2024-05-06,10:00", "--time-column Date,Time", Options{TimeColumn: "date"}},
		{"type,time\na,2024-10-27 02:30", "occurs twice or never", Options{Zone: "Europe/Berlin"}},
		{"type,time\na,May 6", "taken to be in 1972", Options{TimeFormat: "%b %d"}},
	} {
		f, err := Read("f", strings.NewReader(c.text), c.Options)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(f.Notes, "\n"); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s", c.text, got)
		}
	}
}

func TestDecimalMark(t *testing.T) {
	for _, c := range []struct{ text, mark, want string }{
		{"type;time;size\norder;1;5.000", "", "use --decimal-mark point or --decimal-mark comma"},
		{"type;time;size\norder;1;5,000", "", "is ambiguous"},
		{"type\ttime\tsize\norder\t1\t5.000", "", "is ambiguous"},
		{"type;time;size\norder;1;5.000", "point", "{size 5}"},
		{"type;time;size\norder;1;5.000", "comma", "{size 5000}"},
		{"type;time;size;price\norder;1;5.000;2.5", "", "{size 5}"},
		{"type,time,size\norder,1,\"5,000\"", "", "{size 5000}"},
		{`{"type":"order","time":1,"price":1.234} {"type":"order","time":1,"price":"2,5"}`, "", "is ambiguous"},
	} {
		o := orders
		o.DecimalMark = c.mark
		if got := show(c.text, o); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSeveralFilesAreOneStream(t *testing.T) {
	var paths []string
	for i, text := range []string{
		"type;id;time;price\norder;1;01/02/2024;1,500\norder;4;01/05/2024;2,5\norder;3;01/04/2024;\norder;6;01/20/2024;",
		`{"type":"order","id":"2","time":1704240000,"price":1.500}`,
		"",
		gzipped("time,type,id\n01/05/2024,order,5"),
	} {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	f, err := Open(t.Context(), orders, paths...)
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, e := range append(events(f), collect(f.AsArrived())...) {
		got += e.ID + cepws.Lookup(e.Fields, "price") + " "
	}
	if want := "11.500 21.500 3 42.5 5 6 11.500 21.500 42.5 3 5 6 "; got != want || f.Disorder.Rows != 1 {
		t.Errorf("got %s with %+v, want %s", got, f.Disorder, want)
	}
	if _, err := Open(t.Context(), orders, paths[0], paths[0]); err == nil || !strings.Contains(err.Error(), "named twice") {
		t.Errorf("one file twice: %v", err)
	}
}

func TestOpenEndsWithItsContext(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = w.Write([]byte(twoRows))
		cancel()
	}()
	if _, err := Open(ctx, Options{Stdin: silent}, "-"); !errors.Is(err, context.Canceled) {
		t.Errorf("while stdin is silent: %v", err)
	}
	rows := "type,time\n" + strings.Repeat("a,2\na,1\n", 1000)
	for checks, stopped := 0, true; stopped; checks = checks*5/4 + 1 {
		ctx := &endsAfter{t.Context(), checks}
		_, err := open(ctx, Options{Stdin: strings.NewReader(rows)}, []string{"-"})
		stopped = ctx.checks < 0
		if stopped != errors.Is(err, context.Canceled) || !stopped && (err != nil || checks < 10) {
			t.Fatalf("after %d checks: %v", checks, err)
		}
	}
}

// endsAfter is a context that ends once it has been checked so many times.
type endsAfter struct {
	context.Context
	checks int
}

func (c *endsAfter) Err() error {
	if c.checks--; c.checks < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnUnusableTemporaryFolderIsNoBadInput(t *testing.T) {
	useDisk(t)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	_, err := Read("f", strings.NewReader("type,time\n"+strings.Repeat("a,1\n", 1000)), Options{})
	if err == nil || errkind.Of(err) != errkind.Bench || !strings.Contains(err.Error(), "TMPDIR") {
		t.Error(err)
	}
}

func TestEmptyCellsCostNothing(t *testing.T) {
	text := "type,time"
	for i := range 5000 {
		text += fmt.Sprintf(",c%d", i)
	}
	for i := range 1000 {
		text += fmt.Sprintf("\nt%d,1,1", i)
	}
	// Rows times columns would be five million.
	if allocations := testing.AllocsPerRun(1, func() { show(text, Options{}) }); allocations > 200_000 {
		t.Errorf("%v allocations", allocations)
	}
}
