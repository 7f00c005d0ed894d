package serve

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"cepbench/internal/rule"
	"cepbench/internal/soap"
)

// pollEvery is how often the folder is looked at. Polling also works on network shares,
// and through the links with which containers get their files.
const pollEvery = 200 * time.Millisecond

// A folder is what is known of the folder of rules.
type folder struct {
	dir   string
	texts []string

	// seen is its outline at the last look, and read that when it was last read.
	seen, read string

	problems []error
	retry    bool // a change failed for no fault of its own
}

// outline changes when a file does.
func (f *folder) outline() string {
	var text strings.Builder
	paths, err := rule.Files(f.dir)
	fmt.Fprintln(&text, err)
	for _, path := range append(paths, f.texts...) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&text, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}

// poll reads the folder once it has changed and then stood still, so that a file which is
// half written, or gone while an editor saves it, is not taken for the user's word.
func (b *rulebook) poll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	f, due := &b.folder, false
	if f.dir != "" {
		last := f.seen
		f.seen = f.outline()
		due = f.seen == last && (f.seen != f.read || f.retry && b.core.Status().Down == "")
	}
	if due {
		b.readFolder(nil)
	}
	if due || b.unsaved != nil {
		_ = b.save() // it is logged, shown and tried again
	}
}

// readFolder applies what has changed in the folder. stopped holds the stored rules that do
// not run yet, and loses those that the folder replaces or removes.
func (b *rulebook) readFolder(stopped map[string]*entry) {
	f := &b.folder
	if f.dir == "" {
		return
	}
	f.read, f.problems, f.retry = f.outline(), nil, false
	found, err := rule.Scan(f.dir)
	if err != nil {
		f.problems = []error{fmt.Errorf("%w; the rules stay as they are", err)}
		return
	}
	f.texts = found.Texts
	for _, file := range slices.Sorted(maps.Keys(found.Faults)) {
		f.problems = append(f.problems, found.Faults[file])
	}
	for _, name := range slices.Sorted(maps.Keys(b.state.Rules)) {
		// A rule may still be in a file that cannot be read.
		if e := b.state.Rules[name]; e.File != "" && found.File[name] == "" && found.Faults[e.File] == nil {
			b.leftFolder(name, e, stopped)
		}
	}
	for _, r := range found.Rules {
		file, sum := found.File[r.Name], digest(r)
		if e := b.state.Rules[r.Name]; e != nil && e.Digest == sum {
			e.File = file
		} else if e, _, err := b.put(r, file); f.check(file, err) {
			e.File, e.Digest, e.Deployed = file, sum, false
			delete(stopped, r.Name)
		}
	}
}

func (b *rulebook) leftFolder(name string, e *entry, stopped map[string]*entry) {
	switch {
	case e.Rule == nil || e.Deployed:
	case stopped[name] != nil:
		e.Rule = nil
		delete(stopped, name)
	default:
		if _, err := b.remove(name); !b.folder.check(e.File, err) {
			return
		}
	}
	e.File, e.Digest = "", ""
}

// check reports whether a change was made, and otherwise records why not.
func (f *folder) check(file string, err error) bool {
	if err != nil {
		f.problems, f.retry = append(f.problems, fmt.Errorf("%s: %w", file, err)), f.retry || !soap.Refused(err)
	}
	return err == nil
}
