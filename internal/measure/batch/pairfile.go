package batch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"cepbench/internal/base/yamlfile"
	"cepbench/vm"
	"cepbench/vm/vagrant"
)

// A pair is a Vagrant host. As a vm.Host it only marks the targets whose jobs the bench VM does.
type pair struct {
	vagrant.Config
}

func (*pair) Local() bool { return false }

func (*pair) Start(context.Context, vm.Command, string) (vm.Process, error) {
	return nil, errors.New("only the bench VM starts the engines of a Vagrant pair")
}

// pair is nil unless the host is one.
func (h *host) pair() *pair {
	p, _ := h.starter.(*pair)
	return p
}

func (r *reader) readPair(name string, n *yamlfile.Node) *pair {
	m := n.Map("source", "box", "cpus", "memory", "bench_cpus", "bench_memory", "network", "program")
	c := vagrant.Defaults()
	c.Engine = readSize(c.Engine, m.Get("cpus"), m.Get("memory"))
	c.Bench = readSize(c.Engine, m.Get("bench_cpus"), m.Get("bench_memory"))
	var err error
	if n := m.Get("network"); n != nil {
		c.Network, err = vagrant.ParseNetwork(n.Text())
		r.report(n, err)
	}
	c.Box = m.Get("box").Text()
	if c.Box == "" {
		n.Errorf("name a `box` with Debian 12: a file that ends in .box, its URL, or its name in a registry that you can reach")
	} else if !strings.Contains(c.Box, "://") && strings.EqualFold(filepath.Ext(c.Box), ".box") {
		c.Box = r.ownFile(m.Get("box"))
	}
	if r.options.guestOf != "" {
		return &pair{c}
	}
	c.Dir, err = filepath.Abs(r.path(filepath.Join(".cepbench-vagrant", vagrant.PlainName(name))))
	r.report(n, err)
	c.Source, c.Program = r.readSource(m.Need("source")), r.readProgram(n, m.Get("program"), c.Program)
	return &pair{c}
}

func (r *reader) readSource(n *yamlfile.Node) string {
	before := r.file.ErrorCount()
	dir := r.ownFile(n)
	if _, err := os.Stat(filepath.Join(dir, "cmd", "cepbench")); err != nil && r.file.ErrorCount() == before {
		n.Errorf("%s is no checkout of cepbench: it has no folder cmd/cepbench", dir)
	}
	return dir
}

func (r *reader) readProgram(at, n *yamlfile.Node, name string) string {
	if n != nil {
		at, name = n, n.Text()
		if filepath.Base(name) != name {
			return r.ownFile(n)
		}
	}
	path, err := vagrant.FindProgram(name)
	r.report(at, err)
	return path
}

func readSize(size vagrant.Size, cpus, memory *yamlfile.Node) vagrant.Size {
	if cpus != nil {
		size.CPUs = int(cpus.Int(1, 64))
	}
	if memory != nil {
		var err error
		if size.MemoryMB, err = vagrant.ParseMemory(memory.Text()); err != nil {
			memory.Errorf("%v", err)
		}
	}
	return size
}
