package batch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cepbench/internal/base/yamlfile"
	"cepbench/vm"
)

// localName is the bench's own machine, which needs no definition.
const localName = "local"

// A host is a place where engines are started.
type host struct {
	name    string
	starter vm.Host        // nil for this machine
	engines *yamlfile.Node // nil for all of the batch's
}

// readHosts reads names, and mappings from names to definitions, alone or in a list.
func (r *reader) readHosts(list *yamlfile.Node) (hosts []*host) {
	if list == nil {
		return []*host{{name: localName}}
	}
	for _, n := range list.List() {
		if !n.IsMap() {
			hosts = append(hosts, r.readHost(n.Text(), n, nil))
			continue
		}
		for _, entry := range n.Entries() {
			definition := entry.Value
			if definition.IsNull() {
				definition = nil
			}
			hosts = append(hosts, r.readHost(entry.Key, entry.Value, definition))
		}
	}
	return hosts
}

var sshKeys = []string{"identity", "known_hosts", "address", "cepbench"}

// readHost reports errors of the host as a whole at the node at. definition may be nil.
func (r *reader) readHost(name string, at, definition *yamlfile.Node) *host {
	h := &host{name: name}
	switch {
	case definition.IsScalar():
		h.starter = r.readSSH(definition, definition.Text(), yamlfile.Map{})
	case definition == nil && strings.Contains(name, "://"):
		ssh := r.readSSH(at, name, yamlfile.Map{})
		h.name, h.starter = ssh.String(), ssh
	default:
		r.define(h, at, definition)
	}
	if h.starter != nil && strings.EqualFold(h.name, localName) {
		at.Errorf("%s is this machine; give the host another name", localName)
	}
	return h
}

func (r *reader) define(h *host, at, definition *yamlfile.Node) {
	before := r.file.ErrorCount()
	m := definition.Map(append([]string{"engines", "ssh", "vagrant"}, sshKeys...)...)
	h.engines = m.Get("engines")
	switch ssh, vagrant := m.Get("ssh"), m.Get("vagrant"); {
	case ssh != nil && vagrant != nil:
		at.Errorf("a host has either ssh or vagrant")
	case ssh != nil:
		h.starter = r.readSSH(ssh, ssh.Text(), m)
	case vagrant != nil:
		h.starter = r.readPair(h.name, vagrant)
	case !strings.EqualFold(h.name, localName) && r.file.ErrorCount() == before:
		at.Errorf("unknown host %q; this machine is called %s, and another needs `ssh` or `vagrant`", h.name, localName)
	}
	if i := slices.IndexFunc(sshKeys, func(key string) bool { return m.Get(key) != nil }); i >= 0 && m.Get("ssh") == nil {
		m.Get(sshKeys[i]).Errorf("this goes with ssh")
	}
}

func (r *reader) readSSH(at *yamlfile.Node, destination string, m yamlfile.Map) *vm.SSH {
	o := vm.SSHOptions{
		Identity: r.ownFile(m.Get("identity")), KnownHosts: r.ownFile(m.Get("known_hosts")),
		Address: m.Get("address").Text(), Cepbench: m.Get("cepbench").Text(),
	}
	r.report(at, o.SetDestination(destination))
	return vm.NewSSH(o)
}

// ownFile returns the absolute path of a file or folder of the machine on which the batch was
// started. It is "" for a nil node.
func (r *reader) ownFile(n *yamlfile.Node) string {
	if n == nil || r.options.guestOf != "" {
		return ""
	}
	name := n.Text()
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		r.report(n, err)
		name = filepath.Join(home, rest)
	}
	path, err := filepath.Abs(r.path(name))
	if err == nil {
		_, err = os.Stat(path)
	}
	r.report(n, err)
	return path
}
