package scratch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileAvoidsATmpfsUnlessTMPDIRNamesIt(t *testing.T) {
	const tmpfs = "/dev/shm"
	disk := t.TempDir()
	for name, c := range map[string]struct{ tmpdir, usual, onDisk, want string }{
		"by default":           {"", tmpfs, disk, disk},
		"chosen by the user":   {tmpfs, tmpfs, disk, tmpfs},
		"no disk can be used":  {"", tmpfs, filepath.Join(disk, "absent"), tmpfs},
		"the usual is on disk": {"", ".", disk, "."},
	} {
		t.Setenv("TMPDIR", c.tmpdir)
		f, err := create(c.usual, c.onDisk, "cepbench-test-")
		if err != nil {
			t.Fatal(err)
		}
		f.Close()
		os.Remove(f.Name())
		if got := filepath.Dir(f.Name()); got != c.want {
			t.Errorf("%s: the file is in %s, want %s", name, got, c.want)
		}
	}
}
