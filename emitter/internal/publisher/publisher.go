// Package publisher sends events to a CEP web service without ever making their source wait.
package publisher

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

const (
	queueSize      = 65_536
	batchSize      = 1000
	publishTimeout = 10 * time.Second
)

// A Publisher publishes events in the order in which they came. It sends
// what it has at once, and repeats a message until the service answers, so that no
// event is applied twice. While 65,536 events are waiting, new ones are lost, and counted.
type Publisher struct {
	client *client.Client
	queue  chan cepws.Event
	lost   atomic.Int64
	report func(error)

	batcher contract.Batcher
	next    *cepws.Event // taken from the queue, and too much for the last message

	closing, done chan struct{}
	close         sync.Once
	abort         context.CancelFunc
}

// New returns a publisher for the CEP web service at url, which need not be running yet.
// token may be "". report is told how each attempt to publish went.
func New(url, token string, report func(error)) (*Publisher, error) {
	client, err := client.New(url, token)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancel(context.Background())
	p := &Publisher{
		client: client, queue: make(chan cepws.Event, queueSize), report: report, batcher: contract.Batcher{Limit: batchSize},
		closing: make(chan struct{}), done: make(chan struct{}), abort: abort,
	}
	go p.run(ctx)
	return p, nil
}

// Emit queues an event, and never blocks. The service assigns its Time and Seq.
func (p *Publisher) Emit(event cepws.Event) {
	event.Time, event.Seq = cepws.NoTime, 0
	select {
	case p.queue <- event:
	default:
		p.lost.Add(1)
	}
}

// Lost counts the events that did not fit the queue, that the service refused or found
// late, or that were unsent at Close.
func (p *Publisher) Lost() int64 {
	select {
	case <-p.done:
		return p.lost.Load() + int64(len(p.queue))
	default:
		return p.lost.Load()
	}
}

// Close sends what is waiting and stops. If ctx ends first, it returns ctx's error.
func (p *Publisher) Close(ctx context.Context) error {
	p.close.Do(func() { close(p.closing) })
	defer p.abort()
	stop := context.AfterFunc(ctx, p.abort)
	<-p.done
	if !stop() {
		return ctx.Err()
	}
	return nil
}

func (p *Publisher) run(ctx context.Context) {
	defer close(p.done)
	defer p.client.Close()
	defer func() {
		if p.next != nil {
			p.lost.Add(1)
		}
	}()
	message := contract.Publish{Publisher: uuid.NewString(), CompleteThrough: cepws.NoTime}
	for ctx.Err() == nil {
		if message.Events = p.take(); len(message.Events) == 0 {
			return
		}
		message.Batch++
		p.lost.Add(int64(len(message.Events)) - p.publish(ctx, &message))
	}
}

// take waits for events. It returns none once the publisher is closing and has none.
func (p *Publisher) take() []cepws.Event {
	p.batcher.Clear()
	if p.next == nil {
		select {
		case first := <-p.queue:
			p.next = &first
		case <-p.closing:
		}
	}
	for p.next == nil || p.batcher.Add(p.next) {
		if len(p.queue) == 0 {
			p.next = nil
			break
		}
		p.next = new(<-p.queue)
	}
	return p.batcher.Events
}

func (p *Publisher) publish(ctx context.Context, message *contract.Publish) (accepted int64) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		attempt, cancel := context.WithTimeout(ctx, publishTimeout)
		out, err := p.client.Publish(attempt, message)
		cancel()
		if ctx.Err() == nil {
			p.report(err)
		}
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
