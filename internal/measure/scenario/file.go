package scenario

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"cepbench/cepws"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/lang/eventfile"
)

// An eventFile is the value of the key `file`.
type eventFile struct {
	paths   []string // read as one stream
	options eventfile.Options
}

func (f eventFile) name() string { return strings.Join(f.paths, ", ") }

// readFile reads a path, or one or more paths with the options of an event file.
func readFile(n *yamlfile.Node) eventFile {
	if !n.IsMap() {
		return eventFile{paths: []string{readName(n)}, options: eventfile.Options{InYAML: true}}
	}
	m := n.Map("path", "type_column", "time_column", "id_column", "type", "columns", "time_format", "zone", "decimal_mark")
	f := eventFile{options: eventfile.Options{
		InYAML:      true,
		TypeColumn:  m.Get("type_column").Text(),
		TimeColumn:  strings.Join(m.Get("time_column").Texts(), ","),
		IDColumn:    m.Get("id_column").Text(),
		Type:        m.Get("type").Text(),
		Columns:     m.Get("columns").Texts(),
		TimeFormat:  m.Get("time_format").Text(),
		Zone:        m.Get("zone").Text(),
		DecimalMark: m.Get("decimal_mark").Text(),
	}}
	if err := f.options.Check(); err != nil {
		n.Errorf("%v", err)
		return eventFile{}
	}
	paths := m.Need("path")
	for _, path := range paths.List() {
		f.paths = append(f.paths, readName(path))
	}
	if f.paths == nil {
		paths.Errorf("name at least one file")
	}
	return f
}

// openFile puts the event file into the plan, and returns its types.
func (d *draft) openFile() []cepws.EventType {
	if len(d.file.paths) == 0 || slices.Contains(d.file.paths, "") {
		return nil
	}
	var paths []string
	for _, name := range d.file.paths {
		path := d.loader.path(name)
		if _, err := os.Stat(path); err != nil {
			d.entry.get("file").Errorf("there is no file %s", path)
			return nil
		}
		paths = append(paths, path)
	}
	d.Plan.File = d.loader.eventFile(paths, d.file.options.For(d.Rules))
	if d.Plan.File == nil {
		return nil
	}
	if d.Plan.File.Len() == 0 {
		d.entry.get("file").Errorf("%s has no events", strings.Join(paths, ", "))
		return nil
	}
	if d.Plan.Rate == 0 {
		d.fitToFile()
	}
	return d.Plan.File.Types
}

// eventFile reads each file once for all steps that declare the same types.
func (l *loader) eventFile(paths []string, o eventfile.Options) *eventfile.File {
	key := fmt.Sprintf("%q %#v", paths, o)
	if f, done := l.files[key]; done {
		return f
	}
	f, err := eventfile.Open(l.ctx, o, paths...)
	if err == nil {
		_, err = f.Times() // the plan searches them
	}
	if err != nil {
		l.files[key] = nil
		l.fail(err)
		return nil
	}
	l.files[key] = f
	for _, note := range f.Notes {
		l.note(note)
	}
	return f
}

// fitToFile ends a step with its file, unless a shorter duration is given. Such a
// step has no warm-up unless one is given.
func (d *draft) fitToFile() {
	o := d.loader.overrides
	if d.entry.get("warmup") == nil && o.Warmup == nil {
		d.Warmup = 0
	}
	whole := d.Plan.DueAt(d.Plan.File.Last).Truncate(time.Millisecond) + time.Millisecond
	given, rest := d.entry.get("duration") != nil || o.Duration != nil, whole-d.Warmup
	at := cmp.Or(d.entry.get("speed"), d.entry.get("file"))
	switch {
	case rest <= 0:
		at.Errorf("the file ends after %v, within the warm-up; shorten that, lower the speed, or give a rate", whole)
	case given && d.Duration <= rest:
		if d.Duration < rest {
			d.loader.note(fmt.Sprintf("%s: at speed %s the step ends before the file does", d.file.name(), number(d.Plan.Speed)))
		}
	case rest > maxDuration:
		at.Errorf("at this speed the file takes over 7 days; set a higher speed, a rate or a duration")
	default:
		d.Duration = rest
	}
	d.Plan.Length = d.Warmup + d.Duration
}
