package serve_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"cepbench/cepws"
	"cepbench/evaluator/match"
	"cepbench/evaluator/oracle"
	"cepbench/internal/lang/rule"
	"cepbench/internal/service/serve"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/testenv"
	"cepbench/internal/wire/contract"
)

const steadyRules = `
{name: a, from: a, by: id}
---
{name: b, from: b, by: id}
---
{name: pair, sequence: [a, b], by: id, within: 400ms}
---
{name: alone, sequence: [a, {type: b, absent: true}], by: id, within: 300ms}
---
{name: both, all: [a, b], by: id, within: 200ms}
---
{name: sum, fields: {n: int}, from: a, window: {sliding: 1s}, by: id, emit: {total: sum(n)}}
---
{name: hop, from: b, window: {hopping: 600ms, every: 200ms}, emit: {n: count()}}
---
{name: last, fields: {n: int}, from: b, window: {last: 3}, by: id, emit: {top: max(n)}}
`

// A span is one version of a rule, and the part of the stream that it saw.
type span struct {
	rule                       *rule.Rule
	version, firstSeq, through int64
}

// publishSteadily sends from three publishers until stop is called, which returns the events by seq.
func publishSteadily(t *testing.T, v *service) (stop func() map[int64]cepws.Event) {
	var publishers sync.WaitGroup
	var stopped atomic.Bool
	var mu sync.Mutex
	sent := map[int64]cepws.Event{}
	for p := range uint64(3) {
		publishers.Go(func() {
			random := rand.New(rand.NewPCG(p, 8))
			for batch := int64(1); !stopped.Load(); batch++ {
				e := cepws.Event{
					Type: []string{"a", "b"}[random.IntN(2)], ID: fmt.Sprint(random.IntN(40)), Time: cepws.NoTime,
					Fields: []cepws.Field{{Name: "n", Value: fmt.Sprint(random.IntN(100))}},
				}
				out, err := v.Publish(context.Background(), &contract.Publish{Publisher: fmt.Sprint(p), Batch: batch, Events: []cepws.Event{e}, CompleteThrough: cepws.NoTime})
				if err != nil {
					t.Error(err)
					return
				}
				mu.Lock()
				sent[out.LastSeq] = e
				mu.Unlock()
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	stop = func() map[int64]cepws.Event {
		stopped.Store(true)
		publishers.Wait()
		return sent
	}
	t.Cleanup(func() { stop() })
	return stop
}

func killChildren(t *testing.T, v *service) {
	for _, child := range must[[]*process.Process](t)((&process.Process{Pid: int32(v.cmd.Process.Pid)}).Children()) {
		_ = child.Kill() // an engine that was swapped out may be gone by now
	}
}

func TestResultsEqualTheOraclesThroughRuleChangesSwapsAndACrash(t *testing.T) {
	testenv.Tool(t, "mvn")
	v := newSite(t, "steady.yaml", steadyRules).start()
	in, stop := v.listen(), publishSteadily(t, v)
	var spans []*span
	for _, r := range must[[]*rule.Rule](t)(rule.Parse("steady.yaml", []byte(steadyRules))) {
		spans = append(spans, &span{r, 1, 1, cepws.MaxTime})
	}
	for i := range 50 {
		switch time.Sleep(30 * time.Millisecond); i {
		case 15:
			clitest.Run(t, "swap", v.base, "esper").Want(t, 0, "esper 9.0.0 has taken over")
		case 30:
			clitest.Run(t, "swap", v.URL, "native", "--json").Want(t, 0, `"engine": "native"`)
		case 40:
			killChildren(t, v)
			v.until("restarted", func(s serve.Status) bool { return s.Engine.Up && s.Engine.Failures == 1 })
		}
		text := []string{
			"{fields: {n: int}, from: a, where: n >= %d, emit: [n]}",
			"{fields: {n: int}, from: b, window: {sliding: 1s}, emit: {n: count() + %d}}",
			"{sequence: [b, {type: a, absent: true}], by: id, within: 1%dms}",
		}[i%3]
		text = fmt.Sprintf(text, i)
		out := v.deploy("changing", text)
		if i > 0 {
			spans[len(spans)-1].through = must[int64](t)(strconv.ParseInt(cepws.Lookup(out.Details, "completeThrough"), 10, 64))
		}
		spans = append(spans, &span{must[[]*rule.Rule](t)(rule.Parse("changing.yaml", []byte(text)))[0], out.Version, out.FirstSeq, cepws.MaxTime})
	}
	sent := stop()
	time.Sleep(time.Second) // past every deadline
	results := in.take()

	// The filters a and b tell the time that each event was given.
	got := map[string][]cepws.Result{}
	for _, r := range results {
		name := fmt.Sprint(r.Rule, " ", r.Version)
		if got[name] = append(got[name], r.Result); r.Rule == "a" || r.Rule == "b" {
			e := sent[r.Events[0]]
			e.Seq, e.Time = r.Events[0], r.Time
			sent[e.Seq] = e
		}
	}
	correct := 0
	for _, s := range spans {
		var want []cepws.Result
		o := oracle.New(s.rule, func(r cepws.Result) { want = append(want, r) })
		for seq := s.firstSeq; seq <= int64(len(sent)) && sent[seq].Time <= s.through; seq++ {
			if sent[seq].Seq != seq {
				t.Fatalf("event %d gave no result", seq)
			}
			check(t, o.Event(new(sent[seq])))
		}
		check(t, o.Advance(s.through))
		name := fmt.Sprint(s.rule.Name, " ", s.version)
		d := match.Diff(match.Comparison{Parts: match.AllParts, Rule: s.rule}, want, got[name])
		if correct += d.Correct; !d.None() || s.firstSeq == 1 && s.through == cepws.MaxTime && d.Correct == 0 {
			t.Errorf("%s: %+v", name, d)
		}
	}
	t.Logf("%d events, %d results", len(sent), correct)
	if engine := v.status().Engine; correct != len(results) || engine.Swaps != 2 || engine.Failures != 1 || engine.InexactRestarts != 0 {
		t.Errorf("%d of %d results are right; %+v", correct, len(results), engine)
	}
}
