// Package importer brings an inventory into line with a catalog, through its API.
//
// A run is safe to repeat because it plans from what the inventory has now, and each
// write states what it expects: that the id is free, the product's version, or the
// time of a count, which the service applies to the same effect however often it comes.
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
	Confirm          // it has the file's number, which is sent all the same to make older counts stale
	Count            // send the file's number as its units on hand
	Unchanged        // it has the file's number already
	Keep             // it has another stock, and updates were not asked for
	Conflict         // the file's number may be wrong for it by now
	Stale            // it has a later count than the file's
)

// A Step is one product's part in an import.
type Step struct {
	catalog.Product
	Action  Action
	Why     string // of a conflict, to follow the product's id
	Applied bool   // the inventory has acknowledged the write

	// Before is what the plan found. After has the stock and the shortfall that a count left or,
	// in a dry run, would leave, unless that is Unforeseen.
	Before, After inventoryclient.Counts
	Unforeseen    string // why, to follow "it"

	version     int64     // that the plan found
	asOf        time.Time // the point of its count
	asOfVersion int64     // the same point, as far as the plan could see
}

// Writes reports whether the step changes the inventory.
func (s Step) Writes() bool { return s.Action == Create || s.sendsCount() }

func (s Step) sendsCount() bool {
	return s.Action == Update || s.Action == Confirm || s.Action == Count
}

func (s *Step) conflict(why string) { s.Action, s.Why = Conflict, why }

// An Importer plans and applies imports.
type Importer struct {
	Source
	Client      *inventoryclient.Client
	UpdateStock bool
	OnHand      bool // the file has the units on hand, and not those available
	DryRun      bool // the plan is to be shown, so it should say what counts would do
}

// Plan returns a step for each product. It writes nothing.
func (im Importer) Plan(ctx context.Context, products []catalog.Product) ([]Step, error) {
	steps, byID := make([]Step, len(products)), make(map[string]*Step, len(products))
	for i, p := range products {
		steps[i].Product, byID[p.ID] = p, &steps[i]
	}
	plan, readLedger := im.planUpdate, im.checkUpdate
	if im.OnHand {
		plan, readLedger = im.planCount, im.foreseeCount
	}
	var changed []*Step
	for goods, err := range im.Client.Products().List(ctx) {
		if err != nil {
			return nil, fmt.Errorf("list the products: %w", err)
		}
		s := byID[goods.ID]
		if s == nil {
			continue
		}
		s.Before, s.version = goods.Counts, goods.Version
		s.asOf, s.asOfVersion = im.AsOf, goods.Version
		if plan(s, goods) {
			changed = append(changed, s)
		}
	}
	return steps, each(ctx, changed, readLedger)
}

// mayHaveChanged is false if the goods have certainly not changed since the file was made.
func (im Importer) mayHaveChanged(goods inventoryclient.Goods) bool {
	return goods.Version > 1 && (goods.UpdatedAt.IsZero() || mayFollow(goods.UpdatedAt, im.AsOf))
}

// mayFollow reports whether a change may have followed a count. The service rounds its time down
// to the millisecond.
func mayFollow(change, count time.Time) bool { return change.Add(time.Millisecond).After(count) }

// Apply makes the writes, and calls done after each. One that is refused becomes a [Conflict] or
// [Stale], and is not tried again: that would undo a change that the plan did not see.
func (im Importer) Apply(ctx context.Context, steps []Step, done func()) error {
	if err := im.sendCounts(ctx, pick(steps, Step.sendsCount), done); err != nil {
		return err
	}
	writes := pick(steps, func(s Step) bool { return s.Action == Create || s.Action == Update && !s.Applied })
	shelf := im.Client.Products()
	return each(ctx, writes, func(ctx context.Context, s *Step) (err error) {
		defer done()
		if s.Action == Create {
			_, err = shelf.Create(ctx, inventoryclient.NewGoods{ID: s.ID, Name: s.Name, Stock: s.Stock})
		} else { // the server is of the first release
			_, err = shelf.Adjust(ctx, s.ID, inventoryclient.Adjustment{Set: &s.Stock, ExpectedVersion: s.version, Reason: im.reason()})
		}
		if errors.Is(err, inventoryclient.ErrAlreadyExists) || errors.Is(err, inventoryclient.ErrVersionConflict) {
			s.conflict(changedMeanwhile)
			return nil
		}
		s.Applied = err == nil
		return err
	})
}

func pick(steps []Step, wanted func(Step) bool) (picked []*Step) {
	for i, s := range steps {
		if wanted(s) {
			picked = append(picked, &steps[i])
		}
	}
	return picked
}

// each works on many steps at once, until the first error.
func each(ctx context.Context, steps []*Step, do func(context.Context, *Step) error) error {
	return inParallel(ctx, steps, func(ctx context.Context, s *Step) error {
		if err := do(ctx, s); err != nil {
			return fmt.Errorf("line %d: %q: %w", s.Line, s.ID, err)
		}
		return nil
	})
}

func inParallel[T any](ctx context.Context, jobs []T, do func(context.Context, T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency)
	for _, job := range jobs {
		if running.Err() != nil {
			break
		}
		group.Go(func() error { return do(running, job) })
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
