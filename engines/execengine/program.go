package execengine

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"cepbench/internal/wire/soap"
	"cepbench/vm"
)

// A program is the running shell line, with all its descendants.
type program struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Scanner

	kill        func()
	exited      chan struct{}
	exitTimeout time.Duration
}

func start(line string, log io.Writer, exitTimeout time.Duration) (*program, error) {
	p := &program{cmd: exec.Command("sh", "-c", line), exited: make(chan struct{}), exitTimeout: exitTimeout}
	// Wait would close a StdoutPipe before its last lines had been read.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	p.stdout, p.lines = stdout, bufio.NewScanner(stdout)
	p.lines.Buffer(make([]byte, 64<<10), soap.MaxBytes)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = childStdout, log, time.Second
	p.stdin, err = p.cmd.StdinPipe()
	if err == nil {
		p.kill, err = vm.StartTied(p.cmd)
	}
	if err != nil {
		stdout.Close()
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // the outcome is in ProcessState
		p.kill()         // a descendant may hold stdout open
		close(p.exited)
	}()
	return p, nil
}

// send writes in the background, because a program may answer while it still reads.
// A failed write needs no report: the program's output ends too.
func (p *program) send(r request) (written <-chan struct{}) {
	done := make(chan struct{})
	line, _ := json.Marshal(r) // a request has only strings and numbers
	go func() {
		defer close(done)
		_, _ = p.stdin.Write(append(line, '\n'))
	}()
	return done
}

// nextLine skips empty lines.
func (p *program) nextLine() ([]byte, error) {
	for p.lines.Scan() {
		if line := bytes.Trim(p.lines.Bytes(), " \t\r\uFEFF"); len(line) > 0 {
			return line, nil
		}
	}
	switch {
	case errors.Is(p.lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("the program wrote a line longer than the limit of %d MiB", soap.MaxBytes>>20)
	case p.awaitExit():
		return nil, fmt.Errorf("the program ended (%v); it must answer each line of stdin until that ends", p.cmd.ProcessState)
	}
	return nil, errors.New("the program closed stdout")
}

func (p *program) awaitExit() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(p.exitTimeout):
		return false
	}
}

// release kills the program and its descendants, and closes its output.
func (p *program) release() {
	p.kill()
	<-p.exited
	p.stdout.Close()
}
