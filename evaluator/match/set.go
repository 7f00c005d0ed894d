package match

import (
	"iter"
	"slices"

	"cepbench/cepws"
)

// A Set is a multiset of results, of which it keeps only what is compared and a tag
// of the caller's.
type Set[T any] struct {
	comparison Comparison
	byText     map[string][]member[T]
	size       int
	scratch    fingerprint
}

type member[T any] struct {
	numbers []number
	tag     T
}

// NewSet returns an empty set.
func NewSet[T any](c Comparison) *Set[T] {
	return &Set[T]{comparison: c, byText: map[string][]member[T]{}}
}

// Len is the number of members.
func (s *Set[T]) Len() int { return s.size }

// Add adds r, even if an equal result is there.
func (s *Set[T]) Add(r *cepws.Result, tag T) {
	s.scratch.set(&s.comparison, r)
	text := string(s.scratch.text)
	s.byText[text] = append(s.byText[text], member[T]{slices.Clone(s.scratch.numbers), tag})
	s.size++
}

// Take removes the oldest member that equals r, and returns its tag.
func (s *Set[T]) Take(r *cepws.Result) (tag T, found bool) {
	s.scratch.set(&s.comparison, r)
	members := s.byText[string(s.scratch.text)]
	i := slices.IndexFunc(members, func(m member[T]) bool { return slices.EqualFunc(m.numbers, s.scratch.numbers, number.equal) })
	if i < 0 {
		return tag, false
	}
	tag = members[i].tag
	if len(members) == 1 {
		delete(s.byText, string(s.scratch.text))
	} else {
		// Results mostly come in order, so i is small and shifting the front is cheap.
		copy(members[1:], members[:i])
		s.byText[string(s.scratch.text)] = members[1:]
	}
	s.size--
	return tag, true
}

// Tags yields the tags of the members, in no particular order.
func (s *Set[T]) Tags() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, members := range s.byText {
			for _, m := range members {
				if !yield(m.tag) {
					return
				}
			}
		}
	}
}

// Differences is how one list of results departs from the expected one. Each list
// keeps the order of its source.
type Differences struct {
	Correct   int
	Missing   []cepws.Result // expected, and never came
	Duplicate []cepws.Result // expected, and came too often
	Spurious  []cepws.Result // not expected
}

// None reports whether the lists were the same.
func (d *Differences) None() bool { return len(d.Missing)+len(d.Duplicate)+len(d.Spurious) == 0 }

// Diff compares two lists that fit in memory.
func Diff(c Comparison, expected, got []cepws.Result) Differences {
	var d Differences
	waiting, surplus := NewSet[int](c), NewSet[int](c)
	for i := range expected {
		waiting.Add(&expected[i], i)
	}
	for i := range got {
		if _, found := waiting.Take(&got[i]); found {
			d.Correct++
		} else {
			surplus.Add(&got[i], i)
		}
	}
	var duplicates []int
	for i := 0; i < len(expected) && surplus.Len() > 0; i++ {
		for j, found := surplus.Take(&expected[i]); found; j, found = surplus.Take(&expected[i]) {
			duplicates = append(duplicates, j)
		}
	}
	d.Missing = pick(expected, waiting.Tags())
	d.Duplicate = pick(got, slices.Values(duplicates))
	d.Spurious = pick(got, surplus.Tags())
	return d
}

func pick(results []cepws.Result, indexes iter.Seq[int]) []cepws.Result {
	var picked []cepws.Result
	for _, i := range slices.Sorted(indexes) {
		picked = append(picked, results[i])
	}
	return picked
}
