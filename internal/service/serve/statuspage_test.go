package serve_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"cepbench/internal/service/serve"
	"cepbench/internal/testkit/browsertest"
	"cepbench/internal/wire/contract"
)

func TestTheStatusPageInABrowser(t *testing.T) {
	v := newSite(t, "each.yaml", each).start()
	subscribers := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "billing") {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer subscribers.Close()
	var ids []string
	for _, path := range []string{"/hooks/audit", "/hooks/billing/s3cret", "/hooks/fraud"} {
		ids = append(ids, must[contract.Subscribed](t)(v.Subscribe(t.Context(), contract.Subscribe{Callback: subscribers.URL + path})).Subscription)
	}
	v.send("b", strings.Repeat("long ", 600))
	v.until("failing", func(s serve.Status) bool { return s.Subscribers[1].Failure != "" })

	b := browsertest.Start(t)
	b.Open(v.base+"/").
		WantFirst(t, "(ID "+ids[1][:8]+"…): HTTP 503; 1 waiting", subscribers.URL+"/…bill…").
		Want(t, "Delivery is failing for 1 of 3 subscribers", "/…audi… ID "+ids[0][:8]+"…|ok", "/…bill… ID "+ids[1][:8]+"…|failing HTTP 503", "more characters in the JSON)").
		WantNone(t, "s3cret", ids[1], "does not answer")

	scrolled := browsertest.Eval[float64](b, "window.loaded = true, scrollTo(0, 100), scrollY")
	v.send("b", "a later one")
	b.Until(`document.body.innerText.includes("a later one")`)
	if now := browsertest.Eval[float64](b, "window.loaded ? scrollY : -1"); now != scrolled || scrolled == 0 {
		t.Errorf("an update moved the page from %v to %v", scrolled, now)
	}
	_ = v.signal(syscall.SIGKILL) // its error only says that it was killed
	b.Until(`document.body.innerText.includes("The service does not answer")`)
}
