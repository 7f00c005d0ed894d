package store

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPlainCopyOfAnOpenDatabaseHasEveryFinishedRun(t *testing.T) {
	s := tempStore(t)
	for _, id := range []string{"a", "b", "c"} {
		run := sampleRun(id)
		must(t, s.Begin(run))
		must(t, s.Finish(run))
	}
	data, err := os.ReadFile(s.Path())
	must(t, err)
	path := filepath.Join(t.TempDir(), "copy.db")
	must(t, os.WriteFile(path, data, 0o600))
	entries, err := openAt(t, path).List()
	if err != nil || len(entries) != 3 {
		t.Errorf("the copy has %d runs, want 3: %v", len(entries), err)
	}
}
