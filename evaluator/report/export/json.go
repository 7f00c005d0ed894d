// Package export writes runs and comparisons for other programs, and reads a run back.
// Whatever a user or an engine wrote stays text in every format.
package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cepbench/evaluator/record"
)

// JSON writes a run or a comparison.
func JSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// ReadRun reads a file that holds a run as JSON.
func ReadRun(path string) (*record.Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var read bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), &read))
	run := new(record.Run)
	err = decoder.Decode(run)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(read.Bytes()[:min(int(syntax.Offset), read.Len())], []byte("\n")), err)
	case errors.Is(err, io.EOF):
		err = errors.New("it is empty")
	case err != nil:
	case decoder.More():
		err = errors.New("more follows the run")
	case run.ID == "" || run.Steps == nil || slices.Contains(run.Steps, nil):
		err = errors.New(`it lacks "run" or "steps"`)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a run as `cepbench report --json` writes it: %w", path, err)
	}
	return run, nil
}
