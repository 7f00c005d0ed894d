package listen

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cepbench/internal/wire/soap"
)

func TestOnlyLoopbackGoesWithoutToken(t *testing.T) {
	for address, open := range map[string]bool{"": true, ":80": true, "localhost:0": true, "[::1]:0": true, "0.0.0.0:0": false, "[::]:0": false} {
		if err := Check(Options{Address: address}); (err == nil) != open || !open && !strings.Contains(err.Error(), "CEPBENCH_TOKEN") {
			t.Errorf("%q: %v", address, err)
		}
		if err := Check(Options{Address: address, Token: "t"}); err != nil {
			t.Errorf("%q with a token: %v", address, err)
		}
	}
}

func TestOnlyTheWSDLsNeedNoToken(t *testing.T) {
	for request, want := range map[string]int{"GET /cep?wsdl": 200, "GET /results?WSDL": 200, "POST /cep?wsdl": 401, "GET /other?wsdl": 401, "GET /cep": 401} {
		method, target, _ := strings.Cut(request, " ")
		w := httptest.NewRecorder()
		guard(Options{Token: "t"}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, httptest.NewRequest(method, target, nil))
		if w.Code != want {
			t.Errorf("%s: %d", request, w.Code)
		}
	}
}

func TestTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer lender.Close()
	options := Options{CertFile: filepath.Join(t.TempDir(), "cert.pem"), KeyFile: filepath.Join(t.TempDir(), "key.pem")}
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err = errors.Join(err,
		os.WriteFile(options.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600),
		os.WriteFile(options.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)); err != nil {
		t.Fatal(err)
	}
	server, err := Start(options, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { soap.ServeWSDL(w, r, "cep") }))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	response, err := lender.Client().Get(server.URL + "/cep?wsdl")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.TLS == nil || !strings.Contains(string(text), `location="`+server.URL+`/cep"`) {
		t.Errorf("%s served %.100s", server.URL, text)
	}

	address, _ := url.Parse(server.URL)
	var untrusted x509.UnknownAuthorityError
	if err := (&soap.Client{URL: address}).Post(t.Context(), "GetInfo", nil, new(bytes.Buffer)); !errors.As(err, &untrusted) {
		t.Errorf("our client, which does not know the certificate: %v", err)
	}
	if Check(Options{CertFile: options.CertFile}) == nil {
		t.Error("a certificate without its key passes")
	}
}
