package bench

import "time"

// Estimate is about how long the job takes from start to verdict, on a machine with two cores.
func (j *Job) Estimate() time.Duration {
	const (
		start       = 100 * time.Millisecond
		startJVM    = 5 * time.Second  // with the compiling of the rules
		primeJVM    = 30 * time.Second // usually 10 to 60 s
		judgeAnItem = 2 * time.Microsecond
		sendAnItem  = 2 * time.Microsecond // unpaced
	)
	events := j.Record.OfferedRate * j.Length().Seconds()
	total := start + j.Length() + time.Duration(events)*judgeAnItem
	filling := time.Duration(j.Record.OfferedRate * j.filling.length.Seconds())
	total += min(filling*sendAnItem, j.Prime) + filling*judgeAnItem
	if j.Target.Kind.WithJars != nil {
		total += startJVM + min(j.Prime, primeJVM)
	}
	return total
}
