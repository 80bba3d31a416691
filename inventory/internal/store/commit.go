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

// A Check is how a commit knows that what was loaded still allows it.
type Check int

const (
	// ByRevision refuses a write if a resource has changed since it was loaded.
	ByRevision Check = iota

	// ByRowLock loads with SELECT … FOR UPDATE in the transaction that commits, so
	// no revision can change. SQLite does not have it.
	ByRowLock

	// ByStock lets plain sales through for as long as there is stock. Any other
	// write is checked by revision.
	ByStock

	// Unchecked overwrites what others wrote. It is the fault that the unsafe
	// strategies exist to show.
	Unchecked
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
func (w Write) Outfenced() bool { return w.Fence != 0 && !w.blind() && w.Loaded.Fence > w.Fence }

func (w Write) blind() bool { return w.Loaded.check == Unchecked }

// resources returns, in order, those that the write checks and raises.
func (w Write) resources() []stock.Resource {
	names := slices.AppendSeq(slices.Collect(maps.Keys(w.Changes.Goods)), maps.Keys(w.Changes.Calendars))
	slices.Sort(names)
	return names
}

// Commit applies a write in one transaction, if it passes the check that it was
// loaded for and no resource has accepted a higher fence. It raises their revisions.
//
// After any error but [ErrCommitUnknown], nothing was applied.
func (s *Store) Commit(ctx context.Context, w Write) error {
	if err := s.settleDoubts(ctx); err != nil {
		return err
	}
	err := s.commit(ctx, w)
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

func (s *Store) commit(ctx context.Context, w Write) (err error) {
	tx := w.Loaded.tx
	if tx == nil {
		if tx, err = s.begin(ctx); err != nil {
			return s.explain(err)
		}
	}
	defer tx.close()

	// The resources come first and in order, so that a stale write stops early and
	// two writes seldom deadlock.
	names := w.resources()
	var guards []*statement
	if w.Loaded.check != ByStock || !w.Loaded.PlainSales(w.Changes) {
		guards = s.resourceStatements(w, names)
	} else if w.Changes.Entries, err = s.sellConditionally(ctx, tx, w); err != nil {
		return s.explain(err)
	}
	if err := tx.run(ctx, append(guards, s.recordStatements(w)...)); err != nil {
		return s.explain(err)
	}
	if err := w.confirmAbsences(ctx, tx); err != nil {
		return s.explain(err)
	}
	// Not before the rows are locked, or while two lock stores are in use the one
	// with the lower fences would lose every race for the revision.
	if w.Outfenced() {
		if err := w.Renew(ctx); err != nil {
			return fmt.Errorf("%w: %w", ErrFenced, err)
		}
	}
	failpoint.Reach(failpoint.InTransaction, names)
	if err := ctx.Err(); err != nil {
		return err
	}
	if err = s.explain(tx.commit(ctx)); err != nil && !errors.Is(err, ErrDiskFull) {
		return fmt.Errorf("%w: %v", ErrCommitUnknown, err) //nolint:errorlint // Whatever its kind, the outcome is unknown.
	}
	return err
}
