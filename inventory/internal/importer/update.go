package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

// A file of available stock is a count of the units on hand only for a product that is at rest:
// nothing is held or owed, and no unit has moved since the file was made. Any other is a conflict.

const changedMeanwhile = "was created, ordered or changed while the import ran"

// A ledger is read from near its end, and from further back only while that is not enough.
const (
	firstTail  = 16 // entries
	tailGrowth = 8
)

// planUpdate reports whether [Importer.checkUpdate] has a ledger to read.
func (im Importer) planUpdate(s *Step, goods inventoryclient.Goods) (needsLedger bool) {
	switch {
	case im.UpdateStock && goods.Held > 0:
		// If the file counts them, they would be sold twice. If they are lost, the end of the
		// hold would put them on sale, even where the file agrees with the stock.
		s.conflict(fmt.Sprintf("has %d held, which the file may or may not include", goods.Held))
	case s.Stock == goods.Stock:
		s.Action = Unchanged
		if im.UpdateStock && im.Dated && goods.Shortfall == 0 && !goods.CreatedAt.After(im.AsOf) && !im.mayHaveChanged(goods) {
			s.Action = Confirm
		}
	case !im.UpdateStock:
		s.Action = Keep
	case goods.Shortfall > 0:
		s.conflict(fmt.Sprintf("is short of %d that buyers were promised", goods.Shortfall))
	default:
		s.Action = Update
		if goods.CreatedAt.After(s.asOf) { // one file may create the products, and an older one stock them
			s.asOf = goods.CreatedAt
		}
		return im.mayHaveChanged(goods) || !im.Dated && goods.Version > 1
	}
	return false
}

// checkUpdate looks for units that may have moved since the file was made. A file without a date
// may be a copy of any age, so it is trusted only if none has moved since the last that had one.
func (im Importer) checkUpdate(ctx context.Context, s *Step) error {
	for tail := int64(firstTail); ; tail *= tailGrowth {
		after := max(s.version-tail, 0)
		if enough, err := im.checkLedgerAfter(ctx, s, after); err != nil || enough || after == 0 {
			return err
		}
	}
}

// checkLedgerAfter reports whether the end of the ledger was enough to judge by. It is if units
// moved in it, for only the last move counts, or if it begins before a dated file was made.
func (im Importer) checkLedgerAfter(ctx context.Context, s *Step, version int64) (enough bool, err error) {
	var moved, counted time.Time
	for entry, err := range im.Client.Products().SearchLedger(ctx, s.ID, inventoryclient.LedgerFilter{After: version}) {
		if err != nil {
			return false, fmt.Errorf("read the ledger: %w", err)
		}
		enough = enough || im.Dated && !mayFollow(entry.At, im.AsOf)
		if entry.At.After(s.asOf) {
			s.asOfVersion = min(s.asOfVersion, entry.Version-1)
		}
		switch earlier, imported := importOf(entry); {
		case entry.Version == 1 || entry.Change == inventoryclient.Counts{}:
		case imported && earlier.AsOf.After(im.AsOf), !imported && mayFollow(entry.At, im.AsOf):
			s.conflict("was ordered or changed after " + im.AsOf.Format(time.RFC3339))
			return true, nil
		case !imported:
			moved = entry.At
		case earlier.Dated:
			counted = earlier.AsOf
		}
	}
	if !im.Dated && !moved.IsZero() && mayFollow(moved, counted) {
		s.conflict("was ordered or changed at " + moved.Format(time.RFC3339) + ", and the file's counts may be older than that")
	}
	return enough || !moved.IsZero(), nil
}

// sendUpdates sends each count twice in one atomic request. By its time, it is refused if there
// is a later count. By its version, it is then refused if that time covers a change that the plan
// did not see, as it can if this machine's clock is ahead of the database's.
//
// The first release has no route for counts. It leaves the updates unapplied, for [Importer.Apply] to set.
func (im Importer) sendUpdates(ctx context.Context, batch []*Step, done func()) error {
	counts := inventoryclient.Adjustments{AsOf: batch[0].asOf, Reason: im.reason(), Atomic: true}
	for _, s := range batch {
		counts.Lines = append(counts.Lines,
			inventoryclient.AdjustmentLine{ProductID: s.ID, OnHand: &s.Stock},
			inventoryclient.AdjustmentLine{ProductID: s.ID, OnHand: &s.Stock, AsOfVersion: s.asOfVersion})
	}
	lines, err := im.Client.AdjustMany(ctx, counts)
	if refusal, ok := errors.AsType[*inventoryclient.Error](err); ok && refusal.Status == http.StatusNotFound {
		return nil
	} else if ok && len(refusal.Adjusted) == len(counts.Lines) {
		if rest := dropRefused(batch, refusal.Adjusted, done); len(rest) == 0 {
			return nil
		} else if len(rest) < len(batch) {
			return im.sendUpdates(ctx, rest, done)
		}
	}
	if err != nil {
		return err
	}
	for i, s := range batch {
		s.took(lines[2*i+1])
		done()
	}
	return nil
}

// dropRefused settles the steps that have a refused line, and returns the others.
func dropRefused(batch []*Step, lines []inventoryclient.AdjustedLine, done func()) (rest []*Step) {
	for i, s := range batch {
		switch byTime, byVersion := lines[2*i].Code, lines[2*i+1].Code; {
		case byTime == "" && byVersion == "":
			rest = append(rest, s)
			continue
		case s.Action == Confirm:
			s.Action = Unchanged
		case byTime == inventoryclient.ErrStaleCount:
			s.conflict("was counted or set after " + s.asOf.Format(time.RFC3339))
		case byTime != "":
			s.conflict("is refused as " + string(byTime))
		default:
			s.conflict(changedMeanwhile)
		}
		done()
	}
	return rest
}
