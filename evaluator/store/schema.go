package store

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"time"
)

// applicationID, "CEPB", marks a SQLite file as ours.
const applicationID = 0x43455042

//go:embed migrations/001.sql
var migration1 string

// migrations[n] takes a database from format n to n+1. A released one never changes.
var migrations = []string{migration1}

// prepare brings the database to the current format. It writes nothing until it
// knows that the file is ours or empty.
func (s *Store) prepare(create bool) error {
	var version int
	err := transact(s.reads, func(tx *sql.Tx) (err error) {
		version, err = formatOf(tx)
		return err
	})
	switch {
	case err != nil:
		return err
	case version == 0 && !create:
		return errors.New("the file is empty; `cepbench run` stores runs in it")
	}
	if create {
		if err := s.useWAL(); err != nil {
			return err
		}
	}
	if version < len(migrations) {
		if err := transact(s.writes, migrate); err != nil {
			return err
		}
	}
	if !create {
		return nil // a reader may have no right to write
	}
	return transact(s.writes, addFigureColumns)
}

// formatOf returns 0 for an empty database.
func formatOf(tx *sql.Tx) (int, error) {
	var owner, version, objects int
	err := tx.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
		FROM pragma_application_id, pragma_user_version`).Scan(&owner, &version, &objects)
	switch {
	case err != nil:
		return 0, err
	case owner == 0 && version == 0 && objects == 0:
		return 0, nil
	case owner != applicationID || version < 1:
		return 0, errors.New("this database belongs to another program, and was left as it is; name another file with --db")
	case version > len(migrations):
		return 0, fmt.Errorf("a newer cepbench wrote this database (format %d; this one reads up to %d), and it was left as it is", version, len(migrations))
	}
	return version, nil
}

// useWAL retries, because SQLite does not wait for the lock that this change needs.
func (s *Store) useWAL() error {
	deadline := time.Now().Add(busyTimeout)
	for {
		_, err := s.writes.Exec("PRAGMA journal_mode = WAL")
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func migrate(tx *sql.Tx) error {
	version, err := formatOf(tx) // again, since another process may have been first
	if err != nil {
		return err
	}
	for _, migration := range migrations[version:] {
		if _, err := tx.Exec(migration); err != nil {
			return err
		}
	}
	_, err = tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)))
	return err
}
