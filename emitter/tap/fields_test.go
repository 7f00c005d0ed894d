package tap

import (
	"strings"
	"testing"

	"cepbench/cepws"
)

var message = []byte(envelope(`
	<w:Security xmlns:w="urn:w" note="hunter2"><w:UsernameToken><w:Username>hunter2</w:Username><w:Password>hunter2</w:Password><w:Nonce>hunter2</w:Nonce></w:UsernameToken></w:Security>
	<Login api-key="hunter2"><user>ann</user><Pwd>hunter2</Pwd><Credentials><value>hunter2</value></Credentials></Login>
	<ReplyTo>http://ann:hunter2@example.org/a@b</ReplyTo>`, `
	<p:ChangePassword xmlns:p="urn:o" xmlns:q="urn:q" q:priority="2" from="ftp://ann:hunter2@example.org">
		<q:customer>other</q:customer>
		<p:customer> A<![CDATA[<&]]><!-- hunter2 -->😀 </p:customer>
		<NEW_PASSWORD>hunter2</NEW_PASSWORD>
		<param><name>password</name><value>hunter2</value></param><param key="api_key" value="hunter2"/>
		<connection>Server=h; Password = hunter2</connection><query>a=b</query>
		<secretary>bob</secretary>
		<line><price>1.5</price></line><line><price>1000000000</price></line>
		<inner>&lt;a>&lt;Password>hunter2&lt;/Password>&lt;/a></inner>
		<long>a`+strings.Repeat("é", 200)+`</long>
	</p:ChangePassword>`))

func valueOf(path string, envelope []byte) string {
	compiled := must(compileFields(Options{Fields: []string{"f=" + path}, Namespaces: []string{"o=urn:o", "r=urn:q"}}))
	_, _, _ = pick(compiled.request, envelope) // an expression must keep nothing from one message to the next
	picked, _, _ := pick(compiled.request, envelope)
	return cepws.Lookup(picked, "f")
}

func TestPicking(t *testing.T) {
	for path, want := range map[string]string{
		"//customer":                                 "other",
		"//o:customer":                               "A<&😀",
		"//o:customer/text()":                        "A<&😀",
		"/Envelope/Body/*/@priority":                 "2",
		"//@r:priority":                              "2",
		"//@priority[/Envelope]":                     "2",
		"//line[2]/price":                            "1000000000",
		"//line[price='1.5']/price":                  "1.5",
		"//missing | //secretary":                    "bob",
		"//ChangePassword/secretary":                 "bob",
		"count(//line)":                              "2",
		"sum(//price)":                               "1000000001.5",
		"sum(//price) > 100":                         "true",
		"boolean(//Security)":                        "true",
		"local-name(//Body/*)":                       "ChangePassword",
		"concat(//user, '/', //price)":               "ann/1.5",
		"number(//user)":                             "",
		"//query":                                    "a=b",
		"count(//@priority | //@from | //@*[. = 2])": "2",
		"//missing":                                  "",
		"//line":                                     "",
		"string(/*)":                                 "",
		"normalize-space(//Body)":                    "",
		"//ReplyTo":                                  "http://example.org/a@b",
		"//long":                                     "a" + strings.Repeat("é", 127),
		"count(//*[.='hunter2'])":                    "0",
		"count(//@*[contains(.,'r2')])":              "0",

		"count(//node()[contains(., 'hunter2')])": "0",
		"count(//text()[contains(., 'ann')])":     "1",
	} {
		if got := valueOf(path, message); got != want {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
}

func TestBadFields(t *testing.T) {
	for pair, want := range map[string]string{
		"//a[@b='c']": "NAME=XPATH", "f=": "NAME=XPATH", "_seq=//a": "NAME=XPATH",
		"status=//a": "already", "id=//a": "already",
		"f=//a[": "bad XPath", "f=//a b": "bad XPath", "f=//a)": "bad XPath", "f=//a]": "bad XPath",
		"f=nothing(//a)": "bad XPath", "f=$a": "bad XPath", "f=//x:a": "prefix x",
		"f=//a" + strings.Repeat("[last()]", 30): "limit of 4",
		"f=/":                                    "whole", "f=.": "whole", "f=/*": "whole", "f=//Header": "whole", "f=/Envelope/Body": "whole",
		"f=//Password": "credential", "f=//Login/@api-key": "credential", "f=//authToken/text()": "credential",
	} {
		if _, err := compileFields(Options{ResponseFields: []string{pair}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", pair, err, want)
		}
	}
}

func TestACostlyXPathLosesItsOwnFieldAndSaysSo(t *testing.T) {
	large := envelope("", "<Order>"+strings.Repeat("<line><price>1</price></line>", 10_000)+"<customer>c1</customer></Order>")
	tap := start(t, Options{Upstream: service(t, echo), Fields: []string{"slow=//line[last()]/price", "lines=count(//line)"}})
	send(tap.url, strings.NewReader(large))
	tap.want(t, "e1 Order c1", "e4 Order c1 200 false")
	if !tap.logged("the XPath of slow: it takes more than its limit") || !tap.logged("uninspected=1 ") {
		t.Error(tap.out.String())
	}
	for path, want := range map[string]string{"count(//line)": "10000", "sum(//line[price > 0]/price)": "10000", "(//price)[last()]": "1"} {
		if got := valueOf(path, []byte(large)); got != want {
			t.Errorf("%s gives %q", path, got)
		}
	}
}

func FuzzPick(f *testing.F) {
	f.Add(message)
	compiled := must(compileFields(Options{Fields: []string{"a=//customer", "b=count(//@*)", "c=substring(//long, 2)"}}))
	f.Fuzz(func(t *testing.T, envelope []byte) {
		picked, _, _ := pick(compiled.request, envelope)
		for _, field := range picked {
			if len(field.Value) > maxValue {
				t.Errorf("%s has %d bytes", field.Name, len(field.Value))
			}
		}
	})
}
