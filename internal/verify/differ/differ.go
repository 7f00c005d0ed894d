// Package differ finds where engines disagree with the oracle, or with an engine
// that is taken as the truth, and shrinks each disagreement to a few events.
package differ

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/engines/session"
	"cepbench/evaluator/match"
	"cepbench/internal/base/errkind"
	"cepbench/internal/lang/rule"
)

// Options say what is compared with what. A nil target is the oracle.
type Options struct {
	Reference *catalog.Target
	Engines   []*catalog.Target

	// Fields limits the comparison to the named fields. Nil means all.
	Fields []string

	// ShrinkTime is the time after which no further attempt is begun to shrink one
	// disagreement.
	ShrinkTime time.Duration

	Timeout time.Duration // see replay.Start
	Log     io.Writer     // takes progress
}

// Run compares the engines on each case. Its only error is the context's, which
// comes with the report of the cases that were finished.
func Run(ctx context.Context, options Options, cases iter.Seq[Case]) (*Report, error) {
	d := &differ{Options: options, report: &Report{Reference: Name(options.Reference), fields: map[string]bool{}}}
	d.truth = d.side(options.Reference)
	defer d.truth.stop()
	for _, target := range options.Engines {
		s := d.side(target)
		defer s.stop()
		d.engines, d.report.Engines = append(d.engines, s), append(d.report.Engines, Name(target))
	}
	for c := range cases {
		finished := len(d.report.Rules)
		if d.run(ctx, c); ctx.Err() != nil {
			d.report.Rules = d.report.Rules[:finished]
			break
		}
	}
	return d.report, ctx.Err()
}

type differ struct {
	Options
	truth   *side
	engines []*side
	report  *Report
}

func (d *differ) side(target *catalog.Target) *side {
	return &side{target: target, timeout: d.Timeout, log: d.Log}
}

// run gives each side all rules of the case in one pass.
func (d *differ) run(ctx context.Context, c Case) {
	in := stream{c.Events, c.Until}
	var rules []*rule.Rule // those that have a truth
	var expected []answer
	var rows []*Row
	for i, want := range d.truth.answers(ctx, c.Rules, in) {
		row := &Row{Rule: c.Rules[i].Name, Generated: !c.OwnRules, Events: len(c.Events)}
		d.report.Rules = append(d.report.Rules, row)
		if want.Err == nil {
			rules, expected, rows = append(rules, c.Rules[i]), append(expected, want), append(rows, row)
			continue
		}
		row.Reference = new(trouble(d.report.Reference, want.Err))
		for _, name := range d.report.Engines {
			row.Outcomes = append(row.Outcomes, Outcome{Engine: name, Status: Unchecked})
		}
	}
	if rules == nil {
		return
	}
	for _, s := range d.engines {
		for i, got := range s.answers(ctx, rules, in) {
			if ctx.Err() != nil {
				return
			}
			rows[i].Outcomes = append(rows[i].Outcomes, d.judge(ctx, s, c, rules[i], expected[i], got))
		}
	}
}

func (d *differ) judge(ctx context.Context, s *side, c Case, r *rule.Rule, want, got answer) Outcome {
	name, in := Name(s.target), stream{c.Events, c.Until}
	if got.Err != nil {
		o := trouble(name, got.Err)
		fmt.Fprintf(d.Log, "%s on %s: %s\n", r.Name, name, o.Status)
		if o.Status == Failed && !c.OwnEvents && s.startErr == nil {
			o.Example = &Example{rule: r, stream: in, Events: len(in.events)}
		}
		return o
	}
	d.report.noteFields(r, want.results, got.results)
	comparison := match.Comparison{Parts: parts(want).Common(parts(got)), Rule: r, Fields: d.Fields}
	found := compare(comparison, in, want, got)
	o := Outcome{Engine: name, Status: Same, Compared: comparison.Names(), Results: found.counts()}
	switch {
	case len(want.results)+len(got.results) == 0:
		o.Status = Empty
	case !found.None():
		o.Status = Differs
	}
	o.partial = o.Status != Empty && (want.Own || got.Own || d.Fields != nil)
	fmt.Fprintf(d.Log, "%s on %s: %s\n", r.Name, name, o.Status)
	if o.Status == Differs {
		sh := &shrinker{
			truth: d.truth, engine: s, deadline: time.Now().Add(d.ShrinkTime),
			simplify: !c.OwnRules, best: found, proven: len(c.Rules) == 1,
		}
		o.Example = sh.shrink(ctx)
	}
	return o
}

// parts returns what can be compared of an answer. Only a user's own text may leave
// a part out; a dialect that does so is wrong.
func parts(a answer) match.Parts {
	if a.Own {
		return a.Parts
	}
	return match.AllParts
}

func trouble(name string, err error) Outcome {
	o := Outcome{Engine: name, Status: Failed, Reason: err.Error()}
	o.overLimit = errkind.Of(err) == errkind.Input && !errors.As(err, new(*session.Refusal))
	if session.IsUnsupported(err) {
		o.Status = Unsupported
	}
	return o
}

// A finding is one comparison, with all that went into it.
type finding struct {
	match.Comparison
	match.Differences
	stream
	expected, received []cepws.Result
}

func compare(c match.Comparison, in stream, want, got answer) *finding {
	return &finding{c, match.Diff(c, want.results, got.results), in, want.results, got.results}
}

func (f *finding) counts() *Counts {
	return &Counts{len(f.expected), f.Correct, len(f.Missing), len(f.Duplicate), len(f.Spurious)}
}
