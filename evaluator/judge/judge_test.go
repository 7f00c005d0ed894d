package judge

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/evaluator/record"
	"cepbench/evaluator/spool"
	"cepbench/internal/lang/rule"
	"cepbench/internal/wire/contract"
)

const (
	us = time.Microsecond
	ms = time.Millisecond

	// wrapperEpoch puts the wrapper's clock far from the bench's.
	wrapperEpoch = int64(5 * time.Hour)

	echoRule   = "{name: r, from: e, by: id}"
	absentRule = "{name: r, sequence: [{as: a, type: e}, {as: b, type: never, absent: true}], by: id, within: 25ms}"
)

type arrival struct {
	result contract.Result
	at     time.Duration
}

// A history is a step on paper: one event every 100 ms, 1 s of warm-up and 4 s measured.
// Each is sent 30 µs late, travels for 100 µs, is in the engine for 50 µs, and its result
// travels for 200 µs.
type history struct {
	Evidence
	batches  []spool.Batch
	arrivals []arrival
}

func newHistory(t *testing.T, ruleText string) *history {
	t.Helper()
	rules, err := rule.Parse("r.yaml", []byte(ruleText))
	if err != nil {
		t.Fatal(err)
	}
	h := &history{Evidence: Evidence{
		Rules: []Subject{{Rule: rules[0]}}, Warmup: time.Second, Length: 5 * time.Second, LagLimit: 250 * ms, Planned: 40,
		DueAt: func(t int64) time.Duration { return time.Duration(t) * ms },
	}}
	for i := range int64(50) {
		due := time.Duration(i) * 100 * ms
		e := cepws.Event{Type: "e", ID: fmt.Sprint("id", i), Time: due.Milliseconds(), Seq: i + 1}
		b := message(due+30*us, e.Time)
		b.Events, b.Timings = []cepws.Event{e}, []spool.Timing{{Due: due, Entered: due}}
		h.batches = append(h.batches, b)
		h.arrivals = append(h.arrivals, answer(b, cepws.Result{Rule: "r", Time: e.Time, Key: e.ID, Events: []int64{e.Seq}}))
	}
	return h
}

func message(sent time.Duration, through int64) spool.Batch {
	return spool.Batch{CompleteThrough: through, Sent: sent, Acked: sent + 220*us, Clock: wrapperEpoch + int64(sent+100*us)}
}

func answer(b spool.Batch, r cepws.Result) arrival {
	return arrival{contract.Result{Result: r, Clock: b.Clock + int64(50*us)}, b.Sent + 350*us}
}

// delay makes the messages from the i'th on, and their results, later by so much.
func (h *history) delay(from int, send, ack, result time.Duration) {
	for i := from; i < len(h.batches); i++ {
		h.batches[i].Sent += send
		h.batches[i].Clock += int64(send)
		h.batches[i].Acked += send + ack
		h.arrivals[i].at += send + result
		h.arrivals[i].result.Clock += int64(send + result)
	}
}

// watermarkAfter follows each event with an empty message, and moves its result there.
func (h *history) watermarkAfter(wait time.Duration) {
	var batches []spool.Batch
	for i, b := range h.batches {
		watermark := message(b.Sent+wait, b.Events[0].Time+wait.Milliseconds()-1)
		b.CompleteThrough--
		batches = append(batches, b, watermark)
		h.arrivals[i] = answer(watermark, h.arrivals[i].result.Result)
	}
	h.batches = batches
}

func (h *history) judge(t *testing.T) *record.Step {
	t.Helper()
	var err error
	if h.Sent, err = spool.NewSent(); err != nil {
		t.Fatal(err)
	}
	defer h.Sent.Close()
	if h.Received, err = spool.NewReceived(); err != nil {
		t.Fatal(err)
	}
	defer h.Received.Close()
	final := message(time.Minute, 1_000_000)
	final.Final = true
	for _, b := range append(h.batches, final) {
		_ = h.Sent.Add(&b) // Step reports it
	}
	for _, a := range h.arrivals {
		_ = h.Received.Add([]contract.Result{a.result}, a.at)
	}
	findings, err := Step(t.Context(), record.Step{}, &h.Evidence)
	if err != nil {
		t.Fatal(err)
	}
	step := &findings.Step
	step.Verdict, step.Reason = record.Conclude(step.Rules)
	return step
}

func wantMedian(t *testing.T, name string, d *record.Distribution, want time.Duration) {
	t.Helper()
	if d == nil {
		t.Fatalf("%s was not measured", name)
	}
	if micros := float64(want) / 1000; math.Abs(*d.P50-micros) > 0.002*micros {
		t.Errorf("%s p50 = %v µs, want %v", name, *d.P50, want)
	}
}

func TestFiguresOfACorrectStep(t *testing.T) {
	step := newHistory(t, echoRule).judge(t)
	if step.Verdict != record.OK || *step.Results != (record.Counts{Expected: 40, Correct: 40}) || step.Rules[0].WholeStep.Correct != 50 {
		t.Fatalf("%s (%s), %+v", step.Verdict, step.Reason, step.Results)
	}
	if *step.Events != 40 || *step.AchievedRate != 10 || *step.ProcessedPercent != 100 {
		t.Errorf("%d events at %v/s, %v%%", *step.Events, *step.AchievedRate, *step.ProcessedPercent)
	}
	wantMedian(t, "latency", step.Latency, 380*us)
	wantMedian(t, "send lag", step.SendLag, 30*us)
	wantMedian(t, "transport", step.Transport, 300*us)
	wantMedian(t, "engine", step.EngineLatency, 50*us)
	if step.Latency.P90 != nil || step.DriverLatency != nil || step.WatermarkWait != nil {
		t.Error("a figure without the samples for it is not null")
	}
	if s := step.Series[2]; len(step.Series) != 5 || s.Events != 10 || s.Results != 10 || *s.LatencyMax != 380 {
		t.Errorf("series: %+v", step.Series)
	}
}

func TestVerdicts(t *testing.T) {
	drop := func(h *history) { h.arrivals = append(h.arrivals[:20], h.arrivals[21:]...) }
	double := func(h *history) { h.arrivals = append(h.arrivals, arrival{h.arrivals[20].result, 5 * time.Second}) }
	for name, c := range map[string]struct {
		change  func(*history)
		verdict record.Verdict
		reason  string
	}{
		"dropped":            {drop, record.Wrong, `1 missing (first "id20")`},
		"dropped in warm-up": {func(h *history) { h.arrivals = h.arrivals[1:] }, record.Wrong, `1 missing (first "id0")`},
		"nothing came":       {func(h *history) { h.arrivals = nil }, record.Wrong, "50 missing"},
		"doubled much later": {double, record.Wrong, `1 duplicate (first "id20")`},
		"another's event":    {func(h *history) { h.arrivals[20].result.Events[0] = 3 }, record.Wrong, `1 missing (first "id20"), 1 spurious (first "id20")`},
		"events left out":    {func(h *history) { h.arrivals[20].result.Events = nil }, record.Wrong, "1 missing"},
		"before its cause":   {func(h *history) { h.arrivals[20].at -= 10 * ms }, record.Wrong, "1 missing"},
		"unknown rule": {func(h *history) {
			h.arrivals = append(h.arrivals, arrival{contract.Result{Result: cepws.Result{Rule: "other"}}, 5 * time.Second})
		}, record.Wrong, "not deployed"},
		"own text without events": {func(h *history) {
			h.Rules[0].Own = true
			for i := range h.arrivals {
				h.arrivals[i].result.Events = nil
			}
		}, record.OK, ""},
		"own text, events left out once": {func(h *history) { h.Rules[0].Own, h.arrivals[20].result.Events = true, nil }, record.Wrong, "1 missing"},

		"dropped and shed":        {func(h *history) { drop(h); h.Loss.Shed = 1 }, record.Overloaded, "1 events shed"},
		"dropped and undelivered": {func(h *history) { drop(h); h.Loss.Undelivered = 1 }, record.Overloaded, "1 results undelivered"},
		"more dropped than lost":  {func(h *history) { drop(h); drop(h); h.Loss.Undelivered = 1 }, record.Wrong, "2 missing"},
		"dropped as late":         {func(h *history) { drop(h); h.Loss.Late = 1 }, record.Wrong, "1 missing"},
		"doubled and shed":        {func(h *history) { double(h); h.Loss.Shed = 1 }, record.Wrong, "1 duplicate"},
		"crashed":                 {func(h *history) { drop(h); h.Failure = "it died" }, record.Failed, "it died"},

		"results just in time": {func(h *history) { h.delay(30, 0, 0, 240*ms) }, record.OK, ""},
		"results behind":       {func(h *history) { h.delay(30, 0, 0, 260*ms) }, record.Overloaded, "results were 260ms behind"},
		"waiting for answers":  {func(h *history) { h.delay(30, 300*ms, 99*ms, 0) }, record.Overloaded, "acknowledgements were"},
		"late by itself":       {func(h *history) { h.delay(30, 300*ms, 0, 0) }, record.BenchLimited, "waited for the engine only"},
		"late driver": {func(h *history) {
			h.delay(30, 300*ms, 99*ms, 0)
			for i := 30; i < 50; i++ {
				h.batches[i].Timings[0].Entered += 300 * ms
			}
		}, record.BenchLimited, "the driver"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t, echoRule)
			c.change(h)
			if step := h.judge(t); step.Verdict != c.verdict || !strings.Contains(step.Reason, c.reason) {
				t.Errorf("got %s (%s), want %s (%s)", step.Verdict, step.Reason, c.verdict, c.reason)
			}
		})
	}
}

func TestMismatchShowsItsEvents(t *testing.T) {
	h := newHistory(t, echoRule)
	h.arrivals[20].result.Events[0] = 3
	m := h.judge(t).Mismatches
	if len(m) != 2 || m[0].Kind != "missing" || m[0].Events[0].ID != "id20" || m[1].Kind != "spurious" || m[1].Events[0].ID != "id2" {
		t.Errorf("%+v", m)
	}
}

func TestLatencyCountsFromTheDueTime(t *testing.T) {
	h := newHistory(t, echoRule)
	h.delay(0, 200*ms, 0, 0)
	step := h.judge(t)
	wantMedian(t, "latency", step.Latency, 200*ms+380*us)
	wantMedian(t, "engine", step.EngineLatency, 50*us)
}

func TestWatermarkWaitIsShownApart(t *testing.T) {
	for _, watermark := range []bool{true, false} {
		h := newHistory(t, echoRule)
		h.Watermark = watermark
		h.watermarkAfter(ms)
		step := h.judge(t)
		wantMedian(t, "latency", step.Latency, ms+380*us)
		if watermark {
			wantMedian(t, "wait", step.WatermarkWait, ms)
			wantMedian(t, "engine", step.EngineLatency, 50*us)
		} else {
			wantMedian(t, "engine", step.EngineLatency, ms+50*us)
		}
	}
}

func TestDeadlineLatency(t *testing.T) {
	for name, c := range map[string]struct{ watermarkAfter, shift, want time.Duration }{
		"our own late watermark is not the engine's time": {30 * ms, 0, 5*ms + 380*us},
		"firing on the watermark before is not negative":  {25 * ms, -500 * us, 350 * us},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t, absentRule)
			h.watermarkAfter(c.watermarkAfter)
			for i := range h.arrivals {
				h.arrivals[i].result.Time += 25
				h.arrivals[i].at += c.shift
				h.batches[2*i+1].Sent += c.shift
			}
			step := h.judge(t)
			if step.Verdict != record.OK {
				t.Fatal(step.Reason)
			}
			wantMedian(t, "latency", step.Latency, c.want)
			wantMedian(t, "engine", step.EngineLatency, 50*us)
		})
	}
}

func TestTheFinalAdvanceIsJudgedButNotMeasured(t *testing.T) {
	h := newHistory(t, strings.Replace(absentRule, "25ms", "30s", 1))
	for i := range h.arrivals {
		h.arrivals[i].result.Time += 30_000
		h.arrivals[i].at = time.Minute + ms
	}
	if step := h.judge(t); step.Verdict != record.OK || step.Results.Expected != 0 || step.Latency != nil || step.Rules[0].WholeStep.Correct != 50 {
		t.Errorf("%s, %+v, %+v", step.Verdict, step.Results, step.Latency)
	}
	h.arrivals = h.arrivals[1:]
	if step := h.judge(t); step.Verdict != record.Wrong {
		t.Errorf("a result missing from the final advance gave %s", step.Verdict)
	}
}

func TestAnImpossibleClockGivesNoEngineLatency(t *testing.T) {
	for _, clock := range []int64{0, 1, 2 * wrapperEpoch} {
		h := newHistory(t, echoRule)
		h.arrivals[20].result.Clock = clock
		step := h.judge(t)
		if step.EngineLatency != nil || step.Transport != nil || len(step.Notes) != 1 {
			t.Errorf("clock %d: %+v, notes %q", clock, step.EngineLatency, step.Notes)
		}
		wantMedian(t, "latency", step.Latency, 380*us)
	}
}

func TestReferenceIsTheTruth(t *testing.T) {
	for kept, want := range map[int]record.Verdict{50: record.OK, 49: record.Wrong} {
		h := newHistory(t, echoRule)
		var results []cepws.Result
		for _, a := range h.arrivals[:kept] {
			results = append(results, a.result.Result)
		}
		h.Rules[0].Reference = NewReference("other", true, results)
		step := h.judge(t)
		if step.Verdict != want || step.Rules[0].Truth != "other" {
			t.Errorf("with %d results in the reference: %s by %s", kept, step.Verdict, step.Rules[0].Truth)
		}
		wantMedian(t, "latency", step.Latency, 380*us)
	}
}

func TestSentDigestCoversEventsButNotBatching(t *testing.T) {
	digest := func(change func(*history)) string {
		h := newHistory(t, echoRule)
		change(h)
		return *h.judge(t).SentDigest
	}
	plain := digest(func(*history) {})
	if digest(func(h *history) { h.watermarkAfter(ms) }) != plain || digest(func(h *history) { h.batches[3].Events[0].ID = "x" }) == plain {
		t.Error("the digest must follow the events alone")
	}
}

func TestRecoveryEndsWithTheLastWrongOrLateResult(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*history)
		want   *float64
	}{
		"nothing was due":  {func(*history) {}, new(0.0)},
		"a late result":    {func(h *history) { h.arrivals[21].at += 400 * ms }, new(0.45)},
		"a missing result": {func(h *history) { h.arrivals = slices.Delete(h.arrivals, 30, 31) }, new(0.95)},
		"never again":      {func(h *history) { h.arrivals = h.arrivals[:21] }, nil},
	} {
		h := newHistory(t, echoRule)
		h.Fault = &Fault{Ended: 2050 * ms}
		c.change(h)
		if got := h.judge(t).Fault.RecoverySeconds; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestEveryWrongRuleKeepsASample(t *testing.T) {
	h := newHistory(t, echoRule)
	for i := range 40 {
		silent := *h.Rules[0].Rule
		silent.Name = fmt.Sprint("silent", i)
		h.Rules = append(h.Rules, Subject{Rule: &silent})
	}
	if got := h.judge(t).Mismatches; len(got) != 40 || got[39].Result.Rule != "silent39" {
		t.Errorf("%d samples: %+v", len(got), got)
	}
}
