package scenario

import (
	"fmt"
	"strings"
	"testing"
)

func TestAccept(t *testing.T) {
	steps := load(t, write(t, `accept: {rule: exchange, engine: Flink, reason: " ties  differ"}
steps: [{name: a, copies: 2}, {name: b, accept: []}]`), Overrides{}).Steps
	got := fmt.Sprint(steps[0].Accepted("flink"), steps[0].Accepted("esper"), steps[1].Accepted("flink"))
	if want := "map[exchange:ties differ exchange-2:ties differ] map[] map[]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for text, want := range map[string]string{
		"accept: [exchange]":                                           "{rule: NAME, engine: NAME, reason: TEXT}",
		"accept: {rule: exchange, engine: a}":                          `"reason"`,
		"accept: {rule: exchange, engine: a, reason: ' '}":             "the reason is empty",
		"accept: {rule: exchange, engine: a, reason: }":                "reason",
		"accept: {rule: exchnge, engine: a, reason: b}\npairs: [1, 2]": `no rule "exchnge"`,
		"accept: [&a {rule: exchange, engine: a, reason: b}, *a]":      "twice",
	} {
		if _, err := Load(t.Context(), write(t, text), Overrides{}); err == nil || strings.Count(err.Error(), want) == 0 || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want one error with %q", text, err, want)
		}
	}
}
