package client

import (
	"strings"
	"testing"
)

func TestTheEnvironmentsTokenNeverCrossesANetworkInClearText(t *testing.T) {
	t.Setenv("CEPBENCH_TOKEN", "home")
	for address, want := range map[string]string{
		"http://127.0.0.1:8080/cep":        "home",
		"http://[::1]:8080":                "home",
		"http://LOCALHOST":                 "home",
		"HTTPS://engine.example/cep":       "home",
		"http://:own@engine.example":       "own",
		"http://engine.example/cep":        "",
		"http://192.0.2.1:8080":            "",
		"http://localhost.example":         "",
		"http://127.0.0.1@engine.example/": "",
	} {
		token, withheld := TokenFromEnv(address)
		c, err := New(address, token) // it does not connect
		if err != nil {
			t.Fatal(err)
		}
		if c.Token() != want || (withheld != nil) != (want == "") || withheld != nil && strings.Contains(withheld.Error(), "home") {
			t.Errorf("%s gets %q (%v), want %q", address, c.Token(), withheld, want)
		}
	}
}
