// Package lock lets one measurement at a time have the machine, across processes and users.
// The kernel holds the lock, so it is freed however its process ends.
package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Env names the lock file, or says Off.
const (
	Env = "CEPBENCH_LOCK"
	Off = "off"
)

// heading starts what a holder writes into the file. A file with other text is not ours, and is never overwritten.
const heading = "cepbench lock: "

// Path returns the lock file, or "" if there is to be no lock. It is not in TMPDIR, which
// differs between users.
func Path() string {
	path := "/tmp/cepbench.lock"
	if runtime.GOOS == "windows" {
		path = filepath.Join(os.Getenv("ProgramData"), "cepbench.lock")
	}
	path = cmp.Or(os.Getenv(Env), path)
	if strings.EqualFold(path, Off) {
		return ""
	}
	return path
}

// Take waits until it has the lock or ctx ends, and says on log who holds it. It tries at least
// once. holder describes this process to those who wait for it.
func Take(ctx context.Context, path, holder string, log io.Writer) (release func(), err error) {
	lock, told := flock.New(path, flock.SetFlag(os.O_RDONLY)), ""
	for {
		taken := false
		if err = create(path); err == nil {
			taken, err = lock.TryLock()
		}
		if err != nil {
			return nil, fmt.Errorf("the lock file (%s names another, or is %s): %w", Env, Off, err)
		}
		if taken {
			sign(path, holder)
			return func() { lock.Close() }, nil
		}
		other := holderOf(path)
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%w: this machine is being measured by %s", context.Cause(ctx), other)
		}
		if other != told {
			fmt.Fprintf(log, "waiting, because this machine is being measured by %s\n", other)
			told = other
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second): // seldom, so as not to disturb the measurement
		}
	}
}

// create makes a file that every user can write, unless there is one.
func create(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_ = f.Chmod(0o666) // whatever the umask; not every file system has modes
		return f.Close()
	}
	info, statErr := os.Lstat(path)
	switch {
	case errors.Is(statErr, fs.ErrNotExist):
		return err
	case statErr == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file", path)
	}
	return statErr
}

// sign writes the holder's name into the lock file, for those who wait. The lock works without
// it, so errors are ignored. It follows no link, and overwrites no text that is not ours.
func sign(path, holder string) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer f.Close()
	opened, _ := f.Stat()
	named, _ := os.Lstat(path)
	if text := firstLine(f); os.SameFile(opened, named) && (opened.Size() == 0 || strings.HasPrefix(text, heading)) && f.Truncate(0) == nil {
		_, _ = f.WriteAt([]byte(heading+holder+time.Now().UTC().Format(", since 2006-01-02 15:04 UTC\n")), 0)
	}
}

func holderOf(path string) string {
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		if holder, signed := strings.CutPrefix(firstLine(f), heading); signed {
			return strconv.Quote(holder) // any user may have written it
		}
	}
	return "the holder of " + path
}

func firstLine(r io.Reader) string {
	text, _ := io.ReadAll(io.LimitReader(r, 512))
	line, _, _ := strings.Cut(string(text), "\n")
	return line
}
