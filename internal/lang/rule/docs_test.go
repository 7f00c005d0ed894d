package rule

import (
	"os"
	"reflect"
	"regexp"
	"testing"
)

func TestTheManualsExamples(t *testing.T) {
	page, err := os.ReadFile("../../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	rules := map[string]*Rule{}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		parsed, err := Parse("example.yaml", block[1])
		if err != nil {
			t.Error(err)
		}
		for _, r := range parsed {
			rules[r.Name] = r
		}
	}
	if exchange, _ := Builtin("exchange"); !reflect.DeepEqual(rules["exchange"], exchange) {
		t.Error("the exchange example is not the built-in rule")
	}
	neutral, err := ParseNeutral(string(regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)[1]))
	if err != nil || !reflect.DeepEqual(rules["unanswered"], neutral) {
		t.Errorf("the neutral example is not the rule unanswered: %v", err)
	}
}
