//go:build !short

package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

const kettle stock.Resource = "product/kettle"

const stream, workerLock = "shop:queue:commands", "worker"

var limits = engine.Limits{BatchMax: 10, QueueMax: 3}

// A shop is a database with kettles, a Redis and a lock store.
type shop struct {
	t      *testing.T
	db     *store.Store
	engine *engine.Engine
	server *cluster.Process
	redis  *redis.Client
	locker *lock.Locker
}

func newShop(t *testing.T) *shop {
	t.Helper()
	t.Parallel()
	db, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "shop.db"))
	must.OK(t, err)
	servers, err := cluster.ForTest(t).Redis(t.Context(), 1)
	must.OK(t, err)
	s := &shop{
		t: t, db: db, server: servers[0], locker: lock.New(memlock.New(), lock.Options{}),
		engine: engine.New(engine.Config{Store: db, Guard: engine.NoLocks, Limits: engine.Limits{BatchMax: 10, QueueMax: 100}, Log: slog.Default()}),
		redis:  redis.NewClient(&redis.Options{Addr: servers[0].Addr, MaxRetries: -1, DialerRetries: 1}),
	}
	t.Cleanup(func() { must.OK(t, errors.Join(s.locker.Close(), s.redis.Close(), db.Close())) })
	t.Cleanup(s.engine.Close)
	_, err = s.engine.Submit(t.Context(), stock.Unkeyed(stock.CreateGoods{Resource: kettle, Settings: stock.Settings{Published: true}, Stock: 100}))
	must.OK(t, err)
	return s
}

func (s *shop) replica(e engine.Submitter, needs ...engine.Up) *Queue {
	q := Start(Config{
		WorkerLock: workerLock,
		Redis:      s.redis, Namespace: "shop", Engine: e, Election: engine.Locks(s.locker), Needs: needs,
		Limits: limits, Log: slog.New(slog.NewTextHandler(s.t.Output(), nil)),
	})
	s.t.Cleanup(q.Close)
	return q
}

// noWorker must come before the first replica.
func (s *shop) noWorker() (end func()) {
	lease, err := s.locker.Acquire(s.t.Context(), workerLock)
	must.OK(s.t, err)
	return func() { must.OK(s.t, lease.Release(s.t.Context())) }
}

// buy orders a kettle in the background, under a new key.
func (s *shop) buy(ctx context.Context, q *Queue) <-chan error {
	id := rand.Text()
	req, err := format.NewRequest(id, "order", stock.PlaceOrder{ID: id, Lines: []stock.Line{{ProductID: "kettle", Quantity: 1}}})
	must.OK(s.t, err)
	done := make(chan error, 1)
	go func() {
		reply, err := q.Submit(ctx, req)
		if err == nil && (reply.Order == nil || reply.Order.ID != id) {
			err = errors.New("the reply is not this buyer's order")
		}
		done <- err
	}()
	return done
}

func (s *shop) awaitStream(length int64) {
	s.t.Helper()
	must.Await(s.t, fmt.Sprint(length, " commands on the stream"), func() bool {
		got, err := s.redis.XLen(s.t.Context(), stream).Result()
		return err == nil && got == length
	})
}

// wantSold waits for the stream to empty first.
func (s *shop) wantSold(want int64) {
	s.t.Helper()
	s.awaitStream(0)
	if g, err := s.db.Goods(s.t.Context(), kettle); err != nil || g.Sold != want {
		s.t.Errorf("%d are sold (%v), want %d", g.Sold, err, want)
	}
}

type submitFunc func(context.Context, stock.Request) (stock.Reply, error)

func (f submitFunc) Submit(ctx context.Context, req stock.Request) (stock.Reply, error) {
	return f(ctx, req)
}

func TestAFrozenWorkersCommandIsTakenOverAndAppliedOnce(t *testing.T) {
	for name, committed := range map[string]bool{"before its commit": false, "after its commit": true} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			frozen, thaw, ranOn := make(chan struct{}), make(chan struct{}), make(chan error, 1)
			q := s.replica(submitFunc(func(ctx context.Context, req stock.Request) (reply stock.Reply, err error) {
				if committed {
					reply, err = s.engine.Submit(ctx, req)
				}
				close(frozen)
				if <-thaw; !committed {
					reply, err = s.engine.Submit(context.WithoutCancel(ctx), req)
				}
				ranOn <- err
				return reply, err
			}))
			buyer := s.buy(t.Context(), q)
			<-frozen
			s.replica(s.engine)
			must.OK(t, s.locker.ForceRelease(t.Context(), workerLock))
			answered := <-buyer
			close(thaw)
			must.OK(t, errors.Join(answered, <-ranOn))
			s.wantSold(1)
		})
	}
}

func TestACommandThatFailsIsRunAgain(t *testing.T) {
	s := newShop(t)
	var first sync.Once
	q := s.replica(submitFunc(func(ctx context.Context, req stock.Request) (reply stock.Reply, err error) {
		if first.Do(func() { err = engine.ErrBusy }); err != nil {
			return reply, err
		}
		return s.engine.Submit(ctx, req)
	}))
	must.OK(t, <-s.buy(t.Context(), q))
	s.wantSold(1)
}

func TestOnlyWhatNeverReachedTheStreamIsBusy(t *testing.T) {
	s := newShop(t)
	elect := s.noWorker()
	one, another := s.replica(s.engine), s.replica(s.engine)
	impatient, hangUp := context.WithCancel(t.Context())
	left, first, second := s.buy(impatient, one), s.buy(t.Context(), one), s.buy(t.Context(), another)
	s.awaitStream(3)

	must.Is(t, <-s.buy(t.Context(), another), engine.ErrBusy)
	hangUp()
	must.Is(t, <-left, engine.ErrOutcomeUnknown)
	elect()
	must.OK(t, <-first)
	must.OK(t, <-second)
	s.wantSold(3)
}

func TestACommandIsDroppedLongAfterItsDeadline(t *testing.T) {
	s := newShop(t)
	elect := s.noWorker()
	due := time.Now().Add(time.Second)
	ctx, cancel := context.WithDeadline(t.Context(), due)
	defer cancel()
	must.Is(t, <-s.buy(ctx, s.replica(s.engine)), engine.ErrOutcomeUnknown)
	s.awaitStream(1)
	time.Sleep(time.Until(due.Add(grace)))
	elect()
	s.wantSold(0)
}

func TestAnOutageEndsTheWaitsAndRefusesNewCommands(t *testing.T) {
	s := newShop(t)
	s.noWorker()
	up, down := context.WithCancel(t.Context())
	q := s.replica(s.engine, func() context.Context { return up })
	buyer := s.buy(t.Context(), q)
	s.awaitStream(1)
	down()
	select {
	case err := <-buyer:
		must.Is(t, err, engine.ErrOutcomeUnknown)
	case <-time.After(maxWait / 2):
		t.Error("the buyer still waits")
	}
	must.Is(t, <-s.buy(t.Context(), q), engine.ErrUnavailable)
}

func TestItHealsAfterAFlushOrARestart(t *testing.T) {
	s := newShop(t)
	q := s.replica(s.engine)
	// The worker is then reading past every id that Redis will give.
	must.OK(t, s.redis.XAdd(t.Context(), &redis.XAddArgs{Stream: stream, ID: "9999999999999-0", Values: []string{"from", "the future"}}).Err())
	must.OK(t, <-s.buy(t.Context(), q))
	must.OK(t, s.redis.FlushAll(t.Context()).Err())
	must.OK(t, <-s.buy(t.Context(), q))
	must.OK(t, s.server.RestartEmpty(t.Context()))
	s.awaitStream(0)
	must.OK(t, <-s.buy(t.Context(), q))
	s.wantSold(3)
}

func TestRepliesToADeadReplicaExpire(t *testing.T) {
	s := newShop(t)
	elect := s.noWorker()
	dead := s.replica(s.engine)
	ctx, hangUp := context.WithCancel(t.Context())
	buyer := s.buy(ctx, dead)
	s.awaitStream(1)
	hangUp()
	must.Is(t, <-buyer, engine.ErrOutcomeUnknown)
	dead.stop()
	dead.running.Wait()

	elect()
	s.replica(s.engine)
	s.wantSold(1)
	if life, err := s.redis.TTL(t.Context(), dead.inbox).Result(); err != nil || life <= 0 {
		t.Errorf("its replies have a TTL of %v (%v)", life, err)
	}
}

func TestAnEntryOnTheStreamHasTheReleasedFields(t *testing.T) {
	s := newShop(t)
	end := s.noWorker()
	q, due := s.replica(s.engine), time.Now().Add(time.Minute/2)
	ctx, cancel := context.WithDeadline(t.Context(), due)
	defer cancel()
	bought := s.buy(ctx, q)
	s.awaitStream(1)
	entries, err := s.redis.XRange(t.Context(), stream, "-", "+").Result()
	must.OK(t, err)
	got := entries[0].Values
	want := map[string]any{"inbox": q.inbox, "ticket": "1", "due": strconv.FormatInt(due.UnixMilli(), 10), "request": got["request"]} // which package format pins
	want["actor"] = ""                                                                                                                // which the release passes over
	if !maps.Equal(got, want) || !strings.HasPrefix(q.inbox, "shop:queue:replies:") {
		t.Errorf("got %v, want %v", got, want)
	}
	end()
	must.OK(t, <-bought)
}
