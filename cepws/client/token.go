package client

import (
	"fmt"
	"net/url"
	"os"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/listen"
)

// TokenFromEnv returns CEPBENCH_TOKEN if the address is on loopback or uses HTTPS. The same
// variable guards the user's own services, where it allows deploying code, so it never crosses
// a network in clear text. If it is set and held back, withheld says so; the service may need
// no token, so that is only worth showing beside a failure.
func TokenFromEnv(address string) (token string, withheld error) {
	token = os.Getenv(contract.EnvToken)
	u, err := url.Parse(address)
	if err != nil || token == "" {
		return "", nil // New reports a bad address
	}
	if _, hasOwn := u.User.Password(); hasOwn || u.Scheme == "https" || listen.IsLoopback(u.Host) {
		return token, nil
	}
	return "", fmt.Errorf("%s is not sent to %s, because it goes only to loopback or over HTTPS; "+
		"to send a token in clear text, write it as the URL's password", contract.EnvToken, u.Host)
}
