package lock

import (
	"context"
	"slices"
	"strings"
	"time"
)

// A Query chooses some of the locks that have a holder or a waiter. The zero value
// chooses them all.
type Query struct {
	Prefix string                 // the names begin with this,
	After  string                 // sort after this,
	Only   func(name string) bool // and pass this, unless it is nil
	Limit  int                    // the most locks on the page, if it is above zero

	// Began, if set, is when the first page of this listing was asked for. The page may
	// leave out locks that were taken since, which lets a driver search once for all pages.
	Began time.Time
}

// Matches reports whether the query chooses a name, leaving its Limit aside.
func (q Query) Matches(name string) bool {
	return strings.HasPrefix(name, q.Prefix) && name > q.After && (q.Only == nil || q.Only(name))
}

// A Page is the first locks that match a [Query], in order of name.
type Page struct {
	Locks []Status

	// More is how many locks did not fit, so it is zero unless the page is full. It
	// may count locks that have just come free.
	More int
}

// A Pager is a [Driver] that can list a page for less than the whole list costs.
type Pager interface {
	ListPage(ctx context.Context, q Query) (Page, error)
}

// ListPage asks a driver for a page if it is a [Pager], and otherwise cuts the page
// from its whole list.
func ListPage(ctx context.Context, d Driver, q Query) (Page, error) {
	if pager, ok := d.(Pager); ok {
		return pager.ListPage(ctx, q)
	}
	locks, err := d.List(ctx, q.Prefix)
	locks = slices.DeleteFunc(locks, func(s Status) bool { return !q.Matches(s.Name) })
	if q.Limit > 0 && len(locks) > q.Limit {
		return Page{Locks: locks[:q.Limit], More: len(locks) - q.Limit}, err
	}
	return Page{Locks: locks}, err
}
