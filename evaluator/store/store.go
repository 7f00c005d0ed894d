// Package store keeps runs in a SQLite file.
//
// A run is stored as interrupted from its start, and only Finish says otherwise, so
// no crash leaves anything to repair. Records are kept as their JSON, so a new field
// needs no migration. Several processes may use one file at once.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// busyTimeout is how long a write waits for another process's.
const busyTimeout = 30 * time.Second

// ErrFull is wrapped by the error of a write that found no room.
var ErrFull = errors.New("the disk is full; what was stored before is whole, so make room and try again")

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	path string

	// Writes go through one connection, and take the lock as they begin. Reads have
	// connections of their own, so they wait for no writer.
	writes, reads *sql.DB
}

// Open opens the database at path, and creates it if there is none.
func Open(path string) (*Store, error) { return open(path, true) }

// OpenExisting is Open for reading: it never makes a database. If there is no file,
// the error wraps fs.ErrNotExist.
func OpenExisting(path string) (*Store, error) { return open(path, false) }

func open(path string, create bool) (*Store, error) {
	if err := checkDriver(); err != nil {
		return nil, err
	}
	if err := checkPath(path, create); err != nil {
		return nil, err
	}
	s := &Store{path: path}
	err := s.connect(create)
	if err == nil {
		err = s.prepare(create)
	}
	if err != nil {
		s.Close()
		return nil, s.failed(err)
	}
	return s, nil
}

// checkPath names the causes that SQLite reports as "unable to open database file".
func checkPath(path string, create bool) error {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return errors.New("the database's file name is empty")
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder, not a database", path)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case !create:
		return fmt.Errorf("%s: %w; `cepbench run` makes a database, and --db names another", path, fs.ErrNotExist)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot make %s: %w", path, err)
	}
	return nil
}

func (s *Store) connect(create bool) error {
	absolute, err := filepath.Abs(s.path)
	if err != nil {
		return err
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	source := fmt.Sprintf("%s?_busy_timeout=%d&_foreign_keys=1&_synchronous=FULL", &file, busyTimeout.Milliseconds())
	mode := "&mode=rw"
	if s.reads, err = sql.Open("sqlite3", source+mode); err != nil {
		return err
	}
	if create {
		mode = "&mode=rwc"
	}
	if s.writes, err = sql.Open("sqlite3", source+mode+"&_txlock=immediate"); err != nil {
		return err
	}
	s.writes.SetMaxOpenConns(1)
	return s.writes.Ping()
}

// Path is the file's name as it was given.
func (s *Store) Path() string { return s.path }

// Close closes the database.
func (s *Store) Close() error {
	var err error
	for _, db := range []*sql.DB{s.reads, s.writes} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return s.failed(err)
}

func (s *Store) failed(err error) error {
	if err == nil {
		return nil
	}
	if isFull(err) {
		err = ErrFull
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

func (s *Store) write(f func(*sql.Tx) error) error { return s.failed(transact(s.writes, f)) }

// checkpoint moves the write-ahead log into the database file, so that a plain copy of that file
// is complete. SQLite does so itself only when the log is large or the last user closes it. A
// failure loses nothing, because the log is still there. It waits for readers of older data.
func (s *Store) checkpoint() { _, _ = s.writes.Exec("PRAGMA wal_checkpoint(FULL)") }

// read gives f one consistent state of the database.
func (s *Store) read(f func(*sql.Tx) error) error { return s.failed(transact(s.reads, f)) }

func transact(db *sql.DB, f func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // after Commit it does nothing
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// each calls f for every row of a query, once the row is in columns.
func each(tx *sql.Tx, query string, args, columns []any, f func() error) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if err := f(); err != nil {
			return err
		}
	}
	return rows.Err()
}
