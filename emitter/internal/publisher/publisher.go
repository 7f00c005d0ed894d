// Package publisher sends events to a CEP web service without ever making their source wait.
package publisher

import (
	"context"
	"time"

	"github.com/google/uuid"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/internal/base/dropqueue"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

const (
	queueSize      = 65_536
	batchSize      = 1000
	publishTimeout = 10 * time.Second
)

// A Publisher publishes events in order, without waiting to fill a message. It retries a message
// until the service answers; messages are numbered, so a retry is never applied twice. While 65,536
// events are waiting, new ones are dropped and counted.
type Publisher struct {
	client *client.Client
	queue  *dropqueue.Queue[cepws.Event]
	report func(error)
	abort  context.CancelFunc // ends the attempts to publish
}

// New returns a publisher for the CEP web service at url, which need not be running yet. token may
// be "". report is called after each attempt to publish, with nil or the error.
func New(url, token string, report func(error)) (*Publisher, error) {
	client, err := client.New(url, token)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancel(context.Background())
	p := &Publisher{client: client, queue: dropqueue.New[cepws.Event](queueSize), report: report, abort: abort}
	p.queue.Start(func() { p.run(ctx) })
	return p, nil
}

// Emit queues an event, and never blocks. The service assigns its Time and Seq.
func (p *Publisher) Emit(event cepws.Event) {
	event.Time, event.Seq = cepws.NoTime, 0
	p.queue.Put(event)
}

// Lost counts the events that did not fit the queue, that the service refused or found
// late, or that were unsent at Close.
func (p *Publisher) Lost() int64 { return p.queue.Lost() }

// Close sends what is waiting and stops. If ctx ends first, it returns ctx's error.
func (p *Publisher) Close(ctx context.Context) error {
	defer p.abort()
	return p.queue.Close(ctx)
}

func (p *Publisher) run(ctx context.Context) {
	defer p.client.Close()
	batch := contract.Batcher{Limit: batchSize}
	message := contract.Publish{Publisher: uuid.NewString(), CompleteThrough: cepws.NoTime}
	send := func() {
		message.Batch++
		message.Events = batch.Events
		sent := int64(len(batch.Events))
		p.queue.Settle(sent, sent-p.publish(ctx, &message))
		batch.Clear()
	}
	for first, ok := p.queue.Take(); ok; first, ok = p.queue.Take() {
		batch.Add(&first)
		for event := range p.queue.Ready() {
			if !batch.Add(&event) {
				send()
				batch.Add(&event)
			}
		}
		send()
	}
}

// publish sends the message until the service accepts or refuses it, or ctx ends.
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
