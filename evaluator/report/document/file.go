package document

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"

	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
)

// PagePath is where a run's HTML report goes: beside the database.
func PagePath(dbPath, runID string) string {
	return filepath.Join(filepath.Dir(dbPath), "cepbench-"+url.PathEscape(summary.ShortID(runID))+".html")
}

// WriteFile leaves the file alone unless the whole report could be made. It refuses to
// overwrite one of the files that the report was made from.
func (f Format) WriteFile(path string, d Document, inputs ...string) error {
	if target, err := os.Stat(path); err == nil {
		for _, input := range inputs {
			if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
				return errkind.BadInputf("%s is an input of this command, and would be lost; give --output another name", path)
			}
		}
	}
	var b bytes.Buffer
	if err := f.Write(&b, d); err != nil {
		return err
	}
	return errkind.BadInput(os.WriteFile(path, b.Bytes(), 0o666))
}
