package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cepbench/cepws"
)

func TestWhichFieldsDifferBetweenAFilesCopies(t *testing.T) {
	const pair = "rules: {name: r, fields: {amount: float}, within: 1s, sequence: [{as: a, type: order}, {as: b, type: order, where: '%s'}], by: %s}"
	for _, c := range []struct{ rules, more, want, note string }{
		{fmt.Sprintf(pair, "amount > a.amount", "card"), "", "id card", ""},
		{fmt.Sprintf(pair, "shop == a.card", "card"), "", "id card shop", ""},
		{fmt.Sprintf(pair, `shop == "s1"`, "shop"), "", "id", `"shop"`},
		{fmt.Sprintf(pair, "amount > 0", "card"), "scale_keys: shop", "id card shop", ""},
		{fmt.Sprintf(pair, "amount > 0", "card"), "replay: loop", "id", ""},
	} {
		s := load(t, withPayments(t, c.rules+"\n"+c.more), Overrides{})
		items, err := s.Steps[0].Plan.Open()
		if err != nil {
			t.Fatal(err)
		}
		var scaled []string
		e := items.Next().Event
		for _, f := range slices.Concat([]cepws.Field{{Name: "id", Value: e.ID}}, e.Fields) {
			if strings.Contains(f.Value, "#") {
				scaled = append(scaled, f.Name)
			}
		}
		if got, notes := strings.Join(scaled, " "), strings.Join(s.Notes, ""); got != c.want || !strings.Contains(notes, c.note) {
			t.Errorf("%s %s: scaled %q, want %q; notes %q", c.rules, c.more, got, c.want, notes)
		}
	}
}

func TestTheKeysOfAnOwnTextMustBeNamed(t *testing.T) {
	for more, want := range map[string]string{"": "scale_keys: [card]", "scale_keys: [crad]": `"card"`} {
		if _, err := Load(t.Context(), withPayments(t, "rules: own.epl\n"+more), Overrides{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", more, err, want)
		}
	}
}

// withPayments writes a scenario that sends a small file at a rate.
func withPayments(t *testing.T, text string) string {
	path := write(t, text+"\nfile: payments.csv\nrate: 1000")
	const payments = "type,time,id,card,shop,amount\norder,0,o1,c1,s1,5\norder,400,o2,c1,s1,7\n"
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "payments.csv"), []byte(payments), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
