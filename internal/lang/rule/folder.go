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

// A Folder is what could be read of a folder of rules. Files are identified by their base names.
type Folder struct {
	// Rules are the valid rules. If two have the same name, both are left out.
	Rules []*Rule

	// File maps each rule's name to its file. A duplicated name maps to the first one.
	File map[string]string

	// FileErrors has the errors of each file that has any.
	FileErrors map[string]error

	// Texts are the paths that rules name under `text`, which may lie elsewhere.
	Texts []string

	unreadable string // the names and contents of the YAML files with errors, joined
}

// Errors lists the errors in the order of their files.
func (f *Folder) Errors() (list []error) {
	for _, file := range slices.Sorted(maps.Keys(f.FileErrors)) {
		list = append(list, f.FileErrors[file])
	}
	return list
}

// MayHide reports whether a YAML file with errors mentions the name, or has it as its file
// name. A rule of that name may have moved into that file, so it must not be taken as deleted.
func (f *Folder) MayHide(name string) bool { return strings.Contains(f.unreadable, name) }

// Scan is Load for a folder in which one file's errors do not affect the others, and which
// may be empty. It fails only if the folder cannot be listed.
func Scan(dir string) (*Folder, error) {
	var l loader
	fileErrors, err := l.folder(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{File: map[string]string{}, FileErrors: fileErrors, Texts: l.textFiles, unreadable: l.unreadable}
	for _, r := range l.rules {
		f.File[r.Name] = filepath.Base(l.origins[r.Name].file)
		if !slices.Contains(l.duplicates, r.Name) {
			f.Rules = append(f.Rules, r)
		}
	}
	return f, nil
}

// notRules are the extensions of other files that people keep in a folder of rules.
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
func (l *loader) folder(dir string) (fileErrors map[string]error, err error) {
	paths, err := Files(dir)
	fileErrors = map[string]error{}
	load := func(path string) bool {
		before := len(l.errs)
		l.file(path)
		if len(l.errs) > before {
			fileErrors[filepath.Base(path)] = errors.Join(l.errs[before:]...)
		}
		return len(l.errs) == before
	}
	for _, path := range paths {
		if isYAML(path) && !load(path) {
			text, _ := yamlfile.ReadText(path)
			l.unreadable += stem(path) + "\n" + text + "\n"
		}
	}
	for _, path := range paths {
		// A file that is mentioned in YAML with errors may be that rule's text, and not a rule itself.
		if !isYAML(path) && !slices.Contains(l.textFiles, path) && !strings.Contains(l.unreadable, filepath.Base(path)) {
			load(path)
		}
	}
	return fileErrors, err
}
