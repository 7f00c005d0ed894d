package vm

import (
	"context"
	"io"
	"slices"
)

// Pinned starts engines on some cores of a Linux host. It goes through taskset, so that a
// runtime sees only those cores when it sizes its thread pools.
type Pinned struct {
	Host
	Cores string // such as 2,3
}

// Stage implements Stager.
func (p Pinned) Stage(ctx context.Context, command Command, log io.Writer) (Command, error) {
	return Stage(ctx, p.Host, command, log)
}

// Start implements Host.
func (p Pinned) Start(ctx context.Context, command Command, token string) (Process, error) {
	command.Args = slices.Concat([]string{"taskset", "--cpu-list", p.Cores}, command.Args)
	return p.Host.Start(ctx, command, token)
}
