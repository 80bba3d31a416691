//go:build !short

package release

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

// dump returns the statements that make a MySQL database again. It stands in for
// mysqldump, which does not come with either server.
func dump(t *testing.T, db *sql.DB) (statements []string) {
	for _, row := range query(t, db, "SHOW TABLES") {
		table := "`" + row[0].String + "`"
		statements = append(statements, query(t, db, "SHOW CREATE TABLE "+table)[0][1].String)
		for _, row := range query(t, db, "SELECT * FROM "+table) {
			values := make([]string, len(row))
			for i, value := range row {
				if values[i] = "NULL"; value.Valid {
					values[i] = fmt.Sprintf("UNHEX('%x')", value.String)
				}
			}
			statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, strings.Join(values, ", ")))
		}
	}
	return statements
}

func query(t *testing.T, db *sql.DB, statement string) (all [][]sql.NullString) {
	rows, err := db.QueryContext(t.Context(), statement)
	must.OK(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must.OK(t, err)
	for rows.Next() {
		row, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		must.OK(t, rows.Scan(into...))
		all = append(all, row)
	}
	must.OK(t, rows.Err())
	return all
}
