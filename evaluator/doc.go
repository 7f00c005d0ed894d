// Package evaluator has no code of its own. The packages below it turn what a step recorded into
// verdicts and reports:
//
//   - spool keeps what a step sent and received on disk, until the step is over.
//   - oracle computes the right results of a rule.
//   - match compares two sets of results.
//   - judge checks a step's results against the oracle, and gives its latencies and verdict.
//   - stats summarises durations.
//   - record defines what is kept of a run, and its JSON.
//   - store keeps those records in a SQLite file.
//   - runs finds the run that a user names, in the store or in an exported file.
//   - figure lists the numbers of a step, for every table, export and threshold.
//   - threshold checks figures against bounds such as "p99 < 5ms".
//   - summary combines a run's repeats into the rows that every report shows.
//   - compare decides whether one set of steps is better or worse than another.
//   - decision works out what a report opens with: for each engine, whether it agrees, and at what cost.
//   - report writes runs and comparisons for a terminal. Below it, page writes HTML, export writes
//     files for other programs, document picks among all those formats, and history serves a store
//     to a browser.
//
// These packages are not supported API: they may change in any release.
package evaluator
