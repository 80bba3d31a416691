package store

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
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
	hint       string // the index to use
	least      string // the lowest key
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

// An index is one that has the rows with a value in a column, in order of their ids.
type index struct{ name, column, value string }

// byFirst filters by every value that is set, and has the query use the first such index.
// Left to choose, a planner may walk the primary key for its order, and read every row.
func (f *filter) byFirst(d *dialect, indexes ...index) {
	for _, i := range indexes {
		if f.equal(i.column, i.value); i.value != "" && f.hint == "" {
			f.hint = fmt.Sprintf(d.useIndex, i.name)
		}
	}
}

const (
	// maxPageBytes ends a page early, so that its rows can be large or many but not both.
	maxPageBytes = 2 << 20

	// pageStride is the most rows asked for at once, and so read in vain by a page that ends early.
	pageStride = 250
)

// A filling is a page that is being read.
type filling[T any, K string | int64] struct {
	limit int
	rows  []T
	bytes int
	last  K    // the key of the last of rows
	full  bool // a row did not fit
}

func newFilling[T any, K string | int64](page Page) *filling[T, K] {
	return &filling[T, K]{limit: page.Limit, rows: []T{}} // never nil, which JSON would show as null
}

func (p *filling[T, K]) add(row T, key K, bytes int) {
	if p.full = len(p.rows) == p.limit || p.bytes >= maxPageBytes; !p.full {
		p.rows, p.bytes, p.last = append(p.rows, row), p.bytes+bytes, key
	}
}

// page returns the rows, and a cursor if there are more.
func (p *filling[T, K]) page() (rows []T, next string, err error) {
	if p.full {
		next, err = cursorAt(p.last)
	}
	return p.rows, next, err
}

// paged returns one page of the rows that pass a filter, in order of a unique column
// whose value key returns, and the cursor of the next page if there is one.
func paged[T any](ctx context.Context, q querier, v view[T], f filter, column string, key func(T) string, page Page) ([]T, string, error) {
	after, err := cursorOf[string](page)
	if err != nil {
		return nil, "", err
	}
	var read, bytes int
	v = v.also(cmp.Or(v.bulk, "0"), &bytes).skipping(func(row T, err error) {
		read, after = read+1, key(row)
		leaveOut(after, err)
	})
	// SQLite seeks by only one lower bound, so the cursor and the filter's own must be one.
	clauses := f.hint + " WHERE " + strings.Join(append(f.conditions, column+" >= ?"), " AND ") + " ORDER BY " + column + " LIMIT ?"
	p := newFilling[T, string](page)
	for wanted := 0; !p.full && read == wanted; {
		read, wanted = 0, min(page.Limit+1-len(p.rows), pageStride)
		err := v.each(ctx, q, func(row T) {
			read, after = read+1, key(row)
			p.add(row, after, bytes)
		}, clauses, slices.Concat(f.args, []any{max(f.least, after+"\x01"), wanted})...) // no key has a control character
		if err != nil {
			return nil, "", err
		}
	}
	return p.page()
}

// leaveOut is for an unreadable row, which must not make a whole list unreadable.
func leaveOut(key string, cause error) {
	slog.Warn("a list left out a row; the audit lists all that cannot be read", "row", key, "error", cause)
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
