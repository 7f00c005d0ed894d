package eventfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cepbench/cepws"
)

// A builder turns rows of text into a File.
type builder struct {
	name    string
	options Options
	isTable bool
	file    *File
	ctx     context.Context
	parts   []*part
	rows    int
	broken  error

	faults  []fault
	stopped bool

	declaredNames []string
	nameIndexes   map[string]int
	types         map[string]*seenType
	typeOrder     []*seenType
	hasID         bool

	times   timeReader
	numbers numberReader
	packed  []byte
}

// A position is a line, from 1, and a column's index and name. Zero values stand
// for the whole file or line.
type position struct {
	line, column int
	name         string
}

type fault struct {
	position
	cause string
}

// A seenType gathers what the file holds for one type of event.
type seenType struct {
	name   string
	index  int
	fields map[int]*seenField // by the index of their names
	order  []*seenField
}

type seenField struct {
	name     string
	declared cepws.FieldType // "" if no rule declares it
	fits     typeSet
	hasValue bool
}

func newBuilder(ctx context.Context, name string, o Options) (*builder, error) {
	b := &builder{name: name, options: o, ctx: ctx, file: &File{spool: &spool{sizes: defaultSizes}}, nameIndexes: map[string]int{}, types: map[string]*seenType{}}
	if o.TimeFormat != "" {
		i := findColumn(TimeFormats, o.TimeFormat)
		if i < 0 {
			return nil, fmt.Errorf("unknown time format %q; the choices are %s", o.TimeFormat, strings.Join(TimeFormats, ", "))
		}
		b.times.format = TimeFormats[i]
	}
	for _, t := range o.Types {
		for _, f := range t.Fields {
			b.declaredNames = append(b.declaredNames, f.Name)
		}
	}
	for _, f := range o.Fields {
		b.declaredNames = append(b.declaredNames, f.Name)
	}
	slices.Sort(b.declaredNames)
	b.declaredNames = slices.Compact(b.declaredNames)
	return b, nil
}

func (b *builder) fail(at position, format string, args ...any) {
	if len(b.faults) > maxFaults {
		return
	}
	b.faults = append(b.faults, fault{at, fmt.Sprintf(format, args...)})
	if len(b.faults) == maxFaults {
		b.refuse(at.line, fmt.Sprintf("stopped reading after %d faults", maxFaults))
	}
}

// refuse records a fault after which reading on makes no sense.
func (b *builder) refuse(line int, cause string) {
	b.fail(position{line: line}, "%s", cause)
	b.stopped = true
}

// addRow checks and stores one event. Cells missing at the end are empty.
func (b *builder) addRow(line int, l *layout, cells []string) {
	size := 0
	cell := func(i int) (string, position) {
		if i < 0 {
			return "", position{}
		}
		at := position{line, i, l.names[i]}
		if i >= len(cells) {
			return "", at
		}
		if err := CheckText(cells[i]); err != nil {
			b.fail(at, "%v", err)
		}
		size += len(at.name) + len(cells[i])
		return cells[i], at
	}
	t := b.seenType(cell(l.typ))
	text, at := cell(l.time)
	time, err := b.times.read(text, at)
	if err != nil {
		b.fail(at, "%v", err)
	}
	id, _ := cell(l.id)
	b.hasID, b.packed = b.hasID || id != "", appendHead(b.packed[:0], time, t.index, id)
	for _, c := range l.fields {
		text, at := cell(c.index)
		b.addField(b.seenField(t, c.name), c.name, text, at)
	}
	switch {
	case size > maxEventBytes:
		b.fail(position{line: line}, "the event is larger than the limit of 1 MiB")
	case b.rows == maxEvents:
		b.refuse(line, "there are more events than the limit of 100,000,000")
	case b.faults == nil:
		b.rows++
		b.broken = cmp.Or(b.parts[len(b.parts)-1].rows.add(record(b.packed)), b.ctx.Err())
		b.stopped = b.stopped || b.broken != nil
	}
}

func (b *builder) addField(f *seenField, name int, text string, at position) {
	if text == "" {
		return
	}
	unsettled := 0
	switch f.declared {
	case "":
		f.fits = f.fits.narrow(text)
	case cepws.String:
	default:
		value, flag, ok := b.numbers.typed(f.declared, text, at)
		if !ok {
			b.fail(at, "%s", misfit(text, f.declared))
		}
		text, unsettled = value, flag
	}
	if text != "" {
		f.hasValue, b.packed = true, appendField(b.packed, name<<tagBits|unsettled, text)
	}
}

func (b *builder) seenType(name string, at position) *seenType {
	if name == "" {
		b.fail(at, "the type is empty")
	}
	t := b.types[name]
	if t == nil {
		if len(b.types) == maxTypes {
			b.refuse(at.line, fmt.Sprintf("%s has more types than the limit of 10,000; is it the right column?", quote(at.name)))
		}
		t = &seenType{name: strings.Clone(name), index: len(b.types), fields: map[int]*seenField{}}
		b.types[t.name], b.typeOrder, b.file.types = t, append(b.typeOrder, t), append(b.file.types, t.name)
	}
	return t
}

// strictness ranks declarations: where rules disagree, the highest holds.
var strictness = []cepws.FieldType{"", cepws.String, cepws.Float, cepws.Int, cepws.Bool}

func (b *builder) seenField(t *seenType, name int) *seenField {
	f := t.fields[name]
	if f != nil {
		return f
	}
	f = &seenField{name: b.file.names[name], fits: anyType}
	for _, declared := range b.options.Types {
		for _, d := range declared.Fields {
			if declared.Name == t.name && d.Name == f.name && slices.Index(strictness, d.Type) > slices.Index(strictness, f.declared) {
				f.declared = d.Type
			}
		}
	}
	for _, d := range b.options.Fields {
		if d.Name == f.name {
			f.declared = d.Type
		}
	}
	t.fields[name], t.order = f, append(t.order, f)
	return f
}

func (b *builder) finish() (*File, error) {
	b.file.clock = b.times.settle(b.fail)
	b.file.decimalMark = b.numbers.settle(b.fail)
	if b.options.IDColumn != "" && !b.hasID && b.rows > 0 {
		b.fail(position{}, "no event has an ID under %q", b.options.IDColumn)
	}
	if b.faults != nil {
		return nil, b.err()
	}
	for _, t := range b.typeOrder {
		found := cepws.EventType{Name: t.name}
		for _, f := range t.order {
			if f.hasValue || f.declared != "" {
				found.Fields = append(found.Fields, cepws.FieldDecl{Name: f.name, Type: cmp.Or(f.declared, f.fits.narrowest())})
			}
		}
		b.file.Types = append(b.file.Types, found)
	}
	if err := b.arrange(); err != nil {
		b.file.Close()
		return nil, err
	}
	b.file.times = sync.OnceValues(b.file.readTimes)
	b.noteOrder()
	b.noteAbsences()
	return b.file, nil
}

func (b *builder) err() error {
	slices.SortStableFunc(b.faults, func(x, y fault) int { return cmp.Compare(x.line, y.line) })
	var errs []error
	for _, f := range b.faults {
		where := b.name
		if f.line > 0 {
			where += fmt.Sprintf(":%d", f.line)
		}
		if f.name != "" && b.isTable {
			where += fmt.Sprintf(": column %d (%s)", f.column+1, quote(f.name))
		} else if f.name != "" {
			where += ": key " + quote(f.name)
		}
		errs = append(errs, fmt.Errorf("%s: %s", where, f.cause))
	}
	return errors.Join(errs...)
}
