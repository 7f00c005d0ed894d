//go:build unix

package execengine

import (
	"errors"
	"io"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
	"cepbench/internal/testkit/testenv"
)

// Engine authors start from the example, so it must do what docs/rules.md asks of them.
func TestThePythonExampleRefusesWhatItDoesNotKnow(t *testing.T) {
	testenv.Tool(t, "python3")
	e, err := Factory("python3 ../../examples/python-engine/engine.py", io.Discard)(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	exchange, _ := rule.Builtin("exchange")
	deploy := func(known, unknown string) error {
		text := strings.Replace(rule.MarshalNeutral(exchange), known, unknown, 1)
		return e.Deploy(cepws.Rule{Name: "r", Language: cepws.NeutralLanguage, Text: text})
	}
	if err := deploy("", ""); err != nil {
		t.Fatal(err)
	}
	for known, unknown := range map[string]string{
		`"by":"id"`:   `"by":"id","new":1`,
		`"id"`:        `["id","other"]`,
		`"as":"e1"`:   `"as":"e1","new":1`,
		`"type":"e1"`: `"type":["e1","e2"]`,
		`"expr":`:     `"new":1,"expr":`,
		`"op":"ref"`:  `"op":"ref","new":1`,
		`"ref"`:       `"new"`,
	} {
		if err := deploy(known, unknown); err == nil || errors.Is(err, cepws.ErrBroken) {
			t.Errorf("with %s: got %v, want a refusal", unknown, err)
		}
	}
}
