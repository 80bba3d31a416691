// Package importer brings an inventory into line with a catalog, through its API.
//
// A run is safe to repeat because it plans from what the inventory has now, and each
// write states what it expects: that the id is free, or the product's version.
// Idempotency keys are random, and cover only the retries within a run. Keys made
// from the file would replay a day's stale refusals, protect nothing after that day,
// and give answers that a dry run could not foresee.
package importer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/inventory/internal/importer/catalog"
	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

// Concurrency is how many requests are in flight. It fills the service's batches,
// and leaves most of its queue to buyers.
const Concurrency = 256

// An Action is what becomes of a product.
type Action int

// The actions.
const (
	Create    Action = iota
	Update           // set its stock to the file's
	Unchanged        // it has the file's stock already
	Keep             // it has another stock, and updates were not asked for
	Conflict         // it changed after the file was made, so the file's count is stale
)

// A Step is one product's part in an import.
type Step struct {
	catalog.Product
	Action  Action
	Was     int64 // its stock before
	Applied bool  // the inventory has acknowledged the write

	version int64
}

// Writes reports whether the step changes the inventory.
func (s Step) Writes() bool { return s.Action == Create || s.Action == Update }

// An Importer plans and applies imports.
type Importer struct {
	Shelf       inventoryclient.Shelf
	UpdateStock bool
	AsOf        time.Time // when the file's counts were true
	Reason      string    // for the ledger
}

// Plan returns a step for each product. It writes nothing.
func (im Importer) Plan(ctx context.Context, products []catalog.Product) ([]Step, error) {
	steps, byID := make([]Step, len(products)), make(map[string]*Step, len(products))
	for i, p := range products {
		steps[i].Product, byID[p.ID] = p, &steps[i]
	}
	var changed []*Step
	for goods, err := range im.Shelf.List(ctx) {
		if err != nil {
			return nil, fmt.Errorf("list the products: %w", err)
		}
		s := byID[goods.ID]
		if s == nil {
			continue
		}
		switch s.Was, s.version = goods.Stock, goods.Version; {
		case s.Stock == s.Was:
			s.Action = Unchanged
		case !im.UpdateStock:
			s.Action = Keep
		default:
			if s.Action = Update; goods.Version > 1 {
				changed = append(changed, s)
			}
		}
	}
	return steps, each(ctx, changed, im.checkLedger)
}

// checkLedger keeps a file from putting back on sale what was ordered or taken out
// after it was made, as it would if it were imported again.
func (im Importer) checkLedger(ctx context.Context, s *Step) error {
	for entry, err := range im.Shelf.Ledger(ctx, s.ID) {
		if err != nil {
			return fmt.Errorf("read the ledger: %w", err)
		}
		if entry.Change.Stock < 0 && entry.At.After(im.AsOf) {
			s.Action = Conflict
			break
		}
	}
	return nil
}

// Apply makes the writes, and calls done after each. A product that has changed
// since the plan becomes a [Conflict]: trying again would undo that change.
func (im Importer) Apply(ctx context.Context, steps []Step, done func()) error {
	var writes []*Step
	for i := range steps {
		if steps[i].Writes() {
			writes = append(writes, &steps[i])
		}
	}
	return each(ctx, writes, func(ctx context.Context, s *Step) (err error) {
		defer done()
		if s.Action == Create {
			_, err = im.Shelf.Create(ctx, inventoryclient.NewGoods{ID: s.ID, Name: s.Name, Stock: s.Stock})
		} else {
			_, err = im.Shelf.Adjust(ctx, s.ID, inventoryclient.Adjustment{Set: &s.Stock, ExpectedVersion: s.version, Reason: im.Reason})
		}
		if errors.Is(err, inventoryclient.ErrAlreadyExists) || errors.Is(err, inventoryclient.ErrVersionConflict) {
			s.Action = Conflict
			return nil
		}
		s.Applied = err == nil
		return err
	})
}

// each works on many steps at once, until the first error.
func each(ctx context.Context, steps []*Step, do func(context.Context, *Step) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency)
	for _, s := range steps {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := do(running, s); err != nil {
				return fmt.Errorf("line %d: %q: %w", s.Line, s.ID, err)
			}
			return nil
		})
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
