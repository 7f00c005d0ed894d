package decision

import (
	"fmt"

	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

func faultPart(s *summary.Scenario) Part {
	table := s.FaultTable()
	table.Title = ""
	return Part{Scenario: s.Name, Table: table, Basis: "Engines are not ranked under a fault, because latency then measures the fault."}
}

// faultHeadline says for each engine under how many faults its results suffered, and whether it recovered.
func faultHeadline(rows []*summary.Row) string {
	return sentences(enginesOf(rows), func(engine string) claim {
		faults, harmful, lasting := 0, 0, 0
		for _, row := range rows {
			if row.Engine != engine || row.Results() == nil || row.Verdict() == record.Unsupported {
				continue
			}
			faults++
			if row.Results().Mismatched() > 0 {
				harmful++
			}
			if !row.Recovered() {
				lasting++
			}
		}
		if faults == 0 {
			return always("could not be checked")
		}
		text := "gave every expected result under " + summary.Plural(faults, "fault")
		if harmful > 0 {
			text = fmt.Sprintf("lost or added results under %d of %s", harmful, summary.Plural(faults, "fault"))
		}
		if lasting > 0 {
			return always(fmt.Sprintf("%s, and did not recover from %d", text, lasting))
		}
		return always(text + ", and always recovered")
	})
}
