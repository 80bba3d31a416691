//go:build !short

package kubernetes

import (
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
)

// checkSale uses both services as a client in another namespace would.
func (n *node) checkSale() {
	n.run("kubectl create namespace shop")
	n.follow("Callers")
	var shop struct{ Metadata metadata }
	check(n.T, json.Unmarshal([]byte(n.run("kubectl get namespace shop -o json")), &shop))
	inventory, lockd := n.reachable(shop.Metadata.Labels, "inventory", 8080), n.reachable(shop.Metadata.Labels, "lockd", 7070)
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

func (n *node) inventoryClient(addr, key string) *inventoryclient.Client {
	client, err := inventoryclient.New(inventoryclient.Config{URLs: []string{"http://" + addr}, APIKey: key})
	check(n.T, err)
	return client
}

func (n *node) checkStockIsSoldOnce(replicas []string) {
	const stock, buyersEach = 50, 40
	ctx, admin := n.Context(), n.inventoryClient(replicas[0], n.apiKey("inventory", "ops"))
	_, err := admin.Products().Create(ctx, inventoryclient.NewGoods{ID: "lamp", Name: "Lamp", Stock: stock})
	check(n.T, err)
	order := inventoryclient.NewOrder{Items: []inventoryclient.Line{{ProductID: "lamp", Quantity: 1}}}
	if _, err := n.inventoryClient(replicas[0], "").PlaceOrder(ctx, order); !errors.Is(err, inventoryclient.ErrUnauthorized) {
		n.Errorf("an order with no key: got %v", err)
	}

	var buyers errgroup.Group
	var confirmed atomic.Int64
	for _, addr := range replicas {
		client := n.inventoryClient(addr, n.apiKey("inventory", "shop"))
		for range buyersEach {
			buyers.Go(func() error {
				_, err := client.PlaceOrder(ctx, order)
				if err == nil {
					confirmed.Add(1)
				} else if !errors.Is(err, inventoryclient.ErrSoldOut) {
					return err
				}
				return nil
			})
		}
	}
	check(n.T, buyers.Wait())
	lamp, err := admin.Products().Get(ctx, "lamp")
	check(n.T, err)
	audit, err := admin.Audit(ctx)
	check(n.T, err)
	if confirmed.Load() != stock || lamp.Sold != stock || lamp.Stock != 0 || !audit.OK {
		n.Errorf("%d orders were confirmed for %d units; the product is %+v, and the audit %+v", confirmed.Load(), stock, lamp, audit)
	}
}

func (n *node) checkLocksExclude(replicas []string) {
	acquire := func(addr string) error {
		locker, err := backend.Open(backend.Config{
			Backend: "lockd", Endpoints: []string{addr}, Password: n.apiKey("lockd", "jobs"),
			Namespace: backend.DefaultNamespace, TTL: time.Minute,
		})
		check(n.T, err)
		n.Cleanup(func() { check(n.T, locker.Close()) })
		_, err = locker.TryAcquire(n.Context(), "jobs/backup")
		return err
	}
	check(n.T, acquire(replicas[0]))
	if err := acquire(replicas[1]); !errors.Is(err, lock.ErrHeld) {
		n.Errorf("a lock that one replica of lockd has granted: the other says %v", err)
	}
}
