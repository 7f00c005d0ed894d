package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"cepbench/engines/catalog"
	"cepbench/internal/base/errkind"
	"cepbench/internal/base/statefile"
	"cepbench/internal/lang/rule"
	"cepbench/internal/service/livestream"
)

// A rulebook decides which rules run, and keeps that on disk. The folder and Deploy both
// change it, and for each name the later change holds.
type rulebook struct {
	path   string // "" keeps nothing
	log    *slog.Logger
	resume bool // an earlier run left its state

	mu      sync.Mutex // held through each change, which may take an engine seconds
	core    *livestream.Core
	state   stored
	folder  folder
	unsaved error

	view atomic.Pointer[bookView]
}

// A bookView is what the status shows, which must not wait for a change.
type bookView struct {
	files    map[string]string // by rule name, of those from the folder
	problems []string
}

// openRulebook finds what it can of the user's problems before an engine is started.
func openRulebook(path, dir string, log *slog.Logger) (b *rulebook, err error) {
	b = &rulebook{path: path, log: log, folder: folder{dir: dir}}
	if path != "" {
		if b.resume, err = statefile.Read(path, rulesFormat, &b.state); err != nil {
			return nil, err
		}
	}
	if b.state.Rules == nil {
		b.state.Rules = map[string]*entry{}
	}
	// After the first start a bad file must not keep the service down, as after a reboot.
	if dir == "" || b.resume {
		return b, nil
	}
	found, err := rule.Scan(dir)
	if err != nil {
		return nil, fmt.Errorf("--rules takes a folder: %w", err)
	}
	return b, errors.Join(found.Errors()...)
}

func (b *rulebook) chooseEngine(given, byDefault string) string {
	return cmp.Or(given, b.state.Engine, byDefault)
}

// start applies the folder's changes, and then the stored rules that those did not replace.
// Nothing is saved unless all of it runs.
func (b *rulebook) start(ctx context.Context, core *livestream.Core, engine *catalog.Target) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.core = core
	stopped := map[string]*entry{}
	for name, e := range b.state.Rules {
		if e == nil {
			return errkind.BadInput(fmt.Errorf("%s is damaged: the rule %q is null", b.path, name))
		}
		if e.Rule != nil {
			stopped[name] = e
		}
	}
	b.readFolder(stopped)
	if b.folder.retry {
		return errkind.EngineFailed(errors.Join(b.folder.problems...))
	}
	var problems []error
	if !b.resume {
		problems = b.folder.problems
	}
	for _, name := range slices.Sorted(maps.Keys(stopped)) {
		r, err := stopped[name].Rule.load(name)
		if err == nil {
			if _, err = core.Deploy(r, stopped[name].Version); err != nil && errkind.Of(err) != errkind.Input {
				return errkind.EngineFailed(err)
			}
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%w\nIt is kept in %s. To remove it, start with --engine %s and Undeploy it", err, b.path, b.state.Engine))
		}
	}
	if err := cmp.Or(ctx.Err(), errors.Join(problems...)); err != nil {
		return errkind.BadInput(err)
	}
	b.state.Engine = engine.Name
	if err := b.save(); err != nil && !b.resume {
		return errkind.BadInput(errors.Unwrap(err))
	}
	return nil
}

// save ends each change.
func (b *rulebook) save() error {
	b.unsaved = nil
	if b.path != "" {
		if err := statefile.Write(b.path, rulesFormat, b.state); err != nil {
			b.unsaved = fmt.Errorf("the last change holds now, but would not survive a restart: %w", err)
		}
	}
	view := &bookView{files: map[string]string{}}
	for name, e := range b.state.Rules {
		if e.Rule != nil && !e.Deployed {
			view.files[name] = e.File
		}
	}
	var before []string
	if last := b.view.Load(); last != nil {
		before = last.problems
	}
	for _, problem := range append(slices.Clip(b.folder.problems), b.unsaved) {
		if problem == nil {
			continue
		}
		view.problems = append(view.problems, problem.Error())
		if !slices.Contains(before, problem.Error()) {
			b.log.Error("a change of rules failed", "error", problem)
		}
	}
	b.view.Store(view)
	return b.unsaved
}

// put runs r as the next version of its name.
func (b *rulebook) put(r *rule.Rule, source string) (*entry, livestream.Cut, error) {
	e := cmp.Or(b.state.Rules[r.Name], new(entry))
	cut, err := b.core.Deploy(r, e.Version+1)
	if err == nil {
		e.Version, e.Rule, b.state.Rules[r.Name] = e.Version+1, store(r), e
		b.log.Info("a rule was deployed", "rule", r.Name, "version", e.Version, "first_seq", cut.FirstSeq, "complete_through", cut.Watermark, "from", source)
	}
	return e, cut, err
}

func (b *rulebook) remove(name string) (livestream.Cut, error) {
	cut, err := b.core.Undeploy(name)
	if err == nil {
		b.state.Rules[name].Rule = nil
		b.log.Info("a rule was removed", "rule", name, "first_seq", cut.FirstSeq, "complete_through", cut.Watermark)
	}
	return cut, err
}

func (b *rulebook) deploy(r *rule.Rule) (version int64, cut livestream.Cut, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e, cut, err := b.put(r, "Deploy")
	if err != nil {
		return 0, cut, err
	}
	e.Deployed = true
	return e.Version, cut, b.save()
}

func (b *rulebook) undeploy(name string) (livestream.Cut, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	cut, err := b.remove(name)
	if err != nil {
		return cut, err
	}
	return cut, b.save()
}

// swapped records the new engine, which may take a rule that the old one refused.
func (b *rulebook) swapped(engine string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.state.Engine = engine
	b.readFolder(nil)
	return b.save()
}

// reset leaves what a first start would: the folder's rules.
func (b *rulebook) reset(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.core.Reset(ctx)
	clear(b.state.Rules)
	b.readFolder(nil)
	return errors.Join(err, b.save())
}
