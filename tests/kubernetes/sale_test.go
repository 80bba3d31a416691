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
	"github.com/lockstock/lockstock/pkg/tlsconfig"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// checkSale uses both services as a client in another namespace would.
func (n *node) checkSale() {
	caller := n.labelCaller()
	n.checkStockIsSoldOnce(n.admitted(caller, "inventory", 8080, 3))
	n.checkLocksExclude(n.admitted(caller, "lockd", 7070, 2), tlsconfig.Files{})
}

// labelCaller follows the page, and returns the labels of the caller's namespace.
func (o *operator) labelCaller() map[string]string {
	o.run("kubectl create namespace shop")
	o.follow("Callers")
	var namespace struct{ Metadata metadata }
	must.OK(o.T, json.Unmarshal([]byte(o.run("kubectl get namespace shop -o json")), &namespace))
	return namespace.Metadata.Labels
}

// admitted returns the replicas behind a Service that only a labelled namespace may reach.
func (n *node) admitted(labels map[string]string, service string, port, replicas int) []string {
	must.Empty(n.T, "what a namespace with no label reaches of "+service, n.reachable(nil, service, port))
	return n.replicas(labels, service, port, replicas)
}

// replicas returns the addresses that a namespace reaches behind a Service, which must be so many.
func (n *node) replicas(labels map[string]string, service string, port, want int) []string {
	addrs := n.reachable(labels, service, port)
	if len(addrs) != want {
		n.Fatalf("a client reaches %d replicas of %s, want %d", len(addrs), service, want)
	}
	return addrs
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

func (n *node) checkLocksExclude(replicas []string, trust tlsconfig.Files) {
	must.OK(n.T, n.tryLock(replicas[0], trust))
	must.Is(n.T, n.tryLock(replicas[1], trust), lock.ErrHeld)
}

// tryLock asks a lockd for the same lock each time, and keeps it until the test ends.
func (n *node) tryLock(addr string, trust tlsconfig.Files) error {
	locker, err := backend.Open(backend.Config{
		Backend: "lockd", Endpoints: []string{addr}, Password: n.apiKey("lockd", "jobs"), TLS: trust,
		Namespace: backend.DefaultNamespace, TTL: time.Minute,
	})
	must.OK(n.T, err)
	_, err = must.CloseLater(n.T, locker).TryAcquire(n.Context(), "jobs/backup")
	return err
}
