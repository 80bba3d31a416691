package importer

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

// Setting the stock to a file's number is right only for a product that is at rest: nothing is
// held or owed, and no unit has moved since the file was made. Any other is a conflict, and
// needs a count of the units on hand.

// planUpdate reports whether [Importer.checkUpdate] has a ledger to read.
func (im Importer) planUpdate(s *Step, goods inventoryclient.Goods) (needsLedger bool) {
	switch {
	case im.UpdateStock && goods.Held > 0:
		// If the file counts them, they would be sold twice. If they are lost, the end of the
		// hold would put them on sale, even where the file agrees with the stock.
		s.conflict(fmt.Sprintf("has %d held, which the file may or may not include", goods.Held))
	case s.Stock == goods.Stock:
		s.Action = Unchanged
	case !im.UpdateStock:
		s.Action = Keep
	case goods.Shortfall > 0:
		s.conflict(fmt.Sprintf("is short of %d that buyers were promised", goods.Shortfall))
	default:
		s.Action = Update
		return im.mayHaveChanged(goods)
	}
	return false
}

// checkUpdate looks for units that have moved since the file was made.
func (im Importer) checkUpdate(ctx context.Context, s *Step) error {
	for entry, err := range im.Client.Products().Ledger(ctx, s.ID) {
		if err != nil {
			return fmt.Errorf("read the ledger: %w", err)
		}
		if entry.Version > 1 && entry.Change != (inventoryclient.Counts{}) && im.mayBeLater(entry.At) {
			s.conflict("was ordered or changed after " + im.AsOf.Format(time.RFC3339))
			break
		}
	}
	return nil
}
