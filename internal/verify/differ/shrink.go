package differ

import (
	"context"
	"slices"
	"time"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// A shrinker makes one disagreement smaller. Any disagreement will do for a smaller
// one, so it may end at another fault than it began with.
type shrinker struct {
	truth, engine *side
	deadline      time.Time
	simplify      bool // the rule too

	best   *finding
	proven bool // best came from its rule alone, on engines in a clean state
	cut    bool // the deadline kept something from being tried
}

// A test reports whether a stream shows a disagreement.
type test func(stream) bool

func (s *shrinker) shrink(ctx context.Context) *Example {
	from := len(s.best.events)
	if s.best.until != nil && !s.late(ctx) {
		s.adopt(s.fresh(ctx, s.best.Rule, stream{events: s.best.events}))
	}
	s.events(ctx)
	for s.simplify && s.rule(ctx) {
		s.events(ctx)
	}
	e := &Example{rule: s.best.Rule, stream: s.best.stream, finding: s.best, Events: len(s.best.events), from: from}
	e.Shrunk = s.proven && !s.cut
	e.elusive = !s.proven && !s.cut
	return e
}

func (s *shrinker) late(ctx context.Context) bool {
	s.cut = s.cut || ctx.Err() != nil || !time.Now().Before(s.deadline)
	return s.cut
}

func (s *shrinker) adopt(f *finding) bool {
	if f != nil {
		s.best, s.proven = f, true
	}
	return f != nil
}

// events removes events. It first tries candidates one after another on the same
// deployment, which is quick but lets one affect the next if the rule or the engine
// never forgets. So the outcome counts only if it shows from a clean state too, and
// if it is still long, each further candidate gets a clean state of its own.
func (s *shrinker) events(ctx context.Context) {
	const few = 10
	r, misled := s.best.Rule, true
	if s.best.until == nil && (r.Window == nil || r.Window.Kind != rule.Last) {
		smaller := s.reduce(ctx, s.quick(ctx, r))
		misled = smaller != nil && !s.adopt(s.fresh(ctx, r, *smaller))
	}
	if !s.proven && (s.late(ctx) || !s.adopt(s.fresh(ctx, r, s.best.stream))) {
		return
	}
	if !misled && len(s.best.events) <= few {
		return
	}
	s.reduce(ctx, func(in stream) bool { return s.adopt(s.fresh(ctx, r, in)) })
}

// fresh compares the sides from a clean state.
func (s *shrinker) fresh(ctx context.Context, r *rule.Rule, in stream) *finding {
	return s.try(r, in, func(on *side) ([]answer, error) { return on.fresh(ctx, []*rule.Rule{r}, in) })
}

func (s *shrinker) quick(ctx context.Context, r *rule.Rule) test {
	var at mark
	deployed := map[*side]bool{}
	return func(in stream) bool {
		moved, fits := in.after(r, &at)
		if !fits {
			at = mark{}
			clear(deployed)
			moved, _ = in.after(r, &at)
		}
		return s.try(r, moved, func(on *side) ([]answer, error) {
			if deployed[on] {
				return on.again(ctx, moved)
			}
			deployed[on] = true
			return on.fresh(ctx, []*rule.Rule{r}, moved)
		}) != nil
	}
}

// try returns nil unless both sides ran the rule, and disagree.
func (s *shrinker) try(r *rule.Rule, in stream, run func(*side) ([]answer, error)) *finding {
	var answers []answer
	for _, on := range []*side{s.truth, s.engine} {
		a, err := run(on)
		if err != nil || a[0].Err != nil {
			return nil
		}
		answers = append(answers, a[0])
	}
	comparison := s.best.Comparison
	comparison.Rule = r
	if f := compare(comparison, in, answers[0], answers[1]); !f.None() {
		return f
	}
	return nil
}

// reduce returns the smallest part of the best stream that it finds to pass the
// test, or nil if that is the whole. After the guesses it removes ever shorter runs
// of events, the latest first, until no single event can go.
func (s *shrinker) reduce(ctx context.Context, passes test) *stream {
	start, in := s.best, s.best.stream
	keep := func(parts ...[]cepws.Event) bool {
		candidate := in.with(parts...)
		if n := len(candidate.events); n == 0 || n == len(in.events) || s.late(ctx) || !passes(candidate) {
			return false
		}
		in = candidate
		return true
	}
	for _, needless := range start.guesses() {
		keep(slices.DeleteFunc(slices.Clone(in.events), needless))
	}
	for run := len(in.events); !s.late(ctx); {
		run = (min(run, len(in.events)) + 1) / 2
		removed := false
		for end := len(in.events); end > 0 && !s.cut; end -= run {
			removed = keep(in.events[:max(end-run, 0)], in.events[end:]) || removed
		}
		if run == 1 && !removed {
			break
		}
	}
	if len(in.events) == len(start.events) {
		return nil
	}
	return &in
}

// guesses return tests for events that the first wrong result probably does not
// depend on. Each right guess saves many attempts.
func (f *finding) guesses() (needless []func(cepws.Event) bool) {
	first := slices.MinFunc(slices.Concat(f.Missing, f.Duplicate, f.Spurious), byTime)
	r := f.Rule
	if first.Time != cepws.NoTime {
		needless = append(needless, func(e cepws.Event) bool { return e.Time > first.Time })
		if span := r.Span(); span > 0 {
			needless = append(needless, func(e cepws.Event) bool { return e.Time < first.Time-span })
		}
	}
	if first.Key != "" {
		needless = append(needless, func(e cepws.Event) bool {
			return e.ID != first.Key && !slices.ContainsFunc(e.Fields, func(f cepws.Field) bool { return f.Value == first.Key })
		})
	}
	return append(needless, func(e cepws.Event) bool {
		return !slices.ContainsFunc(r.Types, func(t cepws.EventType) bool { return t.Name == e.Type })
	})
}

// rule takes simpler rules for as long as one still shows a disagreement, and
// reports whether any did.
func (s *shrinker) rule(ctx context.Context) (changed bool) {
	// An edit that works takes its own place in the list, so those before it are not tried again.
	for i, candidates := 0, simpler(s.best.Rule); i < len(candidates) && !s.late(ctx); {
		if r := candidates[i]; s.adopt(s.fresh(ctx, r, s.best.with(declared(r, s.best.events)))) {
			candidates, changed = simpler(r), true
		} else {
			i++
		}
	}
	return changed
}

// declared returns the events without the fields that the rule does not declare.
func declared(r *rule.Rule, events []cepws.Event) []cepws.Event {
	events = slices.Clone(events)
	for i, e := range events {
		events[i].Fields = slices.DeleteFunc(slices.Clone(e.Fields), func(f cepws.Field) bool { return !declares(r, e.Type, f.Name) })
	}
	return events
}

func declares(r *rule.Rule, eventType, field string) bool {
	return slices.ContainsFunc(r.Types, func(t cepws.EventType) bool {
		return t.Name == eventType && slices.ContainsFunc(t.Fields, func(f cepws.FieldDecl) bool { return f.Name == field })
	})
}
