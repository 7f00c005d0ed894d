package rule

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cepbench/internal/base/yamlfile"
)

// A Folder is what could be read of a folder of rules. Files go by their base names.
type Folder struct {
	// Rules are the sound ones, without those whose name occurs twice.
	Rules []*Rule

	// File gives the file of each name, also of one that occurs twice.
	File map[string]string

	// Faults are by file.
	Faults map[string]error

	// Texts are the paths that rules name under `text`, which may lie elsewhere.
	Texts []string

	faulty string
}

// Errors lists the faults in the order of their files.
func (f *Folder) Errors() (list []error) {
	for _, file := range slices.Sorted(maps.Keys(f.Faults)) {
		list = append(list, f.Faults[file])
	}
	return list
}

// MayHide reports whether a file that cannot be read mentions a name, or bears it. A rule
// that was moved there is not gone.
func (f *Folder) MayHide(name string) bool { return strings.Contains(f.faulty, name) }

// Scan is Load for a folder in which one file's faults do not spoil the others, and which
// may be empty. It fails only if the folder cannot be listed.
func Scan(dir string) (*Folder, error) {
	var l loader
	faults, err := l.folder(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{File: map[string]string{}, Faults: faults, Texts: l.used, faulty: l.faulty}
	for _, r := range l.rules {
		if f.File[r.Name] = filepath.Base(l.origins[r.Name].file); !slices.Contains(l.twice, r.Name) {
			f.Rules = append(f.Rules, r)
		}
	}
	return f, nil
}

// notRules are the extensions of what else people keep in a folder of rules.
var notRules = []string{"", "md", "txt", "csv", "tsv", "json", "jsonl", "ndjson", "log", "db", "html", "xml", "bak", "orig", "tmp", "swp", "out", "pid"}

// Files returns the paths of the files in a folder that may hold rules.
func Files(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		name := e.Name()
		if !e.IsDir() && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "#") && !strings.HasSuffix(name, "~") &&
			!slices.Contains(notRules, extension(name)) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

// folder reads YAML first, to learn which other files only serve as its text.
func (l *loader) folder(dir string) (faults map[string]error, err error) {
	paths, err := Files(dir)
	faults = map[string]error{}
	sound := func(path string) bool {
		before := len(l.errs)
		if l.file(path); len(l.errs) > before {
			faults[filepath.Base(path)] = errors.Join(l.errs[before:]...)
		}
		return len(l.errs) == before
	}
	for _, path := range paths {
		if isYAML(path) && !sound(path) {
			text, _ := yamlfile.ReadText(path)
			l.faulty += stem(path) + "\n" + text + "\n"
		}
	}
	for _, path := range paths {
		// A file that faulty YAML mentions must not pass for a rule of its own.
		if !isYAML(path) && !slices.Contains(l.used, path) && !strings.Contains(l.faulty, filepath.Base(path)) {
			sound(path)
		}
	}
	return faults, err
}
