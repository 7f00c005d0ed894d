package vm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"cepbench/internal/base/shell"
)

// SSHOptions say how to reach a host. Empty options are left to the user's ssh configuration.
type SSHOptions struct {
	User, Host string
	Port       int

	Identity, KnownHosts string // files

	// Address is where engines listen. The default is the host's own address in the SSH connection.
	Address string

	// Cepbench is the program on the host that is used in place of a copy of this one.
	Cepbench string
}

// Host and user names are restricted because ssh passes both to the shell of a ProxyCommand, and
// would read a leading - as an option.
var (
	hostName = regexp.MustCompile(`^[\w:][\w.:-]*$`)
	userName = regexp.MustCompile(`^(\w[\w.@-]*)?$`)
)

// SetDestination reads ssh://user@host:port, of which only the host is required.
func (o *SSHOptions) SetDestination(text string) error {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "ssh://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "ssh" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" ||
		!hostName.MatchString(u.Hostname()) || !userName.MatchString(u.User.Username()) {
		return errors.New("write a host as ssh://user@host:port; the user and the port may be left out")
	}
	if _, has := u.User.Password(); has {
		return errors.New("ssh takes no password here; use a key")
	}
	o.User, o.Host, o.Port = u.User.Username(), u.Hostname(), 0
	if u.Port() != "" {
		if o.Port, err = strconv.Atoi(u.Port()); err != nil || o.Port < 1 || o.Port > 65535 {
			return fmt.Errorf("the port %s is not from 1 to 65535", u.Port())
		}
	}
	return nil
}

// An SSH is another machine, reached through the user's own ssh program. It is not safe for
// concurrent use.
type SSH struct {
	SSHOptions

	facts  *facts
	copies map[string]string // from a local path to its copy on the host
}

// NewSSH does not contact the host.
func NewSSH(o SSHOptions) *SSH { return &SSH{SSHOptions: o, copies: map[string]string{}} }

// Local implements Host.
func (*SSH) Local() bool { return false }

func (s *SSH) String() string {
	if s.Port == 0 {
		return s.Host
	}
	return net.JoinHostPort(s.Host, strconv.Itoa(s.Port))
}

// linkTimeout is how long either end waits without hearing from the other before it gives up.
const linkTimeout = 20 * time.Second

// bootstrap is the only command line that the host sees, and means the same in every login
// shell. The real script is the first line of its input, so that secrets show in no list of
// processes.
const bootstrap = `exec sh -c 'IFS= read -r script && eval "$(printf %b "$script")"'`

func scriptLine(script string) string {
	return strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(script) + "\n"
}

// withArgs gives a script its $1, $2 and so on.
func withArgs(script string, args ...string) string {
	return "set -- " + shell.Line(args) + "\n" + script
}

// args returns the arguments of ssh. They override any user configuration that could weaken the
// check of the host's key, prompt for input, or keep a connection open after the bench has ended.
func (s *SSH) args() []string {
	args := []string{"-T", "-a", "-x"}
	for _, option := range []string{
		"BatchMode=yes", "StrictHostKeyChecking=yes", "NoHostAuthenticationForLocalhost=no", "UpdateHostKeys=no",
		"ControlPath=none", "ClearAllForwardings=yes", "RemoteCommand=none",
		"ConnectTimeout=30", "ServerAliveCountMax=4", fmt.Sprintf("ServerAliveInterval=%.0f", linkTimeout.Seconds()/4),
	} {
		args = append(args, "-o", option)
	}
	if s.Identity != "" {
		args = append(args, "-o", "IdentityFile="+fileOption(s.Identity), "-o", "IdentitiesOnly=yes")
	}
	if s.KnownHosts != "" {
		args = append(args, "-o", "UserKnownHostsFile="+fileOption(s.KnownHosts))
	}
	if s.User != "" {
		args = append(args, "-l", s.User)
	}
	if s.Port != 0 {
		args = append(args, "-p", strconv.Itoa(s.Port))
	}
	return append(args, "--", s.Host, bootstrap)
}

// fileOption keeps ssh from splitting a path at its spaces, and from expanding % in it.
func fileOption(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(filepath.ToSlash(path)) + `"`
}

// call runs a script that ends by itself, and returns its output. input may be nil.
func (s *SSH) call(ctx context.Context, script string, input io.Reader) (string, error) {
	cmd := exec.CommandContext(ctx, "ssh", s.args()...)
	cmd.Stdin = strings.NewReader(scriptLine(script))
	if input != nil {
		cmd.Stdin = io.MultiReader(cmd.Stdin, input)
	}
	var stdout bytes.Buffer
	stderr := newOutput()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, stderr, 5*time.Second
	err := cmd.Run()
	said := stderr.String()
	switch {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s: %w", s, context.Cause(ctx))
	case strings.Contains(said, "Host key verification failed"):
		return "", fmt.Errorf("the host key of %s is unknown or has changed, and cepbench never accepts one itself; "+
			"check it, and add it to known_hosts, for example by logging in once. ssh says:\n%s", s, said)
	default:
		return "", fmt.Errorf("%s: %w", s, errors.Join(err, errors.New(said)))
	}
}

// facts are what the bench must know of a host.
type facts struct {
	system, machine string // as uname has them
	address         string
	home, cache     string
}

// The line cepbench-facts separates the answer from whatever the login scripts print.
const factsScript = `printf '\ncepbench-facts\n%s\n%s\n%s\n%s\n%s\n' "$(uname -s)" "$(uname -m)" "$SSH_CONNECTION" "$HOME" \
	"${CEPBENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cepbench}"`

// Check logs in and reads the host's facts. After one success it does nothing.
func (s *SSH) Check(ctx context.Context) error {
	if s.facts != nil {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, errors.New("no answer within 2 minutes"))
	defer cancel()
	out, err := s.call(ctx, factsScript, nil)
	if err != nil {
		return err
	}
	_, answer, _ := strings.Cut(out, "\ncepbench-facts\n")
	lines := strings.Split(answer, "\n")
	if len(lines) < 5 {
		return fmt.Errorf("%s did not run the command; it needs a POSIX shell, and says %q", s, out)
	}
	f := &facts{system: lines[0], machine: lines[1], address: s.Address, home: lines[3], cache: lines[4]}
	if ends := strings.Fields(lines[2]); f.address == "" && len(ends) == 4 {
		f.address = ends[2]
	}
	if f.address == "" {
		return fmt.Errorf("%s does not tell its own address; name the one at which this machine reaches it", s)
	}
	s.facts = f
	return nil
}
