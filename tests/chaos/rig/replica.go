package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/shop"
)

// A Replica is an inventory, with links of its own to each server.
type Replica struct {
	*cluster.Process
	Database *Link
	Setup    Setup   // as last configured
	Store    *Store  // of that setup
	Locks    []*Link // to its nodes

	links map[*cluster.Process]*Link
}

// Probe sends the replica an order for a product and for one that does not exist,
// and returns the status. So it goes all the way to a commit, but takes no units.
func (p *Replica) Probe(ctx context.Context, productID string) (status int, err error) {
	const order = `{"user_id": "probe", "items": [{"product_id": %q, "quantity": 1}, {"product_id": "no-such-product", "quantity": 1}]}`
	answer, err := shop.Ask(ctx, p.Addr, "POST /v1/orders", fmt.Sprintf(order, productID))
	return answer.Status, err
}

// CreateProduct asks the replica for a write that shares no lock or row with any other,
// and returns the answer.
func (p *Replica) CreateProduct(ctx context.Context) (string, error) {
	answer, err := shop.Ask(ctx, p.Addr, "POST /v1/products", fmt.Sprintf(`{"id": %q, "name": "probe", "stock": 1}`, rand.Text()))
	return answer.Body, err
}

// SellNewProduct makes an order that shares no lock or row with any other, and returns its id.
func (p *Replica) SellNewProduct(ctx context.Context) (string, error) {
	client, id := shop.NewClient(p.Addr), rand.Text()
	defer client.Close()
	if err := client.CreateProduct(ctx, id, 1); err != nil {
		return "", err
	}
	var order shop.Order
	answer, err := client.Buy(ctx, id, shop.One(id))
	if err == nil {
		err = answer.Decode(http.StatusCreated, &order)
	}
	return order.ID, err
}

// Serves reports whether the replica answers a GET with 200.
func (p *Replica) Serves(ctx context.Context, path string) (bool, error) {
	answer, err := shop.Ask(ctx, p.Addr, "GET "+path, "")
	return answer.Status == http.StatusOK, err
}

// Metric returns the value of a metric, whose name includes its labels.
func (p *Replica) Metric(ctx context.Context, name string) (float64, error) {
	metrics, err := shop.Ask(ctx, p.Addr, "GET /metrics", "")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(metrics.Body) {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("%v has no metric %s", p, name)
}

func (p *Replica) linkTo(c *cluster.Cluster, server *cluster.Process) (*Link, error) {
	if p.links[server] == nil {
		link, err := newLink(c, server, server.Addr)
		if err != nil {
			return nil, err
		}
		p.links[server] = link
	}
	return p.links[server], nil
}
