package catalog_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cepbench/engines"
	"cepbench/engines/catalog"
)

func load(t *testing.T, text string) (*catalog.Catalog, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "engines.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c := catalog.New(engines.Kinds())
	return c, c.AddFile(path)
}

func TestAVariantAddsToItsBaseAndLeavesItAlone(t *testing.T) {
	c, err := load(t, `
slow: {base: passthrough, settings: {delay: 2ms, rate: 5}, env: {A: 1}}
slower: {base: Slow, settings: {delay: 3ms}, env: {B: two words}}`)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"passthrough": "host passthrough",
		"slow":        "host passthrough --set delay=2ms --set rate=5 A=1",
		"SLOWER":      "host passthrough --set delay=3ms --set rate=5 A=1 B=two words",
	} {
		target, err := c.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		command, err := target.Command(t.Context(), io.Discard)
		if got := strings.Join(slices.Concat(command.Args[1:], command.Env), " "); err != nil || got != want {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestEveryFaultOfAnEnginesFileHasItsLine(t *testing.T) {
	_, err := load(t, `native: {base: passthrough}
a: {base: nativ}
b: {base: native, url: "http://127.0.0.1:1"}
c: {url: "ftp://127.0.0.1/"}
d: {command: [x], settings: {a: b}}
e: {base: native, jvm_flags: -Xmx1g}
f: {base: native, settings: {colour: red}}
g: {comand: x}`)
	if err == nil {
		t.Fatal("no error")
	}
	lines := strings.Split(err.Error(), "\n")
	for i, want := range []string{"taken", "native", "exactly one", "not an http", "goes with base", "JVM", "colour", "command"} {
		if at := "engines.yaml:" + string(rune('1'+i)) + ":"; i >= len(lines) || !strings.Contains(lines[i], at) || !strings.Contains(lines[i], want) {
			t.Fatalf("want %s and %q in line %d of:\n%v", at, want, i+1, err)
		}
	}
}
