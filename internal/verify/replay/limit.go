package replay

import (
	"fmt"

	"cepbench/internal/base/errkind"
)

// DefaultMaxResults is the most results that one rule may give on so many events, unless the
// user says otherwise. A rule that passes it nearly always lacks a key or a bound, and would go
// on until the disk is full.
func DefaultMaxResults(events int) int64 { return 2_000_000 + 10*int64(events) }

// TooMany says that a rule gave more results than Job.MaxResults.
type TooMany struct {
	Rule  string
	Limit int64
}

func (e *TooMany) Error() string {
	return fmt.Sprintf("rule %q passes the limit of %d results; narrow it with a key, a condition or a shorter window, or raise --max-results", e.Rule, e.Limit)
}

// check returns the error for a rule that has given so many results, or nil.
func (j *Job) check(rule string, results int64) error {
	if j.MaxResults > 0 && results > j.MaxResults {
		return errkind.BadInput(&TooMany{rule, j.MaxResults})
	}
	return nil
}
