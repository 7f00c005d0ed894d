package serve

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// rulesFormat is the version of rules.json. Every later release must read it.
const rulesFormat = 1

type stored struct {
	// Engine is the name or URL last used, without credentials.
	Engine string `json:"engine"`

	Rules map[string]*entry `json:"rules"`
}

// An entry outlives its rule, so that a name's version keeps rising.
type entry struct {
	Version int64       `json:"version"`
	Rule    *storedRule `json:"rule,omitempty"` // nil while none of that name runs

	// Deployed says that the rule came by Deploy, and not from the folder.
	Deployed bool `json:"deployed,omitempty"`

	// File and Digest are of the folder's rule of this name as it was last applied. Only a
	// change there takes the place of a Deploy or Undeploy that came later.
	File   string `json:"file,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// A storedRule needs no other file, so that it survives a bad edit and a restart together.
type storedRule struct {
	Neutral json.RawMessage   `json:"neutral,omitempty"`
	Types   []cepws.EventType `json:"types,omitempty"`
	Text    map[string]string `json:"text,omitempty"`
	Outputs []string          `json:"outputs,omitempty"`
}

func store(r *rule.Rule) *storedRule {
	s := &storedRule{Text: r.Text, Outputs: r.Outputs}
	if len(r.Text) > 0 {
		s.Types = r.Types // a user's text may read more than the neutral form declares
	}
	if !r.TextOnly() {
		s.Neutral = json.RawMessage(rule.MarshalNeutral(r))
	}
	return s
}

func (s *storedRule) load(name string) (r *rule.Rule, err error) {
	r = new(rule.Rule)
	if s.Neutral != nil {
		compact, _ := json.Marshal(s.Neutral) // indented, it could pass the limit on a rule's size
		if r, err = rule.ParseNeutral(string(compact)); err != nil {
			return nil, err
		}
	}
	r.Name, r.Text, r.Outputs = name, s.Text, s.Outputs
	if len(s.Text) > 0 {
		r.Types = s.Types
	}
	return r, nil
}

// digest is the same for two spellings of one rule, so a new comment discards no matches.
func digest(r *rule.Rule) string {
	text, _ := json.Marshal(store(r)) // it has only strings, and JSON that we wrote
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
