package scenario

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"time"

	"cepbench/driverws/plan"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/lang/sequencer"
)

// readDisorder reads {share: 3%, up_to: 30s}.
func readDisorder(d *draft, n *yamlfile.Node) {
	m := n.Map("share", "up_to")
	d.Plan.Disorder = plan.Disorder{Share: bounded(m.Need("share"), readShare, 0, 1), UpTo: readDuration(m.Need("up_to"), time.Millisecond)}
}

// readShare reads a percentage or a fraction.
func readShare(n *yamlfile.Node) float64 {
	text, percent := strings.CutSuffix(strings.TrimSpace(n.Text()), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case !n.IsScalar():
	case percent && err == nil && share >= 0 && share <= 100:
		return share / 100
	case err != nil || percent || share > 1:
		n.Errorf("%q is not a share from 0%% to 100%%, such as 3%% or 0.03", n.Text())
	}
	return share
}

func readLateness(d *draft, n *yamlfile.Node) {
	d.lateness = sequencer.Read(nil, n, nil)
	if d.lateness.Lateness > maxDuration.Milliseconds() {
		n.Errorf("a step's lateness is at most %s", yamlfile.FormatDuration(maxDuration))
	}
}

// setOrder gives the step its policy. Disorder alone waits long enough for every event. Unless a
// warm-up is given, it grows so that the stream is steady by its end.
func (d *draft) setOrder() {
	base := d.lateness
	if upTo := d.Plan.Disorder.UpTo; base == nil && upTo > 0 {
		base = &sequencer.Policy{Lateness: (upTo + time.Millisecond - 1).Milliseconds(), Late: sequencer.Drop}
	}
	d.Order = sequencer.Read(base, nil, d.late)
	d.file.options.AsArrived = d.Order != nil
	realTime := d.Plan.Source != plan.File || d.replay == replayOverlay
	if d.Order != nil && realTime && d.entry.get("warmup") == nil {
		d.Warmup += max(time.Duration(d.Order.Lateness)*time.Millisecond, d.Plan.Disorder.UpTo)
	}
}

// order is the step's policy for its name, which is made even after an error.
func (d *draft) order() sequencer.Policy { return *cmp.Or(d.Order, new(sequencer.Policy)) }

// Under returns the step with a policy for late events, which may be nil.
func (s Step) Under(order *sequencer.Policy) Step {
	s.Order, s.Plan.AsArrived = order, order != nil
	if order == nil {
		s.Plan = s.Plan.InOrder()
		return s
	}
	conditions := map[string]string{}
	maps.Copy(conditions, s.Conditions)
	conditions["lateness"], conditions["late"] = sequencer.FormatLateness(order.Lateness), string(order.Late)
	if d := s.Plan.Disorder; d.Share > 0 {
		conditions["disorder"] = number(100*d.Share) + "% up to " + yamlfile.FormatDuration(d.UpTo)
	}
	s.Conditions = conditions
	return s
}
