package conformance

import (
	"fmt"
	"slices"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
)

var ruleCases = []Case{
	{"deploy/bad-rule", "a bad rule is a Client fault, and leaves the rule of that name as it was", badRules},
	{"deploy/unknown-member", "a rule in the neutral language with an unknown member, at any depth, is a Client fault", unknownMembers},
	{"deploy/versions", "a rule sees exactly the events from firstSeq on, and its version rises, also after Undeploy", versions},
	{"deploy/two-rules", "rules run side by side, and a subscription may name the ones that it wants", func(t *trial) {
		first := t.useProbe().Name
		const second = `it's <2> & "more"`
		t.deploy(t.probeAs(second))
		all, some := t.listen(), t.subscribe(contract.Subscribe{Rules: []string{second, "not deployed"}}, willing)
		t.publish(t.hits("a"))
		t.wantKeys(all, "a", "a")
		want(t, "the rule of the result for the narrow subscription", t.wantKeys(some, "a")[0].Rule, second)
		t.undeploy(second)
		t.publish(t.hits("b"))
		want(t, "the rule of the result after Undeploy", t.wantKeys(all, "a", "a", "b")[2].Rule, first)
	}},
	{"deploy/open-matches", "replacing a rule discards its open matches, and a failed Deploy or another rule's does not", openMatches},
	{"deploy/own-types", "two rules may give one field different types", func(t *trial) {
		t.use(parseRule("name: text\nfrom: a\nfields: {v: string}\nemit: {v: v}"))
		t.deploy(t.translate(parseRule("name: number\nfrom: a\nfields: {v: int}\nemit: {v: v}")))
		b := t.listen()
		t.publish(t.stream("a 0 v=007"))
		var got []string
		for _, r := range t.results(b) {
			got = append(got, r.Rule+showFields(r.Fields))
		}
		slices.Sort(got)
		want(t, "the results", got, []string{"number v=7", "text v=007"})
	}},
}

func badRules(t *trial) {
	probe := t.useProbe()
	b := t.listen()
	t.publish(t.hits("before"))
	version := t.wantKeys(b, "before")[0].Version
	declares := func(fields ...cepws.FieldDecl) func(*cepws.Rule) {
		return func(r *cepws.Rule) {
			r.Types = append(slices.Clip(r.Types), cepws.EventType{Name: "extra", Fields: fields})
		}
	}
	for _, bad := range []struct {
		what  string
		spoil func(*cepws.Rule)
	}{
		{"an unknown language", func(r *cepws.Rule) { r.Language = "esperanto" }},
		{"no name", func(r *cepws.Rule) { r.Name = "" }},
		{"no text", func(r *cepws.Rule) { r.Text = "" }},
		{"an event type declared twice", func(r *cepws.Rule) { r.Types = slices.Concat(r.Types, r.Types) }},
		{"a field of the type date", declares(cepws.FieldDecl{Name: "v", Type: "date"})},
		{"a field declared twice", declares(cepws.FieldDecl{Name: "v"}, cepws.FieldDecl{Name: "v"})},
	} {
		r := probe
		bad.spoil(&r.Rule)
		t.note("Deploy the rule again, with %s", bad.what)
		_, err := t.engine.Deploy(t.ctx, r.Rule)
		t.refused(err)
	}
	t.note("Undeploy an unknown rule")
	_, err := t.engine.Undeploy(t.ctx, "unknown")
	t.refused(err)
	t.publish(t.hits("then"))
	want(t, "the version after the refusals", t.wantKeys(b, "before", "then")[1].Version, version)
}

func versions(t *trial) {
	t.undeploy(t.useProbe().Name)
	r, b := t.probeAs("versioned"), t.listen()
	deploy := func(version int64) {
		out := t.deploy(r)
		want(t, "Deploy's version and firstSeq", []int64{out.Version, out.FirstSeq}, []int64{version, t.seq + 1})
	}
	t.publish(t.hits("before"))
	deploy(1)
	t.publish(t.hits("v1"))
	deploy(2)
	t.publish(t.hits("v2"))
	want(t, "Undeploy's firstSeq", t.undeploy(r.Name).FirstSeq, t.seq+1)
	t.publish(t.hits("between"))
	deploy(3)
	t.publish(t.hits("v3"))
	for _, result := range t.wantKeys(b, "v1", "v2", "v3") {
		want(t, "the version of the result "+result.Key, fmt.Sprint("v", result.Version), result.Key)
	}
}

// openMatches uses the exchange rule, because it is the pattern that most engines take.
func openMatches(t *trial) {
	exchange := t.candidates[len(t.candidates)-1]
	r, b := t.use(exchange), t.listen()
	start := func(id string) { t.publish(t.stream(strings.ReplaceAll("e1 1 id=?; e2 1 id=?; e3 1 id=?", "?", id))) }
	finish := func(id string) { t.publish(t.stream("e4 1 id=" + id)) }

	start("kept")
	empty, other := r, *exchange
	empty.Text, other.Name = "", "other"
	t.note("Deploy %q without a text", r.Name)
	_, err := t.engine.Deploy(t.ctx, empty.Rule)
	t.refused(err)
	t.deploy(t.translate(&other))
	finish("kept")
	start("discarded")
	t.undeploy(other.Name)
	t.deploy(r)
	finish("discarded")
	start("new")
	finish("new")
	t.wantKeys(b, "kept", "new")
}
