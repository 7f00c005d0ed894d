package esper_test

import (
	"os"
	"path/filepath"
	"testing"

	"cepbench/engines/catalog"
	"cepbench/engines/esper"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/kittest"
)

// One JVM serves the command line, by its URL.
func TestCommands(t *testing.T) {
	url := kittest.Start(t, esper.Kind(), catalog.Options{}).URL

	t.Run("the paper's rule is wrong, and right with the missing join", func(t *testing.T) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("../../examples/paper-esper")); err != nil {
			t.Fatal(err)
		}
		run := func() clitest.Outcome {
			return clitest.Run(t, "run", filepath.Join(dir, "scenario.yaml"), "--engine", url, "--db", filepath.Join(dir, "runs.db"), "--json")
		}
		run().Want(t, 1, `"verdict": "wrong"`, `"expected": 20`, `"correct": 20`, `"spurious": 380`)

		file := filepath.Join(dir, "exchange.epl")
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, append(text, "and two._id = one._id"...), 0o644); err != nil {
			t.Fatal(err)
		}
		// On a busy machine the verdict may be about speed, so only the counts are checked.
		mended := run()
		mended.Want(t, mended.Code, `"correct": 20`, `"spurious": 0`, `"missing": 0`)
	})
}
