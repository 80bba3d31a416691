package store

import (
	"context"
	"errors"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// ErrNotRefused means that a batch given to [Refusing] might change something. Nothing was applied.
var ErrNotRefused = errors.New("not all of the commands are refused")

// Refusing is a store for purchases that are expected to be refused. It writes their answers
// and no resource, so it needs no lock, and replicas do not wait for each other.
//
// A refusal must have been true at some moment while its caller waited. So it is decided on one
// snapshot, in the transaction that stores it. Only a server that takes writes begins one, and
// only such a server is sure to be up to date.
type Refusing struct{ *Store }

// Load is [Store.Load], in the transaction that will commit.
func (s Refusing) Load(ctx context.Context, b Batch) (*Loaded, error) {
	return s.loadInTransaction(ctx, b, func(*transaction) error { return nil })
}

// Commit stores a write that has nothing but refusals, or returns [ErrNotRefused].
func (s Refusing) Commit(ctx context.Context, w Write) error {
	if slices.ContainsFunc(w.Changes.Answers, func(a stock.Answer) bool { return a.Outcome.Refusal == nil }) {
		return ErrNotRefused
	}
	return s.commit(ctx, w, func(tx *transaction) error { return tx.run(ctx, []*statement{answerStatement(w)}) })
}
