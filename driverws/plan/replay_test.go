package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cepbench/internal/lang/eventfile"
)

func fileSpec(t *testing.T, rows string) Spec {
	t.Helper()
	f, err := eventfile.Read("f", strings.NewReader("type,id,time\n"+rows), eventfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return Spec{Source: File, File: f, Speed: 1, Length: time.Second}
}

func TestReplay(t *testing.T) {
	s := fileSpec(t, "a,x,1000\nb,,1000\nc,y,1600")
	fast := s
	fast.Speed = 3
	for want, s := range map[string]Spec{
		"0s x 1000, 0s  1000, 600ms y 1600, ":                                     s,
		"0s x 1000, 0s  1000, 200ms y 1600, ":                                     fast,
		"0s x#1 1000, 200ms  1000, 400ms y#1 1600, 600ms x#2 1900, 800ms  1900, ": s.WithRate(5),
	} {
		got := ""
		for _, it := range items(t, s) {
			got += fmt.Sprintf("%v %s %d, ", it.Due, it.Event.ID, it.Event.Time)
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := s.WithRate(5).DueAt(1300); got != 300*time.Millisecond {
		t.Errorf("a deadline halfway between two events is due at %v", got)
	}
}

// A watermark taken from EventTime must never make a later event late.
func TestReplayTimeIsASafeWatermark(t *testing.T) {
	base := fileSpec(t, "a,,0\na,,1\na,,1\na,,2\na,,7\na,,333\na,,86400001\na,,86400002")
	specs := []Spec{base.WithRate(7), base.WithRate(333.3)}
	for _, base.Speed = range []float64{0.007, 1, 3, 1e5, 7e8} {
		specs = append(specs, base)
	}
	for _, s := range specs {
		for _, it := range items(t, s) {
			at := it.Event.Time
			if s.EventTime(it.Due) > at || s.EventTime(it.Due+1) < at || s.DueAt(at) > it.Due {
				t.Fatalf("speed %v, rate %v: %+v, but time is %d", s.Speed, s.Rate, it, s.EventTime(it.Due))
			}
			if due := s.DueAt(at + 5); s.EventTime(due-1) >= at+5 || s.EventTime(due+1) < at+5 {
				t.Fatalf("speed %v, rate %v: time %d is not reached at %v", s.Speed, s.Rate, at+5, due)
			}
		}
	}
}

func TestLoopsMayNotPassTheLastTime(t *testing.T) {
	if err := fileSpec(t, "a,,1970-01-01\na,,2070-01-01").WithRate(1e8).Check(); err == nil {
		t.Error("a hundred million centuries were accepted")
	}
}
