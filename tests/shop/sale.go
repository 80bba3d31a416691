package shop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A Sale sends buyers, and records what each was told. It is safe for concurrent
// use, and must not be copied.
type Sale struct {
	Client *Client

	// OnAnswer, if set, is called after each buyer's answer, one call at a time.
	OnAnswer func(Tally)

	mu        sync.Mutex
	confirmed map[string]Order // by key
	tally     Tally
}

// A Tally counts buyers by what they were told.
type Tally struct {
	Confirmed, SoldOut int
	Retries            int // of all buyers together
}

// Run sends a buyer for each basket, up to atOnce of them at a time.
func (s *Sale) Run(ctx context.Context, atOnce int, baskets iter.Seq[[]Item]) error {
	buyers, running := errgroup.WithContext(ctx)
	buyers.SetLimit(atOnce)
	for basket := range baskets {
		if running.Err() != nil {
			break
		}
		buyers.Go(func() error { return s.Buy(running, basket...) })
	}
	if err := buyers.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Buyers returns the baskets of n buyers who all want the same.
func Buyers(n int, items ...Item) iter.Seq[[]Item] {
	return slices.Values(slices.Repeat([][]Item{items}, n))
}

// Buy sends one buyer. Any answer but an order or sold_out is an error.
func (s *Sale) Buy(ctx context.Context, items ...Item) error {
	key := rand.Text()
	answer, err := s.Client.Buy(ctx, key, items...)
	if err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if answer.Status == http.StatusConflict && answer.Code == "sold_out" {
		s.tally.SoldOut++
	} else {
		var order Order
		if err := answer.Decode(http.StatusCreated, &order); err != nil {
			return fmt.Errorf("order %v: %w", items, err)
		}
		if order.Status != "confirmed" || order.Reference != key || !maps.Equal(units(order.Items), units(items)) {
			return fmt.Errorf("order %v as %s: got %v", items, key, answer)
		}
		if s.confirmed == nil {
			s.confirmed = map[string]Order{}
		}
		s.confirmed[key] = order
		s.tally.Confirmed++
	}
	s.tally.Retries += answer.Retries
	if s.OnAnswer != nil {
		s.OnAnswer(s.tally)
	}
	return nil
}

// Tally returns the counts so far.
func (s *Sale) Tally() Tally {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tally
}

// Books compare what a product's buyers were told with what the service stored.
type Books struct {
	Product  Product
	Audit    Audit
	Promised int // units in the orders that buyers were given
	Lost     int // orders that a buyer was given, and that are not stored so
	Phantom  int // stored orders that no buyer was given: doubled, or refused
}

// Books reads the books of a product that only this sale, now over, has sold.
func (s *Sale) Books(ctx context.Context, productID string) (Books, error) {
	product, productErr := s.Client.Product(ctx, productID)
	audit, auditErr := s.Client.Audit(ctx)
	stored, ordersErr := s.Client.Orders(ctx, productID)
	if err := errors.Join(productErr, auditErr, ordersErr); err != nil {
		return Books{}, err
	}
	books := Books{Product: product, Audit: audit}

	s.mu.Lock()
	defer s.mu.Unlock()
	unseen := map[string]Order{}
	for key, order := range s.confirmed {
		if n := units(order.Items)[productID]; n > 0 {
			books.Promised += n
			unseen[key] = order
		}
	}
	for _, order := range stored {
		given, ok := unseen[order.Reference]
		if ok && given.ID == order.ID && given.Status == order.Status && maps.Equal(units(given.Items), units(order.Items)) {
			delete(unseen, order.Reference)
		} else {
			books.Phantom++
		}
	}
	books.Lost = len(unseen)
	return books, nil
}

// Check returns all that is wrong with the books of a product that began with so
// many units.
func (b Books) Check(units int) error {
	var errs []error
	if b.Promised > units {
		errs = append(errs, fmt.Errorf("%w: buyers were promised %d of %d units", ErrOversold, b.Promised, units))
	}
	if p := b.Product; p.Stock != units-b.Promised || p.Sold != b.Promised || p.Held != 0 {
		errs = append(errs, fmt.Errorf("the product is %+v after buyers were promised %d of %d units", p, b.Promised, units))
	}
	if b.Lost > 0 {
		errs = append(errs, fmt.Errorf("%d confirmed orders are lost", b.Lost))
	}
	if b.Phantom > 0 {
		errs = append(errs, fmt.Errorf("%d stored orders were given to no buyer", b.Phantom))
	}
	if !b.Audit.OK || len(b.Audit.Violations) > 0 {
		errs = append(errs, fmt.Errorf("the audit found %+v", b.Audit.Violations))
	}
	return errors.Join(errs...)
}

// ErrOversold is among the errors of [Books.Check] if more was sold than there was.
var ErrOversold = errors.New("oversold")

func units(items []Item) map[string]int {
	byProduct := map[string]int{}
	for _, item := range items {
		byProduct[item.ProductID] += item.Quantity
	}
	return byProduct
}
