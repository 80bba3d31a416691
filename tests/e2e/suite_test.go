//go:build !short

package e2e

import (
	"errors"
	"slices"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

// A promise is checked on a deployment that it shares, one promise at a time. It
// makes its own products, and leaves all the replicas running.
type promise struct {
	name  string
	check func(*testing.T, *deployment)
}

func (d *deployment) keeps(t *testing.T, promises []promise) {
	for _, p := range promises {
		t.Run(p.name, func(t *testing.T) { p.check(t, d) })
	}
}

// everyStrategy is what each safe strategy promises.
var everyStrategy = []promise{
	{"a flash sale sells exactly the stock", flashSaleSellsExactlyTheStock},
	{"simultaneous orders both count", simultaneousOrdersBothCount},
	{"the second editor of a version is refused", secondEditorIsRefused},
	{"crossed orders neither deadlock nor half apply", crossedOrdersAreAtomic},
	{"one key on all replicas makes one order", oneKeyMakesOneOrder},
	{"the feed tells of a sale, and a count follows it", feedTellsOfASaleAndACountFollowsIt},
	{"bad requests name the cause and change nothing", badRequestsChangeNothing},
	{"a rolling update fails no request", rollingUpdateFailsNoRequest},
	{"logs are JSON", logsAreJSON},
}

// everyLockStore is what is promised with distributed locks, whichever store keeps them.
var everyLockStore = []promise{
	{"a blocked product does not stall the others", blockedProductStallsNoOther},
	{"a killed holder loses nothing and sales resume", killedHolderLosesNothing},
	{"lockd ls shows the locks, and lockd run pauses one product", lockdRunPausesOneProduct},
}

// otherLockStores are those besides Redis.
var otherLockStores = []string{"etcd", "mysql", "zookeeper", "lockd"}

// Redis gets every promise. The other stores get a sample here, and more in make test-strategies.
func TestThreeReplicasBehindNginx(t *testing.T) {
	t.Run("redis", func(t *testing.T) {
		deploy(t, stack.Plan{Replicas: 3, Backend: "redis"}).keeps(t, slices.Concat(everyKind, lockedHolds, everyLockStore, everyStrategy))
	})
	sample := append([]promise{{"crossed orders neither deadlock nor half apply", crossedOrdersAreAtomic}}, everyLockStore...)
	for _, store := range otherLockStores {
		t.Run(store, func(t *testing.T) { deploy(t, stack.Plan{Replicas: 3, Backend: store}).keeps(t, sample) })
	}
}

// The controls: the checks that pass above must be able to fail.
func TestUnsafeStrategiesAreSeenToOversell(t *testing.T) {
	for _, control := range []struct {
		strategy         string
		replicas, buyers int
	}{
		{"unsafe-local", 3, flashBuyers},
		{"unsafe-none", 1, 500},
	} {
		t.Run(control.strategy, func(t *testing.T) {
			d := deploy(t, stack.Plan{Replicas: control.replicas, Strategy: control.strategy, Flags: []string{"--allow-unsafe"}})
			// A race can come out right by luck, but not time after time.
			for range 5 {
				sale, id := flashSale(t, d.Client, flashUnits, control.buyers)
				books, err := sale.Books(t.Context(), id)
				must.OK(t, err)
				t.Logf("sold %d of %d units", books.Promised, flashUnits)
				if errors.Is(books.Check(flashUnits), shop.ErrOversold) {
					if books.Audit.OK {
						t.Error("the audit did not see the oversell")
					}
					return
				}
			}
			t.Error("no sale oversold")
		})
	}
}

func TestReplicasStartedAtOnceMigrateSafely(t *testing.T) {
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		d := deploy(t, stack.Plan{Replicas: 5, SQL: sqlServers.Server(t, flavor), Backend: "mysql"}) // whose tables they race to make, too
		wantSellOut(t, d.Client, 20, 50)
	})
}
