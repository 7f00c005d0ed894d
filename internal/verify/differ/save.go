package differ

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cepbench/cepws"
	"cepbench/evaluator/oracle"
	"cepbench/internal/base/shell"
	"cepbench/internal/lang/eventfile"
	"cepbench/internal/lang/resultfile"
	"cepbench/internal/lang/rule"
)

// Save writes each example into dir as a rule file and an event file, and notes the
// commands that replay them, with flags added. It makes dir only if it needs it.
func (r *Report) Save(dir string, flags []string) error {
	taken := map[string]bool{}
	for _, row := range r.Rules {
		for _, o := range row.Outcomes {
			if o.Example == nil {
				continue
			}
			stem := fileName(row.Rule) + "." + fileName(o.Engine)
			for n, base := 2, stem; taken[strings.ToLower(stem)]; n++ {
				stem = fmt.Sprintf("%s.%d", base, n)
			}
			taken[strings.ToLower(stem)] = true
			if err := o.Example.save(filepath.Join(dir, stem)); err != nil {
				return err
			}
			o.Example.Replay = []string{o.Example.command(0, r.Reference, flags), o.Example.command(1, o.Engine, flags)}
		}
	}
	return nil
}

// fileName keeps of a name what is safe in a file's name on any system.
func fileName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
	name = strings.Join(words, "-")
	if name == "" {
		return "unnamed"
	}
	return name[:min(len(name), 80)]
}

func (e *Example) save(stem string) error {
	e.RuleFile, e.EventsFile = stem+".yaml", stem+".jsonl"
	if f := e.finding; f != nil && max(len(f.expected), len(f.received)) <= timelineRows {
		e.Expected, e.Received = e.lines(f.expected), e.lines(f.received)
	}
	if err := os.MkdirAll(filepath.Dir(stem), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(e.RuleFile, []byte(rule.Format(e.rule)), 0o666); err != nil {
		return err
	}
	return os.WriteFile(e.EventsFile, eventLines(e.rule, e.stream.events), 0o666)
}

// eventLines spells out the declared fields that are null. Otherwise one called
// type or time would be read from the event's own type or time.
func eventLines(r *rule.Rule, events []cepws.Event) (lines []byte) {
	nulls := map[string][]cepws.Field{}
	for _, t := range r.Types {
		for _, f := range t.Fields {
			nulls[t.Name] = append(nulls[t.Name], cepws.Field{Name: f.Name})
		}
	}
	for _, e := range events {
		e.Fields = slices.Concat(e.Fields, nulls[e.Type]) // of two with one name, the first counts
		lines = eventfile.AppendJSON(lines, &e)
	}
	return lines
}

func (e *Example) lines(results []cepws.Result) []json.RawMessage {
	lines := []json.RawMessage{}
	for _, result := range slices.SortedStableFunc(slices.Values(results), byTime) {
		lines = append(lines, resultfile.Append(nil, e.rule, &result))
	}
	return lines
}

// command replays the example on side 0, which is the reference, or on side 1.
func (e *Example) command(side int, on string, flags []string) string {
	args := []string{"cepbench", "apply", e.RuleFile, e.EventsFile}
	if on != oracle.Name {
		args = slices.Concat(args, []string{"--engine", on}, flags)
	}
	args = append(args, e.orderFlags[side]...)
	if e.stream.until != nil {
		args = append(args, "--until", strconv.FormatInt(*e.stream.until, 10))
	}
	return shell.Line(args)
}
