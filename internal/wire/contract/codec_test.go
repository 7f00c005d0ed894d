package contract

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"reflect"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/wire/soap"
)

var awkward = []cepws.Field{{Name: "a", Value: "<&>\"'\t\r\n é😀"}, {Name: "null"}, {Name: "n", Value: "0"}}

func publishes() []*Publish {
	return []*Publish{
		{CompleteThrough: cepws.NoTime},
		{Publisher: "p", Batch: 7, CompleteThrough: MaxNumber, Events: []cepws.Event{
			{Type: "e1", ID: " x ", Time: 0, Seq: 1, Fields: awkward}, {Type: "e2", Time: cepws.NoTime}, {Type: "]]>", Time: cepws.MaxTime, Seq: MaxNumber},
		}},
	}
}

func notification() ([]byte, []Result) {
	results := []Result{
		{Version: 2, Clock: 9, Result: cepws.Result{Rule: "r&", Output: "o", Time: 0, Key: "k", Events: []int64{2, 1}, Fields: awkward}},
		{Version: 1, Result: cepws.Result{Rule: "r", Time: cepws.NoTime}},
	}
	notify := Notify{Instance: "instance", Subscription: "subscription", First: 3, Results: results}
	return notify.Append(nil), results
}

// If the fast decoder gave up on what we write, all would still work, only slowly.
func TestOwnMessagesTakeTheFastPath(t *testing.T) {
	for _, want := range publishes() {
		var got Publish
		ok := got.Scan(want.Append(nil))
		if got.fields = nil; !ok || !reflect.DeepEqual(&got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	message, results := notification()
	if n := new(Notify); !n.Scan(message) || !reflect.DeepEqual(n.Results, results) || n.First != 3 {
		t.Errorf("got %+v", n)
	}
	want := Published{Accepted: 1, Late: 2, LastSeq: 3, Clock: 4}
	if got := new(Published); !got.Scan(want.Append(nil)) || !reflect.DeepEqual(*got, want) {
		t.Errorf("got %+v", got)
	}
}

// FuzzFastEqualsGeneral: whatever a fast decoder takes, the general one reads alike.
func FuzzFastEqualsGeneral(f *testing.F) {
	message, _ := notification()
	for _, seed := range [][]byte{message, publishes()[0].Append(nil), publishes()[1].Append(nil), (&Published{Accepted: 1}).Append(nil)} {
		f.Add(seed)
		for _, text := range []string{"\r", "\x00", "\x7f", "\u0085", "\xff", "\uFFFE", "\uFFFD", "\xed\xa0\x80", "]]>", "&#13;", "&#0;", "&amp", ""} {
			f.Add(bytes.Replace(seed, []byte("null"), []byte(text), 1))
		}
		for _, number := range []string{"007", "-1", "+1", " 1", "", "9223372036854775808", "9007199254740993"} {
			f.Add(bytes.Replace(seed, []byte(">1<"), []byte(">"+number+"<"), 1))
		}
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		var fast, general any
		var err error
		if p := new(Publish); p.Scan(message) {
			p.fields, fast = nil, p
			general, err = ReadPublish(mustParse(t, message).Body)
		} else if n := new(Notify); n.Scan(message) {
			n.fields, n.events, fast = nil, nil, n
			general, err = ReadNotify(mustParse(t, message).Body)
		} else if answer := new(Published); answer.Scan(message) {
			fast, general = answer, new(Published)
			err = soap.ReadReply(message, Namespace, "Publish", general)
		}
		if err != nil || !reflect.DeepEqual(fast, general) {
			t.Fatalf("fast %+v\ngeneral %+v, %v", fast, general, err)
		}
	})
}

func mustParse(t testing.TB, message []byte) *soap.Envelope {
	env, err := soap.Parse(message, "")
	if err != nil {
		t.Fatal(err)
	}
	return env
}

func BenchmarkDecodePublish(b *testing.B) {
	const events = 100
	p := &Publish{Publisher: "bench", Batch: 1, CompleteThrough: 1_700_000_000_099}
	for i := range int64(events) {
		p.Events = append(p.Events, cepws.Event{
			Type: fmt.Sprint("e", i%4+1), ID: fmt.Sprintf("6f1c2a9e-3b7d-4c58-9a10-%012d", i/4), Time: 1_700_000_000_000 + i, Seq: i + 1,
			Fields: []cepws.Field{{Name: "created_us", Value: fmt.Sprint(1_700_000_000_000_000 + i)}},
		})
	}
	message := p.Append(nil)
	measure := func(name string, decode func() (events int)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(message)))
			b.ReportAllocs()
			for b.Loop() {
				if decode() != events {
					b.Fatal("events are missing")
				}
			}
		})
	}
	measure("fast", func() int {
		if !p.Scan(message) {
			return 0
		}
		return len(p.Events)
	})
	measure("encoding-xml", func() int {
		var envelope struct {
			Publish wirePublish `xml:"Body>Publish"`
		}
		_ = xml.Unmarshal(message, &envelope) // the count tells
		return len(envelope.Publish.Events)
	})
}
