package shop

import (
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Unlimited is a number of visitors at once that lets each start as soon as it arrives.
const Unlimited = -1

// Crowd is the tests' load generator. It runs visit for each arrival, up to atOnce of
// them at a time, and waits for them all. The first error ends the others' context.
func Crowd[T any](ctx context.Context, atOnce int, arrivals iter.Seq[T], visit func(context.Context, T) error) error {
	visitors, running := errgroup.WithContext(ctx)
	visitors.SetLimit(atOnce)
	for arrival := range arrivals {
		if running.Err() != nil {
			break
		}
		visitors.Go(func() error { return visit(running, arrival) })
	}
	if err := visitors.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Times returns n arrivals that are all the same.
func Times[T any](n int, arrival T) iter.Seq[T] { return slices.Values(slices.Repeat([]T{arrival}, n)) }

// Buyers returns the baskets of n buyers who all want the same.
func Buyers(n int, items ...Item) iter.Seq[[]Item] { return Times(n, items) }

// BuyersUntil is [Buyers] with no end before that of ctx.
func BuyersUntil(ctx context.Context, items ...Item) iter.Seq[[]Item] {
	return func(yield func([]Item) bool) {
		for more := true; more && ctx.Err() == nil; {
			more = yield(items)
		}
	}
}
