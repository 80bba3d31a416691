//go:build !short

package kubernetes

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// checkSale uses both services as a client in another namespace would.
func (n *node) checkSale() {
	n.run("kubectl create namespace shop")
	n.follow("Callers")
	var namespace struct{ Metadata metadata }
	must.OK(n.T, json.Unmarshal([]byte(n.run("kubectl get namespace shop -o json")), &namespace))
	inventory, lockd := n.reachable(namespace.Metadata.Labels, "inventory", 8080), n.reachable(namespace.Metadata.Labels, "lockd", 7070)
	if len(inventory) != 3 || len(lockd) != 2 {
		n.Fatalf("a client reaches %d replicas of the inventory and %d of lockd", len(inventory), len(lockd))
	}
	if n.reachable(nil, "inventory", 8080) != nil || n.reachable(nil, "lockd", 7070) != nil {
		n.Error("a namespace with no label reaches a service")
	}
	n.checkStockIsSoldOnce(inventory)
	n.checkLocksExclude(lockd)
}

// apiKey returns the secret of a caller's key.
func (n *node) apiKey(service, caller string) string {
	for key := range strings.SplitSeq(n.secrets["api-keys"][service], ",") {
		if words := strings.Fields(key); words[0] == caller {
			return words[1]
		}
	}
	n.Fatalf("%s has no key for %s", service, caller)
	return ""
}

func (n *node) checkStockIsSoldOnce(replicas []string) {
	const stock, buyers = 50, 120
	ctx, admin := n.Context(), shop.NewClientAs(n.apiKey("inventory", "ops"), replicas...)
	must.OK(n.T, admin.CreateProduct(ctx, "lamp", stock))
	order := inventoryclient.NewOrder{Items: []shop.Item{shop.One("lamp")}}
	if _, err := shop.NewClient(replicas[0]).PlaceOrder(ctx, order); !errors.Is(err, inventoryclient.ErrUnauthorized) {
		n.Errorf("an order with no key: got %v", err)
	}

	sale := shop.Sale{Client: shop.NewClientAs(n.apiKey("inventory", "shop"), replicas...)}
	must.OK(n.T, sale.Run(ctx, buyers, shop.Buyers(buyers, order.Items...)))
	sale.Client = admin // the shop's key may not audit
	must.OK(n.T, sale.CheckSoldOut(ctx, "lamp", stock))
}

func (n *node) checkLocksExclude(replicas []string) {
	acquire := func(addr string) error {
		locker, err := backend.Open(backend.Config{
			Backend: "lockd", Endpoints: []string{addr}, Password: n.apiKey("lockd", "jobs"),
			Namespace: backend.DefaultNamespace, TTL: time.Minute,
		})
		must.OK(n.T, err)
		n.Cleanup(func() { must.OK(n.T, locker.Close()) })
		_, err = locker.TryAcquire(n.Context(), "jobs/backup")
		return err
	}
	must.OK(n.T, acquire(replicas[0]))
	if err := acquire(replicas[1]); !errors.Is(err, lock.ErrHeld) {
		n.Errorf("a lock that one replica of lockd has granted: the other says %v", err)
	}
}
