// Package execengine makes an engine of a program that speaks JSON Lines on stdin
// and stdout. docs/adding-an-engine.md describes the protocol.
package execengine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"cepbench/cepws"
)

// Factory runs the shell line at start and at each Reset. What the program writes to
// stderr goes to log.
func Factory(line string, log io.Writer) cepws.Factory {
	return factory(line, log, timeouts{hint: 5 * time.Second, start: time.Minute, exit: 2 * time.Second})
}

type timeouts struct {
	hint  time.Duration // how long to wait for the answer to info before printing a hint
	start time.Duration // how long to wait for it before killing the program
	exit  time.Duration // how long the program may run on after its input or output has ended
}

const flushHint = "the program has not answered {\"op\":\"info\"}; it must write {\"done\": true} and a line end, and flush stdout"

func factory(line string, log io.Writer, limits timeouts) cepws.Factory {
	return func(emit func(cepws.Result)) (cepws.Engine, error) {
		p, err := start(line, log, limits.exit)
		if err != nil {
			return nil, err
		}
		e := &engine{program: p, emit: emit, log: log, rules: map[string]bool{}}
		hint := time.AfterFunc(limits.hint, func() { fmt.Fprintf(log, "cepbench: still waiting: %s\n", flushHint) })
		defer hint.Stop()
		startTimer := time.AfterFunc(limits.start, p.kill)
		hello, err := e.ask(request{Op: "info"})
		if !startTimer.Stop() {
			err = newProtocolError(errors.New(flushHint))
		}
		if err != nil {
			p.release()
			return nil, err
		}
		e.info = cepws.Info{
			Name: cmp.Or(hello.Name, "exec"), Version: string(hello.Version),
			Languages: hello.Languages, Features: hello.Features, Settings: sortedFields(hello.Settings),
		}
		if len(e.info.Languages) == 0 {
			e.info.Languages = []string{cepws.NeutralLanguage}
		}
		return e, nil
	}
}

type engine struct {
	program *program
	emit    func(cepws.Result)
	log     io.Writer
	info    cepws.Info
	rules   map[string]bool
}

func (e *engine) Info() cepws.Info { return e.info }

func (e *engine) Deploy(rule cepws.Rule) error {
	_, err := e.ask(deployRequest(rule))
	if err == nil {
		e.rules[rule.Name] = true
	}
	return err
}

func (e *engine) Undeploy(name string) error {
	_, err := e.ask(request{Op: "undeploy", Name: name})
	if err == nil {
		delete(e.rules, name)
	}
	return err
}

func (e *engine) Process(batch cepws.Batch) error {
	_, err := e.ask(eventsRequest(batch))
	return err
}

func (e *engine) Close() error {
	defer e.program.release()
	e.program.stdin.Close()
	if !e.program.awaitExit() {
		// Reset ignores Close's error, so this is logged instead.
		fmt.Fprintf(e.log, "cepbench: %v\n", newProtocolError(errors.New("the program was killed, because it did not exit at the end of its input")))
	}
	return nil
}

// A protocolError means that the program broke the protocol, as opposed to reporting an error.
type protocolError struct{ error }

func (protocolError) Is(target error) bool { return target == cepws.ErrBroken }

func newProtocolError(err error) error {
	return protocolError{fmt.Errorf("%w (docs/adding-an-engine.md)", err)}
}

// ask sends a request, and emits results until the line that ends the answer.
func (e *engine) ask(r request) (*reply, error) {
	written := e.program.send(r)
	for {
		line, err := e.program.nextLine()
		if err != nil {
			e.program.kill()
			return nil, newProtocolError(fmt.Errorf("before it had answered %q, %w", r.Op, err))
		}
		answer, err := readReply(line)
		if err == nil && answer.Rule != "" && !e.rules[answer.Rule] {
			err = fmt.Errorf("no rule is called %q; a result's rule is the name that deploy gave", answer.Rule)
		}
		if err != nil {
			e.program.kill() // its later lines could belong to any request
			return nil, newProtocolError(fmt.Errorf("in answer to %q the program wrote %#.200q: %w", r.Op, line, err))
		}
		if answer.Rule != "" {
			e.emit(answer.result())
			continue
		}
		<-written
		if answer.Error != nil {
			return nil, errors.New(cmp.Or(*answer.Error, "the program gave no reason"))
		}
		return answer, nil
	}
}
