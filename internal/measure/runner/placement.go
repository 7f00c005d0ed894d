package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"cepbench/engines/catalog"
	"cepbench/internal/base/errkind"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/machine"
	"cepbench/vm"
)

// StartOn makes the targets start on an SSH host. It logs in at once, so that a wrong host is
// an error and not a stored run of failed steps.
func StartOn(ctx context.Context, o vm.SSHOptions, b *bench.Bench, targets []*catalog.Target) error {
	for _, file := range []string{o.Identity, o.KnownHosts} {
		if _, err := os.Stat(file); err != nil && file != "" {
			return errkind.BadInput(err)
		}
	}
	host := vm.NewSSH(o)
	for _, t := range targets {
		if t.Attached() {
			return errkind.BadInputf("the engine %s is already running, so it cannot be started on %s", t.Name, host)
		}
		t.Host = host
	}
	b.Conditions["host"] = host.String()
	return errkind.BadInput(host.Check(ctx))
}

// Cores are the CPU cores that the bench and the engines are pinned to. The zero value pins nothing.
type Cores struct {
	Bench, Engine []int
}

// Pin pins this process now, and each target when it starts.
func (c Cores) Pin(b *bench.Bench, targets []*catalog.Target) error {
	return errkind.BadInput(c.pin(b, targets))
}

func (c Cores) pin(b *bench.Bench, targets []*catalog.Target) error {
	if c.Bench == nil && c.Engine == nil {
		return nil
	}
	if c.Bench == nil || c.Engine == nil {
		return errors.New("--pin-bench and --pin-engine go together, or the bench and the engine would share cores")
	}
	_, missing := exec.LookPath("taskset")
	if err := errors.Join(machine.CheckCores(c.Bench), missing); err != nil {
		return err
	}
	b.Conditions["bench_cores"], b.Conditions["engine_cores"] = coreList(c.Bench), coreList(c.Engine)
	for _, t := range targets {
		if t.Attached() {
			return fmt.Errorf("the engine %s is already running, so it cannot be pinned from here", t.Name)
		}
		if t.Host == nil {
			if err := machine.CheckCores(c.Engine); err != nil {
				return err
			}
			t.Host = vm.Local{}
		}
		t.Host = vm.Pinned{Host: t.Host, Cores: coreList(c.Engine)}
	}
	return machine.Pin(c.Bench)
}

func coreList(cores []int) string {
	texts := make([]string, len(cores))
	for i, core := range cores {
		texts[i] = strconv.Itoa(core)
	}
	return strings.Join(texts, ",")
}
