package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cepbench/evaluator/record"
)

// ErrNotFound is wrapped by the error for a name that fits no run, or several.
var ErrNotFound = errors.New("no such run")

// Latest names the run that started last. Skipped and missed ticks do not count.
const Latest = "latest"

const newestFirst = " ORDER BY started_us DESC, rowid DESC"

// Find returns the ID of the run that name stands for: Latest, an ID, a label (the
// newest run with it), or the start of just one ID, in that order.
func (s *Store) Find(name string) (string, error) {
	var id string
	err := s.read(func(tx *sql.Tx) error {
		err := tx.QueryRow(`SELECT id FROM run_record WHERE id = ?1 OR (?1 = ?2 OR ?1 != '' AND label = ?1) AND `+began+`
			ORDER BY id = ?1 DESC, started_us DESC, rowid DESC LIMIT 1`, name, Latest).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			id, err = findByPrefix(tx, name)
		}
		return err
	})
	return id, err
}

func findByPrefix(tx *sql.Tx, prefix string) (string, error) {
	var id string
	var ids []string
	err := each(tx, "SELECT id FROM run_record WHERE ?1 != '' AND lower(substr(id, 1, length(?1))) = lower(?1)"+newestFirst+" LIMIT 3",
		[]any{prefix}, []any{&id}, func() error {
			ids = append(ids, id)
			return nil
		})
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", fmt.Errorf("%w: %q; `cepbench report --list` shows what is stored", ErrNotFound, prefix)
	case len(ids) > 1:
		return "", fmt.Errorf("%w: several IDs start with %q, such as %s", ErrNotFound, prefix, strings.Join(ids, " and "))
	}
	return id, nil
}

// Load reads a run by its whole ID. Without detail, each step's Detail is empty.
func (s *Store) Load(id string, withDetail bool) (run *record.Run, err error) {
	err = s.read(func(tx *sql.Tx) (err error) {
		run, err = load(tx, id, withDetail)
		return err
	})
	return run, err
}

func currentStatus(tx *sql.Tx, id string) (record.Status, error) {
	var status record.Status
	var writer sql.NullString
	err := tx.QueryRow("SELECT status, writer FROM run_record WHERE id = ?", id).Scan(&status, &writer)
	if errors.Is(err, sql.ErrNoRows) {
		return "", fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return statusOf(status, writer), err
}

func load(tx *sql.Tx, id string, withDetail bool) (*record.Run, error) {
	status, err := currentStatus(tx, id)
	if err != nil {
		return nil, err
	}
	var data []byte
	if err := tx.QueryRow("SELECT record FROM run_record WHERE id = ?", id).Scan(&data); err != nil {
		return nil, err
	}
	run := new(record.Run)
	if err := json.Unmarshal(data, run); err != nil {
		return nil, err
	}
	run.Status, run.Steps = status, []*record.Step{}
	steps := map[int64]*record.Step{}
	var key int64
	err = each(tx, "SELECT id, record FROM step_record WHERE run = ? ORDER BY position", []any{id}, []any{&key, &data}, func() error {
		step := new(record.Step)
		steps[key], run.Steps = step, append(run.Steps, step)
		err := json.Unmarshal(data, step)
		if !withDetail {
			step.Detail = record.Detail{}
		}
		return err
	})
	if err == nil && withDetail {
		err = loadDetail(tx, id, steps)
	}
	if err != nil {
		return nil, err
	}
	return run, nil
}

func loadDetail(tx *sql.Tx, runID string, steps map[int64]*record.Step) error {
	var key int64
	var data []byte
	var text string
	rows := func(columns, from string, f func(*record.Step) error) error {
		query := "SELECT x.step, " + columns + " FROM " + from + " WHERE x.step IN (SELECT id FROM step_record WHERE run = ?) ORDER BY x.step, 4"
		return each(tx, query, []any{runID}, []any{&key, &data, &text, new(any)}, func() error { return f(steps[key]) })
	}
	return errors.Join(
		rows("record, '', n", "second_record x", func(s *record.Step) error { return appendJSON(&s.Series, data) }),
		rows("record, '', n", "mismatch_record x", func(s *record.Step) error { return appendJSON(&s.Mismatches, data) }),
		rows("record, text, n", "deployed_record x JOIN rule_text USING (digest)", func(s *record.Step) error {
			err := appendJSON(&s.Deployed, data)
			s.Deployed[len(s.Deployed)-1].Text = text
			return err
		}),
		rows("encoded, name, name", "histogram_record x", func(s *record.Step) error {
			if s.Histograms == nil {
				s.Histograms = map[string]string{}
			}
			s.Histograms[text] = string(data)
			return nil
		}),
	)
}

func appendJSON[T any](list *[]T, data []byte) error {
	var item T
	err := json.Unmarshal(data, &item)
	*list = append(*list, item)
	return err
}
