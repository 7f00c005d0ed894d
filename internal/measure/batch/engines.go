package batch

import (
	"errors"
	"fmt"
	"slices"

	"cepbench/engines/catalog"
	"cepbench/internal/base/yamlfile"
)

// A choice is an engine that the batch names. Its node is nil if a flag did.
type choice struct {
	*catalog.Target
	node *yamlfile.Node
}

func (r *reader) readEngines(top yamlfile.Map) {
	known := catalog.New(r.options.Kinds)
	if n := top.Get("engines_file"); n != nil {
		r.addFile(known, n, r.path(n.Text()))
	}
	if r.options.EnginesFile != "" {
		r.addFile(known, nil, r.options.EnginesFile)
	}
	chosen := r.choose(known, top.Get("engines"))
	if names := r.options.Engines; names != nil {
		chosen = r.named(known, nil, names...)
	} else if top.Get("engines") == nil {
		chosen = r.named(known, nil, r.options.DefaultEngine)
	}
	r.hostOf = map[*catalog.Target]*host{}
	for _, h := range r.readHosts(top.Get("hosts")) {
		here := chosen
		own := r.choose(known, h.engines)
		if h.engines != nil && r.options.Engines == nil {
			here = own
		}
		for _, c := range here {
			r.place(c, h)
		}
	}
	r.readReference(known, top.Get("reference"))
	for _, t := range r.allTargets() {
		t.MayReset = r.options.MayReset
	}
	if len(r.Targets) == 0 && r.file.ErrorCount() == 0 && errors.Join(r.errs...) == nil {
		r.file.Errorf(0, "the batch has no engine")
	}
}

// allTargets returns the batch's engines, and its reference if it has one.
func (b *Batch) allTargets() []*catalog.Target {
	if b.Reference == nil {
		return b.Targets
	}
	return append(slices.Clip(b.Targets), b.Reference)
}

func (r *reader) readReference(known *catalog.Catalog, n *yamlfile.Node) {
	name := n.Text()
	if r.options.Reference != "" {
		n, name = nil, r.options.Reference
	}
	if name == "" {
		return
	}
	for _, c := range r.named(known, n, name) {
		r.Reference = c.Target
		r.report(n, c.Check())
	}
}

func (r *reader) addFile(known *catalog.Catalog, n *yamlfile.Node, path string) {
	text, err := yamlfile.ReadText(path)
	r.report(n, err)
	if err == nil {
		r.texts = append(r.texts, text)
		r.report(nil, known.AddFile(path))
	}
}

// choose reads a list of names, URLs and definitions. Later lists may use the definitions.
func (r *reader) choose(known *catalog.Catalog, list *yamlfile.Node) (chosen []choice) {
	for _, n := range list.List() {
		if !n.IsMap() {
			chosen = append(chosen, r.named(known, n, n.Text())...)
			continue
		}
		before := len(known.Targets())
		known.Add(n)
		for _, t := range known.Targets()[before:] {
			chosen = append(chosen, choice{t, n})
		}
	}
	return chosen
}

func (r *reader) named(known *catalog.Catalog, n *yamlfile.Node, names ...string) (chosen []choice) {
	for _, name := range names {
		t, err := known.Find(name)
		r.report(n, err)
		if err == nil {
			chosen = append(chosen, choice{t, n})
		}
	}
	return chosen
}

// place puts an engine on a host. Away from this machine its name becomes ENGINE@HOST, which
// is all that reports and comparisons need to keep the hosts apart.
func (r *reader) place(c choice, h *host) {
	t := new(*c.Target)
	switch {
	case r.options.guestOf != "" && r.options.guestOf != h.name:
		return
	case h.starter == nil:
		r.report(c.node, t.Check())
	case t.Attached():
		r.report(c.node, fmt.Errorf("the engine %s is already running, so it cannot be started on %s; list it under the host %s", t.Name, h.name, localName))
	default:
		if p := h.pair(); p != nil {
			p.Engines, t.Kind.Status = append(p.Engines, t.Name), nil // the bench VM builds it
		}
		t.Name, t.Host = t.Name+"@"+h.name, h.starter
	}
	if slices.ContainsFunc(r.Targets, func(other *catalog.Target) bool { return other.Name == t.Name }) {
		r.report(c.node, fmt.Errorf("the engine %s is named twice; to measure it beside itself, define `again: {base: %[1]s}`", t.Name))
	}
	r.Targets, r.hostOf[t] = append(r.Targets, t), h
}
