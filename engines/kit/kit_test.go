package kit

import (
	"slices"
	"strings"
	"testing"

	"cepbench/engines/catalog"
)

func TestCommand(t *testing.T) {
	module := Module{MainClass: "Main", JVMFlags: []string{"-Dm=1"}}
	for variant, flags := range map[string]string{
		"":             "-XX:+UseG1GC -Xms2g -Xmx2g -XX:+ExitOnOutOfMemoryError -Dm=1",
		"-XX:+UseZGC":  "-Xms2g -Xmx2g -XX:+ExitOnOutOfMemoryError -Dm=1 -XX:+UseZGC",
		"-Xmx1g -Dm=2": "-XX:+UseG1GC -XX:+ExitOnOutOfMemoryError -Dm=1 -Xmx1g -Dm=2",
	} {
		options := catalog.Options{JVMFlags: strings.Fields(variant), Settings: map[string]string{"b": "2", "a": "x y"}}
		got := command(&catalog.Kind{}, module, "", options).Args
		want := slices.Concat([]string{"java"}, strings.Fields(flags), []string{"-cp", "*", "Main", "--set", "a=x y", "--set", "b=2"})
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheLargestHeapFollowsTheLoad(t *testing.T) {
	for memory, want := range map[int64]string{0: "-Xmx2g", 1 << 30: "-Xmx2g", 5<<30 + 1: "-Xmx6g"} {
		if got := command(&catalog.Kind{}, Module{}, "", catalog.Options{Memory: memory}).Args; !slices.Contains(got, want) {
			t.Errorf("%d bytes: got %q, want %s", memory, got, want)
		}
	}
}

func TestAMapStaysOffTheCommandLine(t *testing.T) {
	kind := &catalog.Kind{Settings: []catalog.Setting{{Name: "options", Map: true}}}
	got := command(kind, Module{}, "", catalog.Options{Settings: map[string]string{"options": "a=hunter2", "options.b": "hunter3"}})
	want := []string{"CEPBENCH_SET_1=options=a=hunter2", "CEPBENCH_SET_2=options.b=hunter3"}
	if strings.Contains(strings.Join(got.Args, " "), "hunter") || !slices.Equal(got.Env, want) {
		t.Errorf("got %+v", got)
	}
}
