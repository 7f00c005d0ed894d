package dialect

import (
	"fmt"
	"slices"
	"strings"

	"cepbench/internal/lang/rule"
)

// Core returns the features that a general-purpose engine starts from, followed by more.
//
// The list is closed. A feature that the rule language gains is not added here, because
// that would claim it for every engine at once. Each engine passes it in more when it
// has learnt it.
func Core(more ...rule.Feature) []rule.Feature {
	features := []rule.Feature{
		rule.FeatureAll, rule.FeatureSequence, rule.FeatureFrom,
		rule.FeatureBy, rule.FeatureWithin, rule.FeatureWhere, rule.FeatureStepWhere, rule.FeatureAbsentLast,
		rule.FeatureHaving, rule.FeatureEmit, rule.FeatureEmitAll,
		rule.Sliding.Feature(), rule.Last.Feature(), rule.Tumbling.Feature(), rule.Hopping.Feature(),
	}
	for _, op := range []rule.Op{
		rule.Literal, rule.Ref, rule.Add, rule.Sub, rule.Mul, rule.Div, rule.Neg,
		rule.Eq, rule.Ne, rule.Lt, rule.Le, rule.Gt, rule.Ge, rule.And, rule.Or, rule.Not, rule.IsNull,
		rule.Count, rule.CountDistinct, rule.Sum, rule.Min, rule.Max, rule.Avg,
	} {
		features = append(features, op.Feature())
	}
	return append(features, more...)
}

// Check returns an *Unsupported that names each feature that r uses and that is not among
// the supported ones, or nil. who starts the reason, as in "the epl dialect".
func Check(r *rule.Rule, who string, supported []rule.Feature) error {
	var missing []string
	for _, f := range r.Features() {
		if !slices.Contains(supported, f) {
			missing = append(missing, string(f))
		}
	}
	if missing == nil {
		return nil
	}
	return &Unsupported{Reason: fmt.Sprintf("%s does not support %s", who, strings.Join(missing, ", "))}
}
