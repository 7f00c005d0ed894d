package store

import (
	"database/sql"

	"cepbench/evaluator/record"
)

// began is the SQL condition that leaves out the records of skipped and missed ticks.
const began = "status NOT IN ('skipped', 'missed')"

const ofBatch = "json_extract(record, '$.batch.name') = ?1"

// LatestOfBatch returns the newest run of a batch that began on a machine, without detail.
// It is nil if there is none.
func (s *Store) LatestOfBatch(name, host string) (*record.Run, error) {
	return s.firstOfBatch(name, host, began+newestFirst)
}

// LatestTick returns the run of a batch's latest tick on a machine, or nil.
func (s *Store) LatestTick(name, host string) (*record.Run, error) {
	const due = "julianday(json_extract(record, '$.batch.tick.last_due'))"
	return s.firstOfBatch(name, host, due+" IS NOT NULL ORDER BY "+due+" DESC")
}

func (s *Store) firstOfBatch(name, host, rest string) (run *record.Run, err error) {
	err = s.read(func(tx *sql.Tx) error {
		var id string
		query := "SELECT id FROM run_record WHERE " + ofBatch + " AND json_extract(record, '$.machine.host') = ?2 AND " + rest + " LIMIT 1"
		err := each(tx, query, []any{name, host}, []any{&id}, func() error { return nil })
		if err == nil && id != "" {
			run, err = load(tx, id, false)
		}
		return err
	})
	return run, err
}

// Reserve stores a run that has not begun, unless its ID is taken. It reads as running until
// this process ends, Finish is called, or Begin replaces it.
func (s *Store) Reserve(run *record.Run) (reserved bool, err error) {
	err = s.write(func(tx *sql.Tx) error {
		if err := tx.QueryRow("SELECT count(*) = 0 FROM run_record WHERE id = ?", run.ID).Scan(&reserved); err != nil || !reserved {
			return err
		}
		if err := insertRun(tx, run, run.Status); err != nil {
			return err
		}
		return claim(tx, run.ID)
	})
	return reserved && err == nil, err
}
