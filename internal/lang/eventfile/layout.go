package eventfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// A layout says what the columns of a table, or the keys of an object, are for.
type layout struct {
	names         []string
	typ, time, id int // column indexes; id may be -1
	fields        []column
}

// A column feeds the field whose name has that index in the store.
type column struct{ index, name int }

// fold makes names equal that differ only in letter case, spaces, - and _.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// findColumn returns the index of the name that is spelled like want, or else of
// the first that folds like it, or -1.
func findColumn(names []string, want string) int {
	if i := slices.Index(names, want); i >= 0 {
		return i
	}
	want = fold(want)
	return slices.IndexFunc(names, func(name string) bool { return name != "" && fold(name) == want })
}

// keyColumns finds the type, time and ID, and says which of them is missing.
func (o Options) keyColumns(names []string) (l *layout, missing []string) {
	find := func(role, given string, needed bool) int {
		i := findColumn(names, cmp.Or(given, role))
		if i < 0 && needed {
			missing = append(missing, fmt.Sprintf("%q for the %s (--%[2]s-column names another)", cmp.Or(given, role), role))
		}
		return i
	}
	l = &layout{typ: find("type", o.TypeColumn, true), time: find("time", o.TimeColumn, true), id: find("id", o.IDColumn, false)}
	return l, missing
}

// newLayout lays out names. Those from nested on come from a "fields" object: they
// are always fields, under exactly their names.
func (b *builder) newLayout(line int, names []string, nested int) *layout {
	l, missing := b.options.keyColumns(names[:nested])
	if missing != nil {
		b.fail(position{line: line}, "missing %s; found %s", strings.Join(missing, " and "), quoteSome(names[:nested]))
		return nil
	}
	if len(names) > maxNames {
		b.refuse(line, "there are more columns than the limit of 10,000")
		return nil
	}
	for _, name := range names {
		l.names = append(l.names, strings.Clone(name))
	}
	// A column goes by the rules' spelling of its name; a rule may also read the
	// type, time or ID as a field.
	declaredAs := map[int][]string{}
	for _, name := range b.declaredNames {
		if i := findColumn(names[:nested], name); i >= 0 && !slices.Contains(names[nested:], name) &&
			(names[i] == name || !slices.Contains(b.declaredNames, names[i])) {
			declaredAs[i] = append(declaredAs[i], name)
		}
	}
	seen := map[string]bool{}
	for i, name := range l.names {
		at, isKey := position{line, i, name}, i == l.typ || i == l.time || i == l.id
		if i == nested { // a nested field may share its name with the type, time or ID
			maps.DeleteFunc(seen, func(_ string, isKey bool) bool { return isKey })
		}
		_, twice := seen[name]
		switch err := CheckText(name); {
		case name == "": // a spreadsheet's row numbers, or its empty columns
		case err != nil:
			b.fail(at, "%v", err)
		case twice:
			b.fail(at, "this name is there twice")
		case declaredAs[i] != nil:
			for _, declared := range declaredAs[i] {
				l.fields = append(l.fields, column{i, b.nameIndex(line, declared)})
			}
		case !isKey:
			l.fields = append(l.fields, column{i, b.nameIndex(line, name)})
		}
		seen[name] = isKey
	}
	return l
}

func (b *builder) nameIndex(line int, name string) int {
	i, known := b.nameIndexes[name]
	if !known {
		if i = len(b.file.names); i == maxNames {
			b.refuse(line, "there are more field names than the limit of 10,000")
		}
		b.file.names, b.nameIndexes[name] = append(b.file.names, name), i
	}
	return i
}

// quoteSome lists the first names, for a message.
func quoteSome(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), 20)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > len(quoted) {
		quoted = append(quoted, "…")
	}
	return cmp.Or(strings.Join(quoted, ", "), "nothing")
}

func quote(text string) string {
	if short := fmt.Sprintf("%.60s", text); len(short) < len(text) {
		return fmt.Sprintf("%q…", short)
	}
	return fmt.Sprintf("%q", text)
}
