package engines_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cepbench/engines"
)

// The bench must treat a known engine like any URL, and so may not know one by name.
func TestNoCodeOutsideThisFolderNamesAnEngine(t *testing.T) {
	var names []string
	for _, kind := range engines.Kinds() {
		if kind.Name != engines.Passthrough { // also the name of a scenario
			names = append(names, kind.Name)
		}
	}
	named := regexp.MustCompile(`(?i)\b(` + strings.Join(names, "|") + `)\b`)
	files := 0
	for _, dir := range []string{"cepws", "cmd", "driverws", "emitter", "evaluator", "internal", "resultws", "scripts", "vm"} {
		err := filepath.WalkDir(filepath.Join("..", dir), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "enginetest") {
				return err
			}
			source, err := os.ReadFile(path)
			var s scanner.Scanner
			s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
			for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
				if name := named.FindString(text); name != "" {
					t.Errorf("%s names %s", path, name)
				}
			}
			files++
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if files == 0 {
		t.Error("no source was read")
	}
}
