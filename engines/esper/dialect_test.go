package esper

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"cepbench/internal/lang/dialect"
	"cepbench/internal/lang/rule"
)

var update = flag.Bool("update", false, "rewrite the EPL in testdata")

func samples(t *testing.T) []*rule.Rule {
	t.Helper()
	rules, err := rule.Load("testdata/rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func epl(t *testing.T, r *rule.Rule) string {
	t.Helper()
	text, err := translate(r.Simplified())
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestGeneratedText(t *testing.T) {
	for _, r := range samples(t) {
		file, text := filepath.Join("testdata", r.Name+".epl"), epl(t, r)
		if *update {
			if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if golden, err := os.ReadFile(file); err != nil || string(golden) != text {
			t.Errorf("%s (error: %v) is not the generated text; -update writes it:\n%s", file, err, text)
		}
	}
}

func TestRuleInAnotherLanguageIsUnsupported(t *testing.T) {
	_, err := translate(&rule.Rule{Name: "r", Text: map[string]string{"drl": "rule r when then end"}})
	if _, ok := errors.AsType[*dialect.Unsupported](err); !ok {
		t.Errorf("got %v", err)
	}
}
