// Package vagrant runs the pair of VirtualBox machines of docs/hosts.md: one VM for the bench, and
// one for the engine that is being measured.
package vagrant

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

//go:embed Vagrantfile.tmpl provision.sh build.sh
var files embed.FS

// A Config describes a pair.
type Config struct {
	// Dir holds the Vagrantfile, Vagrant's own state, and the pair's keys.
	Dir string

	// Source is a checkout of cepbench, which is built in the bench VM.
	Source string

	Program string // vagrant, as FindProgram returns it
	Box     string // a name, a URL, or the absolute path of a file
	Network netip.Prefix

	Bench, Engine Size

	// Engines each get a VM of their own.
	Engines []string
}

// A Size is a VM's share of the machine.
type Size struct {
	CPUs, MemoryMB int
}

func (s Size) String() string { return fmt.Sprintf("%d CPUs, %d MB", s.CPUs, s.MemoryMB) }

// Defaults returns the default configuration, whose VMs have room for a JVM heap of 2 GB. It has
// no box: a name would depend on a public registry, whose end has been announced.
func Defaults() Config {
	size := Size{CPUs: 2, MemoryMB: 4096}
	return Config{Program: "vagrant", Network: netip.MustParsePrefix("192.168.56.0/24"), Bench: size, Engine: size}
}

// ParseNetwork reads a /24 that VirtualBox allows for a host-only network.
func ParseNetwork(text string) (netip.Prefix, error) {
	allowed := netip.MustParsePrefix("192.168.56.0/21")
	network, err := netip.ParsePrefix(strings.TrimSuffix(strings.TrimSpace(text), "/24") + "/24")
	if err != nil || network != network.Masked() || !allowed.Contains(network.Addr()) {
		return network, fmt.Errorf("%q is not one of 192.168.56.0/24 to 192.168.63.0/24; VirtualBox refuses host-only addresses outside %s", text, allowed)
	}
	return network, nil
}

var memory = regexp.MustCompile(`^(?i)\s*(\d+(?:\.\d\d?)?)\s*(?:([MG])(?:i?B)?)?\s*$`)

// ParseMemory returns a size in MB. A bare number is in MB, and as in VirtualBox a GB is 1,024 MB.
func ParseMemory(text string) (int, error) {
	var mb float64
	if match := memory.FindStringSubmatch(text); match != nil {
		mb, _ = strconv.ParseFloat(match[1], 64)
		if strings.EqualFold(match[2], "G") {
			mb *= 1024
		}
	}
	if mb < 512 || mb > 1<<21 {
		return 0, fmt.Errorf("%q is not a size from 512MB to 2048GB; write it like 4GB, or in MB like 4096", text)
	}
	return int(mb), nil
}

// A guest is one VM.
type guest struct {
	Name, Role, Address string
	Size
}

func (c *Config) address(last byte) string {
	a := c.Network.Addr().As4()
	a[3] = last
	return netip.AddrFrom4(a).String()
}

func (c *Config) benchGuest() guest { return guest{"bench", "bench", c.address(10), c.Bench} }

// engineGuest gives every engine the same address, since only one is up at a time.
func (c *Config) engineGuest(engine string) guest {
	return guest{"engine-" + PlainName(engine), "engine", c.address(11), c.Engine}
}

var notPlain = regexp.MustCompile(`[^a-z0-9-]+`)

// PlainName turns any name into one for a VM or a folder. Different names stay different.
func PlainName(name string) string {
	plain := notPlain.ReplaceAllString(strings.ToLower(name), "-")
	if plain == name && 0 < len(plain) && len(plain) <= 30 {
		return plain
	}
	return fmt.Sprintf("%.30s-%.4x", plain, sha256.Sum256([]byte(name)))
}

// rubyString quotes so that Ruby expands nothing.
func rubyString(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}

// script returns an embedded script with Unix line ends, even if it was checked out on Windows.
func script(name string) string {
	text, _ := files.ReadFile(name) // it is embedded
	return strings.ReplaceAll(string(text), "\r", "")
}

// write generates the Vagrantfile, and what it refers to.
func (c *Config) write() error {
	data := struct {
		Box, BoxURL string
		Guests      []guest
	}{Box: c.Box, Guests: []guest{c.benchGuest()}}
	if filepath.IsAbs(c.Box) || strings.Contains(c.Box, "://") {
		data.Box, data.BoxURL = fmt.Sprintf("cepbench-%.8x", sha256.Sum256([]byte(c.Box))), c.Box
	}
	for _, engine := range c.Engines {
		data.Guests = append(data.Guests, c.engineGuest(engine))
	}
	var text strings.Builder
	t := template.Must(template.New("").Funcs(template.FuncMap{"ruby": rubyString}).Parse(script("Vagrantfile.tmpl")))
	if err := t.Execute(&text, data); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(c.Dir, keysFolder), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(c.Dir, "provision.sh"), []byte(script("provision.sh")), 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.Dir, "Vagrantfile"), []byte(text.String()), 0o600)
}
