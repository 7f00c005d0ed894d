package rule

import (
	"errors"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/base/yamlfile"
)

// YAMLLanguage is a rule as users write it.
const YAMLLanguage = "yaml"

// FromDeploy reads the rule of a Deploy, whose name replaces any in the text. A language
// other than YAML or the neutral one gives a TextOnly rule. It reads no file.
func FromDeploy(d cepws.Rule) (r *Rule, err error) {
	if problem := nameProblem(d.Name); problem != "" {
		return nil, errors.New(problem)
	}
	switch language := strings.ToLower(d.Language); language {
	case cepws.NeutralLanguage:
		r, err = ParseNeutral(d.Text)
	case YAMLLanguage:
		f := yamlfile.Parse("text", []byte(d.Text))
		if doc := f.Doc(); doc != nil {
			r, _ = fromNode(doc, false)
		}
		err = f.Err()
	default:
		r = &Rule{Types: d.Types, Text: map[string]string{language: d.Text}, Outputs: d.Outputs}
	}
	if err != nil {
		return nil, err
	}
	r.Name = d.Name
	return r, nil
}
