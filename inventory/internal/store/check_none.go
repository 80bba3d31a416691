package store

import (
	"context"
	"strings"
)

// Unchecked is a store whose commits overwrite what others have written. That is the fault
// that the unsafe strategies exist to show.
type Unchecked struct{ *Store }

// Load is [Store.Load], but ignores the fences.
func (s Unchecked) Load(ctx context.Context, b Batch) (*Loaded, error) {
	l, err := s.Store.Load(ctx, b)
	if err == nil {
		l.Fence = 0
	}
	return l, err
}

// Commit applies a write, whatever has changed since it was loaded.
func (s Unchecked) Commit(ctx context.Context, w Write) error {
	return s.commit(ctx, w, func(tx *transaction) error {
		overwriting := []*statement{s.resourceStatement(w), postingStatement(w)}
		for _, st := range overwriting {
			st.head, st.tail = strings.Replace(st.head, "INSERT", "REPLACE", 1), ""
		}
		return tx.run(ctx, append(overwriting, s.recordStatements(w)...))
	})
}
