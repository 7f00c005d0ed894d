package differ

import (
	"context"
	"encoding/binary"
	"slices"

	"cepbench/cepws"
	"cepbench/internal/base/activity"
	"cepbench/internal/base/scratch"
	"cepbench/internal/verify/replay"
)

// An answer is what a side made of one rule.
type answer struct {
	replay.Outcome
	rule string

	// log has the results of all rules of one pass, and index is this rule's place among them.
	// It is nil if the pass failed.
	log   *resultLog
	index int
}

// A resultLog keeps the results of one pass, on disk once they are many.
type resultLog struct {
	scratch.File
	sizes  []int // of each rule's results, in bytes
	record []byte
}

// add takes a result of the rule at an index. reached is the highest time sent so far.
func (l *resultLog) add(index int, r *cepws.Result, reached int64) error {
	if r.Time != cepws.NoTime {
		reached = r.Time
	}
	l.record = scratch.AppendResult(binary.AppendVarint(binary.AppendVarint(l.record[:0], int64(index)), reached), r)
	l.sizes[index] += len(l.record)
	return l.AddRecord(l.record)
}

func closeAll(answers []answer) {
	for _, a := range answers {
		if a.log != nil {
			a.log.Close()
		}
	}
}

// eachResult visits the results of those answers that have no error, with the answer's place in
// the list. A result's slices are reused. time is the result's own or, if it has none, how far
// the stream had come when it arrived.
func eachResult(ctx context.Context, answers []answer, visit func(i int, r *cepws.Result, time int64) error) error {
	wanted := map[*resultLog]map[int64]int{}
	for i, a := range answers {
		if a.Err != nil {
			continue
		}
		if wanted[a.log] == nil {
			wanted[a.log] = map[int64]int{}
		}
		wanted[a.log][int64(a.index)] = i
	}
	var r cepws.Result
	for log, places := range wanted {
		var records, bytes int64
		for record, err := range log.Records() {
			records, bytes = records+1, bytes+int64(len(record))
			if err == nil && records%4096 == 0 {
				err = activity.Report(ctx, "sorting results", bytes, log.Size())
			}
			if err != nil {
				return err
			}
			decoder := scratch.NewDecoder(record)
			i, found := places[decoder.Int()]
			if !found {
				continue
			}
			time := decoder.Int()
			decoder.Result(&r)
			r.Rule = answers[i].rule
			if err := visit(i, &r, time); err != nil {
				return err
			}
		}
	}
	return nil
}

// small reports whether the results fit into a finding.
func (a answer) small() bool { return a.Results <= heldItems && a.log.sizes[a.index] <= heldBytes }

func (a answer) load(ctx context.Context) (results []cepws.Result, err error) {
	err = eachResult(ctx, []answer{a}, func(_ int, r *cepws.Result, _ int64) error {
		kept := *r
		kept.Events, kept.Fields = slices.Clone(r.Events), slices.Clone(r.Fields)
		results = append(results, kept)
		return nil
	})
	return results, err
}
