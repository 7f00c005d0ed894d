package eventing

import (
	"fmt"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"

	"github.com/antchfx/xmlquery"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
)

func outline(n *xmlquery.Node) string {
	text := fmt.Sprintf("%d{%s}%s:%q[", n.Type, n.NamespaceURI, n.Prefix, n.Data)
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		text += outline(child)
	}
	return text + "]"
}

func TestAFilterSeesWhatTheSubscriberIsSent(t *testing.T) {
	results := []contract.Result{
		{Result: cepws.Result{Rule: "r", Time: cepws.NoTime}},
		{Result: cepws.Result{Rule: "<&>", Key: " \r\n\t", Fields: []cepws.Field{{Name: "null"}, {Name: "bad", Value: "\x00\xff\xfe\uffff"}}}},
	}
	// Random values fill every field of the struct, so one that the tree lacks fails this test.
	random := rand.New(rand.NewSource(1))
	for range 50 {
		value, _ := quick.Value(reflect.TypeFor[contract.Result](), random)
		results = append(results, value.Interface().(contract.Result))
	}
	for _, r := range results {
		sent, err := xmlquery.Parse(strings.NewReader(resultElement(&r)))
		if err != nil {
			t.Fatal(err)
		}
		if got, want := outline(resultTree(&r).FirstChild), outline(sent.LastChild); got != want {
			t.Fatalf("the filter sees\n%s\nand the subscriber\n%s", got, want)
		}
	}
}
