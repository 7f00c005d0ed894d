package summary

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cepbench/evaluator/record"
)

// ResultText is a result on one line.
func ResultText(r record.Result) string {
	parts := []string{r.Rule}
	if r.Output != "" {
		parts = append(parts, "output "+quoted(r.Output))
	}
	if r.Key != "" {
		parts = append(parts, "key "+quoted(r.Key))
	}
	if r.Time != nil {
		parts = append(parts, fmt.Sprint("time ", *r.Time))
	}
	if len(r.Events) > 0 {
		parts = append(parts, fmt.Sprint("events ", r.Events))
	}
	return strings.Join(parts, ", ") + fieldsText(r.Fields)
}

// EventText is an event on one line.
func EventText(e record.Event) string {
	text := fmt.Sprintf("#%d %s, time %d", e.Seq, e.Type, e.Time)
	if e.ID != "" {
		text += ", id " + quoted(e.ID)
	}
	return text + fieldsText(e.Fields)
}

func fieldsText(fields map[string]string) string {
	if len(fields) == 0 {
		return ""
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, quoted(name)+"="+quoted(fields[name]))
	}
	return ": " + strings.Join(pairs, " ")
}

// quoted leaves a plain word alone.
func quoted(text string) string {
	if q := strconv.Quote(text); text == "" || q != `"`+text+`"` || strings.ContainsAny(text, " ,=") {
		return q
	}
	return text
}
