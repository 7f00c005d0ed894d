package batch

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"cepbench/engines/catalog"
	"cepbench/internal/measure/bench"
	"cepbench/vm/vagrant"
)

// pairsLast moves the jobs of Vagrant pairs to the end, one engine after the other. Swapping a
// VM takes too long to interleave them.
func (b *Batch) pairsLast(jobs []*bench.Job) {
	rank := func(job *bench.Job) int {
		if b.hostOf[job.Target].pair() == nil {
			return -1
		}
		return slices.Index(b.Targets, job.Target)
	}
	slices.SortStableFunc(jobs, func(x, y *bench.Job) int { return rank(x) - rank(y) })
}

// doPairs goes on after a failure, which becomes the reason of the steps that it left undone.
func (p *Plan) doPairs(ctx context.Context) error {
	var hosts []*host
	todo := map[*host][]*catalog.Target{}
	for _, job := range p.Jobs {
		switch h := p.hostOf[job.Target]; {
		case h.pair() == nil, slices.Contains(todo[h], job.Target):
		case !job.Record.Verdict.Judged():
			todo[h] = append(todo[h], job.Target)
			if len(todo[h]) == 1 {
				hosts = append(hosts, h)
			}
		}
	}
	var errs []error
	for _, h := range hosts {
		if ctx.Err() == nil {
			errs = append(errs, p.doPair(ctx, h, todo[h]))
		}
	}
	return errors.Join(append(errs, ctx.Err())...)
}

func (p *Plan) doPair(ctx context.Context, h *host, targets []*catalog.Target) (err error) {
	machines := &vagrant.Pair{Config: h.pair().Config, Log: p.Bench.Progress}
	defer func() {
		if haltErr := machines.Halt(); haltErr != nil {
			fmt.Fprintf(p.Bench.Progress, "warning: %v\n", haltErr) // an interrupted batch prints no error
			err = errors.Join(err, haltErr)
		}
	}()
	if err := machines.Up(ctx, p.Dir); err != nil {
		return p.explain(ctx, err, targets...)
	}
	for _, t := range targets {
		if ctx.Err() == nil {
			err = errors.Join(err, p.explain(ctx, p.doEngineVM(ctx, machines, t), t))
		}
	}
	return err
}

// explain stores cause as the reason of the targets' steps that have no verdict, and returns it.
func (p *Plan) explain(ctx context.Context, cause error, targets ...*catalog.Target) error {
	if cause == nil || ctx.Err() != nil {
		return cause
	}
	for i, job := range p.Jobs {
		if slices.Contains(targets, job.Target) && !job.Record.Verdict.Judged() {
			job.Record.Reason = cause.Error()
			if err := p.Bench.Store.SaveStep(p.Run.ID, i, job.Record); err != nil {
				return errors.Join(cause, err)
			}
		}
	}
	return cause
}

func (p *Plan) doEngineVM(ctx context.Context, machines *vagrant.Pair, t *catalog.Target) (err error) {
	o := order{Run: p.Run.ID, File: p.fileName, Options: p.given, Fields: p.Bench.Fields, Host: p.hostOf[t].name, Engine: t.Name}
	if o.Options.EnginesFile != "" {
		if o.Options.EnginesFile, err = inside(p.Dir, o.Options.EnginesFile); err != nil {
			return err
		}
	}
	first := slices.IndexFunc(p.Jobs, func(job *bench.Job) bool { return job.Target == t })
	for _, job := range p.Jobs[first:] {
		if job.Target == t {
			o.Judged = append(o.Judged, job.Record.Verdict.Judged())
		}
	}
	if o.SSH, err = machines.Swap(ctx, strings.TrimSuffix(t.Name, "@"+o.Host)); err != nil {
		return err
	}
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	r, w := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- machines.Cepbench(ctx, []string{GuestCommand}, []string{envOrder + "=" + string(text)}, w)
		w.Close()
	}()
	err = p.merge(r, first, len(o.Judged))
	r.Close()
	return errors.Join(err, <-ended)
}

// inside returns the path of a file from dir, which must hold it.
func inside(dir, file string) (string, error) {
	dir, _ = filepath.Abs(dir) // where these fail, so does Rel
	file, _ = filepath.Abs(file)
	rel, err := filepath.Rel(dir, file)
	if err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("the bench VM gets only the batch's folder, and %s lies outside it", file)
	}
	return filepath.ToSlash(rel), nil
}

// merge stores the steps that the bench VM sends for this run, which are those of count jobs from
// first on. Any other line is progress.
func (p *Plan) merge(from io.Reader, first, count int) error {
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil // the command's own error says why a line was cut
		}
		var m message
		if json.Unmarshal(line, &m) != nil || m.Run != p.Run.ID {
			fmt.Fprintf(p.Bench.Progress, "%s", line)
			continue
		}
		if m.Step == nil || m.Index < 0 || m.Index >= count {
			return fmt.Errorf("the bench VM sent a step %d, and the batch has %d for it", m.Index+1, count)
		}
		step := p.Jobs[first+m.Index].Record
		m.Step.Conditions = step.Conditions // they name this machine's files, as the plan's digest does
		*step = *m.Step
		if err := p.Bench.Store.SaveStep(p.Run.ID, first+m.Index, step); err != nil {
			return err
		}
		switch m.Moment {
		case started:
			p.Bench.Progress.Started(step)
		case done:
			p.Bench.Progress.Done(step)
		}
	}
}
