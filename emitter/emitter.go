package emitter

import (
	"context"

	"cepbench/cepws"
	"cepbench/emitter/internal/publisher"
)

// An Emitter is a Sink that publishes events in order, without waiting to fill a message. It retries
// a message until the service answers; messages are numbered, so a retry is never applied twice.
// While 65,536 events are waiting, new ones are dropped and counted.
type Emitter struct {
	out *publisher.Publisher
}

// New returns an emitter for the CEP web service at url, which need not be running yet.
// token may be "".
func New(url, token string) (*Emitter, error) {
	out, err := publisher.New(url, token, func(error) {})
	if err != nil {
		return nil, err
	}
	return &Emitter{out}, nil
}

// Emit queues an event, and never blocks. The service assigns its Time and Seq.
func (e *Emitter) Emit(event cepws.Event) { e.out.Emit(event) }

// Lost counts the events that did not fit the queue, that the service refused or found
// late, or that were unsent at Close.
func (e *Emitter) Lost() int64 { return e.out.Lost() }

// Close sends what is waiting and stops. If ctx ends first, it returns ctx's error.
func (e *Emitter) Close(ctx context.Context) error { return e.out.Close(ctx) }
