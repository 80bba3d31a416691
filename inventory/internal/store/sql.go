package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A view is a SELECT and the way to read its rows.
type view[T any] struct {
	query string
	scan  func(*sql.Rows) (T, error)
}

// each calls f for every row. The clauses go on from the view's FROM.
func (v view[T]) each(ctx context.Context, q querier, f func(T), clauses string, args ...any) error {
	rows, err := q.QueryContext(ctx, v.query+" "+clauses, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		row, err := v.scan(rows)
		if err != nil {
			return err
		}
		f(row)
	}
	return rows.Err()
}

func (v view[T]) all(ctx context.Context, q querier, clauses string, args ...any) ([]T, error) {
	rows := []T{} // never nil, which JSON would show as null
	err := v.each(ctx, q, func(row T) { rows = append(rows, row) }, clauses, args...)
	return rows, err
}

// one returns the row that has a value in a unique column, or [ErrNotFound].
func (v view[T]) one(ctx context.Context, q querier, column, value string) (row T, err error) {
	rows, err := v.all(ctx, q, "WHERE "+column+" = ?", value)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

// placeholders returns "(?,?,…)" for n > 0 arguments.
func placeholders(n int) string { return "(" + strings.Repeat(",?", n)[1:] + ")" }

// maxList is the most values in one IN.
const maxList = 1000

// eachIn calls f for every row whose column has one of the values, which may be
// none or many. The tail follows the IN.
func (v view[T]) eachIn(ctx context.Context, q querier, f func(T), column string, values []any, tail string, args ...any) error {
	for some := range slices.Chunk(values, maxList) {
		if err := v.each(ctx, q, f, "WHERE "+column+" IN "+placeholders(len(some))+" "+tail, append(some, args...)...); err != nil {
			return err
		}
	}
	return nil
}

// distinct returns texts as arguments, each once.
func distinct[S ~string](texts []S) []any {
	return project(slices.Compact(slices.Sorted(slices.Values(texts))), func(s S) any { return string(s) })
}

// millis is a time in a column of milliseconds, where NULL stands for none.
type millis time.Time

func (m millis) Value() (driver.Value, error) {
	return sql.NullInt64{Int64: time.Time(m).UnixMilli(), Valid: !time.Time(m).IsZero()}.Value()
}

func (m *millis) Scan(src any) error {
	var ms sql.NullInt64
	if err := ms.Scan(src); err != nil || !ms.Valid {
		return err
	}
	*m = millis(time.UnixMilli(ms.Int64).UTC())
	return nil
}

// optional is a string in a column where NULL stands for "".
type optional string

func (o optional) Value() (driver.Value, error) {
	return sql.NullString{String: string(o), Valid: o != ""}.Value()
}

func (o *optional) Scan(src any) error {
	var s sql.NullString
	err := s.Scan(src)
	*o = optional(s.String)
	return err
}

// A document is a value in a column of JSON text. NULL is read as JSON's null is.
type document[T any] struct{ value *T }

func asJSON[T any](value *T) document[T] { return document[T]{value} }

func (d document[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(d.value)
	return string(text), err
}

func (d document[T]) Scan(src any) error {
	switch text := src.(type) {
	case nil:
		return nil
	case []byte:
		return json.Unmarshal(text, d.value)
	case string:
		return json.Unmarshal([]byte(text), d.value)
	}
	return fmt.Errorf("got %T, want JSON text", src)
}
