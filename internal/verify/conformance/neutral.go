package conformance

import (
	"encoding/json"
	"maps"
	"slices"

	"cepbench/cepws"
	"cepbench/engines/session"
)

// unknownMembers adds a member to each object of a few rules, one at a time. It passes over a
// rule that the engine does not take even as it is.
func unknownMembers(t *trial) {
	probe := t.useProbe()
	if probe.Language != cepws.NeutralLanguage {
		t.leave(Skipped, "the engine gets its rules in another language")
	}
	texts := []session.Text{probe}
	for _, source := range []string{
		"fields: {v: int}\nfrom: a\nwhere: v > 1\nwindow: {sliding: 1s}\nemit: {n: count()}",
		"fields: {v: int}\nsequence: [a, {type: b, where: v > 1}]\nwithin: 1s",
	} {
		text := t.translate(parseRule("name: members\n" + source))
		if _, err := t.tryDeploy(text); !session.IsUnsupported(err) {
			t.must(err)
			texts = append(texts, text)
		}
	}
	for _, text := range texts {
		var tree any
		t.must(json.Unmarshal([]byte(text.Text), &tree))
		for _, object := range objects(tree) {
			object["unknown_member"] = true
			spoilt, err := json.Marshal(tree)
			t.must(err)
			delete(object, "unknown_member")
			text.Text = string(spoilt)
			t.note("Deploy %q: %s", text.Name, text.Text)
			_, err = t.engine.Deploy(t.ctx, text.Rule)
			t.dirty = t.dirty || err == nil
			t.refused(err)
		}
	}
}

// objects lists the objects in a JSON value, the outer ones first.
func objects(value any) (found []map[string]any) {
	switch v := value.(type) {
	case map[string]any:
		found = append(found, v)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			found = append(found, objects(v[name])...)
		}
	case []any:
		for _, item := range v {
			found = append(found, objects(item)...)
		}
	}
	return found
}
