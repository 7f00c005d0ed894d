package emitter

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"cepbench/cepws"
	"cepbench/internal/cepclient"
	"cepbench/internal/contract"
	"cepbench/internal/soap"
)

const (
	queueSize      = 65_536
	batchSize      = 1000
	publishTimeout = 10 * time.Second
)

// An Emitter is a Sink that publishes events in the order in which they came. It sends
// what it has at once, and repeats a message until the service answers, so that no
// event is applied twice. While 65,536 events are waiting, new ones are lost, and counted.
type Emitter struct {
	client *cepclient.Client
	queue  chan cepws.Event
	lost   atomic.Int64

	closing, done chan struct{}
	close         sync.Once
	abort         context.CancelFunc
}

// New returns an emitter for the CEP web service at url, which need not be running yet.
// token may be "".
func New(url, token string) (*Emitter, error) {
	client, err := cepclient.New(url, token)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancel(context.Background())
	e := &Emitter{
		client: client, queue: make(chan cepws.Event, queueSize),
		closing: make(chan struct{}), done: make(chan struct{}), abort: abort,
	}
	go e.run(ctx)
	return e, nil
}

// Emit queues an event, and never blocks. The service assigns its Time and Seq.
func (e *Emitter) Emit(event cepws.Event) {
	event.Time, event.Seq = cepws.NoTime, 0
	select {
	case e.queue <- event:
	default:
		e.lost.Add(1)
	}
}

// Lost counts the events that did not fit the queue, that the service refused or found
// late, or that were unsent at Close.
func (e *Emitter) Lost() int64 {
	select {
	case <-e.done:
		return e.lost.Load() + int64(len(e.queue))
	default:
		return e.lost.Load()
	}
}

// Close sends what is waiting and stops. If ctx ends first, it returns ctx's error.
func (e *Emitter) Close(ctx context.Context) error {
	e.close.Do(func() { close(e.closing) })
	defer e.abort()
	stop := context.AfterFunc(ctx, e.abort)
	<-e.done
	if !stop() {
		return ctx.Err()
	}
	return nil
}

func (e *Emitter) run(ctx context.Context) {
	defer close(e.done)
	defer e.client.Close()
	message := contract.Publish{Publisher: uuid.NewString(), CompleteThrough: cepws.NoTime}
	for ctx.Err() == nil {
		if message.Events = e.take(message.Events[:0]); len(message.Events) == 0 {
			return
		}
		message.Batch++
		e.lost.Add(int64(len(message.Events)) - e.publish(ctx, &message))
	}
}

// take waits for events. It returns none once the emitter is closing and has none.
func (e *Emitter) take(events []cepws.Event) []cepws.Event {
	select {
	case first := <-e.queue:
		events = append(events, first)
	case <-e.closing:
	}
	for size := 0; len(e.queue) > 0 && len(events) < batchSize && size < contract.FullSize; {
		events = append(events, <-e.queue)
		size += contract.Size(&events[len(events)-1])
	}
	return events
}

func (e *Emitter) publish(ctx context.Context, message *contract.Publish) (accepted int64) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		attempt, cancel := context.WithTimeout(ctx, publishTimeout)
		out, err := e.client.Publish(attempt, message)
		cancel()
		if err == nil || soap.Refused(err) {
			return out.Accepted
		}
		select {
		case <-ctx.Done():
			return 0
		case <-time.After(pause):
		}
	}
}
