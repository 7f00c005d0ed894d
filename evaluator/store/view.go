package store

import (
	"database/sql"
	"fmt"
	"strings"

	"cepbench/evaluator/figure"
)

// addFigureColumns gives the view `steps` a column for each figure that it lacks. A view
// holds no data, so this needs no new format, and older releases still open the file.
// Columns are only ever appended, so those that a query knows keep their places.
func addFigureColumns(tx *sql.Tx) error {
	var columns strings.Builder
	for _, f := range figure.All() {
		var present bool
		if err := tx.QueryRow("SELECT count(*) FROM pragma_table_info('steps') WHERE name = ?", f.Column).Scan(&present); err != nil {
			return err
		}
		if present {
			continue
		}
		kind := "REAL"
		if f.Unit == figure.Bytes {
			kind = "INTEGER"
		}
		fmt.Fprintf(&columns, ",\n  CAST(json_extract(record, '$.%s') AS %s) AS %s", f.Path, kind, f.Column)
	}
	if columns.Len() == 0 {
		return nil
	}
	const from = "\nFROM step_record"
	var definition string
	if err := tx.QueryRow("SELECT ifnull(max(sql), '') FROM sqlite_master WHERE name = 'steps'").Scan(&definition); err != nil {
		return err
	}
	selection, ours := strings.CutSuffix(definition, from)
	if !ours {
		return nil // the user dropped or redefined the view, and cepbench itself never reads it
	}
	_, err := tx.Exec("DROP VIEW steps; " + selection + columns.String() + from)
	return err
}
