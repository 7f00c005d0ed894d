package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/spool"
	"cepbench/evaluator/stats"
)

const (
	// A message grows up to largestBatch events, while the engine answers within messageTime. A longer
	// wait could make an engine shed events that it would have taken at the step's pace.
	smallestBatch, largestBatch = 16, 2000
	messageTime                 = 20 * time.Millisecond

	// The live heap is read after firstReading events, and again whenever their number has doubled.
	firstReading = 200_000

	// Below this growth for each further event, in bytes, the heap has stopped growing.
	flatGrowth = 4
)

// A heapReading is the engine's live heap after a part of the filling. bytes is nil if the engine
// does not tell.
type heapReading struct {
	events int64
	filled time.Duration
	bytes  *int64
}

// fill sends the events that would have come in the longest window before the step. They are the
// same for every engine and repeat. It stops early if the step's time for priming is over, or the
// engine would outgrow the machine.
func (p *primer) fill(ctx context.Context) (priming, error) {
	planned, began := p.job.filling, time.Now()
	spec := p.job.Plan.Before(planned.length)
	f, err := p.open(spec, period(p.rules))
	if err != nil {
		return priming{}, err
	}
	f.read = p.typesRead()
	result := priming{filled: planned.length, full: planned.whole}
	var before, last heapReading
	read := func(filled time.Duration) (err error) {
		before = last
		last, err = p.readHeap(ctx, heapReading{events: f.sent, filled: filled})
		return err
	}

	// A filling that is sure to fit is spared the garbage collections.
	watched := planned.unknown || !planned.whole || held(&p.job.Step, planned.length)*engineBytesPerEvent > engineShare*machineMemory()
	if watched {
		err = read(0)
	}
	for size, stop := smallestBatch, false; err == nil && f.next != nil && !stop; {
		if err = p.send(ctx, f, size); err != nil || f.next == nil {
			break
		}
		if p.batch.Acked-p.batch.Sent < messageTime/2 {
			size = min(size+size/4+1, largestBatch)
		} else if p.batch.Acked-p.batch.Sent > messageTime {
			size = max(size/2, smallestBatch)
		}
		late := time.Since(began) > p.job.Prime
		due := watched && f.sent >= max(2*last.events, firstReading)
		if !late && !due {
			continue
		}
		err = read(f.next.Due)
		growth, known := last.growthSince(before)
		flat := planned.unknown && before.events > 0 && known && growth < flatGrowth && last.filled >= Window(&p.job.Step)
		tooLarge := known && float64(*last.bytes)+growth*float64(last.events) > liveHeapShare*machineMemory()
		stop = late || flat || tooLarge || planned.unknown && !known
		if stop {
			result.filled, result.full = last.filled, flat
		}
	}
	if err == nil && f.next == nil {
		err = p.out.Send(ctx, &spool.Batch{CompleteThrough: spec.EventTime(spec.Length) - 1})
	}
	if err == nil && f.next == nil {
		err = read(spec.Length)
		growth, known := last.growthSince(before)
		result.full = result.full && (!planned.unknown || known && growth < flatGrowth || planned.length >= unknownWindow)
	}
	result.heapBytes = last.bytes
	if before.bytes != nil && last.bytes != nil && last.filled > before.filled {
		result.heapGrowth = new(max(float64(*last.bytes-*before.bytes), 0) / (last.filled - before.filled).Seconds())
	}
	return result, errors.Join(err, f.items.Close())
}

// typesRead returns the event types that some rule reads. The others leave no state.
func (p *primer) typesRead() map[string]bool {
	read := map[string]bool{}
	for _, r := range p.rules {
		for _, t := range r.Types {
			read[t.Name] = true
		}
	}
	return read
}

func (p *primer) readHeap(ctx context.Context, reading heapReading) (heapReading, error) {
	if err := p.engine.Drain(ctx); err != nil {
		return reading, err
	}
	stats, err := p.engine.Stats(ctx, true)
	reading.bytes = stats.HeapBytes
	return reading, err
}

// growthSince is in bytes for each event.
func (r heapReading) growthSince(before heapReading) (growth float64, known bool) {
	if r.bytes == nil || before.bytes == nil || r.events == before.events {
		return 0, false
	}
	return float64(*r.bytes-*before.bytes) / float64(r.events-before.events), true
}

// report adds the priming to a step that was sent. A tumbling window is fullest just before the
// step, so the live heap is the greater of the two readings.
func (p *priming) report(step *record.Step, job *Job) {
	step.Steady = p.full
	if p.events > 0 {
		step.Priming = &record.Priming{Seconds: *stats.Seconds(p.took), Events: p.events, FilledSeconds: *stats.Seconds(p.filled)}
	}
	if p.heapBytes != nil && step.HeapBytes != nil && *p.heapBytes > *step.HeapBytes {
		step.HeapBytes = p.heapBytes
	}
	if p.full || p.filled == 0 {
		return
	}
	window := Window(&job.Step)
	note := fmt.Sprintf("the windows hold only %v of events, because more did not fit this machine's memory or the time for `prime`", p.filled.Round(time.Second))
	switch {
	case p.heapGrowth == nil:
	case window > p.filled:
		step.FullHeapBytes = new(*p.heapBytes + int64(*p.heapGrowth*(window-p.filled).Seconds()))
		note += fmt.Sprintf("; extrapolated to %v, the live heap would be %s", window, figure.Bytes.Format(figure.Float(step.FullHeapBytes)))
	default:
		note += fmt.Sprintf("; the live heap still grew by %s for each minute of events", figure.Bytes.Format(new(60**p.heapGrowth)))
	}
	step.Notes = append(step.Notes, note)
}
