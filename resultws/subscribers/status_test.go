package subscribers

import (
	"net/url"
	"strings"
	"testing"
)

func TestPathHintsTellSubscribersApartAndKeepSecrets(t *testing.T) {
	for callbacks, want := range map[string]string{
		"http://a/secret http://b/other":               " ",
		"http://a/same?secret=1 http://a/same?key=2":   " ",
		"http://a/billing http://a/audit http://a/x":   "/bill… /audi… /x",
		"http://a/hook/s3cret1 http://a/hook/s3cret2":  "/…ret1 /…ret2",
		"http://a http://a/ http://a/in http://a/in/2": " / /in /…2",
	} {
		var urls []*url.URL
		for callback := range strings.FieldsSeq(callbacks) {
			u, _ := url.Parse(callback)
			urls = append(urls, u)
		}
		if got := strings.Join(pathHints(urls), " "); got != want {
			t.Errorf("%s: got %q, want %q", callbacks, got, want)
		}
	}
}
