package native

import (
	"slices"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// A filter is from without a window. It has no state.
type filter struct {
	*program
	declared map[string]kind // any other field is a string
}

func newFilter(r *rule.Rule, out *output) *filter {
	f := &filter{compile(r, out), map[string]kind{}}
	for _, decl := range r.Types[0].Fields {
		f.declared[decl.Name] = kinds[decl.Type]
	}
	return f
}

func (*filter) deadline() int64 { return never }
func (*filter) fire(int64)      {}

func (f *filter) add(e *cepws.Event, input int, key string) bool {
	switch {
	case !f.fits(0, f.read(e, input).row):
	case f.rule.EmitAll:
		f.out.send(f.rule.Name, e.Time, key, []int64{e.Seq}, f.copyFields(e.Fields))
	default:
		f.report(e.Time, key, []int64{e.Seq})
	}
	return true
}

func (f *filter) copyFields(given []cepws.Field) []cepws.Field {
	given = firstOfEachName(given)
	fields := f.out.fields.take(len(given))[:0]
	for _, g := range given {
		k := f.declared[g.Name]
		if v := parseValue(k, g.Value); !v.isNull() && rule.Copied(g.Name) {
			fields = append(fields, cepws.Field{Name: g.Name, Value: f.out.format(k, v)})
		}
	}
	return fields
}

// firstOfEachName drops each field whose name has occurred before. It allocates nothing
// in the usual case of a short list without repeats.
func firstOfEachName(fields []cepws.Field) []cepws.Field {
	repeats := len(fields) > 32 // too many to compare in pairs
	for i := 1; i < len(fields) && !repeats; i++ {
		repeats = slices.ContainsFunc(fields[:i], func(f cepws.Field) bool { return f.Name == fields[i].Name })
	}
	if !repeats {
		return fields
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(fields), func(f cepws.Field) bool {
		repeated := seen[f.Name]
		seen[f.Name] = true
		return repeated
	})
}

// utility is the estimate for filters and windows: 1 if the event passes `where`, else 0.
func (p *program) utility(e *cepws.Event, input int, _ string) float64 {
	if p.fits(0, p.read(e, input).row) {
		return 1
	}
	return 0
}
