package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"go.uber.org/goleak"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/store/format"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A shop has 100 units of product a.
type shop struct {
	*store.Store
	t      *testing.T
	locker *lock.Locker

	afterCommit atomic.Pointer[func()] // runs once
}

func newShop(t *testing.T) *shop {
	db, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "shop.db"))
	must.OK(t, err)
	s := &shop{Store: must.CloseLater(t, db), t: t, locker: must.CloseLater(t, lock.New(memlock.New(), lock.Options{}))}
	_, err = s.replica().Submit(t.Context(), request(stock.CreateGoods{Resource: "product/a", Settings: stock.Settings{Published: true}, Stock: 100}))
	must.OK(t, err)
	return s
}

func (s *shop) Commit(ctx context.Context, w store.Write) error {
	err := s.Store.Commit(ctx, w)
	if then := s.afterCommit.Swap(nil); then != nil {
		(*then)()
	}
	return err
}

func (s *shop) replica() *Relay {
	log := slog.New(slog.NewTextHandler(s.t.Output(), nil))
	e := engine.New(engine.Config{Store: s, Guard: engine.Locks(s.locker), Limits: engine.Limits{BatchMax: 100, QueueMax: 100}, Log: log})
	r := Start(Config{Listen: "127.0.0.1:0", Engine: e, DB: s.Store, Log: log})
	s.t.Cleanup(r.Close)
	return r
}

// pair returns a hub, and a guest that relays every command.
func (s *shop) pair() (hub, guest *Relay) {
	hub, guest = s.replica(), s.replica()
	must.OK(s.t, hub.meet(s.t.Context()))
	must.OK(s.t, guest.meet(s.t.Context()))
	guest.crowded.extend(time.Hour)
	return hub, guest
}

func (s *shop) wantSold(want int64) {
	s.t.Helper()
	must.Equal(s.t, "units sold", must.Get(s.Goods(s.t.Context(), "product/a")).Sold, want)
}

func request(cmd stock.Command) stock.Request {
	return must.Get(format.NewRequest(rand.Text(), "test", cmd))
}

func order() stock.Request {
	return request(stock.PlaceOrder{ID: rand.Text(), Lines: []stock.Line{{ProductID: "a", Quantity: 1}}})
}

func TestACrowdFindsAHubAndALoneBuyerOpensNoPort(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	must.Equal(t, "the hub", must.Get(s.Hub(t.Context())), store.Hub{})

	replicas := []*Relay{s.replica(), s.replica()}
	var sold atomic.Int64
	must.Await(t, "a command to be relayed", func() bool {
		var buyers sync.WaitGroup
		for i := range 4 * crowd {
			buyers.Go(func() {
				if reply, err := replicas[i%2].Submit(t.Context(), order()); err != nil {
					t.Error(err)
				} else if reply.Order != nil {
					sold.Add(1)
				}
			})
		}
		buyers.Wait()
		return testutil.ToFloat64(replicas[0].answered)+testutil.ToFloat64(replicas[1].answered) > 0
	})
	s.wantSold(sold.Load())
}

func TestTheHubAnswersAsTheGuestWould(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	_, guest := s.pair()
	req := order()
	req.Actor = "till"
	first, again := must.Get(guest.Submit(t.Context(), req)), must.Get(guest.Submit(t.Context(), req))
	own := must.Get(guest.Engine.Submit(t.Context(), req))
	must.Match(t, "the relayed replay", again, own)
	must.Match(t, "the first reply", first, stock.Reply{Outcome: own.Outcome})
	must.Equal(t, "commands answered by the hub", testutil.ToFloat64(guest.answered), 2)

	must.Get(s.NumberEvents(t.Context()))
	events := must.Get(s.Events(t.Context(), must.Get(s.OldestCursor(t.Context())), 9))
	must.Contain(t, "the order's event", string(events[1].Data), `"actor":"till"`)
}

func TestACommandThatTheHubCannotTakeIsStillBusyAndNotInDoubt(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	_, guest := s.pair()
	lease := must.Get(s.locker.Acquire(t.Context(), "product/a"))
	ctx, giveUp := context.WithCancel(t.Context())
	result := make(chan error)
	go func() {
		_, err := guest.Submit(ctx, order())
		result <- err
	}()
	must.Await(t, "the command to come back", func() bool { return testutil.ToFloat64(guest.returned) == 1 })
	giveUp()
	must.Is(t, <-result, engine.ErrBusy)
	must.OK(t, lease.Release(t.Context()))
	s.wantSold(0)
}

func TestAReplyThatIsLostWithTheHubIsNeverAppliedTwiceOrCalledAReplay(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		req  stock.Request
		err  error
		sold int64
	}{
		"an order is known by its id": {order(), nil, 2},
		"anything else is in doubt":   {request(stock.Cancel{OrderID: "sold", AllowConfirmed: true}), engine.ErrOutcomeUnknown, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			_, guest := s.pair()
			must.Get(guest.Submit(t.Context(), request(stock.PlaceOrder{ID: "sold", Lines: []stock.Line{{ProductID: "a", Quantity: 1}}})))
			s.afterCommit.Store(new(func() {
				guest.link.Load().end(errors.New("cut"))
				must.Await(t, "the guest to notice", func() bool { return testutil.ToFloat64(guest.lost) == 1 })
			}))
			must.OK(t, s.Locate(t.Context(), &c.req.Needs))
			reply, err := guest.Submit(t.Context(), c.req)
			must.Is(t, err, c.err)
			must.Equal(t, "replayed", reply.Replayed, false)
			must.Equal(t, "the version", must.Get(s.Goods(t.Context(), "product/a")).Version, 3)
			s.wantSold(c.sold)
		})
	}
}

func TestAGuestTakesThePlaceOfAHubThatHasLeft(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	hub, guest := s.pair()
	hub.Close()
	must.Get(guest.Submit(t.Context(), order()))
	s.wantSold(1)
	<-guest.link.Load().open.Done()
	must.OK(t, guest.meet(t.Context()))
	must.Equal(t, "the hub", must.Get(s.Hub(t.Context())).PublicKey, guest.identity.publicKey)
}

func TestAGuestTakesThePlaceOfAHubThatIsSlow(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	_, guest := s.pair()
	s.afterCommit.Store(new(func() { time.Sleep(slowAnswer) }))
	must.Get(guest.Submit(t.Context(), order()))
	must.OK(t, guest.meet(t.Context()))
	must.Equal(t, "the hub", must.Get(s.Hub(t.Context())).PublicKey, guest.identity.publicKey)
}

func TestOnlyReplicasOfOneDatabaseTrustEachOther(t *testing.T) {
	t.Parallel()
	s, other := newShop(t), newShop(t)
	_, guest := s.pair()
	known, stranger := must.Get(s.Hub(t.Context())), newIdentity()

	must.OK(t, other.AddGuest(t.Context(), stranger.publicKey))
	_, err := dial(t.Context(), known, stranger)
	must.Fail(t, "dialling from a copy of the database", err, "EOF")

	_, err = dial(t.Context(), store.Hub{PublicKey: stranger.publicKey, Address: known.Address}, guest.identity)
	must.Is(t, err, errStranger)
}

func TestNoCommandThatTravelsHasAPointer(t *testing.T) {
	for _, c := range commands {
		must.Omit(t, "a command's shape", shape(reflect.TypeOf(c)), "*")
	}
	must.Contain(t, "a receipt's shape", shape(reflect.TypeFor[receipt]()), "*stock.Order", "Restocked [int64]")
}
