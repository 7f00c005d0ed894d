// Package livestream keeps rules running on an endless stream, whatever happens to the engine.
// It stamps and orders events, changes rules between two of them, and replaces the engine on
// request or after a crash. docs/serving.md says what that guarantees.
//
// An engine's results follow from its rules and events alone. So a new engine is warmed by
// replaying the journal, which keeps the events that still matter. Each rule has a ledger of the
// results that were given out, and the ledger drops those that the new engine repeats.
//
// These are the positions in the stream, with the oldest event on the left:
//
//	          ledger.needsAfter   ledger.settled   Core.flushed   Core.reached   last event
//	                  |                 |               |              |             |
//	 -- forgotten ----+-----------------+---------------+--------------+-------------+-->
//	                  |<- rule's span ->|<- lateness -->|<- in engine >|<- backlog ->|
//	                  |<------------------ history ------------------->|
//
//	- The backlog was accepted from publishers, and has not been sent to the live engine.
//	- Up to Core.reached the live engine has been sent everything.
//	- Up to Core.flushed it has confirmed that its results were delivered.
//	- Up to ledger.settled a rule's results are final. That lags behind flushed on an engine that
//	  gives some results late. The ledger remembers each result beyond it.
//	- A new engine needs the events after ledger.needsAfter to give the results that are not
//	  settled. Events that no rule needs are forgotten.
package livestream
