package store

import (
	"database/sql/driver"
	"maps"
	"slices"
	"strings"
)

// A statement is SQL around a list of rows. With no rows it is not sent.
type statement struct {
	head, tail string
	rows       [][]any

	// match makes the rows the alternatives of a WHERE. Without it they are a list of tuples.
	match string

	err error // if its rows could not be made
}

func insertInto(table, columns string) *statement {
	return &statement{head: "INSERT INTO " + table + " (" + columns + ") VALUES "}
}

// orUpdate makes an insert set these columns in the rows that already exist.
func (st *statement) orUpdate(d *dialect, columns ...string) *statement {
	var tail strings.Builder
	before, after, _ := strings.Cut(d.proposed, "%s")
	separator := " " + d.upsert + " "
	for _, c := range columns {
		for _, part := range [...]string{separator, c, " = ", before, c, after} {
			tail.WriteString(part)
		}
		separator = ", "
	}
	st.tail = tail.String()
	return st
}

func (st *statement) add(values []any) { st.rows = append(st.rows, values) }

// encode turns the rows' values into text and numbers, whose size can be told.
func (st *statement) encode() (err error) {
	if st.err != nil {
		return st.err
	}
	for _, row := range st.rows {
		for i, value := range row {
			if v, ok := value.(driver.Valuer); ok {
				if row[i], err = v.Value(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// size returns the most bytes that an encoded row adds to the statement.
func (st *statement) size(row []any) int {
	bytes := len(st.match) + len(" OR ")
	for _, value := range row {
		bytes += literalSize(value)
	}
	return bytes
}

// text returns the SQL for some of the rows.
func (st *statement) text(rows [][]any) string {
	if st.match != "" {
		return st.head + st.match + strings.Repeat(" OR "+st.match, len(rows)-1) + st.tail
	}
	return st.head + strings.Repeat(","+placeholders(len(rows[0])), len(rows))[1:] + st.tail
}

// recordStatements returns all of a write but its resources and their ledgers.
func (d *dialect) recordStatements(w Write) []*statement {
	statements := []*statement{answerStatement(w), takeoverStatement(w), deltaStatement(w), eventStatement(w)}
	for _, k := range kinds {
		statements = append(statements, k.statements(d, w)...)
	}
	return append(statements, erasureStatements(w)...)
}

// tableStatements updates before it inserts, so that a unique key can pass from
// one record to another. A new record gets a plain insert, which a duplicate fails.
func tableStatements[T any](d *dialect, table, columns string, was, is map[string]T, values func(*T) []any) []*statement {
	if len(is) == 0 {
		return nil
	}
	allButID := strings.Split(columns, ", ")[1:]
	updated, inserted := insertInto(table, columns).orUpdate(d, allButID...), insertInto(table, columns)
	for _, id := range slices.Sorted(maps.Keys(is)) {
		st := inserted
		if _, ok := was[id]; ok {
			st = updated
		}
		st.add(values(new(is[id])))
	}
	return []*statement{updated, inserted}
}
