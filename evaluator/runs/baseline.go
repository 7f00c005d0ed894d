package runs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
)

// A Baseline is an earlier run that a new one is compared against. The zero value is no baseline.
type Baseline struct {
	Run     *record.Run
	Options compare.Options

	// Rolling says that the new run is the next one's baseline if it passes. Run is then nil the first time.
	Rolling bool

	// Anchor is an older run that the new one must not be worse than either, or nil.
	Anchor *record.Run
}

// LoadBaseline loads the named run, or none for the empty name. Call it before the new run is
// stored, so that "latest", or a label that the two share, means the earlier run.
func LoadBaseline(dbPath, name string, o compare.Options) (Baseline, error) {
	if name == "" {
		return Baseline{Options: o}, nil
	}
	source := Source{Path: dbPath}
	defer source.Close()
	run, err := source.Load(name)
	if err != nil {
		return Baseline{}, fmt.Errorf("--baseline: %w", err)
	}
	return Baseline{Run: run, Options: o}, nil
}

// Compare returns nil if there is no baseline. It returns the comparison with the anchor if only
// that shows a regression.
func (b Baseline) Compare(run *record.Run) *compare.Comparison {
	if b.Run == nil {
		return nil
	}
	c := compare.Sides(compare.Side{Run: b.Run}, compare.Side{Run: run}, b.Options)
	if b.Anchor == nil || c.Result == compare.Worse {
		return c
	}
	crept := compare.Sides(compare.Side{Run: b.Anchor}, compare.Side{Run: run}, b.Options)
	if crept.Result != compare.Worse {
		return c
	}
	crept.Warnings = append(crept.Warnings, fmt.Sprintf("B is no regression against the last baseline, %s, but small changes have added up since A", c.A))
	return crept
}

// Settle records in a batch's run whether it may be a baseline, and which anchor it passes on.
// A run that cannot be compared with an outdated baseline replaces it, and starts a new chain.
func (b Baseline) Settle(run *record.Run) {
	c := b.Compare(run)
	if c == nil || c.Outdated() {
		return
	}
	run.Batch.Rejected = c.Outcome() != record.Passed
	if b.Rolling && c.Result == compare.NoChange {
		run.Batch.Anchor = cmp.Or(b.Anchor, b.Run).ID
	}
}

// LastPassed returns a rolling baseline: the newest finished run with the label that passed
// against its own baseline, if there is one.
func LastPassed(dbPath, label string, o compare.Options) (Baseline, error) {
	b := Baseline{Options: o, Rolling: true}
	db, err := store.OpenExisting(dbPath)
	if errors.Is(err, fs.ErrNotExist) {
		return b, nil
	}
	if err != nil {
		return b, err
	}
	defer db.Close()
	entries, err := db.List()
	for _, e := range entries {
		if e.Status != record.Finished || e.Label != label {
			continue
		}
		run, err := db.Load(e.ID, true)
		if err != nil {
			return b, err
		}
		if run.Batch != nil && run.Batch.Rejected {
			continue
		}
		b.Run = run
		if run.Batch != nil && slices.ContainsFunc(entries, func(e *store.Entry) bool { return e.ID == run.Batch.Anchor }) {
			b.Anchor, err = db.Load(run.Batch.Anchor, true)
		}
		return b, err
	}
	return b, err
}
