package vagrant

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"cepbench/internal/base/shell"
	"cepbench/vm"
)

// The first `up` downloads a box, and packages into it.
const (
	upTimeout    = time.Hour
	buildTimeout = time.Hour
	shortTimeout = 10 * time.Minute
)

// Places in the bench VM, from its user's home folder.
const (
	guestSource  = "cepbench/source"
	guestProgram = "cepbench/bin/cepbench"
	guestWork    = "cepbench/work"
)

// The pair's own key, and its guests' host keys. The bench VM gets a copy in its work folder.
const (
	keysFolder = ".keys"
	keyFile    = keysFolder + "/id_ed25519"
)

// A Pair is the bench VM and at most one engine VM. Call Halt after Up, even if Up failed.
type Pair struct {
	Config
	Log io.Writer

	bench  *vm.SSH
	engine string // the VM that may be up
	begun  bool
}

// Up starts the bench VM, builds cepbench there, and gives it a copy of the folder work.
func (p *Pair) Up(ctx context.Context, work string) error {
	source, folder := userFiles(p.Source), userFiles(work)
	if err := errors.Join(checkSize(p.Source, source), checkSize(work, folder)); err != nil {
		return err
	}
	// A batch that was killed may have left VMs running. Halt them before its Vagrantfile is
	// replaced, because only that file names them all.
	if _, err := os.Stat(filepath.Join(p.Dir, "Vagrantfile")); err == nil {
		if _, err := p.vagrant(ctx, shortTimeout, "halt"); err != nil {
			fmt.Fprintf(p.Log, "note: %v\n", err) // the new Vagrantfile may fix the problem
		}
	}
	if err := p.write(); err != nil {
		return err
	}
	p.begun = true
	options, err := p.boot(ctx, p.benchGuest())
	if err != nil {
		return err
	}
	options.Identity, options.KnownHosts = filepath.Join(p.Dir, options.Identity), filepath.Join(p.Dir, options.KnownHosts)
	p.bench = vm.NewSSH(options)
	fmt.Fprintln(p.Log, "building cepbench in the VM bench")
	if err := p.build(ctx, source); err != nil {
		return fmt.Errorf("building cepbench in the bench VM: %w", err)
	}
	return p.bench.Upload(ctx, folder, guestWork)
}

func (p *Pair) build(ctx context.Context, source vm.Tree) error {
	if err := p.bench.Upload(ctx, source, guestSource); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, buildTimeout, fmt.Errorf("it was not over after %v", buildTimeout))
	defer cancel()
	return p.bench.Run(ctx, vm.Command{Args: []string{"sh", "-c", script("build.sh"), "build.sh", guestSource, guestProgram}}, p.Log)
}

// Swap halts the running engine VM, and starts the named engine's. It returns the options with which
// a command run by Cepbench can reach the new VM.
func (p *Pair) Swap(ctx context.Context, engineName string) (vm.SSHOptions, error) {
	if p.engine != "" {
		fmt.Fprintf(p.Log, "halting the VM %s\n", p.engine)
		if _, err := p.vagrant(ctx, shortTimeout, "halt", p.engine); err != nil {
			return vm.SSHOptions{}, err
		}
	}
	g := p.engineGuest(engineName)
	p.engine = g.Name
	options, err := p.boot(ctx, g)
	if err != nil {
		return options, err
	}
	return options, p.bench.Upload(ctx, vm.Tree{FS: os.DirFS(filepath.Join(p.Dir, keysFolder)), Root: "."}, path.Join(guestWork, keysFolder))
}

// Cepbench runs the bench VM's cepbench in the copy of the folder that Up was given.
func (p *Pair) Cepbench(ctx context.Context, args, env []string, stdout io.Writer) error {
	command := vm.Command{Dir: guestWork, Env: env, Args: append([]string{"sh", "-c", `exec "$HOME/$0" "$@"`, guestProgram}, args...)}
	return p.bench.Run(ctx, command, stdout)
}

// Halt halts every VM of the pair, by force if need be. It takes no context, because it must also
// run after the batch was cancelled.
func (p *Pair) Halt() error {
	if !p.begun {
		return nil
	}
	fmt.Fprintln(p.Log, "halting the VMs")
	_, err := p.vagrant(context.Background(), shortTimeout, "halt")
	if err != nil {
		_, err = p.vagrant(context.Background(), shortTimeout, "halt", "--force")
	}
	if err != nil {
		return fmt.Errorf("VMs may still be up; run `vagrant halt` in %s: %w", p.Dir, err)
	}
	return nil
}

// boot starts a guest, and returns the options that reach it on the host-only network. Their file
// paths are relative to the folder that holds keysFolder.
func (p *Pair) boot(ctx context.Context, g guest) (vm.SSHOptions, error) {
	fmt.Fprintf(p.Log, "starting the VM %s\n", g.Name)
	// Without --provision, Vagrant would never finish a provisioning that once failed.
	if _, err := p.vagrant(ctx, upTimeout, "up", g.Name, "--provider", "virtualbox", "--provision"); err != nil {
		return vm.SSHOptions{}, err
	}
	return p.exchangeKeys(ctx, g)
}

const exchangeKeysScript = `umask 077; mkdir -p "$HOME/.ssh"; keys=$HOME/.ssh/authorized_keys; ` +
	`grep -qsF "$1" "$keys" || printf '\n%s\n' "$1" >>"$keys"; echo "cepbench-user $(id -un)"; ssh-keyscan -T 60 127.0.0.1 2>/dev/null`

var (
	userLine    = regexp.MustCompile(`(?m)^cepbench-user (\w[\w.-]*)`)
	hostKeyLine = regexp.MustCompile(`(?m)^127\.0\.0\.1 (\S+ \S+)`)
)

// exchangeKeys authorises the pair's key in the guest, and fetches the guest's host keys. It uses
// `vagrant ssh`, whose connection never leaves this machine. Every later connection is checked
// against those host keys.
func (p *Pair) exchangeKeys(ctx context.Context, g guest) (o vm.SSHOptions, err error) {
	key, err := p.publicKey(ctx)
	if err != nil {
		return o, err
	}
	out, err := p.vagrant(ctx, shortTimeout, "ssh", g.Name, "--no-tty", "--command", shell.Line([]string{"sh", "-c", exchangeKeysScript, "sh", key}))
	if err != nil {
		return o, err
	}
	var known strings.Builder
	for _, match := range hostKeyLine.FindAllStringSubmatch(out, -1) {
		fmt.Fprintf(&known, "%s %s\n", g.Address, match[1])
	}
	user := userLine.FindStringSubmatch(out)
	if user == nil || known.Len() == 0 {
		return o, fmt.Errorf("the VM %s did not tell its user and host keys; it said %q", g.Name, out)
	}
	o = vm.SSHOptions{User: user[1], Host: g.Address, Port: 22, Identity: keyFile, KnownHosts: keysFolder + "/known_" + g.Role}
	return o, os.WriteFile(filepath.Join(p.Dir, o.KnownHosts), []byte(known.String()), 0o600)
}

// publicKey makes the pair's key on first use.
func (p *Pair) publicKey(ctx context.Context) (string, error) {
	file := filepath.Join(p.Dir, keyFile)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		if out, err := exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "cepbench", "-f", file).CombinedOutput(); err != nil {
			return "", fmt.Errorf("ssh-keygen: %w\n%s", err, out)
		}
	}
	key, err := os.ReadFile(file + ".pub")
	return strings.TrimSpace(string(key)), err
}

// leftOut matches the files that are not copied to a guest: hidden files, Maven's output, boxes and
// databases.
var leftOut = regexp.MustCompile(`(^|/)\.[^/]+$|^engines/[^/]+/target$|\.(box|db|db-wal|db-shm)$`)

func userFiles(dir string) vm.Tree {
	return vm.Tree{FS: os.DirFS(dir), Root: ".", Skip: leftOut.MatchString}
}

// checkSize refuses a folder that is too large to copy, as when the batch file is in a home folder.
func checkSize(dir string, files vm.Tree) error {
	const maxBytes = 4e9
	var size int64
	return files.Walk(func(_ string, info fs.FileInfo) error {
		size += info.Size()
		if size > maxBytes {
			return fmt.Errorf("%s is copied into the bench VM, and holds over %.0f GB; move out what the batch does not need", dir, maxBytes/1e9)
		}
		return nil
	})
}
