//go:build !short

package preload

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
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

// A shop is a gate on a real database and Redis. It notes the way that commands take.
type shop struct {
	*Gate
	t      *testing.T
	server *cluster.Process
	redis  *redis.Client

	way          string
	locklessBusy bool
}

type submitFunc func(context.Context, stock.Request) (stock.Reply, error)

func (f submitFunc) Submit(ctx context.Context, req stock.Request) (stock.Reply, error) {
	return f(ctx, req)
}

func newShop(t *testing.T, kettles int64) *shop {
	t.Helper()
	t.Parallel()
	db, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "shop.db"))
	must.OK(t, err)
	servers, err := cluster.ForTest(t).Redis(t.Context(), 1)
	must.OK(t, err)
	s := &shop{t: t, server: servers[0], redis: redis.NewClient(&redis.Options{Addr: servers[0].Addr, MaxRetries: -1, DialerRetries: 1})}
	locker, log := lock.New(memlock.New(), lock.Options{}), slog.New(slog.NewTextHandler(t.Output(), nil))
	t.Cleanup(func() { must.OK(t, errors.Join(locker.Close(), s.redis.Close(), db.Close())) })

	noted := func(way string, guard engine.Guard) submitFunc {
		e := engine.New(engine.Config{Store: db, Guard: guard, Limits: engine.Limits{BatchMax: 10, QueueMax: 100}, Log: log})
		t.Cleanup(e.Close)
		return func(ctx context.Context, req stock.Request) (stock.Reply, error) {
			if s.way = way; way == "lockless" && s.locklessBusy {
				return stock.Reply{}, engine.ErrBusy
			}
			if err := db.Locate(ctx, &req.Needs); err != nil {
				return stock.Reply{}, err
			}
			return e.Submit(ctx, req)
		}
	}
	s.Gate = Start(Config{
		Redis: s.redis, RedisUp: context.Background, Namespace: "shop", Store: db, Log: log,
		Locked: noted("locked", engine.Locks(locker)), Lockless: noted("lockless", engine.NoLocks),
	})
	t.Cleanup(s.Close)
	s.run(stock.CreateGoods{Resource: kettle, Settings: stock.Settings{Published: true}, Stock: kettles})
	return s
}

// run submits a command about kettles, which must not be refused.
func (s *shop) run(cmd stock.Command) {
	s.t.Helper()
	req, err := format.NewRequest(rand.Text(), "test", cmd)
	must.OK(s.t, err)
	req.Resources = []stock.Resource{kettle}
	if reply, err := s.Submit(s.t.Context(), req); err != nil || reply.Refusal != nil {
		s.t.Fatalf("%T got %+v, %v", cmd, reply.Refusal, err)
	}
}

func order(id string) stock.PlaceOrder {
	return stock.PlaceOrder{ID: id, Lines: []stock.Line{{ProductID: "kettle", Quantity: 1}}}
}

// wantBuyer sends a command under a key, and wants such as "sold_out, lockless".
func (s *shop) wantBuyer(key string, cmd stock.Command, want string) {
	s.t.Helper()
	req, err := format.NewRequest(key, "buy", cmd)
	must.OK(s.t, err)
	reply, err := s.Submit(s.t.Context(), req)
	must.OK(s.t, err)
	got := "sold"
	if reply.Refusal != nil {
		got = string(reply.Refusal.Code)
	} else if reply.Replayed {
		got = "order " + reply.Order.ID + " again"
	}
	if got += ", " + s.way; got != want {
		s.t.Fatalf("buyer %s: got %q, want %q", key, got, want)
	}
}

func (s *shop) want(buyer, want string) {
	s.t.Helper()
	s.wantBuyer(buyer, order(buyer), want)
}

// miscount sets a count that does not expire, after the steps that are on their way.
func (s *shop) miscount(n int) {
	s.counts.take(s.t.Context(), units{})
	must.OK(s.t, s.redis.Set(s.t.Context(), s.counts.key(kettle), n, 0).Err())
}

func TestABuyerWhoFindsNoneLeftSkipsTheLockAndARetryGetsItsOrder(t *testing.T) {
	s := newShop(t, 2)
	s.want("ann", "sold, locked")
	s.want("ann", "order ann again, locked")
	s.want("bob", "sold, locked")
	s.want("cat", "sold_out, lockless")
	s.wantBuyer("ann", order("another"), "order ann again, lockless")

	s.locklessBusy = true
	s.want("dan", "sold_out, locked")
}

func TestCouponsAreCountedAndARefusalGivesItsUnitBack(t *testing.T) {
	s := newShop(t, 0)
	s.wantBuyer("create", stock.CreateGoods{Resource: "coupon/c", Settings: stock.Settings{Published: true, PerUserLimit: 1}, Stock: 2}, "sold, locked")
	claim := func(user string) stock.Command {
		return stock.ClaimCoupon{ID: rand.Text(), CouponID: "c", UserID: user}
	}
	s.wantBuyer("1", claim("ann"), "sold, locked")
	s.wantBuyer("2", claim("ann"), "limit_reached, locked")
	s.wantBuyer("3", claim("bob"), "sold, locked")
	s.wantBuyer("4", claim("cat"), "sold_out, lockless")
}

func TestABasketTakesAllOfItsCountsOrNone(t *testing.T) {
	s := newShop(t, 1)
	s.wantBuyer("create", stock.CreateGoods{Resource: "product/teapot", Settings: stock.Settings{Published: true}}, "sold, locked")
	basket := func(other string) stock.Command {
		return stock.PlaceOrder{ID: other, Lines: append(order("").Lines, stock.Line{ProductID: other, Quantity: 1})}
	}
	s.wantBuyer("1", basket("teapot"), "sold_out, lockless")
	s.wantBuyer("2", basket("kettle"), "sold_out, lockless")
	s.wantBuyer("3", basket("absent"), "not_found, locked")
	s.want("ann", "sold, locked")
}

func TestTheCountFollowsUnitsThatComeBack(t *testing.T) {
	for name, c := range map[string]struct {
		hold time.Duration
		back stock.Command
	}{
		"restock": {0, stock.Adjust{Resource: kettle, Delta: 1}},
		"cancel":  {time.Hour, stock.Cancel{OrderID: "ann"}},
		"return":  {0, stock.Return{OrderID: "ann", Lines: order("").Lines, Restock: true}},
		"expiry":  {time.Nanosecond, stock.Expire{OrderIDs: []string{"ann"}}},
	} {
		t.Run(name, func(t *testing.T) {
			s, first := newShop(t, 1), order("ann")
			first.Hold = c.hold
			s.wantBuyer("ann", first, "sold, locked")
			s.want("bob", "sold_out, lockless")
			s.run(c.back)
			s.want("cat", "sold, locked")
			s.want("dan", "sold_out, lockless")
		})
	}
}

func TestTheCountFollowsARetake(t *testing.T) {
	s, late := newShop(t, 2), order("ann")
	late.Hold = time.Nanosecond
	s.wantBuyer("ann", late, "sold, locked")
	s.run(stock.Expire{OrderIDs: []string{"ann"}})
	s.want("bob", "sold, locked")
	s.run(stock.Confirm{OrderID: "ann", Retake: true})
	s.want("cat", "sold_out, lockless")
}

func TestAWrongCountGivesNoWrongAnswerAndIsRepaired(t *testing.T) {
	s := newShop(t, 2)
	s.miscount(0)
	s.want("ann", "sold, lockless")
	s.want("bob", "sold, locked")
	s.miscount(100)
	s.want("cat", "sold_out, locked")
	s.want("dan", "sold_out, lockless")
}

func TestUnitsThatACrashedReplicaTookComeBackWhenTheCountExpires(t *testing.T) {
	s := newShop(t, 2)
	must.Equal(t, "the verdict", s.counts.take(t.Context(), units{kettle: 2}), taken)
	for end := time.Now().Add(10 * life); s.redis.Exists(t.Context(), s.counts.key(kettle)).Val() == 1; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("the count did not expire")
		}
	}
	s.want("ann", "sold, locked")
}

func TestCountsAreReadForMoreGoodsThanFitOnAPage(t *testing.T) {
	s, wanted := newShop(t, 1), units{}
	for i := range 3 {
		r := stock.KindProduct.Resource(strconv.Itoa(i))
		req, err := format.NewRequest(rand.Text(), "test", stock.CreateGoods{Resource: r, Settings: stock.Settings{Name: strings.Repeat("x", 1<<20)}, Stock: 7})
		must.OK(t, err)
		_, err = s.Submit(t.Context(), req)
		must.OK(t, err)
		wanted[r] = 7
	}
	if got, err := s.counts.read(t.Context(), []step{{units: wanted}}); err != nil || !maps.Equal(got, wanted) {
		t.Errorf("got %v (%v), want %v", got, err, wanted)
	}
}

func TestItOutlivesAFlushAndAnOutage(t *testing.T) {
	s := newShop(t, 2)
	s.want("ann", "sold, locked")
	must.OK(t, s.redis.FlushAll(t.Context()).Err())
	s.want("bob", "sold, locked")
	s.want("cat", "sold_out, lockless")

	s.server.Kill()
	s.want("dan", "sold_out, locked")
	s.run(stock.Adjust{Resource: kettle, Delta: 1})
	s.want("eve", "sold, locked")
	must.OK(t, s.server.RestartEmpty(t.Context()))
	s.want("fay", "sold_out, lockless")
}
