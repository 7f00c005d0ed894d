package resultws

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

// A Guard says where a callback may lead: to whoever asked for it, or to an allowed host.
type Guard struct {
	Sender  netip.Addr
	Allowed []string
}

// Sender is the address that r came from.
func Sender(r *http.Request) netip.Addr {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	return remote.Addr().Unmap()
}

// A Callback is an address that a subscriber gave. Nothing is sent there until it has
// passed its guard. Calls must not overlap.
type Callback struct {
	URL, Token string
	Guard      Guard

	// Action and Version are those of its messages, unless these are the plain Notify.
	Action  string
	Version soap.Version

	client *soap.Client // nil until Check has passed
	reply  bytes.Buffer
}

// Check applies the guard. The callback is then tied to the addresses that were
// checked, so a later change in DNS cannot redirect it. Errors are Client faults.
func (c *Callback) Check(ctx context.Context) error {
	if c.client != nil {
		return nil
	}
	target, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil {
		return soap.Refuse("the callback is not a URL: %v", err)
	}
	client := &soap.Client{URL: target, Namespace: contract.Namespace, Token: c.Token, Action: c.Action, Version: c.Version}
	if err := client.Check(); err != nil {
		return soap.Refuse("the callback: %v", err)
	}
	if target.User != nil {
		return soap.Refuse("the callback has a user or password, which would never be sent; use a token, or a reference parameter")
	}
	if client.Addresses, err = c.Guard.addresses(ctx, target.Hostname()); err == nil {
		c.client = client
	}
	return err
}

// Post sends a message, and returns nil if it was accepted.
func (c *Callback) Post(ctx context.Context, message []byte) error {
	if err := c.Check(ctx); err != nil {
		return err
	}
	return c.client.Post(ctx, "Notify", message, &c.reply)
}

// Close closes the connection.
func (c *Callback) Close() {
	if c.client != nil {
		c.client.Close()
	}
}

// addresses returns those of the host that may be called, or nil if it is allowed by name.
func (g Guard) addresses(ctx context.Context, host string) (passed []string, err error) {
	if g.allows(host) {
		return nil, nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, soap.Refuse("the callback: %v", err)
	}
	for _, a := range addresses {
		if a = a.Unmap(); a == g.Sender || a.IsLoopback() && g.Sender.IsLoopback() || g.allows(a.String()) {
			passed = append(passed, a.String())
		}
	}
	if len(passed) == 0 {
		return nil, soap.Refuse("the callback's host %s is neither the subscriber's own address, %s, nor an allowed host", host, g.Sender)
	}
	return passed, nil
}

func (g Guard) allows(host string) bool {
	return slices.ContainsFunc(g.Allowed, func(a string) bool { return strings.EqualFold(a, host) })
}
