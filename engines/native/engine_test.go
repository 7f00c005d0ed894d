package native

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/evaluator/oracle"
	"cepbench/internal/rule"
	"cepbench/internal/rulegen"
)

func parse(t testing.TB, text string) *rule.Rule {
	t.Helper()
	rules, err := rule.Parse("r.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return rules[0]
}

func start(t testing.TB, workers int, emit func(cepws.Result), rules ...*rule.Rule) cepws.Engine {
	t.Helper()
	factory, err := Factory(map[string]string{"workers": strconv.Itoa(workers)})
	if err != nil {
		t.Fatal(err)
	}
	n, err := factory(emit)
	if err != nil {
		t.Fatal(err)
	}
	deploy(t, n, rules...)
	return n
}

func deploy(t testing.TB, n cepws.Engine, rules ...*rule.Rule) {
	t.Helper()
	for _, r := range rules {
		must(t, n.Deploy(cepws.Rule{Name: r.Name, Language: cepws.NeutralLanguage, Text: rule.MarshalNeutral(r), Types: r.Types}))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type results []cepws.Result

func (rs *results) add(r cepws.Result) { *rs = append(*rs, r) }

// take returns the results as sorted text, and forgets them.
func (rs *results) take() (lines []string) {
	for _, r := range *rs {
		lines = append(lines, fmt.Sprint(r))
	}
	*rs = nil
	slices.Sort(lines)
	return lines
}

// batches cuts a stream at random, with any promises that are true, and then ends time.
func batches(events []cepws.Event, dice *rand.Rand) (all []cepws.Batch) {
	promise, most := cepws.NoTime, []int{2, 10, 1000}[dice.IntN(3)]
	for len(events) > 0 {
		n := min(dice.IntN(most), len(events))
		if n < len(events) && dice.IntN(2) == 0 {
			promise = max(promise, events[n].Time-1-dice.Int64N(2)*dice.Int64N(2000))
		}
		all, events = append(all, cepws.Batch{Events: events[:n], CompleteThrough: promise}), events[n:]
	}
	return append(all, cepws.Batch{CompleteThrough: 1 << 53})
}

// Several rules share each stream, and one is replaced midway. The results must be
// the oracle's after every batch, not only at the end.
func TestEqualsOracle(t *testing.T) {
	for seed := range uint64(1000) {
		dice := rand.New(rand.NewPCG(seed, 0))
		var got, want results
		var rules []*rule.Rule
		var oracles []*oracle.Oracle
		for i := range uint64(3) {
			r := rulegen.Rule(3*seed+i, rulegen.Options{Awkward: seed%4 == 0})
			rules, oracles = append(rules, r), append(oracles, oracle.New(r, want.add))
		}
		var events []cepws.Event
		for _, r := range rules {
			events = append(events, following(events, rulegen.Events(r, seed, 80))...)
		}
		n := start(t, 1+dice.IntN(3), got.add, rules...)
		for i, batch := range batches(events, dice) {
			if i == 3 {
				deploy(t, n, rules[0])
				oracles[0] = oracle.New(rules[0], want.add)
			}
			must(t, n.Process(batch))
			for _, o := range oracles {
				for j := range batch.Events {
					must(t, o.Event(&batch.Events[j]))
				}
				must(t, o.Advance(batch.CompleteThrough))
			}
			inOrder := slices.IsSortedFunc(got, func(a, b cepws.Result) int { return cmp.Compare(a.Time, b.Time) })
			if got, want := got.take(), want.take(); !slices.Equal(got, want) || !inOrder {
				t.Fatalf("seed %d, batch %d: got (in order: %t)\n%s\nwant\n%s", seed, i, inOrder, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
	}
}

// following moves a stream so that it continues another. A later rule's stream may
// have much shorter gaps, so it starts well clear of the earlier windows.
func following(before, events []cepws.Event) []cepws.Event {
	if len(before) > 0 {
		last := before[len(before)-1]
		shift := (last.Time - events[0].Time + 7_200_000) / 3_600_000 * 3_600_000
		for i := range events {
			events[i].Time += shift
			events[i].Seq += last.Seq
		}
	}
	return events
}
