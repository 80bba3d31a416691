package shop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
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
	slowest   time.Duration
}

// A Tally counts buyers by what they were told.
type Tally struct {
	Confirmed, SoldOut int
	Retries            int // of all buyers together
}

// Run sends a buyer for each basket, up to atOnce of them at a time.
func (s *Sale) Run(ctx context.Context, atOnce int, baskets iter.Seq[[]Item]) error {
	return Crowd(ctx, atOnce, baskets, func(ctx context.Context, basket []Item) error { return s.Buy(ctx, basket...) })
}

// Buy sends one buyer. Any answer but an order or sold_out is an error.
func (s *Sale) Buy(ctx context.Context, items ...Item) error {
	key, sent := rand.Text(), time.Now()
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
		wanted := map[string]int{}
		for _, item := range items {
			wanted[item.ProductID] += int(item.Quantity)
		}
		if order.Status != "confirmed" || order.Reference != key || !maps.Equal(units(order), wanted) {
			return fmt.Errorf("order %v as %s: got %v", items, key, answer)
		}
		if s.confirmed == nil {
			s.confirmed = map[string]Order{}
		}
		s.confirmed[key] = order
		s.tally.Confirmed++
	}
	s.slowest = max(s.slowest, time.Since(sent))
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

// Slowest returns the longest that a buyer has waited for an answer.
func (s *Sale) Slowest() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slowest
}

// Books compare what a product's buyers were told with what the service stored.
type Books struct {
	Product  Product
	Audit    inventoryclient.Audit
	Promised int // units in the orders that buyers were given
	Lost     int // orders that a buyer was given, and that are not stored so
	Phantom  int // stored orders that no buyer was given: doubled, or refused
}

// Books reads the books of a product that only this sale, now over, has sold.
func (s *Sale) Books(ctx context.Context, productID string) (Books, error) {
	product, productErr := s.Client.Product(ctx, productID)
	audit, auditErr := s.Client.Audit(ctx)
	stored, ordersErr := s.Client.OrdersOf(ctx, productID)
	if err := errors.Join(productErr, auditErr, ordersErr); err != nil {
		return Books{}, err
	}
	books := Books{Product: product, Audit: *audit}

	s.mu.Lock()
	defer s.mu.Unlock()
	unseen := map[string]Order{}
	for key, order := range s.confirmed {
		if n := units(order)[productID]; n > 0 {
			books.Promised += n
			unseen[key] = order
		}
	}
	for _, order := range stored {
		given, ok := unseen[order.Reference]
		if ok && given.ID == order.ID && given.Status == order.Status && maps.Equal(units(given), units(order)) {
			delete(unseen, order.Reference)
		} else {
			books.Phantom++
		}
	}
	books.Lost = len(unseen)
	return books, nil
}

// CheckSoldOut returns an error unless the sale, now over, sold exactly the product's
// units and its books balance.
func (s *Sale) CheckSoldOut(ctx context.Context, productID string, units int) error {
	books, err := s.Books(ctx, productID)
	if err != nil {
		return err
	}
	if books.Promised != units {
		err = fmt.Errorf("sold %d of %d units", books.Promised, units)
	}
	return errors.Join(err, books.Check(units))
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

func units(order Order) map[string]int {
	byProduct := map[string]int{}
	for _, item := range order.Items {
		byProduct[item.ProductID] += int(item.Quantity)
	}
	return byProduct
}
