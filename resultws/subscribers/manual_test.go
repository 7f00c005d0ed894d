package subscribers

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

func TestTheManualsSubscribeGetsTheManualsResult(t *testing.T) {
	manual, err := os.ReadFile("../../docs/subscribing.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```xml(.*?)```").FindAllStringSubmatch(string(manual), -1)
	s, to := start(t, Options{}), newSink(t)
	response, err := http.Post(s.url+"/eventing", "text/xml", strings.NewReader(strings.ReplaceAll(examples[0][1], "http://127.0.0.1:9000", to.url)))
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	defer response.Body.Close()
	for _, duration := range []string{"600000", "2500000"} {
		s.Send(&contract.Result{Version: 1, Result: cepws.Result{
			Rule: "slow", Time: 1798213402000, Key: "a7", Events: []int64{12}, Fields: []cepws.Field{{Name: "duration_us", Value: duration}},
		}})
	}
	got, want := to.next(t), read(t, nil, strings.NewReader(soap.Open+examples[1][1]+soap.Close))
	for _, e := range want.Body.FindElements(".//*") {
		same(t, got.text("result//"+e.Tag), e.Text())
	}
}
