package runs

import (
	"errors"
	"fmt"
	"io/fs"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
)

// A Baseline is an earlier run that a new one is compared against. The zero value is no baseline.
type Baseline struct {
	Run     *record.Run
	Options compare.Options
}

// LoadBaseline loads the named run, or none for the empty name. Call it before the new run is
// stored, so that "latest", or a label that the two share, means the earlier run.
func LoadBaseline(dbPath, name string, o compare.Options) (Baseline, error) {
	if name == "" {
		return Baseline{}, nil
	}
	source := Source{Path: dbPath}
	defer source.Close()
	run, err := source.Load(name)
	if err != nil {
		return Baseline{}, fmt.Errorf("--baseline: %w", err)
	}
	return Baseline{run, o}, nil
}

// Compare returns nil if there is no baseline.
func (b Baseline) Compare(run *record.Run) *compare.Comparison {
	if b.Run == nil {
		return nil
	}
	return compare.Sides(compare.Side{Run: b.Run}, compare.Side{Run: run}, b.Options)
}

// LastFinished returns the ID of the newest finished run with the label. It is "" if there
// is none, or no database yet.
func LastFinished(dbPath, label string) (string, error) {
	db, err := store.OpenExisting(dbPath)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer db.Close()
	entries, err := db.List()
	for _, e := range entries {
		if e.Status == record.Finished && e.Label == label {
			return e.ID, nil
		}
	}
	return "", err
}
