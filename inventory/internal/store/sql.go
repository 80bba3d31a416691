package store

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"strings"
)

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A scanner is the row that a query has come to.
type scanner interface{ Scan(dest ...any) error }

// A view is a SELECT and the way to read its rows.
type view[T any] struct {
	query string
	scan  func(scanner) (T, error)

	bulk string         // an expression for the bytes of a row that can be large
	skip func(T, error) // if set, it gets the rows that are unreadable
}

// keys returns the view of one column of a table.
func keys[S ~string | int64](table, column string) view[S] {
	return view[S]{query: "SELECT " + column + " FROM " + table, scan: func(rows scanner) (key S, err error) {
		err = rows.Scan(&key)
		return key, err
	}}
}

// also returns a view that reads one more value of each row, into dest.
func (v view[T]) also(expression string, dest any) view[T] {
	scan := v.scan
	v.query = strings.Replace(v.query, " FROM ", ", "+expression+" FROM ", 1)
	v.scan = func(row scanner) (T, error) { return scan(wider{row, dest}) }
	return v
}

type wider struct {
	scanner
	last any
}

func (w wider) Scan(dest ...any) error { return w.scanner.Scan(append(dest, w.last)...) }

// skipping returns a view that goes on after an [ErrUnreadable]. It gives skip the columns
// that came before the bad one, which include the row's key.
func (v view[T]) skipping(skip func(T, error)) view[T] {
	v.skip = skip
	return v
}

// each calls f for every row. The clauses go on from the view's FROM.
func (v view[T]) each(ctx context.Context, q querier, f func(T), clauses string, args ...any) error {
	rows, err := q.QueryContext(ctx, v.query+" "+clauses, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		switch row, err := v.scan(rows); {
		case err == nil:
			f(row)
		case v.skip != nil && errors.Is(err, ErrUnreadable):
			v.skip(row, err)
		default:
			return err
		}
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

// The most in one IN. The bytes keep a query within a max_allowed_packet of 64 KiB.
const (
	maxList      = 1000
	maxListBytes = 60 << 10
)

// literalSize returns the bytes that a value takes in a list, in the text of a statement.
func literalSize(value any) int {
	switch v := value.(type) {
	case string:
		return escapedSize(v) + len("'',")
	case []byte:
		return escapedSize(v) + len("_binary'',")
	default:
		return len("-9223372036854775808,")
	}
}

func escapedSize[S string | []byte](text S) int {
	size := len(text)
	for i := range len(text) {
		switch text[i] {
		case 0, '\n', '\r', 0x1a, '\'', '"', '\\':
			size++
		}
	}
	return size
}

// chunks cuts items into runs that are within both bounds. An item that is too large by
// itself is a run of its own.
func chunks[T any](items []T, maxItems, maxBytes int, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for rest := items; len(rest) > 0; {
			n, bytes := 1, size(rest[0])
			for ; n < min(len(rest), maxItems); n++ {
				if bytes += size(rest[n]); bytes > maxBytes {
					break
				}
			}
			if !yield(rest[:n:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// eachIn calls f for every row whose column has one of the values, which may be
// none or many. The tail follows the IN.
func (v view[T]) eachIn(ctx context.Context, q querier, f func(T), column string, values []any, tail string, args ...any) error {
	for some := range chunks(values, maxList, maxListBytes, literalSize) {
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
