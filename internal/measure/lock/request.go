package lock

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/user"
	"strconv"
	"time"
)

// A Request is a command's wish to have the machine to itself.
type Request struct {
	Command string         // shown to the processes that wait for this one
	Wait    *time.Duration // nil for no limit
}

// Take waits until no other process measures, unless the lock is turned off.
func (r Request) Take(ctx context.Context, log io.Writer) (release func(), err error) {
	path := Path()
	if path == "" {
		return func() {}, nil
	}
	if r.Wait != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, *r.Wait, fmt.Errorf("gave up after --wait %v", *r.Wait))
		defer cancel()
	}
	name := strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return Take(ctx, path, fmt.Sprintf("%s, process %d of user %s", r.Command, os.Getpid(), name), log)
}
