package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var roomy = Limits{BatchMax: 100, QueueMax: 1000}

// A shop is a real database with products a and b, 1,000 of each, and a lock
// store. A test can stand between its engines and their commits.
type shop struct {
	*store.Store
	t      *testing.T
	path   string // of the database
	locker *lock.Locker

	mu         sync.Mutex
	intercepts []func(context.Context, store.Write) error // each takes one commit
	commits    int
}

func newShop(t *testing.T) *shop {
	t.Helper()
	t.Parallel()
	path := filepath.Join(t.TempDir(), "shop.db")
	db, err := store.OpenSQLite(t.Context(), path)
	must.OK(t, err)
	s := &shop{Store: must.CloseLater(t, db), t: t, path: path, locker: newLocker(t)}

	e := s.engine(roomy)
	for _, id := range []string{"a", "b"} {
		must.OK(t, <-s.submit(t.Context(), e, stock.CreateGoods{Resource: stock.KindProduct.Resource(id), Settings: stock.Settings{Published: true}, Stock: 1000}))
	}
	s.commits = 0
	return s
}

func newLocker(t *testing.T) *lock.Locker {
	return must.CloseLater(t, lock.New(memlock.New(), lock.Options{}))
}

func (s *shop) engine(limits Limits) *Engine { return s.engineOn(s.locker, limits) }

func (s *shop) engineOn(locker *lock.Locker, limits Limits) *Engine {
	return s.engineWith(Locks(locker), limits)
}

func (s *shop) engineWith(guard Guard, limits Limits) *Engine {
	e := New(Config{Store: s, Guard: guard, Limits: limits, Log: slog.New(slog.NewTextHandler(s.t.Output(), nil))})
	s.t.Cleanup(e.Close)
	return e
}

func (s *shop) Commit(ctx context.Context, w store.Write) error {
	s.mu.Lock()
	commit := s.Store.Commit
	if s.commits++; len(s.intercepts) > 0 {
		commit, s.intercepts = s.intercepts[0], s.intercepts[1:]
	}
	s.mu.Unlock()
	return commit(ctx, w)
}

func (s *shop) intercept(commits ...func(context.Context, store.Write) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercepts = commits
}

// freezeNextCommit stops a batch between deciding and committing. Like a frozen
// process, it does not see its context end.
func (s *shop) freezeNextCommit() (frozen <-chan struct{}, thaw func()) {
	reached, resumed := make(chan struct{}), make(chan struct{})
	s.intercept(func(ctx context.Context, w store.Write) error {
		close(reached)
		<-resumed
		return s.Store.Commit(context.WithoutCancel(ctx), w)
	})
	return reached, func() { close(resumed) }
}

func buy(units int64, products ...string) stock.Command {
	order := stock.PlaceOrder{ID: rand.Text()}
	for _, id := range products {
		order.Lines = append(order.Lines, stock.Line{ProductID: id, Quantity: units})
	}
	return order
}

var errRefused = errors.New("refused")

// submit runs a command in the background, under a new key.
func (s *shop) submit(ctx context.Context, e *Engine, cmd stock.Command) <-chan error {
	done := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		req, err := format.NewRequest(rand.Text(), "test", cmd)
		if err == nil {
			var reply stock.Reply
			if reply, err = e.Submit(ctx, req); reply.Refusal != nil {
				err = errRefused
			} else if reply.Replayed {
				err = errors.New("a new key was answered as a replay")
			}
		}
		done <- err
	}()
	return done
}

// holdA takes product a's lock from outside.
func (s *shop) holdA() (release func()) {
	s.t.Helper()
	lease, err := s.locker.Acquire(s.t.Context(), "product/a")
	must.OK(s.t, err)
	return func() { must.OK(s.t, lease.Release(s.t.Context())) }
}

func (s *shop) awaitQueued(e *Engine, n int) {
	s.t.Helper()
	must.Await(s.t, "commands to queue", func() bool { return e.queueDepth() == float64(n) })
}

// wantSold also wants a clean audit.
func (s *shop) wantSold(id string, want int64) {
	s.t.Helper()
	if p, err := s.Goods(s.t.Context(), stock.KindProduct.Resource(id)); err != nil || p.Sold != want {
		s.t.Errorf("product %s has sold %d (%v), want %d", id, p.Sold, err, want)
	}
	if violations, err := s.Audit(s.t.Context()); err != nil || len(violations) > 0 {
		s.t.Errorf("audit: %v, %v", violations, err)
	}
}
