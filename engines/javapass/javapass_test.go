package javapass

import (
	"fmt"
	"reflect"
	"strconv"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/internal/testkit/kittest"
	"cepbench/internal/wire/contract"
)

func echoing(t testing.TB, e *kittest.Engine, eventType string) {
	if _, err := e.Deploy(t.Context(), cepws.Rule{Name: "r", Language: "echo", Text: eventType}); err != nil {
		t.Fatal(err)
	}
}

func TestReportsItsCompileTime(t *testing.T) {
	stats, err := kittest.Start(t, Kind(), catalog.Options{}).GetStats(t.Context(), false)
	if compiling, ok := stats.CompileTime(); err != nil || !ok || compiling <= 0 {
		t.Errorf("%v, %+v", err, stats.Details)
	}
}

func TestEchoesEachEventOfItsTypeThatHasAnID(t *testing.T) {
	e := kittest.Start(t, Kind(), catalog.Options{})
	e.Fresh(t)
	echoing(t, e, "a")
	const id = "<&\"'\r\n😀"
	got := e.Send(t, 5, cepws.Event{Type: "b", ID: "x"}, cepws.Event{Type: "a"},
		cepws.Event{Type: "a", ID: id, Time: 5, Seq: 7, Fields: []cepws.Field{{Name: "n", Value: "1"}}})
	if len(got) == 1 && len(got[0].Fields) == 0 {
		got[0].Fields = nil
	}
	if want := []cepws.Result{{Rule: "r", Time: 5, Key: id, Events: []int64{7}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// BenchmarkKit publishes on one connection, with a result for every fourth event.
func BenchmarkKit(b *testing.B) {
	e := kittest.Start(b, Kind(), catalog.Options{})
	echoing(b, e, "e4")
	subscription, err := e.Listen(b.Context(), func([]contract.Result, time.Time) error { return nil })
	if err != nil {
		b.Fatal(err)
	}
	defer subscription.Close()
	var seq int64
	for _, size := range []int{1000, 1} {
		b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
			message := contract.Publish{Events: make([]cepws.Event, size), CompleteThrough: cepws.NoTime}
			fields := []cepws.Field{{Name: "created_us", Value: "1700000000000000"}}
			for b.Loop() {
				for i := range message.Events {
					seq++
					message.Events[i] = cepws.Event{
						Type: [...]string{"e4", "e1", "e2", "e3"}[seq%4], ID: strconv.FormatInt(seq/4, 16), Time: seq, Seq: seq, Fields: fields,
					}
				}
				if _, err := e.Publish(b.Context(), &message); err != nil {
					b.Fatal(err)
				}
			}
			if flushed, err := subscription.Flush(b.Context(), time.Minute); err != nil || flushed.Undelivered > 0 || flushed.Last != seq/4 {
				b.Fatalf("Flush gave %+v, %v", flushed, err)
			}
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
