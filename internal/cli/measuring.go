package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cepbench/engines"
	"cepbench/engines/catalog"
	"cepbench/evaluator/judge"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/internal/base/errkind"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/cli/progress"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/machine"
	"cepbench/internal/measure/scenario"
	"cepbench/vm"
)

// measureFlags are those of the commands that measure.
type measureFlags struct {
	engineFlags
	baselineFlags
	remote remoteFlags
	set    *pflag.FlagSet

	db, label           string
	asJSON              bool
	duration, warmup    durationFlag
	repeat, batch       int
	rate                float64
	seed                uint64
	reference           string
	fields              []string
	pinBench, pinEngine []int
}

// A durationFlag takes the spellings of a YAML file.
type durationFlag time.Duration

func (d *durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *durationFlag) Set(text string) error {
	value, err := yamlfile.ParseDuration(text)
	*d = durationFlag(value)
	return err
}

func (f *measureFlags) add(cmd *cobra.Command, defaultEngine string) {
	f.engineFlags.add(cmd, defaultEngine)
	f.set = cmd.Flags()
	f.set.StringVar(&f.db, "db", "cepbench.db", "SQLite `FILE` that keeps the runs")
	f.set.StringVar(&f.label, "label", "", "a `NAME` by which to find the run again")
	f.set.BoolVar(&f.asJSON, "json", false, "print JSON")
	f.set.Var(&f.duration, "duration", "how long every step measures")
	f.set.Var(&f.warmup, "warmup", "how long every step runs before it measures")
	f.set.IntVar(&f.batch, "batch", 0, "the most events in one message")
	f.set.Float64Var(&f.rate, "rate", 0, "events a second, noise included")
	f.set.Uint64Var(&f.seed, "seed", 0, "seed of the generated events")
	f.set.IntSliceVar(&f.pinBench, "pin-bench", nil, "`CORES` for the bench, such as 0,1 (Linux)")
	f.set.IntSliceVar(&f.pinEngine, "pin-engine", nil, "`CORES` for the engine, such as 2,3 (Linux)")
}

func (f *measureFlags) addReference() {
	f.set.StringVar(&f.reference, "reference", "", "take this `ENGINE`'s results as the truth, not the oracle's")
	f.set.StringSliceVar(&f.fields, "fields", nil, "compare only these `FIELDS` of each result")
}

func ifGiven[T any](set *pflag.FlagSet, name string, value T) *T {
	if !set.Changed(name) {
		return nil
	}
	return &value
}

func (f *measureFlags) overrides() scenario.Overrides {
	return scenario.Overrides{
		Duration: ifGiven(f.set, "duration", time.Duration(f.duration)), Warmup: ifGiven(f.set, "warmup", time.Duration(f.warmup)),
		Repeat: ifGiven(f.set, "repeat", f.repeat), Batch: ifGiven(f.set, "batch", f.batch),
		Rate: ifGiven(f.set, "rate", f.rate), Seed: ifGiven(f.set, "seed", f.seed),
	}
}

// bench returns a bench that still lacks its store, and the engines to measure.
func (f *measureFlags) bench(ctx context.Context) (*bench.Bench, []*catalog.Target, error) {
	targets, err := f.targets(f.names...)
	if err != nil {
		return nil, nil, err
	}
	baseline, err := f.targets(engines.Passthrough)
	if err != nil {
		return nil, nil, err
	}
	b := &bench.Bench{Passthrough: baseline[0], Fields: f.fields, Conditions: map[string]string{}}
	if f.reference != "" {
		reference, err := f.targets(f.reference)
		if err != nil {
			return nil, nil, err
		}
		b.Reference = reference[0]
	}
	if err := f.remote.place(ctx, b, targets); err != nil {
		return nil, nil, errkind.BadInput(err)
	}
	return b, targets, errkind.BadInput(f.pin(b, targets))
}

func (f *measureFlags) pin(b *bench.Bench, targets []*catalog.Target) error {
	if f.pinBench == nil && f.pinEngine == nil {
		return nil
	}
	if f.pinBench == nil || f.pinEngine == nil {
		return errors.New("--pin-bench and --pin-engine go together, or the one would share its cores with the other")
	}
	_, missing := exec.LookPath("taskset")
	if err := errors.Join(machine.CheckCores(f.pinBench), missing); err != nil {
		return err
	}
	list := func(cores []int) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(cores), "[]"), " ", ",") }
	b.Conditions["bench_cores"], b.Conditions["engine_cores"] = list(f.pinBench), list(f.pinEngine)
	for _, t := range targets {
		if t.Attached() {
			return fmt.Errorf("the engine %s is already running, so it cannot be pinned from here", t.Name)
		}
		if t.Host == nil {
			if err := machine.CheckCores(f.pinEngine); err != nil {
				return err
			}
			t.Host = vm.Local{}
		}
		t.Host = vm.Pinned{Host: t.Host, Cores: list(f.pinEngine)}
	}
	return machine.Pin(f.pinBench)
}

// measuring waits for the machine, gives the bench its store and display, builds the engines,
// and does the work. It returns the open store, which is nil only beside an error.
func (a *app) measuring(ctx context.Context, b *bench.Bench, dbPath string, targets []*catalog.Target, steps int, work func() error) (*store.Store, error) {
	db, err := openStore(dbPath)
	if err != nil {
		return nil, err
	}
	release, err := a.takeMachine(ctx)
	if err != nil {
		db.Close()
		return nil, err
	}
	defer release()
	// Building now keeps a compiler from running between two measurements. If it fails, each
	// of the engine's steps says why.
	for _, t := range targets {
		if !t.Attached() && !t.Status().Ready {
			a.build(ctx, t)
		}
	}
	display := progress.New(a.stderr, steps)
	defer display.Close()
	host, _ := os.Hostname()
	b.Store, b.Progress = db, display
	b.Ceiling = func(batch int) float64 {
		if c, err := db.LatestCalibration(host, batch); err == nil && c != nil && c.CeilingRate != nil {
			return *c.CeilingRate
		}
		return 0
	}
	if err = work(); errors.As(err, new(*judge.TruthError)) {
		err = errkind.BadInput(err)
	}
	return db, err
}

func (a *app) build(ctx context.Context, t *catalog.Target) {
	const limit = 30 * time.Minute
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the build was not over after %v", limit))
	defer cancel()
	if _, err := t.Command(ctx, a.stderr); err != nil {
		t.Fail(errors.Join(context.Cause(ctx), err))
	}
}

// openStore takes any fault but a full disk to be in the file's name.
func openStore(path string) (*store.Store, error) {
	db, err := store.Open(path)
	if errors.Is(err, store.ErrFull) {
		return nil, err
	}
	return db, errkind.BadInput(err)
}

// commandLine is the command for the record, without the passwords of URLs.
func (a *app) commandLine() []string {
	line := []string{"cepbench"}
	for _, arg := range a.args {
		line = append(line, credentials.ReplaceAllString(arg, "://"))
	}
	return line
}

var credentials = regexp.MustCompile(`://[^/]*@`)

func exitFor(outcome record.Outcome) error {
	return exitWith(map[record.Outcome]int{record.Passed: exitPassed, record.Undecided: exitUndecided, record.NotPassed: exitEngine}[outcome])
}
