package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"cepbench/evaluator/record"
	"cepbench/evaluator/report/document"
	"cepbench/evaluator/summary"
)

// hooks are the value of on_end.
type hooks struct {
	command []string
	webhook string
	timeout time.Duration // of each
}

// An Ending is what hooks are told.
type Ending struct {
	Batch    string                 `json:"batch"`
	Run      string                 `json:"run"`
	Label    string                 `json:"label"`
	Status   record.Status          `json:"status"`
	ExitCode int                    `json:"exit_code"`
	Verdicts map[record.Verdict]int `json:"verdicts"`
	DB       string                 `json:"db"`
	Report   string                 `json:"report"` // the HTML file, or ""

	// Text sums up the run in a sentence or two. Chat services look for this key.
	Text string `json:"text"`
}

func (b *Batch) ending(run *record.Run) Ending {
	e := Ending{Batch: b.Name, Run: run.ID, Label: run.Label, Status: run.Status, Verdicts: map[record.Verdict]int{}, Text: summary.Conclusion(run)}
	e.DB, _ = filepath.Abs(b.DB) // it fails only where the database could not be opened either
	page := document.PagePath(e.DB, run.ID)
	if _, err := os.Stat(page); err == nil {
		e.Report = page
	}
	for _, step := range run.Steps {
		e.Verdicts[step.Verdict]++
	}
	return e
}

// callHooks runs the batch's command, whose output goes to log, and calls its webhook. They run
// even after an interruption, so only their timeout stops them.
func (b *Batch) callHooks(e Ending, log io.Writer) error {
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	body = append(body, '\n')
	within := func(what string, call func(context.Context) error) {
		ctx, cancel := context.WithTimeout(context.Background(), b.hooks.timeout)
		defer cancel()
		if callErr := call(ctx); callErr != nil && ctx.Err() != nil {
			err = errors.Join(err, fmt.Errorf("on_end: the %s was not done after %v", what, b.hooks.timeout))
		} else if callErr != nil {
			err = errors.Join(err, fmt.Errorf("on_end: the %s failed: %w", what, callErr))
		}
	}
	if len(b.hooks.command) > 0 {
		within("command", func(ctx context.Context) error { return b.runCommand(ctx, e, body, log) })
	}
	if b.hooks.webhook != "" {
		within("webhook", func(ctx context.Context) error { return post(ctx, b.hooks.webhook, body) })
	}
	return err
}

func (b *Batch) runCommand(ctx context.Context, e Ending, body []byte, log io.Writer) error {
	cmd := exec.CommandContext(ctx, b.hooks.command[0], b.hooks.command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = b.Dir, bytes.NewReader(body), log, log
	cmd.Env = append(os.Environ(),
		"CEPBENCH_BATCH="+e.Batch, "CEPBENCH_RUN="+e.Run, "CEPBENCH_LABEL="+e.Label, "CEPBENCH_STATUS="+string(e.Status),
		"CEPBENCH_EXIT_CODE="+strconv.Itoa(e.ExitCode), "CEPBENCH_DB="+e.DB, "CEPBENCH_REPORT="+e.Report,
		"CEPBENCH_TEXT="+summary.Printable(e.Text))
	cmd.WaitDelay = time.Second // a descendant may hold a pipe open
	cancelAsGroup(cmd)
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// post keeps the URL, which is often a secret, out of its errors.
func post(ctx context.Context, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
