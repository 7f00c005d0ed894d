package rule

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const twoSteps = "within: 1s\nby: card.token\nsequence:\n  - {as: first, type: Pay}\n  - as: second\n    type: Refund\n"

func TestAPathIsAFieldWithDotsInItsName(t *testing.T) {
	for dotted, quoted := range map[string]string{
		"from: a\nwhere: card.token == items.0.1.sku":                           "from: a\nwhere: '`card.token` == `items.0.1.sku`'",
		"from: a\nwhere: a.not.0 == a.`b c`.3ds and.5 < 1":                      "from: a\nwhere: '`a.not.0` == `a.b c.3ds` and 0.5 < 1'",
		"from: a\nemit: [card.token]":                                           "from: a\nemit: {card.token: '`card.token`'}",
		"from: a\nwindow: {last: 2}\nemit: {a.n: count()}\nhaving: a.n > 1":     "from: a\nwindow: {last: 2}\nemit: {a.n: count()}\nhaving: count() > 1",
		twoSteps + "    where: items.0 == first.items.0":                        twoSteps + "    where: second.`items.0` == first.`items.0`",
		twoSteps + "    where: refund.why == 'x'\nfields: {refund.why: string}": twoSteps + "    where: second.`refund.why` == 'x'\nfields: {refund.why: string}",
		twoSteps + "emit: [card.token, second.a.b]":                             twoSteps + "emit: {card.token: first.`card.token`, a.b: second.`a.b`}",
	} {
		r := mustParse(t, dotted)
		if want := mustParse(t, quoted); !reflect.DeepEqual(r, want) {
			t.Errorf("got\n%swant\n%s", Format(r), Format(want))
		}
		roundTrip(t, r)
	}
}

func TestAMisspeltStepIsNoPath(t *testing.T) {
	for text, want := range map[string]string{
		twoSteps + "    where: x == frist.x": `unknown step "frist"; did you mean "first"?`,
		twoSteps + "    where: x == Pay.x":   `unknown step "Pay"`,
		twoSteps + "emit: [user.name]":       "as in first.user.name",
	} {
		if _, err := Parse("r.yaml", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
