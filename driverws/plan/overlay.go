package plan

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"cepbench/cepws"
	"cepbench/internal/lang/eventfile"
	"cepbench/internal/lang/rule"
)

// The limits of a file that is overlaid. Its times must fit a time.Duration.
const (
	maxOverlayEvents = 10_000_000
	maxOverlaySpan   = 100 * 365 * 24 * time.Hour
)

// An Overlay makes more traffic of an event file: more keys that do the same things in real time.
//
// A new copy of the file begins at every multiple of an interval, and has keys of its own. So each
// copy keeps its matches, and windows fill as they would under that much real traffic. In each
// interval every event of the file is due exactly once, for one copy or another, which makes the
// rate the file's length over the interval.
type Overlay struct {
	file *eventfile.File

	// asArrived returns the overlay of the file in its own order, which it makes only once.
	asArrived func() (*Overlay, error)

	// The events are packed into one string, because each interval reads them all in another order
	// than the file's, and the garbage collector should not have to scan them.
	packed  string
	starts  []int           // of each event in packed
	offsets []time.Duration // of each event's time from the first's
	delays  []int64         // in order of arrival: how much earlier each event's time is than its offset says
	columns []column
	numbers int64 // distinct values in the keys that are numbers

	mu       sync.Mutex // guards the order of the interval last asked for
	interval time.Duration
	order    []int32
}

// A column is the type, the ID or one field.
type column struct {
	name    string
	scaling scaling
}

// A scaling is how a value is made different for each copy.
type scaling int

const (
	unchanged scaling = iota
	suffixed          // "a7" becomes "a7#12"

	// A number must stay one, and a card number leaves no room for a multiple. So the distinct
	// numbers are counted, and each copy gets its own range of that size.
	renumbered
)

// NewOverlay reads the file into memory. keys are the fields that differ between copies, with
// rule.IDField for the ID.
func NewOverlay(file *eventfile.File, keys []string) (*Overlay, error) {
	if file.Len() > maxOverlayEvents || file.Last-file.First > maxOverlaySpan.Milliseconds() {
		return nil, errors.New("a file that is overlaid may have 10,000,000 events and span 100 years; take a part of it, or say `replay: loop`")
	}
	o, err := newOverlay(file, keys, false)
	if err == nil {
		o.asArrived = sync.OnceValues(func() (*Overlay, error) { return newOverlay(file, keys, true) })
	}
	return o, err
}

func newOverlay(file *eventfile.File, keys []string, asArrived bool) (*Overlay, error) {
	o := &Overlay{file: file, columns: []column{{}, {}}}
	if slices.Contains(keys, rule.IDField) {
		o.columns[idColumn].scaling = suffixed
	}
	columnOf := map[[2]string]int{} // by type and field
	for _, t := range file.Types {
		for _, f := range t.Fields {
			columnOf[[2]string{t.Name, f.Name}] = len(o.columns)
			o.columns = append(o.columns, column{f.Name, scalingOf(f, keys)})
		}
	}

	var packed strings.Builder
	numbers := map[string]string{}
	add := func(column int, value string) {
		if o.columns[column].scaling == renumbered && value != "" {
			if numbers[value] == "" {
				numbers[strings.Clone(value)] = strconv.Itoa(len(numbers))
			}
			value = numbers[value]
		}
		var head [2 * binary.MaxVarintLen64]byte
		packed.Write(binary.AppendUvarint(binary.AppendUvarint(head[:0], uint64(column)), uint64(len(value))))
		packed.WriteString(value)
	}
	events, highest := file.All(), file.First
	if asArrived {
		events = file.AsArrived()
	}
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		highest = max(highest, e.Time)
		if asArrived {
			o.delays = append(o.delays, highest-e.Time)
		}
		o.starts, o.offsets = append(o.starts, packed.Len()), append(o.offsets, time.Duration(highest-file.First)*time.Millisecond)
		add(typeColumn, e.Type)
		add(idColumn, e.ID)
		for _, f := range e.Fields {
			if column, declared := columnOf[[2]string{e.Type, f.Name}]; declared {
				add(column, f.Value)
			}
		}
	}
	o.packed, o.starts, o.numbers = packed.String(), append(o.starts, packed.Len()), int64(len(numbers))
	return o, nil
}

const typeColumn, idColumn = 0, 1

func scalingOf(f cepws.FieldDecl, keys []string) scaling {
	switch {
	case !slices.Contains(keys, f.Name), f.Type == cepws.Bool:
		return unchanged
	case f.Type == cepws.String:
		return suffixed
	}
	return renumbered
}

// intervalAt returns the time between two copies. It is a little off the round figure: if it were
// a whole number of seconds, so that a file timed in seconds had all its copies in step, a second's
// events would all be due at once.
func (o *Overlay) intervalAt(rate float64) time.Duration {
	const detune = 1 - 0.000618034
	return max(time.Duration(min(detune*float64(len(o.offsets))*1e9/rate, float64(2*maxOverlaySpan))), 1)
}

// check refuses a rate that copies of the file cannot make within a step.
func (o *Overlay) check(rate float64, length time.Duration) error {
	span := o.offsets[len(o.offsets)-1]
	if interval := o.intervalAt(rate); interval > span+span/100 && interval > length/4 {
		return fmt.Errorf("copies of the file cannot make as few as %v events a second, because it has %.3g itself; "+
			"raise the rate, slow the file with `speed`, or say `replay: loop`", rate, float64(len(o.offsets))/max(span.Seconds(), 0.001))
	}
	return nil
}

// orderAt returns the events in the order in which they are due within an interval.
func (o *Overlay) orderAt(interval time.Duration) []int32 {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.interval != interval {
		o.interval, o.order = interval, make([]int32, len(o.offsets))
		for i := range o.order {
			o.order[i] = int32(i)
		}
		slices.SortFunc(o.order, func(a, b int32) int {
			return cmp.Or(cmp.Compare(o.offsets[a]%interval, o.offsets[b]%interval), cmp.Compare(a, b))
		})
	}
	return o.order
}

// An overlayer produces an overlay's events. Copy 0 begins at the step's start.
type overlayer struct {
	*Overlay
	spec     Spec
	interval time.Duration
	order    []int32

	round int64 // the interval under way, counted from the step's start
	at    int   // in order

	text   text
	fields []cepws.Field
}

func newOverlayer(s Spec) *overlayer {
	p := &overlayer{Overlay: s.Overlay, spec: s, interval: s.Overlay.intervalAt(s.Rate)}
	p.order = p.orderAt(p.interval)
	p.round = -int64((s.early + p.interval - 1) / p.interval)
	into := -s.early - time.Duration(p.round)*p.interval
	p.at, _ = slices.BinarySearchFunc(p.order, into, func(i int32, into time.Duration) int { return cmp.Compare(p.offsets[i]%p.interval, into) })
	return p
}

func (p *overlayer) next(it *Item) bool {
	if p.at == len(p.order) {
		p.round, p.at = p.round+1, 0
	}
	i := p.order[p.at]
	p.at++
	due := p.spec.early + time.Duration(p.round)*p.interval + p.offsets[i]%p.interval
	if due >= p.spec.Length {
		return false
	}
	*it = Item{Due: due, Event: cepws.Event{Time: p.spec.EventTime(due)}}
	if p.delays != nil && p.delays[i] <= due.Milliseconds() { // no event may be earlier than the step
		it.Event.Time -= p.delays[i]
	}
	p.unpack(p.packed[p.starts[i]:p.starts[i+1]], p.round-int64(p.offsets[i]/p.interval), &it.Event)
	return true
}

func (p *overlayer) unpack(packed string, copyNumber int64, e *cepws.Event) {
	number := func() int {
		n, size := binary.Uvarint([]byte(packed[:min(len(packed), binary.MaxVarintLen64)]))
		packed = packed[size:]
		return int(n)
	}
	p.fields = p.fields[:0]
	for packed != "" {
		column, size := number(), number()
		value := p.scale(packed[:size], p.columns[column].scaling, copyNumber)
		packed = packed[size:]
		switch column {
		case typeColumn:
			e.Type = value
		case idColumn:
			e.ID = value
		default:
			p.fields = append(p.fields, cepws.Field{Name: p.columns[column].name, Value: value})
		}
	}
	e.Fields = p.fields
}

func (p *overlayer) scale(value string, how scaling, copyNumber int64) string {
	switch {
	case value == "" || how == unchanged:
		return value
	case how == suffixed:
		var suffix [21]byte
		return p.text.join(value, strconv.AppendInt(append(suffix[:0], '#'), copyNumber, 10))
	}
	// Copies before the step's start have negative numbers. These wrap round, to keep the result
	// positive and exact as a float.
	index, _ := strconv.ParseInt(value, 10, 64)
	copies := (1 << 53) / p.numbers
	return p.text.int((copyNumber%copies+copies)%copies*p.numbers + index)
}
