package match

import (
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

func result(fields string) cepws.Result {
	r := cepws.Result{Time: 5, Key: "k", Events: []int64{1, 2}}
	for _, pair := range strings.Fields(fields) {
		name, value, _ := strings.Cut(pair, "=")
		r.Fields = append(r.Fields, cepws.Field{Name: name, Value: value})
	}
	return r
}

func TestValuesCompareByType(t *testing.T) {
	rules, err := rule.Parse("r.yaml", []byte("{name: r, from: e, fields: {i: int, f: float, b: bool}, emit: {i: i, f: f, b: b, s: s}}"))
	if err != nil {
		t.Fatal(err)
	}
	typed, untyped := rules[0], &rule.Rule{Name: "r"}
	for _, c := range []struct {
		rule *rule.Rule
		a, b string
		same bool
	}{
		{typed, "i=3 s=x", "s=x i=3.0", true},
		{typed, "i=3", "i=3.5", false},
		{typed, "i=1700000000000000", "i=1700000000000001", false},
		{typed, "f=1e3", "f=1000.0000009", true},
		{typed, "f=1e3", "f=1000.0000011", false},
		{typed, "f=0", "f=9e-10", true},
		{typed, "f=0", "f=2e-9", false},
		{typed, "f=1", "f=NaN", false},
		{typed, "b=true", "b=TRUE", true},
		{typed, "b=true", "b=false", false},
		{typed, "s=7", "s=07", false},
		{typed, "s=x", "s=x i=", true},
		{typed, "s=x", "s=x i=0", false},
		{untyped, "x=3", "x=3.0000000001", true},
		{untyped, "x=1700000000000000", "x=1700000000000001", false},
		{untyped, "x=a y=bc", "x=ab y=c", false},
	} {
		d := Diff(Comparison{Parts: AllParts, Rule: c.rule}, []cepws.Result{result(c.a)}, []cepws.Result{result(c.b)})
		if d.None() != c.same {
			t.Errorf("%q against %q: same is %v", c.a, c.b, d.None())
		}
	}
}

func TestOnlyTheChosenPartsCount(t *testing.T) {
	a, b := result("x=1 y=1"), result("x=1 y=2")
	b.Events = []int64{2, 1}
	for _, c := range []struct {
		Comparison
		same bool
	}{
		{Comparison{Parts: Parts{Time: true, Key: true}, Fields: []string{"x"}}, true},
		{Comparison{Parts: Parts{Time: true, Key: true}}, false},
		{Comparison{Parts: AllParts, Fields: []string{"x"}}, false},
	} {
		c.Rule = &rule.Rule{}
		if d := Diff(c.Comparison, []cepws.Result{a}, []cepws.Result{b}); d.None() != c.same {
			t.Errorf("comparing %v: same is %v", c.Names(), d.None())
		}
	}
}

func TestDiffIsOfMultisets(t *testing.T) {
	a, b, c, x := result("v=a"), result("v=b"), result("v=c"), result("v=x")
	d := Diff(Comparison{Parts: AllParts, Rule: &rule.Rule{}}, []cepws.Result{a, a, b, c}, []cepws.Result{c, b, b, b, a, x})
	if d.Correct != 3 || len(d.Missing) != 1 || len(d.Duplicate) != 2 || len(d.Spurious) != 1 ||
		d.Missing[0].Fields[0].Value != "a" || d.Duplicate[0].Fields[0].Value != "b" || d.Spurious[0].Fields[0].Value != "x" {
		t.Errorf("%+v", d)
	}
}
