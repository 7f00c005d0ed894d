package eventfile

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cepbench/cepws"
)

var orders = Options{Types: []cepws.EventType{{Name: "order", Fields: []cepws.FieldDecl{
	{Name: "size", Type: cepws.Int}, {Name: "price", Type: cepws.Float},
}}}}

func events(f *File) []cepws.Event { return collect(f.All()) }

func collect(stream iter.Seq2[*cepws.Event, error]) []cepws.Event {
	var all []cepws.Event
	for e, err := range stream {
		if err != nil {
			panic(err)
		}
		kept := *e
		kept.Fields = slices.Clone(e.Fields)
		all = append(all, kept)
	}
	return all
}

// show returns a file's events as text, or its errors.
func show(text string, o Options) string {
	f, err := Read("f", strings.NewReader(text), o)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, e := range events(f) {
		lines = append(lines, fmt.Sprint(e))
	}
	return strings.Join(lines, " ")
}

func TestEverySavingReadsTheSame(t *testing.T) {
	const clean = "type,id,time,size,price\norder,a,0,1200,2.5\norder,ö,7,,1.125\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":      clean,
		"BOM, CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":         strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":     utf16,
		"tabs":       strings.ReplaceAll(clean, ",", "\t"),
		"spaces":     strings.ReplaceAll(clean, ",", " , "),
		"title":      "The \"big\" export, by type\n\n,,,\n" + clean + ",,,,\n\n# end\n",
		"semicolons": "sep=;\nType;ID;TIME;Size;PRICE\norder;a;0;1.200;2,5\norder;ö;7;NA;1,125",
		"pandas":     ",type,id,time,size,price\n0,order,ö,7.0,,1.125\n,type,id,time,size,price\n1,order,a,0.0,1200.0,2.5\n",
		"thousands":  strings.Replace(clean, "1200", `"1,200"`, 1),
		"JSON": `# export` + "\n" + `{"Type":"order","id":"a","time":0,"SIZE":1200,"price":"2.5"}` + "\r\n\n" +
			`{ "fields": {"size":null, "price":1.125}, "time":"1970-01-01T00:00:00.007Z", "type":"order", "id":"\u00f6" }`,
	} {
		const want = "{order a 0 1 [{size 1200} {price 2.5}]} {order ö 7 2 [{price 1.125}]}"
		if got := show(text, orders); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTimeSpellings(t *testing.T) {
	const minute = 1710422100000 // 2024-03-14 13:15 UTC
	for text, want := range map[string]int64{
		"2024-03-14T13:15:00Z": minute, "2024-03-14 14:15:00.788000+01:00": minute + 788, "2024-03-14t13:15z": minute,
		"2024/03/14 13:15:02,5": minute + 2500, "14.03.2024 13:15": minute, "3/14/24 1:15 PM": minute, "20240314T131500Z": minute,
		"Thu, 14 Mar 2024 09:45:00 -0330": minute, "March 14th, 2024 at 1:15 p.m.": minute, "14/Mar/2024:06:15:00 -0700": minute,
		"Thu Mar 14 13:15:00 UTC 2024": minute, "2024-03-14 14:15:00 +0100 CET": minute, "2024-03-14 12:00 am": 1710374400000,
		"14-Mar-24": 1710374400000, "2024-03-14": 1710374400000, "04.03.2024": 1709510400000, "9999-12-31T23:59:59.999Z": cepws.MaxTime,
		"1710422100.25 seconds": minute + 250, "1710422100000999999 nanoseconds": minute, "5 microseconds": 0,
		"03/04/2024 month-first": 1709510400000, "04/03/2024 day-first": 1709510400000,
	} {
		var o Options
		if i := strings.LastIndex(text, " "); slices.Contains(TimeFormats, text[i+1:]) {
			text, o.TimeFormat = text[:i], text[i+1:]
		}
		if got := show("type;time\na;"+text, o); got != fmt.Sprintf("{a  %d 1 []}", want) {
			t.Errorf("%s: got %s, want %d", text, got, want)
		}
	}
}

func TestAnotherRowSettlesDayAndMonth(t *testing.T) {
	const want = "{a  1709510400000 1 []} {b  1710374400000 2 []}"
	for _, rows := range []string{"a,03/04/2024\nb,03/14/2024", "a,04/03/2024\nb,14/03/2024"} {
		if got := show("type,time\n"+rows, Options{}); got != want {
			t.Errorf("%q: got %s", rows, got)
		}
	}
}

func TestErrors(t *testing.T) {
	const head = "title\ntype,time,size,price\n"
	for text, want := range map[string]string{
		head + "order,03/04/2024":                 `f:3: column 2 ("time"): "03/04/2024" is ambiguous`,
		head + "a,13/04/2024\na,04/13/2024":       `f:4: column 2 ("time"): "04/13/2024" has the month first, but "13/04/2024" on line 3`,
		head + "a,2024-02-30":                     "is no real date",
		head + "a,2024-02-03 10:00 CST":           "has a time zone",
		head + "a,24-02-03":                       "the year may come first or last",
		head + "a,-1":                             "outside the years 1970 to 9999",
		head + "a,253402300800000":                "--time-format microseconds",
		head + "a,45418.5":                        "has a fraction",
		head + "a,1.7E+12":                        "has lost digits",
		head + ",1\norder,2,x":                    "f:3: column 1 (\"type\"): the type is empty\nf:4: column 3 (\"size\"): \"x\" is not a whole number",
		head + "order,1,1.234":                    `"1.234" is not a whole number`,
		head + `order,1,1,"1,234"`:                `f:3: column 4 ("price"): "1,234" is ambiguous`,
		"type;time;price\norder;1;1.234":          `"1.234" is ambiguous`,
		head + "order,1,1,2,5":                    "f:3: the row has 5 cells but the header 4",
		head + "a,1,\"x\na,2":                     "f:3: a double quote",
		head + "a\x01,1":                          "U+0001 cannot be sent",
		head + "order,1,caf\xe9":                  `f:3: column 3 ("size"): this is not UTF-8`,
		head + strings.Repeat("a,\n", 99):         "f:52: stopped reading after 50 errors",
		head + "a,1," + strings.Repeat("x", 2e6):  "limit of 1 MiB",
		"x\nkind;when\na;1":                       `f:2: missing "time" for the time (--time-column names another column); found "kind", "when"`,
		"type,time,size,size":                     `column 4 ("size"): this name is there twice`,
		"PK\x03\x04\x14\x00":                      "not UTF-8 text",
		`[{"type":"a","time":1}`:                  "the array is never closed",
		`{"type":"a","time":1}` + "\n{]":          "f:2: not valid JSON at byte 2",
		`{"type":"order","time":1,"size":[1, 2]}`: `f:1: key "size": "[1, 2]" is not a whole number`,
	} {
		if got := show(text, orders); !strings.Contains(got, want) {
			t.Errorf("%.60q: got %.200s, want %s", text, got, want)
		}
	}
}

func TestOrderTypesAndNotes(t *testing.T) {
	text := "type,id,time,size,n,x,zip,ok\nOrder,,5000,,1,1,007,true\n"
	for i := range 100 {
		text += fmt.Sprintf("order,%d,%d,1\n", i, 3500+i%2)
	}
	f, err := Read("f", strings.NewReader(text+"Order,,5000,,2,0.5,1,FALSE"), orders)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range events(f) {
		if i := int(e.Seq - 1); i < 100 && e.ID != fmt.Sprint(i%50*2+i/50) {
			t.Fatalf("ties lost their order: %v", e)
		}
	}
	if got := fmt.Sprint(f.Types); got != "[{Order [{n int} {x float} {zip string} {ok bool}]} {order [{size int}]}]" {
		t.Errorf("types: %s", got)
	}
	want := []string{"100 of 102 rows are out of order, by up to 1.5s", `"Order" is not the rules' "order"`, `has a value for "price"`}
	if !slices.EqualFunc(f.Notes, want, strings.Contains) {
		t.Errorf("notes: %q", f.Notes)
	}
}
