package native

import (
	"math/big"
	"math/bits"

	"cepbench/internal/lang/rule"
)

// A call is an aggregate in a rule.
type call struct {
	text string
	op   rule.Op
	arg  expr // for count(), never null
	kind kind // of arg
}

// An aggregate is a running value over a window, updated in constant time. Its inputs
// are never null, and are removed in the order in which they were added.
type aggregate interface {
	// add returns what the window must keep and later pass to remove.
	add(v value) value
	remove(v value)
	value() value
}

func (c call) newAggregate() aggregate {
	switch {
	case c.op == rule.Count:
		return new(count)
	case c.op == rule.CountDistinct && c.kind == stringKind:
		return &distinct[string]{key: func(v value) string { return v.text }, places: map[string]int64{}}
	case c.op == rule.CountDistinct:
		return &distinct[int64]{key: func(v value) int64 { return v.bits }, places: map[int64]int64{}}
	case c.op == rule.Min:
		return &extreme{kind: c.kind, better: -1}
	case c.op == rule.Max:
		return &extreme{kind: c.kind, better: +1}
	case c.kind == intKind:
		return &intSum{mean: c.op == rule.Avg}
	}
	return &floatSum{mean: c.op == rule.Avg}
}

type count int64

func (c *count) add(v value) value { *c++; return v }
func (c *count) remove(value)      { *c-- }
func (c *count) value() value      { return intValue(int64(*c)) }

// distinct keeps one copy of each value, however often it is in the window. The
// window stores only the index of the value's tally, so most removals need no hashing.
type distinct[K comparable] struct {
	key     func(value) K
	places  map[K]int64
	tallies []tally
	free    []int64 // places of tallies at zero
}

type tally struct {
	value value
	times int
}

func (d *distinct[K]) add(v value) value {
	place, known := d.places[d.key(v)]
	if !known {
		if last := len(d.free) - 1; last >= 0 {
			place, d.free = d.free[last], d.free[:last]
		} else {
			place, d.tallies = int64(len(d.tallies)), append(d.tallies, tally{})
		}
		v = v.kept()
		d.tallies[place].value, d.places[d.key(v)] = v, place
	}
	d.tallies[place].times++
	return intValue(place)
}

func (d *distinct[K]) remove(place value) {
	t := &d.tallies[place.bits]
	t.times--
	if t.times == 0 {
		delete(d.places, d.key(t.value))
		t.value, d.free = null, append(d.free, place.bits)
	}
}

func (d *distinct[K]) value() value { return intValue(int64(len(d.places))) }

// extreme is a sliding minimum or maximum on a monotonic queue. It keeps the values that
// no later value beats, so the first is always the answer.
type extreme struct {
	kind   kind
	better int
	queue  ring[value]
}

func (x *extreme) add(v value) value {
	for x.queue.size > 0 && order(x.kind, v, *x.queue.at(x.queue.size - 1)) == x.better {
		x.queue.dropLast()
	}
	v = v.kept()
	x.queue.push(v)
	return v
}

func (x *extreme) remove(v value) {
	if v == *x.queue.at(0) {
		x.queue.pop()
	}
}

func (x *extreme) value() value {
	if x.queue.size == 0 {
		return null
	}
	return *x.queue.at(0)
}

// intSum has 128 bits, so it recovers when an overflow leaves the window.
type intSum struct {
	mean        bool
	count, high int64
	low         uint64
}

func (s *intSum) add(v value) value {
	low, carry := bits.Add64(s.low, uint64(v.bits), 0)
	s.count, s.low, s.high = s.count+1, low, s.high+v.bits>>63+int64(carry)
	return v
}

func (s *intSum) remove(v value) {
	low, borrow := bits.Sub64(s.low, uint64(v.bits), 0)
	s.count, s.low, s.high = s.count-1, low, s.high-v.bits>>63-int64(borrow)
}

func (s *intSum) value() value {
	total := int64(s.low)
	fits := s.high == total>>63
	switch {
	case s.count == 0 || !fits && !s.mean:
		return null
	case !s.mean:
		return intValue(total)
	case fits:
		return floatValue(float64(total) / float64(s.count))
	}
	wide := big.NewInt(s.high)
	rounded, _ := wide.Lsh(wide, 64).Add(wide, new(big.Int).SetUint64(s.low)).Float64()
	return floatValue(rounded / float64(s.count))
}

// floatSum is exact, so it does not drift. Two floats hold the sum of values of
// similar magnitude. Only when they cannot does it switch to a big.Float.
type floatSum struct {
	mean      bool
	count     int64
	high, low float64
	wide      *big.Float
}

// wideBits covers the 2,098 bits between the least and the greatest float, and carries.
const wideBits = 2176

func (s *floatSum) add(v value) value {
	s.count++
	s.change(v.float())
	return v
}

func (s *floatSum) remove(v value) {
	s.count--
	s.change(-v.float())
}

func (s *floatSum) change(by float64) {
	if s.wide == nil {
		high, rest := twoSum(s.high, by)
		if low, lost := twoSum(s.low, rest); lost == 0 { // NaN after an overflow
			s.high, s.low = high, low
			return
		}
		s.wide = big.NewFloat(s.high).SetPrec(wideBits)
		s.wide.Add(s.wide, big.NewFloat(s.low))
	}
	s.wide.Add(s.wide, big.NewFloat(by))
	if narrow, accuracy := s.wide.Float64(); accuracy == big.Exact {
		s.high, s.low, s.wide = narrow, 0, nil
	}
}

// twoSum returns a+b rounded, and exactly what the rounding lost.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	partOfB := sum - a
	return sum, (a - (sum - partOfB)) + (b - partOfB)
}

func (s *floatSum) value() value {
	if s.count == 0 {
		return null
	}
	total := s.high + s.low
	if s.wide != nil {
		total, _ = s.wide.Float64()
	}
	if s.mean {
		total /= float64(s.count)
	}
	return floatValue(total)
}
