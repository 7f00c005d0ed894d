package catalog_test

import (
	"fmt"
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

func TestAVariantNamesItsJarsAndOptions(t *testing.T) {
	c, err := load(t, `
a:
  base: flink
  version: 2.10
  dependencies: [g:same-version, g:b:1]
  settings:
    options: {state.backend: {type: rocksdb}, pipeline.jars: [x, y], kept: 1}
b: {base: a, dependencies: g:b:2, settings: {options: {state.backend.type: forst}}}
c: {base: a, settings: {options: "x=1;y=2"}}`)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"a": "{2.10 [g:same-version g:b:1] []} map[options.kept:1 options.pipeline.jars:x;y options.state.backend.type:rocksdb]",
		"b": "{2.10 [g:same-version g:b:2] []} map[options.kept:1 options.pipeline.jars:x;y options.state.backend.type:forst]",
		"c": "{2.10 [g:same-version g:b:1] []} map[options:x=1;y=2]",
	} {
		target, err := c.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(target.Kind.Jars, target.Options.Settings); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestABadVariantIsRefusedBeforeAnyBuild(t *testing.T) {
	for definition, want := range map[string]string{
		"{base: native, version: 1}":                     "builds for the JVM",
		"{base: java-passthrough, version: 1}":           "no other version",
		"{exec: x, dependencies: [g:a:1]}":               "goes with base",
		"{base: esper, version: '8</a>'}":                "not a version, such as 9.",
		"{base: esper, dependencies: [rocksdb]}":         "GROUP:ARTIFACT:VERSION",
		"{base: esper, dependencies: [missing.jar]}":     "cannot be read as a jar",
		"{base: esper, settings: {lockng: true}}":        "locking",
		"{base: flink, settings: {parallelism: {a: 1}}}": "single value",
	} {
		if _, err := load(t, "v: "+definition); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", definition, err, want)
		}
	}
}
