// Package runs finds the run that a user names, in the database or in an exported JSON file,
// and chooses what a comparison is made of.
package runs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"cepbench/evaluator/record"
	"cepbench/evaluator/report/export"
	"cepbench/evaluator/store"
	"cepbench/internal/base/errkind"
)

// A Source loads runs by name. It opens the database only for a name that is not a file.
type Source struct {
	Path string // of the database
	db   *store.Store
}

// Open returns the database, which must exist.
func (s *Source) Open() (_ *store.Store, err error) {
	if s.db == nil {
		s.db, err = store.OpenExisting(s.Path)
	}
	return s.db, errkind.BadInput(err)
}

// Close closes the database if it was opened.
func (s *Source) Close() {
	if s.db != nil {
		s.db.Close()
	}
}

// isExport takes a name that ends in .json for a file even if there is none, so that a
// mistyped path is reported as one.
func isExport(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir() || strings.EqualFold(filepath.Ext(name), ".json")
}

// Load takes a run's ID, the start of one, a label, "latest", or the path of an exported run.
func (s *Source) Load(name string) (*record.Run, error) {
	if isExport(name) {
		run, err := export.ReadRun(name)
		return run, errkind.BadInput(err)
	}
	db, err := s.Open()
	if err != nil {
		return nil, err
	}
	id, err := db.Find(name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errkind.BadInput(err)
	}
	if err != nil {
		return nil, err
	}
	return db.Load(id, true)
}

// Calibration returns the latest calibration of the run's machine. It is nil if there is
// none, or if every run so far was loaded from a file.
func (s *Source) Calibration(run *record.Run) (*record.Calibration, error) {
	if s.db == nil {
		return nil, nil
	}
	return s.db.LatestCalibration(run.Machine.Host, 0)
}
