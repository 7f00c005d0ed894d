package batch

import (
	"strings"

	"cepbench/internal/vm"
	"cepbench/internal/yamlfile"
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

// readHost reports faults of the host as a whole at the node at. definition may be nil.
func (r *reader) readHost(name string, at, definition *yamlfile.Node) *host {
	m := definition.Map("engines")
	h := &host{name: name, engines: m.Get("engines")}
	if !strings.EqualFold(name, localName) {
		at.Errorf("unknown host %q; this machine is called %s", name, localName)
	}
	return h
}
