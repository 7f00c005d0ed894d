package vm

import (
	"context"
	"slices"

	"cepbench/internal/engine"
)

// Pinned starts engines on some cores of a Linux host. It goes through taskset, so that a
// runtime sees only those cores when it sizes its thread pools.
type Pinned struct {
	Host
	Cores string // such as 2,3
}

// Start implements Host.
func (p Pinned) Start(ctx context.Context, command engine.Command, token string) (Process, error) {
	command.Args = slices.Concat([]string{"taskset", "--cpu-list", p.Cores}, command.Args)
	return p.Host.Start(ctx, command, token)
}
