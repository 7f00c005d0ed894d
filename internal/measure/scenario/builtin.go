package scenario

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"cepbench/internal/base/yamlfile"
)

//go:embed builtin/*.yaml
var builtins embed.FS

// A Summary names a built-in scenario.
type Summary struct{ Name, Description string }

// Builtins lists the built-in scenarios, by name.
func Builtins() []Summary {
	var all []Summary
	for _, name := range BuiltinNames() {
		s, err := Load(context.Background(), name, Overrides{})
		if err != nil {
			panic(err) // the file is part of the program
		}
		all = append(all, Summary{s.Name, s.Description})
	}
	return all
}

// BuiltinNames lists only their names.
func BuiltinNames() []string {
	var names []string
	files, _ := builtins.ReadDir("builtin")
	for _, f := range files {
		names = append(names, strings.TrimSuffix(f.Name(), ".yaml"))
	}
	return names
}

// find returns a scenario's file name and text. A built-in name comes before a
// file of that name, so that it means the same in every folder.
func find(nameOrPath string) (name, text string, err error) {
	name = strings.ToLower(nameOrPath) + ".yaml"
	if data, err := builtins.ReadFile("builtin/" + name); err == nil {
		return name, string(data), nil
	}
	text, err = yamlfile.ReadText(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, `./\`) {
		err = fmt.Errorf("%q is neither a built-in scenario nor a file; %s", nameOrPath, yamlfile.Suggest(nameOrPath, BuiltinNames()))
	}
	return nameOrPath, text, err
}

// Tour returns latency, pollution and load, with steps so short that all of them
// take under 45 seconds.
func Tour(o Overrides) ([]*Scenario, error) {
	var tour []*Scenario
	for _, stop := range []struct {
		name             string
		warmup, duration time.Duration
	}{
		{"latency", time.Second, 4 * time.Second},
		{"pollution", time.Second / 2, 2 * time.Second},
		{"load", time.Second / 2, 2 * time.Second},
	} {
		short := o
		short.Warmup, short.Duration = cmp.Or(o.Warmup, &stop.warmup), cmp.Or(o.Duration, &stop.duration)
		s, err := Load(context.Background(), stop.name, short)
		if err != nil {
			return nil, err
		}
		if s.Repeats == UntilDecided {
			s.Repeats = OnePass
		}
		tour = append(tour, s)
	}
	return tour, nil
}
