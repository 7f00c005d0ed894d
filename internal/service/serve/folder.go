package serve

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"cepbench/internal/base/errkind"
	"cepbench/internal/lang/rule"
)

// pollEvery is how often the folder is looked at. Polling also works on network shares,
// and through the links with which containers get their files.
const pollEvery = 200 * time.Millisecond

// A folder is what is known of the folder of rules.
type folder struct {
	dir   string
	texts []string

	// seen is its outline at the last poll, and read is its outline when its files were last read.
	seen, read outline
	restless   int // polls in a row at which it had changed

	problems []error
	retry    bool // a change failed because of the engine, and is to be tried again
}

// An outline changes when a file does.
type outline map[string]os.FileInfo

func (f *folder) outline() outline {
	paths, err := rule.Files(f.dir)
	if err == nil {
		paths = append(paths, f.dir)
	}
	o := outline{}
	for _, path := range append(paths, f.texts...) {
		if info, err := os.Stat(path); err == nil {
			o[path] = info
		}
	}
	return o
}

func (o outline) equal(other outline) bool {
	return maps.EqualFunc(o, other, func(a, b os.FileInfo) bool {
		return a.IsDir() && b.IsDir() || os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
	})
}

// changed reports a change only once two polls have seen the same, so that a file which is half
// written, or missing while an editor saves it, is not applied. A file that keeps changing delays
// the others by two seconds at most.
func (f *folder) changed() bool {
	last := f.seen
	f.seen = f.outline()
	if !f.seen.equal(last) && f.restless < 10 {
		f.restless++
		return false
	}
	f.restless = 0
	return !f.seen.equal(f.read)
}

func (b *rulebook) poll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	f := &b.folder
	due := f.dir != "" && (f.changed() || f.retry && f.restless == 0 && b.core.Up())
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
	f.texts, f.problems = found.Texts, found.Errors()
	for _, name := range slices.Sorted(maps.Keys(b.state.Rules)) {
		if e := b.state.Rules[name]; e.File != "" && found.File[name] == "" && found.FileErrors[e.File] == nil && !found.MayHide(name) {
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
		f.problems, f.retry = append(f.problems, fmt.Errorf("%s: %w", file, err)), f.retry || errkind.Of(err) != errkind.Input
	}
	return err == nil
}
