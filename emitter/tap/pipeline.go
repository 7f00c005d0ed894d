package tap

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cepbench/cepws"
	"cepbench/emitter/internal/inspect"
	"cepbench/emitter/internal/publisher"
	"cepbench/internal/base/dropqueue"
)

const (
	queueSize = 65_536

	// round is how long messages are collected before they are inspected together. Waking the
	// pipeline, and then the engine, for each message would take CPU from the call that is being
	// proxied.
	round = 10 * time.Millisecond

	// maxRoundBytes is how much XML one round unpacks and parses. Past it, only the first headBytes
	// of a message are read, for its operation. So under overload some events lose their picked
	// fields, but events do not fall ever further behind.
	maxRoundBytes = 8 << 20
	headBytes     = 64 << 10

	// uploadTimeout is how long a request's event waits for the rest of its body.
	uploadTimeout = 500 * time.Millisecond
)

// A side lists the events that a tap emits for a request and for a response.
type side struct{ request, response []eventKind }

// An eventKind is an event type and its hold: how long its events wait before they are published. An
// engine orders events by arrival, and two taps' rounds are not synchronised, so without holds e2
// would often overtake e1, and e4 would overtake e3. The holds of those pairs differ by more than
// two rounds.
type eventKind struct {
	name string
	hold time.Duration
}

var sides = map[string]side{
	"client":  {[]eventKind{{"e1", 0}}, []eventKind{{"e4", 70 * time.Millisecond}}},
	"service": {[]eventKind{{"e2", 30 * time.Millisecond}}, []eventKind{{"e3", 30 * time.Millisecond}}},
	"both":    {[]eventKind{{"e1", 0}, {"e2", 0}}, []eventKind{{"e3", 0}, {"e4", 0}}},
}

// A call is one POST and its response. The request's goroutine sets each group of fields before it
// queues the job that reads them.
type call struct {
	inspect.Exchange
	request *sample
	queued  bool // whether the request found room in the queue

	response *sample
	status   int
	ended    time.Time // zero until the whole response has come

	// Only the pipeline's goroutine uses these.
	picked []cepws.Field // from the request
	early  bool          // the request's event did not wait for the whole body
}

// A job is a call's request or response. The request is queued when the call begins, so the
// response is always behind it.
type job struct {
	*call
	isResponse bool
}

type heldEvent struct {
	cepws.Event
	until time.Time
}

// A pipeline inspects messages on one goroutine, and hands their events to its outputs.
type pipeline struct {
	side      side
	fields    fields
	publisher *publisher.Publisher // may be nil
	recorder  *recorder            // may be nil

	budget memoryBudget
	queue  *dropqueue.Queue[job]

	calls, unanswered atomic.Int64
	uninspected       atomic.Int64 // bodies
	whyUninspected    atomic.Pointer[error]
	skipped           atomic.Int64 // responses that were not queued, because their request was dropped

	// Only run uses these.
	waiting []job
	held    []heldEvent
	parsed  int // bytes, in this round
}

func newPipeline(s side, f fields) *pipeline {
	return &pipeline{side: s, fields: f, queue: dropqueue.New[job](queueSize)}
}

// begin starts a call, given the request's header. Unlike an inspector, the tap never uses the
// MessageID as the ID, because it must forward the ID before it has seen the body.
func (p *pipeline) begin(h http.Header) *call {
	p.calls.Add(1)
	c := &call{Exchange: inspect.Exchange{ID: inspect.ID(h.Get(inspect.IDHeader)), Began: time.Now()}, request: p.budget.sample(h)}
	c.queued = p.queue.Put(job{c, false})
	if !c.queued {
		c.request.take()
	}
	return c
}

// end queues the response, once all of it has arrived.
func (p *pipeline) end(c *call) {
	c.ended = time.Now()
	c.request.seal()
	if !c.queued {
		p.skipped.Add(1)
	} else if p.queue.Put(job{c, true}) {
		return
	}
	c.request.abandon()
	c.response.take()
}

// finish is called when the call is over. If it had no complete response, finish counts it as
// unanswered and frees its samples.
func (p *pipeline) finish(c *call) {
	if !c.ended.IsZero() {
		return
	}
	p.unanswered.Add(1)
	c.request.abandon()
	if c.response != nil {
		c.response.take()
	}
}

// dropped counts the events that reached no output, because their jobs were lost.
func (p *pipeline) dropped() int64 {
	return (p.queue.Lost() + p.skipped.Load()) * int64(len(p.side.request))
}

func (p *pipeline) start() { p.queue.Start(p.run) }

func (p *pipeline) run() {
	for last := false; !last; {
		if len(p.waiting)+len(p.held) == 0 {
			if j, ok := p.queue.Take(); ok {
				p.waiting = append(p.waiting, j)
			}
		}
		select {
		case <-time.After(round):
		case <-p.queue.Closing():
			last = true
		}
		p.work(last)
	}
}

// work does one round. The last round waits neither for unfinished uploads nor for holds.
func (p *pipeline) work(last bool) {
	p.parsed = 0
	p.waiting = slices.AppendSeq(p.waiting, p.queue.Ready())
	p.waiting = slices.DeleteFunc(p.waiting, func(j job) bool {
		switch {
		case j.isResponse:
			p.inspectResponse(j.call)
		case last || j.request.isSealed() || time.Since(j.Began) > uploadTimeout:
			p.inspectRequest(j.call)
		default:
			return false
		}
		return true
	})
	now := time.Now()
	p.held = slices.DeleteFunc(p.held, func(h heldEvent) bool {
		due := last || !now.Before(h.until)
		if due {
			p.publisher.Emit(h.Event)
		}
		return due
	})
}

func (p *pipeline) inspectRequest(c *call) {
	var body []byte
	body, c.early = c.request.takeOrPeek()
	p.readRequest(c, body)
	p.emit(p.side.request, c.Request(""), c.picked)
}

func (p *pipeline) readRequest(c *call, body []byte) {
	seen, picked := p.read(c.request, body, p.fields.request)
	c.Operation, c.picked = shorten(seen.Element), picked
}

func (p *pipeline) inspectResponse(c *call) {
	if c.early {
		p.readRequest(c, c.request.take())
	}
	seen, picked := p.read(c.response, c.response.take(), p.fields.response)
	p.emit(p.side.response, c.Response("", c.ended, c.status, seen), append(c.picked, picked...))
}

var errOverloaded = errors.New("bodies came faster than they could be parsed")

func (p *pipeline) read(s *sample, body []byte, wanted []field) (inspect.Summary, []cepws.Field) {
	var envelope []byte
	var picked []cepws.Field
	var work int
	var err error
	if p.parsed < maxRoundBytes {
		envelope = s.packing.Unpack(body, maxBody)
		picked, work, err = pick(wanted, envelope)
		p.parsed += work
	} else {
		envelope = s.packing.Unpack(body, headBytes)
		if len(wanted) > 0 {
			err = errOverloaded
		}
	}
	if s.refused.Load() {
		err = errOverloaded
	} else if len(body) == 0 && s.isSealed() {
		err = nil // as in the answer to a one-way call
	}
	if err != nil {
		p.uninspected.Add(1)
		p.whyUninspected.Store(&err)
	}
	return inspect.Summarise(envelope), picked
}

func (p *pipeline) emit(kinds []eventKind, event cepws.Event, picked []cepws.Field) {
	event.Fields = append(event.Fields, picked...)
	for _, kind := range kinds {
		event.Type = kind.name
		if p.recorder != nil {
			p.recorder.emit(event)
		}
		if p.publisher != nil {
			p.held = append(p.held, heldEvent{event, time.Now().Add(kind.hold)})
		}
	}
	p.queue.Settle(1, 0)
}

// close works off the queue and closes the outputs. Events that are still waiting when ctx ends
// count as lost.
func (p *pipeline) close(ctx context.Context) {
	_ = p.queue.Close(ctx) // a timeout shows in Lost
	var outputs sync.WaitGroup
	if p.publisher != nil {
		outputs.Go(func() { _ = p.publisher.Close(ctx) }) // likewise
	}
	if p.recorder != nil {
		outputs.Go(func() { p.recorder.close(ctx) })
	}
	outputs.Wait()
}
