package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/lockstock/lockstock/tests/cluster"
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

// URL returns the way to the replica that goes past nginx.
func (p *Replica) URL() string { return "http://" + p.Addr }

// Probe sends the replica an order for a product and for one that does not exist,
// and returns the status. So it goes all the way to a commit, but takes no units.
func (p *Replica) Probe(ctx context.Context, productID string) (status int, err error) {
	const order = `{"user_id": "probe", "items": [{"product_id": %q, "quantity": 1}, {"product_id": "no-such-product", "quantity": 1}]}`
	status, _, err = p.call(ctx, http.MethodPost, "/v1/orders", fmt.Sprintf(order, productID))
	return status, err
}

// CreateProduct asks the replica for a write that shares no lock or row with any other,
// and returns the answer.
func (p *Replica) CreateProduct(ctx context.Context) (answer string, err error) {
	_, answer, err = p.call(ctx, http.MethodPost, "/v1/products", fmt.Sprintf(`{"id": %q, "name": "probe", "stock": 1}`, rand.Text()))
	return answer, err
}

// Serves reports whether the replica answers a GET with 200.
func (p *Replica) Serves(ctx context.Context, path string) (bool, error) {
	status, _, err := p.call(ctx, http.MethodGet, path, "")
	return status == http.StatusOK, err
}

// Metric returns the value of a metric that has no labels.
func (p *Replica) Metric(ctx context.Context, name string) (float64, error) {
	_, metrics, err := p.call(ctx, http.MethodGet, "/metrics", "")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(metrics) {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("%v has no metric %s", p, name)
}

func (p *Replica) call(ctx context.Context, method, path, body string) (status int, answer string, err error) {
	req, err := http.NewRequestWithContext(ctx, method, p.URL()+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Close = true // an idle connection would not survive a restart
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	return res.StatusCode, string(text), err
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
