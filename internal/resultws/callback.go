package resultws

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"cepbench/internal/contract"
	"cepbench/internal/soap"
)

// Callback returns a client for the callback URL that came in the request r, if it
// leads to r's sender or to an allowed host. The client is tied to the addresses
// that were checked, so a later change in DNS cannot redirect it.
func Callback(r *http.Request, callback, token string, allowed []string) (*soap.Client, error) {
	target, err := url.Parse(strings.TrimSpace(callback))
	if err != nil {
		return nil, soap.Refuse("the callback is not a URL: %v", err)
	}
	client := &soap.Client{URL: target, Namespace: contract.Namespace, Token: token}
	if err := client.Check(); err != nil {
		return nil, soap.Refuse("the callback: %v", err)
	}
	isAllowed := func(host string) bool {
		return slices.ContainsFunc(allowed, func(a string) bool { return strings.EqualFold(a, host) })
	}
	if isAllowed(target.Hostname()) {
		return client, nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(r.Context(), "ip", target.Hostname())
	if err != nil {
		return nil, soap.Refuse("the callback: %v", err)
	}
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	sender := remote.Addr().Unmap()
	for _, a := range addresses {
		if a = a.Unmap(); a == sender || a.IsLoopback() && sender.IsLoopback() || isAllowed(a.String()) {
			client.Addresses = append(client.Addresses, a.String())
		}
	}
	if len(client.Addresses) == 0 {
		return nil, soap.Refuse("the callback's host %s is neither the subscriber's own address, %s, nor an allowed host", target.Hostname(), sender)
	}
	return client, nil
}
