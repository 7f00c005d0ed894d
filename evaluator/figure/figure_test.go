package figure

import (
	"os"
	"strings"
	"testing"
)

func TestEveryFigureIsDistinctAndInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reports.md")
	if err != nil {
		t.Fatal(err)
	}
	_, listed, _ := strings.Cut(string(manual), "# Figures\n")
	seen := map[string]bool{}
	for _, f := range All() {
		if !strings.Contains(listed, "`"+f.Name+"`") {
			t.Errorf("docs/reports.md does not list %s", f.Name)
		}
		for kind, name := range map[string]string{"name": f.Name, "heading": f.Heading, "column": f.Column, "path": f.Path} {
			if name == "" || seen[kind+name] {
				t.Errorf("the %s %q of %s is empty or taken", kind, name, f.Name)
			}
			seen[kind+name] = true
		}
	}
}
