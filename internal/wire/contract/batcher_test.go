package contract

import (
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/wire/soap"
)

func TestABatcherCopiesEventsUpToItsLimit(t *testing.T) {
	b := Batcher{Limit: 2}
	e := cepws.Event{Type: "a", Fields: []cepws.Field{{Name: "v"}}}
	for i, value := range []string{"1", "2", "3"} {
		e.Fields[0].Value = value
		if added := b.Add(&e); added != (i < 2) {
			t.Fatalf("Add of event %d reported %v", i+1, added)
		}
	}
	if got := b.Events[0].Fields[0].Value + b.Events[1].Fields[0].Value; got != "12" {
		t.Errorf("the values are %q, want those at the time of Add", got)
	}
	b.Clear()
	if !b.Add(&e) || len(b.Events) != 1 {
		t.Errorf("after Clear the message holds %v", b.Events)
	}
}

func TestABatchersMessageFitsAfterEscaping(t *testing.T) {
	for _, length := range []int{1000, 1 << 20, 3 << 20} {
		b := Batcher{Limit: MaxEvents}
		for e := (cepws.Event{Type: "a", ID: strings.Repeat("&", length)}); b.Add(&e); {
		}
		if size := len((&Publish{Events: b.Events}).Append(nil)); len(b.Events) == 0 || size > soap.MaxBytes {
			t.Errorf("events of %d bytes: the message holds %d, in %d bytes", length, len(b.Events), size)
		}
	}
}
