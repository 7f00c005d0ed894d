package scenario

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"cepbench/cepws"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/lang/eventfile"
)

// An eventFile is the value of the key `file`.
type eventFile struct {
	path    string
	options eventfile.Options
}

// readFile reads a path, or a path with the options of an event file.
func readFile(n *yamlfile.Node) eventFile {
	if !n.IsMap() {
		return eventFile{path: readName(n)}
	}
	m := n.Map("path", "type_column", "time_column", "id_column", "time_format")
	f := eventFile{path: readName(m.Need("path")), options: eventfile.Options{
		TypeColumn: m.Get("type_column").Text(),
		TimeColumn: m.Get("time_column").Text(),
		IDColumn:   m.Get("id_column").Text(),
	}}
	if format := m.Get("time_format"); format != nil {
		f.options.TimeFormat = format.Enum(eventfile.TimeFormats...)
	}
	return f
}

// openFile puts the event file into the plan, and returns its types.
func (d *draft) openFile() []cepws.EventType {
	if d.file.path == "" {
		return nil
	}
	path, options := d.loader.path(d.file.path), d.file.options
	if _, err := os.Stat(path); err != nil {
		d.entry.get("file").Errorf("there is no file %s", path)
		return nil
	}
	for _, r := range d.Rules {
		options.Types = append(options.Types, r.ReadTypes()...)
	}
	d.Plan.File = d.loader.eventFile(path, options)
	if d.Plan.File == nil {
		return nil
	}
	if d.Plan.File.Len() == 0 {
		d.entry.get("file").Errorf("%s has no events", path)
		return nil
	}
	if d.Plan.Rate == 0 {
		d.fitToFile()
	}
	return d.Plan.File.Types
}

// eventFile reads each file once for all steps that declare the same types.
func (l *loader) eventFile(path string, o eventfile.Options) *eventfile.File {
	if path == "-" {
		path = "./-"
	}
	key := fmt.Sprintf("%q %q", path, o)
	if f, done := l.files[key]; done {
		return f
	}
	f, err := eventfile.Open(context.Background(), o, path)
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
		at.Errorf("the file ends after %v, within the warm-up; shorten that, lower the speed, or loop the file with rate", whole)
	case given && d.Duration <= rest:
		if d.Duration < rest {
			d.loader.note(fmt.Sprintf("%s: at speed %s the step ends before the file does", d.file.path, number(d.Plan.Speed)))
		}
	case rest > maxDuration:
		at.Errorf("at this speed the file takes over 7 days; set a higher speed, a rate or a duration")
	default:
		d.Duration = rest
	}
	d.Plan.Length = d.Warmup + d.Duration
}
