package flink

import (
	"fmt"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// aggregate writes a call on the value arg. over is " OVER w" or "". A sum of integers
// wraps round, so a second one, of their upper halves, shows what it lost.
func aggregate(call *rule.Expr, arg, over string) string {
	intSums := fmt.Sprintf("(SUM(CAST(%s AS BIGINT))%s, SUM(%[1]s / 4294967296)%[2]s)", arg, over)
	switch {
	case call.Op == rule.Count:
		return "COUNT(*)" + over
	case call.Op == rule.CountDistinct:
		return "COUNT(DISTINCT " + arg + ")" + over
	case call.Op == rule.Min || call.Op == rule.Max:
		return strings.ToUpper(string(call.Op)) + "(" + arg + ")" + over
	case call.Type == cepws.Int:
		return "WIDE_SUM" + intSums
	}
	sum := "EXACT_SUM(" + arg + ")" + over
	if call.Args[0].Type == cepws.Int {
		sum = "WIDE_SUM_DOUBLE" + intSums
	}
	if call.Op == rule.Sum {
		return sum
	}
	return "FINITE(" + sum + " / COUNT(" + arg + ")" + over + ")"
}

// running is aggregate for OVER RANGE, where Flink's own functions would also count the
// later events of the same millisecond. It gives a map, in which each event looks up its _seq.
func running(call *rule.Expr, arg, over string) string {
	name := string(call.Op)
	switch call.Op {
	case rule.Count:
		arg = "_seq"
	case rule.Sum, rule.Avg:
		name = string(call.Args[0].Type) + "_" + name
	}
	return "RUNNING_" + strings.ToUpper(name) + "(_seq, " + arg + ")" + over
}
