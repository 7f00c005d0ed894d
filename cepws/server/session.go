package server

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

// A session is one engine and all that Reset forgets.
type session struct {
	engine cepws.Engine
	info   cepws.Info

	// Guarded by Server.mu.
	deployed   map[string]bool
	order      order
	publishers Publishers
	closed     bool

	// Used by emit and GetStats, which do not hold it.
	versions                         sync.Map // rule name to int64
	broken                           atomic.Pointer[error]
	eventsIn, eventsLate, resultsOut atomic.Int64
}

func (s *Server) startSession() error {
	now := &session{deployed: map[string]bool{}, order: order{completeThrough: cepws.NoTime}}
	engine, err := s.factory(func(r cepws.Result) {
		now.resultsOut.Add(1)
		s.hub.Send(&contract.Result{Result: r, Version: now.version(r.Rule), Clock: s.clock(time.Now())})
	})
	if err != nil {
		return err
	}
	now.engine, now.info = engine, engine.Info()
	s.current.Store(now)
	return nil
}

func (s *session) version(rule string) int64 {
	stored, _ := s.versions.Load(rule)
	version, _ := stored.(int64)
	return version
}

func (s *session) raiseVersion(rule string) int64 {
	version := s.version(rule) + 1
	s.versions.Store(rule, version)
	return version
}

func (s *session) health() error {
	if cause := s.broken.Load(); cause != nil {
		return &soap.Fault{Code: soap.ServerFault, Reason: "the engine is broken: " + (*cause).Error()}
	}
	return nil
}

// call runs f on a healthy engine. A panic leaves the engine's state unknown, so it
// breaks the session.
func (s *session) call(f func() error) (err error) {
	if err := s.health(); err != nil {
		return err
	}
	defer func() {
		if p := recover(); p != nil {
			err = s.breakDown(fmt.Errorf("panic: %v", p))
		}
	}()
	return f()
}

func (s *session) breakDown(cause error) error {
	s.broken.Store(&cause)
	return s.health()
}

// change runs Deploy or Undeploy, whose errors are the client's unless the engine
// says that it broke.
func (s *session) change(f func() error) error {
	return s.call(func() error {
		switch err := f(); {
		case err == nil:
			return nil
		case errors.Is(err, cepws.ErrBroken):
			return s.breakDown(err)
		default:
			return soap.Refuse("%v", err)
		}
	})
}

func (s *session) close() error {
	if s.closed {
		return nil
	}
	s.closed = true
	_ = s.breakDown(errors.New("it was closed"))
	return s.engine.Close()
}
