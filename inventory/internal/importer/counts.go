package importer

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

// A request has the locks of all its products, so a buyer of one of them waits for it. These
// keep that wait short, and the service busy.
const (
	countsPerRequest = 500
	countsInFlight   = 2 * countsPerRequest
)

// longestLedger is the most entries that a dry run reads to foresee one count.
const longestLedger = 5000

// planCount plans to send a file's number as the units on hand. It reports whether
// [Importer.foreseeCount] has a ledger to read.
func (im Importer) planCount(s *Step, goods inventoryclient.Goods) (needsLedger bool) {
	if !goods.CreatedAt.After(im.AsOf) {
		s.Action = Count
		s.leave(s.Stock - goods.Held)
		return im.DryRun && im.mayHaveChanged(goods)
	}
	// Creating a product counts it, so the service would refuse. But if this file is what
	// created it, then its count is in, and nothing is amiss.
	if s.Action = Stale; goods.Stock+goods.Held+goods.Sold-goods.Shortfall == s.Stock {
		s.Action, s.After = Unchanged, goods.Counts
	}
	return false
}

// leave notes that so many units are free or, if that is negative, short.
func (s *Step) leave(free int64) { s.After.Stock, s.After.Shortfall = max(free, 0), max(-free, 0) }

// foreseeCount takes off what was sold after the count, as the service would. The ledger does
// not say whether an adjustment was a delivery, to be added, or a later count, which makes this
// one stale.
func (im Importer) foreseeCount(ctx context.Context, s *Step) error {
	if s.version > longestLedger {
		s.Unforeseen, s.After = "has too long a ledger to read", inventoryclient.Counts{}
		return nil
	}
	free := s.Stock - s.Before.Held
	for entry, err := range im.Client.Products().Ledger(ctx, s.ID) {
		switch {
		case err != nil:
			return fmt.Errorf("read the ledger: %w", err)
		case !entry.At.After(im.AsOf):
		case entry.Kind == "adjusted":
			s.Unforeseen, s.After = "has been adjusted since", inventoryclient.Counts{}
			return nil
		default:
			free -= entry.Change.Sold
		}
		if entry.Version >= s.version { // a sale may have gone on since the product was read
			break
		}
	}
	s.leave(free)
	return nil
}

// sendCounts sends even those that would change nothing, for they make older ones stale.
func (im Importer) sendCounts(ctx context.Context, steps []*Step, done func()) error {
	send := im.sendUpdates
	if im.OnHand {
		send = im.sendOnHand
	}
	inFlight := semaphore.NewWeighted(countsInFlight)
	return inParallel(ctx, batchesOf(steps), func(ctx context.Context, batch []*Step) error {
		if err := inFlight.Acquire(ctx, int64(len(batch))); err != nil {
			return err
		}
		defer inFlight.Release(int64(len(batch)))
		if err := send(ctx, batch, done); err != nil {
			return fmt.Errorf("the %d counts from line %d on: %w", len(batch), batch[0].Line, err)
		}
		return nil
	})
}

// batchesOf puts together counts of the same time, since a request has only one.
func batchesOf(steps []*Step) (batches [][]*Step) {
	byTime := map[int64][]*Step{}
	for _, s := range steps {
		at := s.asOf.UnixMilli()
		byTime[at] = append(byTime[at], s)
	}
	for _, same := range byTime {
		batches = slices.AppendSeq(batches, slices.Chunk(same, countsPerRequest))
	}
	return batches
}

func (im Importer) sendOnHand(ctx context.Context, batch []*Step, done func()) error {
	counts := inventoryclient.Adjustments{AsOf: im.AsOf, Reason: im.reason()}
	for _, s := range batch {
		counts.Lines = append(counts.Lines, inventoryclient.AdjustmentLine{ProductID: s.ID, OnHand: &s.Stock})
	}
	lines, err := im.Client.AdjustMany(ctx, counts)
	if err != nil {
		return err
	}
	for i, s := range batch {
		s.took(lines[i])
		done()
	}
	return nil
}

// took notes the answer to a count.
func (s *Step) took(line inventoryclient.AdjustedLine) {
	s.After = inventoryclient.Counts{Stock: line.Stock, Held: line.Held, Shortfall: line.Shortfall}
	switch line.Code {
	case "":
		s.Applied = true
	case inventoryclient.ErrStaleCount:
		s.Action = Stale
	default:
		s.conflict("is refused as " + string(line.Code))
	}
}
