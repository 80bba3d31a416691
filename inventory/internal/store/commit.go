package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/engine/failpoint"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

// A Write is a decided batch and its right to be committed.
type Write struct {
	Loaded  *Loaded
	Changes stock.Changes

	// Fence is zero for a writer that holds no lock. Only revisions are then
	// checked, and fences stay as they are.
	Fence lock.Fence

	// Renew is called if a resource has accepted a higher fence. Either a successor
	// wrote that, or the lock store has been wiped or replaced since, and only in the
	// second case can the writer's lease be renewed. The write is then a takeover:
	// it lowers the fence, and records that.
	Renew func(context.Context) error
}

// Outfenced reports whether a resource has accepted a higher fence than the write's.
//
// A fence changes only with its revision, so the one that was loaded is the one
// that the transaction will meet.
func (w Write) Outfenced() bool { return w.Fence != 0 && w.Loaded.Fence > w.Fence }

// Commit applies a write in one transaction, if none of its resources has changed since it
// was loaded or has accepted a higher fence. It raises their revisions.
//
// After any error but [ErrCommitUnknown], nothing was applied.
func (s *Store) Commit(ctx context.Context, w Write) error {
	err := s.commit(ctx, w, func(tx *transaction) error {
		// The resources come first and in order, so that a stale write stops early and
		// two writes seldom deadlock.
		return tx.run(ctx, append([]*statement{s.resourceStatement(w), postingStatement(w)}, s.recordStatements(w)...))
	})
	if err == nil {
		s.remember(w)
	}
	return err
}

// commit runs a write's transaction, in which send writes its rows, and notes a failure that
// casts doubt on the database.
func (s *Store) commit(ctx context.Context, w Write, send func(*transaction) error) error {
	if err := s.settleDoubts(ctx); err != nil {
		return err
	}
	err := s.transact(ctx, w, send)
	_, blamed := errors.AsType[*CulpritsError](err)
	switch {
	case errors.Is(err, ErrCommitUnknown):
		s.doubts.count.Add(1)
	case errors.Is(err, ErrRejected):
		return s.unlessTorn(ctx, w.Loaded, err)
	case err == nil, blamed, ctx.Err() != nil, errors.Is(err, ErrConflict), errors.Is(err, ErrBusy), errors.Is(err, ErrFenced):
	default:
		s.doubts.count.Add(1)
	}
	return err
}

// unlessTorn returns the rejection of a write, or [ErrConflict] if its load is out of date.
//
// A load is several queries. If a commit came between two of them, the batch was decided on a
// state that never was, and can break a constraint before the revision is even compared.
func (s *Store) unlessTorn(ctx context.Context, l *Loaded, rejection error) error {
	torn := false
	compare := func(r resourceRow) { torn = torn || r.revision != l.rows[r.name].revision }
	if err := resources.eachIn(ctx, s.writer, compare, "name", distinct(slices.Collect(maps.Keys(l.rows))), ""); err != nil {
		return s.explain(err)
	}
	if torn {
		return ErrConflict
	}
	return rejection
}

func (s *Store) transact(ctx context.Context, w Write, send func(*transaction) error) (err error) {
	tx := w.Loaded.tx
	if tx == nil {
		if tx, err = s.begin(ctx); err != nil {
			return s.explain(err)
		}
	}
	defer tx.close()

	if err := send(tx); err != nil {
		return s.explain(err)
	}
	if err := w.confirmAbsences(ctx, tx); err != nil {
		return s.explain(err)
	}
	if w.Outfenced() || failpoint.IsSet(failpoint.InTransaction, w.Changes.Resources()) {
		if err := tx.flush(ctx); err != nil {
			return s.explain(err)
		}
		// Not before the rows are locked, or while two lock stores are in use the one
		// with the lower fences would lose every race for the revision.
		if w.Outfenced() {
			if err := w.Renew(ctx); err != nil {
				return fmt.Errorf("%w: %w", ErrFenced, err)
			}
		}
		failpoint.Reach(failpoint.InTransaction, w.Changes.Resources())
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return tx.commit(ctx)
}
