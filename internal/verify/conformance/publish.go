package conformance

import (
	"fmt"
	"time"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
)

var publishCases = []Case{
	{"publish/counts", "the response counts the accepted events, read by a rule or not, and seq may have gaps", func(t *trial) {
		t.wantCounts(t.publish(t.noise(3)), 3, 0)
		t.seq += 10
		t.wantCounts(t.publish(t.noise(2)), 2, 0)
		t.wantCounts(t.send(nil, cepws.NoTime), 0, 0)
	}},
	{"publish/text", "an ID with markup, line ends, outer spaces or an emoji arrives unchanged", func(t *trial) {
		t.useProbe()
		b, awkward := t.listen(), []string{`<&>"'`, "]]>", "a\nb\r\nc\td", " spaced ", "é😀", "0", "false", `\`}
		t.publish(t.hits(awkward...))
		t.wantKeys(b, awkward...)
	}},
	{"publish/all-or-nothing", "one malformed event or number refuses the whole message", allOrNothing},
	{"publish/late-time", "an event before the last one is dropped and counted, and one at the same time is not", func(t *trial) {
		t.useProbe()
		b, early, first := t.listen(), t.hits("early"), t.hits("first")
		t.send(first, cepws.NoTime)
		t.now--
		tie := t.hits("tie")
		for i := range early {
			early[i].Seq = tie[i].Seq
		}
		t.wantCounts(t.publish(append(early, tie...)), len(tie), len(early))
		t.wantKeys(b, "first", "tie")
	}},
	{"publish/late-seq", "an event whose seq is not above the last is dropped and counted", func(t *trial) {
		events := t.noise(2)
		t.wantCounts(t.publish(append(events, events[1], events[0])), 2, 2)
	}},
	{"publish/late-promise", "an event against the watermark is dropped and counted, and a lower watermark is ignored", func(t *trial) {
		t.useProbe()
		b := t.listen()
		t.send(nil, t.now+1)
		t.send(nil, t.now-1000)
		broken, kept := t.hits("broken"), t.hits("kept")
		t.wantCounts(t.publish(append(broken, kept...)), len(kept), len(broken))
		t.wantKeys(b, "kept")
	}},
	{"publish/lateness", "an engine with the feature lateness drops just the events before its watermark, and any other refuses a lateness", ownWatermark},
	{"publish/repeat", "a repeated batch gets the first answer and is not applied, and a lower number is a Client fault", repeatedBatch},
	{"publish/no-seq", "an event without seq gets the last plus one", func(t *trial) {
		t.seq += 5
		events := t.noise(3)
		events[1].Seq, events[2].Seq = 0, 0
		t.wantCounts(t.publish(events), 3, 0)
	}},
	{"publish/clock", "a result's clock lies between those of its Publish and of the next", func(t *trial) {
		t.useProbe()
		b := t.listen()
		before := t.publish(t.hits("a")).Clock
		emitted := t.wantKeys(b, "a")[0].Clock
		after := t.publish(nil).Clock
		t.require(0 < before && before <= emitted && emitted <= after && before < after && after < contract.MaxNumber,
			"three rising clocks above 0 and below 2^53", []int64{before, emitted, after})
	}},
}

// wantCounts also checks that the last event made is the last accepted.
func (t *trial) wantCounts(out contract.Published, accepted, late int) {
	want(t, "accepted, late and lastSeq", []int64{out.Accepted, out.Late, out.LastSeq}, []int64{int64(accepted), int64(late), t.seq})
}

func allOrNothing(t *trial) {
	for _, rest := range []string{
		"<event><type></type></event>",
		"<event><type>a</type><time>-1</time></event>",
		fmt.Sprintf("<event><type>a</type><time>%d</time></event>", cepws.MaxTime+1),
		"<event><type>a</type><seq>0</seq></event>",
		fmt.Sprintf("<event><type>a</type><seq>%d</seq></event>", int64(contract.MaxNumber+1)),
		"<event><type>a</type><seq>18446744073709551617</seq></event>",
		"<event><type>a</type><field><name></name><value>1</value></field></event>",
		"<completeThrough>-1</completeThrough>",
		fmt.Sprintf("<completeThrough>%d</completeThrough>", int64(contract.MaxNumber+1)),
	} {
		t.refuses(message("Publish", t.poison()+rest))
	}
	for _, start := range []string{"<publisher>p</publisher>", "<batch>1</batch>", "<publisher>p</publisher><batch>0</batch>"} {
		t.refuses(message("Publish", start+t.poison()), "batch")
	}
}

func repeatedBatch(t *trial) {
	t.useProbe()
	b := t.listen()
	batch := func(publisher string, number int64, events []cepws.Event) (contract.Published, error) {
		return t.tryPublish(&contract.Publish{Publisher: publisher, Batch: number, Events: events, CompleteThrough: t.now})
	}
	first, err := batch("p", 5, t.hits("a"))
	t.must(err)
	_, err = batch("q", 1, t.hits("b"))
	t.must(err)
	// The repeat holds fresh events, which would not be late if it were applied.
	again, err := batch("p", 5, t.hits("repeat"))
	t.must(err)
	want(t, "the answer to the repeat", again, first)
	_, err = batch("p", 4, t.hits("lower"))
	t.refused(err)
	_, err = batch("p", 7, t.hits("c"))
	t.must(err)
	t.wantKeys(b, "a", "b", "c")
}

// stateCases need an engine as it is at start, or leave it unfit for others.
var stateCases = []Case{
	{"state/info", "GetInfo names the engine, a language and the instance that Subscribe names", func(t *trial) {
		info := t.info()
		t.require(info.Engine != "" && info.Instance != "" && len(info.Languages) > 0, "an engine, an instance and a language", info)
		want(t, "Subscribe's instance", t.listen().Instance, info.Instance)
	}},
	{"state/stats", "GetStats counts events and results, and its CPU time and clock rise", countsInStats},
	{"state/reset", "Reset forgets rules, versions, time, seq, publishers, subscriptions and counters", resetForgets},
	{"state/no-time", "an event without time gets the wall clock, raised so that it is not late", func(t *trial) {
		t.useProbe()
		t.dirty = true
		b, ahead := t.listen(), time.Now().AddDate(1, 0, 0).UnixMilli()
		for _, id := range []string{"now", "ahead"} {
			events := t.hits(id)
			for i := range events {
				events[i].Time = cepws.NoTime
			}
			t.wantCounts(t.send(events, ahead), len(events), 0)
		}
		t.send(nil, ahead+1)
		results := t.wantKeys(b, "now", "ahead")
		if results[0].Time == cepws.NoTime {
			return // a rule in the user's own text need not supply it
		}
		// A day, because the engine's host has a clock of its own.
		t.require(time.Since(time.UnixMilli(results[0].Time)).Abs() < 24*time.Hour, "a result at about the present time", results[0].Time)
		want(t, "the time of the result after the watermark", results[1].Time, ahead+1)
	}},
	{"state/extremes", "the lowest and highest time, seq and watermark work", func(t *trial) {
		t.reset()
		t.useProbe()
		t.dirty = true
		b := t.listen()
		t.now = -1
		t.publish(t.hits("first"))
		t.now, t.seq = cepws.MaxTime-1, contract.MaxNumber-int64(len(t.probe.Types))
		t.wantCounts(t.send(t.hits("last"), contract.MaxNumber), len(t.probe.Types), 0)
		t.wantKeys(b, "first", "last")
	}},
}

func countsInStats(t *trial) {
	t.useProbe()
	b, before := t.listen(), t.stats()
	events := append(t.hits("a", "b"), t.noise(3)...)
	t.publish(append(events, events[0]))
	t.wantKeys(b, "a", "b")
	t.note("GetStats, with collect")
	after, err := t.engine.GetStats(t.ctx, true)
	t.must(err)
	want(t, "the rise in eventsIn, eventsLate, eventsShed, resultsOut and resultsUndelivered",
		[]int64{after.EventsIn - before.EventsIn, after.EventsLate - before.EventsLate, after.EventsShed - before.EventsShed,
			after.ResultsOut - before.ResultsOut, after.ResultsUndelivered - before.ResultsUndelivered},
		[]int64{int64(len(events)), 1, 0, 2, 0})
	t.require(after.Clock > before.Clock, "a rising clock", []int64{before.Clock, after.Clock})
	if before.CPUMicros != nil && after.CPUMicros != nil {
		t.require(*after.CPUMicros >= *before.CPUMicros, "cpuMicros does not fall", []int64{*before.CPUMicros, *after.CPUMicros})
	}
	for _, figure := range []*int64{after.CPUMicros, after.RSSBytes, after.HeapBytes} {
		if figure != nil {
			t.require(*figure > 0, "cpuMicros, rssBytes and heapBytes are above 0, or left out", *figure)
		}
	}
}

func resetForgets(t *trial) {
	probe := t.useProbe()
	old, instance := t.listen(), t.info().Instance
	batch := &contract.Publish{Publisher: "reset", Batch: 9, Events: t.hits("old"), CompleteThrough: t.now}
	before, err := t.tryPublish(batch)
	t.must(err)
	t.wantKeys(old, "old")

	t.reset()
	s := t.stats()
	want(t, "eventsIn, eventsLate, resultsOut, resultsUndelivered and resultsLost",
		[]int64{s.EventsIn, s.EventsLate, s.ResultsOut, s.ResultsUndelivered, s.ResultsLost}, make([]int64, 5))
	want(t, "the instance", t.info().Instance, instance)
	t.note("Unsubscribe the old subscription")
	t.refused(t.engine.Unsubscribe(t.ctx, old.Subscription))

	b := t.listen()
	batch.Batch, batch.Events, batch.CompleteThrough = 1, t.hits("no rule"), t.now
	after, err := t.tryPublish(batch)
	t.must(err)
	t.wantCounts(after, len(batch.Events), 0)
	t.require(after.Clock > before.Clock, "the clock goes on", []int64{before.Clock, after.Clock})
	want(t, "the rule's version", t.deploy(probe).Version, 1)
	t.publish(t.hits("old"))
	t.wantKeys(b, "old")
}

func ownWatermark(t *trial) {
	t.useProbe()
	b, start := t.listen(), t.now
	message := contract.Publish{CompleteThrough: start + 101, Lateness: new(int64(10))}
	for _, hit := range []struct {
		id   string
		time int64
	}{{"ahead", 100}, {"edge", 90}, {"late", 89}, {"within", 95}} {
		t.now = start + hit.time
		message.Events = append(message.Events, t.hits(hit.id)...)
	}
	t.dirty = true // later cases send no lateness
	t.note("The next Publish has the lateness 10")
	answer, err := t.tryPublish(&message)
	if !t.session.Has(cepws.FeatureLateness) {
		t.refused(err)
		return
	}
	t.must(err)
	t.wantCounts(answer, len(message.Events), 0)
	t.wantKeys(b, "ahead", "edge", "within")
}
