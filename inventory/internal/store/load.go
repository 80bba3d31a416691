package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

// Loaded is the state that a batch is decided on, and the revisions that its
// commit will depend on.
type Loaded struct {
	stock.State
	rows map[stock.Resource]resourceRow
}

// Fence returns the highest fence that any of the resources has accepted.
func (l *Loaded) Fence() lock.Fence {
	var highest lock.Fence
	for _, row := range l.rows {
		highest = max(highest, row.fence)
	}
	return highest
}

// Load reads what it takes to decide at least one request.
//
// It needs no transaction, because it reads the revisions first: whatever changes
// between two of its queries also raises a revision, and fails the commit.
func (s *Store) Load(ctx context.Context, requests []stock.Request) (*Loaded, error) {
	var names []stock.Resource
	for _, req := range requests {
		names = append(names, req.Command.Resources()...)
	}
	slices.Sort(names)
	names = slices.Compact(names)

	l := &Loaded{
		State: stock.State{
			Products: make(map[stock.Resource]stock.Product, len(names)),
			Answers:  map[stock.Digest]stock.Answer{},
		},
		rows: make(map[stock.Resource]resourceRow, len(names)),
	}
	list, args := in(names, func(r stock.Resource) any { return string(r) })
	err := resources.each(ctx, s.writer, func(row resourceRow) {
		name := row.Resource()
		l.rows[name], l.Products[name] = row, row.Product
	}, "WHERE name IN "+list, args...)
	if err != nil {
		return nil, fmt.Errorf("loading resources: %w", err)
	}

	list, args = in(requests, func(req stock.Request) any { return req.Key[:] })
	err = answers.each(ctx, s.writer, func(a stock.Answer) { l.Answers[a.Key] = a }, "WHERE key_digest IN "+list, args...)
	if err != nil {
		return nil, fmt.Errorf("loading answers: %w", err)
	}

	if err := s.writer.QueryRowContext(ctx, "SELECT "+s.nowMillis).Scan((*millis)(&l.Now)); err != nil {
		return nil, fmt.Errorf("loading the time: %w", err)
	}
	return l, nil
}
