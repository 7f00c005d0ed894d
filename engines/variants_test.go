package engines_test

import (
	"slices"
	"testing"

	"cepbench/cepws"
	"cepbench/engines"
	"cepbench/engines/catalog"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/lang/rule"
	"cepbench/internal/testkit/testenv"
)

// variant returns the engine that a definition of an engines file describes.
func variant(t *testing.T, definition string) *catalog.Target {
	t.Helper()
	testenv.Tool(t, "java")
	testenv.Tool(t, "mvn")
	c, f := catalog.New(engines.Kinds()), yamlfile.Parse("engines.yaml", []byte("v: "+definition))
	c.Add(f.Doc())
	if err := f.Err(); err != nil {
		t.Fatal(err)
	}
	target, err := c.Find("v")
	if err != nil {
		t.Fatal(err)
	}
	target.Options.JVMFlags = append(target.Options.JVMFlags, "-XX:TieredStopAtLevel=1")
	return target
}

func TestAnotherVersionRunsAndIsReported(t *testing.T) {
	for name, version := range map[string]string{"esper": "8.9.0", "drools": "9.44.0.Final", "flink": "2.2.1"} {
		t.Run(name, func(t *testing.T) {
			target := variant(t, "{base: "+name+", version: "+version+"}")
			in, err := target.Start(t.Context(), t.Output())
			if err != nil {
				t.Fatal(err)
			}
			defer in.Stop()
			if in.Info.Version != version {
				t.Errorf("it reports %s", in.Info.Version)
			}
			checkListedSettings(t, target.Kind, in.Info.Settings)
			exchange, _ := rule.Builtin("exchange")
			deploy, _, err := in.Translate(exchange)
			if err == nil {
				_, err = in.Deploy(t.Context(), deploy)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// checkListedSettings holds the list that `cepbench engines NAME` prints against the wrapper's own defaults.
func checkListedSettings(t *testing.T, kind catalog.Kind, reported []cepws.Field) {
	t.Helper()
	for _, s := range kind.Settings {
		if !slices.Contains(reported, cepws.Field{Name: s.Name, Value: s.Default}) {
			t.Errorf("%s=%s is not among %v", s.Name, s.Default, reported)
		}
	}
}
