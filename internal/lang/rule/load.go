package rule

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cepbench/internal/base/yamlfile"
)

// Load reads the rules of a file, or of the files in a folder. A file that is not
// YAML by its extension holds one TextOnly rule, in the language that the extension
// names. The error lists every problem.
func Load(path string) ([]*Rule, error) {
	var l loader
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if _, err := l.folder(path); err != nil {
			return nil, err
		} else if l.rules == nil && l.errs == nil {
			return nil, fmt.Errorf("%s: the folder has no rule files", path)
		}
	} else {
		l.file(path)
	}
	return l.result()
}

// Parse is Load for a file whose content has already been read. It still reads the files that
// a rule names under `text`.
func Parse(filename string, data []byte) ([]*Rule, error) {
	var l loader
	if isYAML(filename) {
		l.yaml(yamlfile.Parse(filename, data))
	} else if text, err := yamlfile.Decode(data); err != nil {
		l.errs = append(l.errs, fmt.Errorf("%s: %w", filename, err))
	} else {
		l.text(filename, text)
	}
	return l.result()
}

func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func isYAML(path string) bool {
	return slices.Contains([]string{"yaml", "yml", "json", ""}, extension(path))
}

type loader struct {
	rules      []*Rule
	errs       []error
	origins    map[string]origin // by rule name
	textFiles  []string          // files that YAML rules name under `text`
	unreadable string            // the names and contents of the YAML files with errors, joined
	duplicates []string          // names that several rules have
}

type origin struct {
	file  string
	place string
	plain *Rule // set if the rule came from files in engines' own languages
}

func (l *loader) result() ([]*Rule, error) {
	if err := errors.Join(l.errs...); err != nil {
		return nil, err
	}
	return l.rules, nil
}

func (l *loader) add(r *Rule, from origin) {
	if l.origins == nil {
		l.origins = map[string]origin{}
	}
	l.rules, l.origins[r.Name] = append(l.rules, r), from
}

func (l *loader) file(path string) {
	if isYAML(path) {
		l.yaml(yamlfile.Read(path))
	} else if text, err := yamlfile.ReadText(path); err != nil {
		l.errs = append(l.errs, err)
	} else {
		l.text(path, text)
	}
}

// yaml reads a file in which each document is a rule, or a list of rules.
func (l *loader) yaml(f *yamlfile.File) {
	before := len(l.rules)
	for _, doc := range f.Docs {
		for _, n := range doc.List() {
			r, texts := fromNode(n, true)
			l.textFiles = append(l.textFiles, texts...)
			if r == nil {
				continue
			}
			if first, taken := l.origins[r.Name]; taken {
				n.Errorf("a rule called %q is also at %s; give each its own name", r.Name, first.place)
				l.duplicates = append(l.duplicates, r.Name)
			} else {
				l.add(r, origin{file: f.Name, place: fmt.Sprintf("%s:%d", f.Name, n.Line())})
			}
		}
	}
	if len(l.rules) == before && f.ErrorCount() == 0 {
		f.Errorf(0, "the file has no rules")
	}
	if err := f.Err(); err != nil {
		l.errs = append(l.errs, err)
	}
}

// text adds a file in an engine's language. Files that differ only in their
// extension are one rule in several languages.
func (l *loader) text(path, text string) {
	r := &Rule{Name: stem(path), Text: map[string]string{extension(path): text}}
	problem := nameProblem(r.Name)
	first, taken := l.origins[r.Name]
	switch {
	case problem != "":
	case strings.TrimSpace(text) == "":
		problem = "the file is empty"
	case !taken:
		l.add(r, origin{path, path, r})
	case first.plain != nil && first.plain.Text[extension(path)] == "":
		maps.Copy(first.plain.Text, r.Text)
	default:
		problem = fmt.Sprintf("a rule called %q is also at %s; name this file under its text, or rename it", r.Name, first.place)
		l.duplicates = append(l.duplicates, r.Name)
	}
	if problem != "" {
		l.errs = append(l.errs, fmt.Errorf("%s: %s", path, problem))
	}
}
