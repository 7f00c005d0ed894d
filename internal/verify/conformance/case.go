// Package conformance holds an engine to docs/contract.md and to the semantics of
// docs/rules.md. One table of named cases serves both `cepbench check` and tests.
package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cepbench/internal/base/yamlfile"
)

// A Case is one thing that an engine must do.
type Case struct {
	// Name is KIND/WHAT. An engine's known differences refer to it.
	Name string `json:"case"`

	// Claim says what holds when the case passes.
	Claim string `json:"claim"`

	run func(*trial)
}

// Semantics is the kind of the cases that are about rules, not about the service.
const Semantics = "semantics"

// Kind is the first part of the name.
func (c Case) Kind() string {
	kind, _, _ := strings.Cut(c.Name, "/")
	return kind
}

// Cases returns every case, in the order that needs the fewest deployments.
func Cases() []Case {
	return slices.Concat(serverCases(), limitCases, securityCases, publishCases, deliveryCases, ruleCases, stateCases, semanticCases())
}

// Select returns the cases that one of the patterns names, or all without any. A
// pattern is the start of a name, with or without its kind.
func Select(patterns ...string) ([]Case, error) {
	all := Cases()
	if len(patterns) == 0 {
		return all, nil
	}
	var faults []error
	for _, pattern := range patterns {
		if slices.ContainsFunc(all, func(c Case) bool { return c.matches(pattern) }) {
			continue
		}
		var kinds []string
		for _, c := range all {
			kinds = append(kinds, c.Kind())
		}
		faults = append(faults, fmt.Errorf("no case or kind of case is called %q (--list shows them); %s",
			pattern, yamlfile.Suggest(pattern, slices.Compact(kinds))))
	}
	return slices.DeleteFunc(all, func(c Case) bool { return !slices.ContainsFunc(patterns, c.matches) }), errors.Join(faults...)
}

func (c Case) matches(pattern string) bool {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	return strings.HasPrefix(c.Name, pattern) || strings.HasPrefix(c.Name, c.Kind()+"/"+pattern)
}

// A Status is how a case ended.
type Status string

// The statuses.
const (
	Passed      Status = "passed"
	Failed      Status = "failed"
	Known       Status = "known"       // it failed, as the engine's known differences say
	Unsupported Status = "unsupported" // the engine cannot express the case's rule
	Skipped     Status = "skipped"     // it does not apply, or the engine was given up
)

// An Outcome is the end of one case, with the evidence if it went wrong.
type Outcome struct {
	Case
	Status   Status   `json:"status"`
	Reason   string   `json:"reason,omitempty"`
	Sent     []string `json:"sent,omitempty"` // the last messages, oldest first
	Expected string   `json:"expected,omitempty"`
	Received string   `json:"received,omitempty"`
	Log      string   `json:"log,omitempty"` // the engine's last lines, if it broke
}

// A Report holds one engine's outcomes.
type Report struct {
	Engine   string    `json:"engine"`
	Version  string    `json:"version"`
	Outcomes []Outcome `json:"cases"`
}

// Count is the number of cases that ended so.
func (r *Report) Count(status Status) (n int) {
	for _, o := range r.Outcomes {
		if o.Status == status {
			n++
		}
	}
	return n
}
