// Package stampede makes refusals cheap. Most of a flash sale comes after the last unit has
// gone, and a refusal changes nothing, so it has no need of the lock.
//
// Once a purchase has found that goods have nothing to give, the next ones go to a second engine,
// which takes no lock and can only store refusals. That is a guess: if one of them would succeed,
// the engine gives them back, and they go the usual way. So no refusal is false, and each is
// stored before it is sent.
package stampede

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

const (
	// memory is how long a refusal is a reason to expect another.
	memory = time.Second

	maxGoods = 1024
)

// A Shortcut is an [engine.Submitter].
type Shortcut struct {
	usual, refusing engine.Submitter

	mu      sync.Mutex
	refused map[stock.Resource]time.Time
}

// New returns a shortcut around usual. The other engine commits to a [store.Refusing].
func New(usual, refusing engine.Submitter) *Shortcut {
	return &Shortcut{usual: usual, refusing: refusing, refused: map[stock.Resource]time.Time{}}
}

// Submit implements [engine.Submitter].
func (s *Shortcut) Submit(ctx context.Context, req stock.Request) (reply stock.Reply, err error) {
	if !req.IsPurchase() {
		return s.usual.Submit(ctx, req)
	}
	if !s.expectsRefusal(req.Resources) {
		reply, err = s.usual.Submit(ctx, req)
	} else if reply, err = s.refusing.Submit(ctx, req); errors.Is(err, store.ErrNotRefused) && !errors.Is(err, engine.ErrOutcomeUnknown) {
		s.forget(req.Resources)
		reply, err = s.usual.Submit(ctx, req)
	}
	if reply.Refusal != nil && !reply.Replayed {
		s.remember(reply.Refusal.Exhausted(req))
	}
	return reply, err
}

func (s *Shortcut) expectsRefusal(goods []stock.Resource) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.refused) > 0 && slices.ContainsFunc(goods, func(r stock.Resource) bool { return time.Since(s.refused[r]) < memory })
}

func (s *Shortcut) remember(goods []stock.Resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.refused) >= maxGoods {
		clear(s.refused) // those in demand are soon back
	}
	for _, r := range goods {
		s.refused[r] = time.Now()
	}
}

func (s *Shortcut) forget(goods []stock.Resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range goods {
		delete(s.refused, r)
	}
}
