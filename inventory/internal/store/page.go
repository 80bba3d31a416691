package store

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
)

// ErrBadCursor means that a cursor did not come from this list.
var ErrBadCursor = errors.New("this cursor did not come from this list")

// A Page asks for part of a list.
type Page struct {
	Limit  int
	Cursor string // empty for the first page
}

// A filter is conditions that must all hold.
type filter struct {
	conditions []string
	args       []any
}

func (f *filter) add(condition string, args ...any) {
	f.conditions = append(f.conditions, condition)
	f.args = append(f.args, args...)
}

// equal filters by a column, unless the value is empty.
func (f *filter) equal(column, value string) {
	if value != "" {
		f.add(column+" = ?", value)
	}
}

// paged returns one page of the rows that pass a filter, in order of a unique
// column whose value key returns, and the cursor of the next page if there is one.
func paged[T any, K string | int64](ctx context.Context, q querier, v view[T], f filter, column string, key func(T) K, page Page) ([]T, string, error) {
	after, err := cursorOf[K](page)
	if err != nil {
		return nil, "", err
	}
	f.add(column+" > ?", after)
	clauses := "WHERE " + strings.Join(f.conditions, " AND ") + " ORDER BY " + column + " LIMIT ?"
	rows, err := v.all(ctx, q, clauses, append(f.args, page.Limit+1)...)
	if err != nil {
		return nil, "", err
	}
	return cutPage(rows, page, key)
}

// cursorOf returns the key that a page begins after.
func cursorOf[K string | int64](page Page) (after K, err error) {
	if page.Cursor != "" {
		text, err := base64.RawURLEncoding.DecodeString(page.Cursor)
		if err != nil || json.Unmarshal(text, &after) != nil {
			return after, ErrBadCursor
		}
	}
	return after, nil
}

// cutPage returns the rows that fit on a page, and a cursor if there are more.
func cutPage[T any, K string | int64](rows []T, page Page, key func(T) K) ([]T, string, error) {
	if len(rows) <= page.Limit {
		return rows, "", nil
	}
	next, err := cursorAt(key(rows[page.Limit-1]))
	return rows[:page.Limit], next, err
}

func cursorAt[K string | int64](after K) (string, error) {
	text, err := json.Marshal(after)
	return base64.RawURLEncoding.EncodeToString(text), err
}

// project returns f of each row.
func project[T, U any](rows []T, f func(T) U) []U {
	out := make([]U, len(rows))
	for i, row := range rows {
		out[i] = f(row)
	}
	return out
}
