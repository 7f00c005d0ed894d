package eventfile

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"cepbench/cepws"
)

func FuzzRead(f *testing.F) {
	f.Add("x\ntype;time;size;price\norder;3/4/24 1:15 PM +01:00;1.200;1,5\norder;13/4/24;1;1,250\n", byte(0))
	f.Add(`{"type":"order","time":"4 Mar 2024","a":[{"b":"\""}],"fields":{"size":1}}`, byte(0))
	for _, shape := range shapes {
		if len(shape.text) < 1000 {
			f.Add(shape.text, byte(1))
		}
	}
	options := []Options{orders, reading("n", "a.0.b"), {Columns: []string{"type", "time", "", "n"}}, {Type: "a", TimeColumn: "id,n", IDColumn: "a.b"}}
	f.Fuzz(func(t *testing.T, text string, choice byte) {
		file, err := Read("f", strings.NewReader(text), options[int(choice)%len(options)])
		if err != nil {
			return
		}
		last := int64(0)
		for _, e := range events(file) {
			text := e.Type + e.ID
			for _, f := range e.Fields {
				text += f.Name + f.Value
			}
			if e.Type == "" || e.Time < last || e.Time > cepws.MaxTime || CheckText(text) != nil {
				t.Fatalf("%+v after time %d", e, last)
			}
			last = e.Time
		}
	})
}

func FuzzTimes(f *testing.F) {
	f.Add("Thu, 14 Mar 2024 09:45:00 CET", "200802010900", "")
	f.Add("1714989600.5", "20240506", "")
	f.Add("2024-10-27 02:30 CET", "", "%F %R %Z")
	f.Fuzz(func(t *testing.T, a, b, format string) {
		var text []byte
		for _, time := range []string{a, b}[:1+min(len(b), 1)] {
			text = append(appendString(append(text, `{"type":"a","time":`...), time), '}')
		}
		file, err := Read("f", strings.NewReader(string(text)), Options{TimeFormat: format, Zone: "Europe/Berlin"})
		if err == nil && (file.First < 0 || file.Last > cepws.MaxTime) {
			t.Errorf("times from %d to %d", file.First, file.Last)
		}
	})
}

// FuzzMembers holds our walk over JSON against encoding/json.
func FuzzMembers(f *testing.F) {
	f.Add(`{ "a\"" : [1, {"b":"}"}] , "":-1e3,"c":"\u00f6\\"}`)
	f.Add(`[true ,null,[],"]"]`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.TrimSpace(text)
		if !isContainer(text) || !json.Valid([]byte(text)) || !utf8.ValidString(text) {
			return
		}
		object, array := map[string]json.RawMessage{}, []json.RawMessage{}
		for name, value := range members(text) {
			object[name], array = json.RawMessage(value), append(array, json.RawMessage(value))
		}
		var got, want any = &object, new(map[string]json.RawMessage)
		if text[0] == '[' {
			got, want = &array, new([]json.RawMessage)
		}
		if err := json.Unmarshal([]byte(text), want); err != nil || !reflect.DeepEqual(got, want) || valueEnd(text+",1") != len(text) {
			t.Errorf("got %s, want %s, %v", got, want, err)
		}
	})
}

func FuzzWrittenEventsReadBack(f *testing.F) {
	f.Add("a", "", "time", " x\r\n", int64(0))
	f.Add(" <é>", `"\`, "fields", "{\"a\":1}\ufffd", cepws.MaxTime)
	f.Add("a", "b", "id", "1,234", int64(1))
	f.Add("a", "b", "c", "d", int64(1714989600))
	f.Add("a", "b", "c", "d", int64(20240506))
	f.Fuzz(func(t *testing.T, typ, id, name, value string, time int64) {
		if typ == "" || name == "" || value == "" || time < 0 || time > cepws.MaxTime || CheckText(typ+" "+id+" "+name+" "+value) != nil {
			return
		}
		want := cepws.Event{Type: typ, ID: id, Time: time, Seq: 1, Fields: []cepws.Field{{Name: name, Value: value}}}
		file, err := Read("f", strings.NewReader(string(AppendJSON(nil, &want))), Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got cepws.Event
		if got = events(file)[0]; !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	})
}
