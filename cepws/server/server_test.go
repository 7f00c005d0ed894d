package server

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

// A stub does what it is told to on each batch.
type stub struct {
	cepws.Engine
	process func() error
}

func (stub) Info() cepws.Info            { return cepws.Info{Name: "stub"} }
func (s stub) Process(cepws.Batch) error { return s.process() }
func (stub) Close() error                { return nil }

func serve(t *testing.T, options Options, process func() error) *Server {
	s, err := New(func(func(cepws.Result)) (cepws.Engine, error) { return stub{process: process}, nil }, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestBrokenUntilReset(t *testing.T) {
	for _, breakDown := range []func() error{func() error { return errors.New("boom") }, func() error { panic("boom") }} {
		calls := 0
		s := serve(t, Options{}, func() error {
			if calls++; calls == 1 {
				return breakDown()
			}
			return nil
		})
		batch := &contract.Publish{Publisher: "p", Batch: 1}
		_, first := s.publish(batch)
		_, repeat := s.publish(batch)
		_, flush := s.flush(nil, &contract.Flush{})
		for _, err := range []error{first, repeat, flush} {
			if fault := new(*soap.Fault); !errors.As(err, fault) || (*fault).Code != soap.ServerFault || !strings.Contains(err.Error(), "boom") {
				t.Errorf("got %v", err)
			}
		}
		_, reset := s.reset(nil, nil)
		if _, err := s.publish(batch); reset != nil || err != nil || calls != 2 {
			t.Errorf("after Reset: %v, %v, %d calls", reset, err, calls)
		}
	}
}

func TestResetMayBeRefused(t *testing.T) {
	if _, err := serve(t, Options{RefuseReset: true}, nil).reset(nil, nil); !soap.Refused(err) {
		t.Errorf("got %v", err)
	}
}

func TestTheQuietestPublisherIsForgotten(t *testing.T) {
	var p Publishers
	for i := range maxPublishers {
		p.Remember(&contract.Publish{Publisher: fmt.Sprint(i), Batch: 1}, contract.Published{})
	}
	p.find("0")
	p.Remember(&contract.Publish{Publisher: "new", Batch: 1}, contract.Published{})
	if p.find("0") == nil || p.find("1") != nil || p.find("2") == nil || len(p.byName) != maxPublishers {
		t.Errorf("%d are remembered, and not the right ones", len(p.byName))
	}
}

func TestCPUFallsWhenIdle(t *testing.T) {
	s := serve(t, Options{}, nil)
	cpu := func() time.Duration {
		stats, _ := s.getStats(nil, &contract.GetStats{})
		return time.Duration(*stats.CPUMicros) * time.Microsecond
	}
	const work = 200 * time.Millisecond
	for start, deadline := cpu(), time.Now().Add(time.Minute); cpu()-start < work; {
		if time.Now().After(deadline) {
			t.Fatal("CPU time does not rise")
		}
	}
	busy := cpu()
	time.Sleep(2 * work)
	if idle := cpu() - busy; idle < 0 || idle > work/2 {
		t.Errorf("%v of CPU time while idle", idle)
	}
}
