package livestream

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"sync"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
)

// SenderTime is the field that keeps the time which an event came with.
const SenderTime = "sender_time"

// A position is a point in the stream. The events up to seq lie before it, and all later events
// have a time after the watermark.
type position struct{ seq, watermark int64 }

// present, as a limit, means as far as the events and the clock have come.
var present = position{math.MaxInt64, math.MaxInt64}

// A journal stamps events and holds them in order: the backlog, which no live engine
// has been sent yet, and before it the history that would warm a new one.
type journal struct {
	now func() int64 // ms since the epoch; never decreases

	mu     sync.Mutex
	events []cepws.Event // with consecutive seqs
	closed int64         // no later event gets this time, or an earlier one
	totals journalTotals
}

type journalTotals struct {
	lastSeq, lastTime int64
	takenSeq          int64 // the backlog starts after it
	historyEvents     int64
	historyBytes      int64
	backlogBytes      int64
	forgotten         int64 // the time of the last event that left
}

// weight estimates the bytes that an event keeps in memory: its part of the message, and its structs.
func weight(e *cepws.Event) int64 { return int64(contract.Size(e) + 80 + 32*len(e.Fields)) }

// add gives the events one time and consecutive seqs, and returns the last seq so far.
func (j *journal) add(events []cepws.Event) int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	t := &j.totals
	now := max(j.now(), t.lastTime, j.closed+1)
	for _, e := range events {
		var own []cepws.Field
		if e.Time != cepws.NoTime {
			own = []cepws.Field{{Name: SenderTime, Value: strconv.FormatInt(e.Time, 10)}}
		}
		t.lastSeq, t.lastTime = t.lastSeq+1, now
		e.Seq, e.Time, e.Fields = t.lastSeq, now, slices.Concat(e.Fields, own)
		j.events = append(j.events, e)
		t.backlogBytes += weight(&e)
	}
	return t.lastSeq
}

// closeNow gives every later event a time after the present millisecond, and returns that millisecond.
func (j *journal) closeNow() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = max(j.closed, j.now(), j.totals.lastTime)
	return j.closed
}

// closeAt gives every later event a time after t. It returns the position before the journal's
// first event with such a time.
func (j *journal) closeAt(t int64) position {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = max(j.closed, t)
	first := sort.Search(len(j.events), func(i int) bool { return j.events[i].Time > t })
	return position{j.totals.lastSeq - int64(len(j.events)-first), t}
}

const batchEvents = 1000

// read returns one message: the next events after the seq `after`, up to the limit, and the
// highest watermark that is true after them. ok is false if some of them have left the journal.
func (j *journal) read(after int64, limit position) (events []cepws.Event, watermark int64, ok bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	start := int64(len(j.events)) - (j.totals.lastSeq - after)
	if start < 0 {
		return nil, 0, false
	}
	rest := j.events[start:]
	batcher := contract.Batcher{Limit: batchEvents}
	for len(rest) > 0 && rest[0].Seq <= limit.seq && batcher.Add(&rest[0]) {
		rest = rest[1:]
	}
	watermark = limit.watermark
	if limit == present {
		j.closed = max(j.closed, j.now()-1)
		watermark = j.closed
	}
	if len(rest) > 0 {
		watermark = min(watermark, rest[0].Time-1)
	}
	return batcher.Events, watermark, true
}

// take moves the events up to seq from the backlog to the history.
func (j *journal) take(seq int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for t := &j.totals; t.takenSeq < seq; t.takenSeq++ {
		w := weight(&j.events[t.historyEvents])
		t.historyEvents, t.historyBytes, t.backlogBytes = t.historyEvents+1, t.historyBytes+w, t.backlogBytes-w
	}
}

// trim forgets the events of the history up to the time unneeded, and then its oldest events until
// it fits maxBytes.
func (j *journal) trim(unneeded, maxBytes int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for t := &j.totals; t.historyEvents > 0 && (j.events[0].Time <= unneeded || t.historyBytes > maxBytes); {
		t.historyEvents, t.historyBytes, t.forgotten = t.historyEvents-1, t.historyBytes-weight(&j.events[0]), j.events[0].Time
		j.events[0] = cepws.Event{}
		j.events = j.events[1:]
	}
	if len(j.events) == 0 {
		j.events = nil // or the array of the busiest hour would stay
	}
}

func (j *journal) total() journalTotals {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.totals
}

// clear forgets every event, and numbers the next one 1.
func (j *journal) clear() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = max(j.closed, j.totals.lastTime)
	j.events, j.totals = nil, journalTotals{}
}
