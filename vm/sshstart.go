package vm

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed supervise.sh
var superviseScript string

// Start implements Host, for a command that Stage returned.
func (s *SSH) Start(ctx context.Context, command Command, token string) (Process, error) {
	if err := s.Check(ctx); err != nil {
		return nil, err
	}
	port := "0"
	if strings.Contains(strings.Join(command.Args, " "), PortPlaceholder) {
		// A shell cannot find a free port, so pick a random one below the usual range of ephemeral
		// ports.
		port = strconv.Itoa(20000 + rand.IntN(10000))
		command.Args = slices.Clone(command.Args)
		for i, arg := range command.Args {
			command.Args[i] = strings.ReplaceAll(arg, PortPlaceholder, port)
		}
	}
	address := net.JoinHostPort(s.facts.address, port)
	own, err := sourceAddresses(ctx, s.facts.address)
	if err != nil {
		return nil, fmt.Errorf("on %s, %w", s, err)
	}
	command.Env = slices.Concat(environment(address, token, own), command.Env)
	p, err := s.supervise(command, nil)
	if err != nil {
		return nil, err
	}
	if port != "0" {
		p.url = "http://" + address + "/cep"
	} else if err = p.awaitAddress(ctx); err == nil {
		err = s.checkReachable(ctx, p.url)
	}
	if err != nil {
		p.Stop()
		return nil, fmt.Errorf("on %s, %w", s, err)
	}
	return struct{ Process }{p}, nil // hides Signaller, whose signals would reach only the local ssh
}

// sourceAddresses returns the addresses from which this machine reaches a host. They may differ
// from that of the SSH connection, which can use another network.
func sourceAddresses(ctx context.Context, host string) ([]string, error) {
	targets, err := net.DefaultResolver.LookupHost(ctx, host)
	var sources []string
	for _, target := range targets {
		// Connecting a UDP socket chooses the route, and sends nothing.
		var conn net.Conn
		if conn, err = new(net.Dialer).DialContext(ctx, "udp", net.JoinHostPort(target, "9")); err == nil {
			sources = append(sources, conn.LocalAddr().(*net.UDPAddr).IP.String())
			conn.Close()
		}
	}
	if sources == nil {
		return nil, unreachable(err)
	}
	return sources, nil
}

func unreachable(err error) error {
	return fmt.Errorf("it listens at an address that this machine cannot reach; events do not go through SSH, "+
		"so open the way, or name another address of the host: %w", err)
}

// checkReachable dials the engine, so that a firewall or a jump host gives a clear error instead of
// a later timeout.
func (s *SSH) checkReachable(ctx context.Context, address string) error {
	u, err := url.Parse(address)
	if err != nil {
		return err
	}
	conn, err := (&net.Dialer{Timeout: 15 * time.Second}).DialContext(ctx, "tcp", u.Host)
	if err != nil {
		return unreachable(err)
	}
	return conn.Close()
}

// Run runs a command on the host until it or ctx ends. Like an engine, it does not outlive
// the bench. An error holds the last lines of its stderr.
func (s *SSH) Run(ctx context.Context, command Command, stdout io.Writer) error {
	// Use a separate pipe, so that the last lines are not lost when stdout is slow to accept them.
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	p, err := s.supervise(command, w)
	w.Close()
	if err != nil {
		return err
	}
	defer p.Stop()
	defer context.AfterFunc(ctx, p.Stop)()
	if _, err := io.Copy(stdout, r); err != nil {
		return err
	}
	<-p.exited
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !p.ssh.ProcessState.Success():
		return fmt.Errorf("on %s:\n%s", s, p.Log())
	}
	return nil
}

// A remote is a command under supervise.sh. Its child is the ssh process.
type remote struct {
	*child
	ssh      *exec.Cmd
	lifeline io.WriteCloser
}

// supervise starts the command under supervise.sh, and sends it heartbeats. If stdout is nil, the
// command's output goes to its log.
func (s *SSH) supervise(command Command, stdout io.Writer) (p *remote, err error) {
	p = &remote{ssh: exec.Command("ssh", s.args()...)}
	p.ssh.Stdout = stdout
	if p.lifeline, err = p.ssh.StdinPipe(); err != nil {
		return nil, err
	}
	if p.child, err = startChild(p.ssh); err != nil {
		return nil, err
	}
	tick := linkTimeout / 5
	args := slices.Concat([]string{strconv.Itoa(int(tick.Seconds())), command.Dir}, command.Env, []string{"--"}, command.Args)
	go func() {
		// A checkout on Windows may have changed the script's line ends.
		line := scriptLine(withArgs(strings.ReplaceAll(superviseScript, "\r", ""), args...))
		for ; p.send(line); line = "beat\n" {
			select {
			case <-p.exited:
			case <-time.After(tick):
			}
		}
	}()
	return p, nil
}

func (p *remote) send(line string) bool {
	_, err := io.WriteString(p.lifeline, line)
	return err == nil
}

func (p *remote) Stop() {
	p.send("stop\n")
	p.await(3 * time.Second)
	p.lifeline.Close()
	p.await(10 * time.Second)
	p.child.Stop() // if the link is dead, the host ends the command by itself
}
