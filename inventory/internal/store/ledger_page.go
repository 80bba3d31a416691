package store

import (
	"context"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// These bound the work of one page, which may then be short or empty.
const (
	maxScan = 20_000  // about the most entries that are decoded
	maxSkip = 250_000 // the most that the database passes over
)

// A LedgerFilter picks the entries that match all of its fields that are set.
type LedgerFilter struct {
	Kinds []stock.EntryKind // any of them
	Actor string
}

func (by LedgerFilter) matches(e stock.Entry) bool {
	return (len(by.Kinds) == 0 || slices.Contains(by.Kinds, e.Kind)) && (by.Actor == "" || by.Actor == e.Actor)
}

// sieve passes every row that has a matching entry, and few others. It searches the row's
// text, so the ledger needs no index that sales would have to keep.
func (by LedgerFilter) sieve() (f filter) {
	const contains = "INSTR(entries, ?) > 0"
	if n := len(by.Kinds); n > 0 {
		kinds := project(by.Kinds, func(k stock.EntryKind) any { return format.InEntries(string(k)) })
		f.add("("+strings.Join(slices.Repeat([]string{contains}, n), " OR ")+")", kinds...)
	}
	if by.Actor != "" {
		f.add(contains, format.InEntries(by.Actor))
	}
	return f
}

// skip returns the highest version, from after to upTo, that can be reached without passing a match.
func (by LedgerFilter) skip(ctx context.Context, q querier, r stock.Resource, after, upTo int64) (int64, error) {
	f := by.sieve()
	if len(f.conditions) == 0 {
		return after, nil
	}
	f.add("resource = ? AND version > ? AND version <= ?", string(r), after-maxPosting, upTo)
	first, err := keys[int64]("ledger", "version").all(ctx, q, "WHERE "+strings.Join(f.conditions, " AND ")+" ORDER BY version LIMIT 1", f.args...)
	if err != nil || len(first) == 0 {
		return upTo, err
	}
	return max(after, first[0]-1), nil
}

// pageLedger returns one page of what pick finds in those of a resource's entries that match.
func pageLedger[T any](ctx context.Context, s *Store, r stock.Resource, by LedgerFilter, page Page, pick func([]stock.Entry, *filling[T, int64]) error) ([]T, string, error) {
	after, err := cursorOf[int64](page)
	if err != nil {
		return nil, "", err
	}
	row, err := resource(ctx, s.reader, resources, r)
	if err != nil {
		return nil, "", err
	}
	after = min(max(after, 0), row.version) // a cursor is the caller's to forge
	p, end, read := newFilling[T, int64](page), min(after+maxSkip, row.version), int64(0)
	// The stride grows, for pick may pass over most.
	for stride := int64(min(page.Limit+1, pageStride)); !p.full && after < row.version; stride = min(2*stride, pageStride) {
		if after >= end || read >= maxScan {
			next, err := cursorAt(after)
			return p.rows, next, err
		}
		if after, err = by.skip(ctx, s.reader, r, after, end); err != nil {
			return nil, "", err
		}
		entries, err := entriesOf(ctx, s.reader, r, after, after+stride, func(_ []stock.Entry, err error) { leaveOut(string(r), err) })
		if err == nil {
			err = pick(slices.DeleteFunc(entries, func(e stock.Entry) bool { return !by.matches(e) }), p)
		}
		if err != nil {
			return nil, "", err
		}
		after, read = after+stride, read+stride
	}
	return p.page()
}

// Ledger lists a resource's entries, oldest first, or returns [ErrNotFound].
func (s *Store) Ledger(ctx context.Context, r stock.Resource, by LedgerFilter, page Page) (entries []stock.Entry, next string, err error) {
	return pageLedger(ctx, s, r, by, page, func(entries []stock.Entry, p *filling[stock.Entry, int64]) error {
		for _, e := range entries {
			p.add(e, e.Version, len(e.Reason))
		}
		return nil
	})
}

// skipBack returns the lowest version, from upTo down to floor, that has no match above it.
func (by LedgerFilter) skipBack(ctx context.Context, q querier, r stock.Resource, upTo, floor int64) (int64, error) {
	f := by.sieve()
	if len(f.conditions) == 0 {
		return upTo, nil
	}
	f.add("resource = ? AND version > ? AND version <= ?", string(r), floor-maxPosting, upTo)
	last, err := keys[int64]("ledger", "version").all(ctx, q, "WHERE "+strings.Join(f.conditions, " AND ")+" ORDER BY version DESC LIMIT 1", f.args...)
	if err != nil || len(last) == 0 {
		return floor, err
	}
	return min(upTo, last[0]+maxPosting-1), nil
}

// LedgerNewestFirst is [Store.Ledger] backwards. Its cursor is the lowest version that has been passed.
func (s *Store) LedgerNewestFirst(ctx context.Context, r stock.Resource, by LedgerFilter, page Page) (entries []stock.Entry, next string, err error) {
	passed, err := cursorOf[int64](page)
	if err != nil {
		return nil, "", err
	}
	row, err := resource(ctx, s.reader, resources, r)
	if err != nil {
		return nil, "", err
	}
	upTo := row.version
	if passed > 0 {
		upTo = min(upTo, passed-1)
	}
	p, floor := newFilling[stock.Entry, int64](page), max(upTo-maxSkip, 0)
	for read := 0; !p.full && upTo > 0; upTo, read = upTo-maxPosting, read+maxPosting {
		if upTo <= floor || read >= maxScan {
			next, err := cursorAt(upTo + 1)
			return p.rows, next, err
		}
		if upTo, err = by.skipBack(ctx, s.reader, r, upTo, floor); err != nil {
			return nil, "", err
		}
		found, err := entriesOf(ctx, s.reader, r, upTo-maxPosting, upTo, func(_ []stock.Entry, err error) { leaveOut(string(r), err) })
		if err != nil {
			return nil, "", err
		}
		for _, e := range slices.Backward(found) {
			if by.matches(e) {
				p.add(e, e.Version, len(e.Reason))
			}
		}
	}
	return p.page()
}

// AfterVersion returns the page of a ledger that begins after a version.
func AfterVersion(version int64, limit int) (Page, error) {
	cursor, err := cursorAt(version)
	return Page{Limit: limit, Cursor: cursor}, err
}
