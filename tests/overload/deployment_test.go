//go:build !short

package overload

import (
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/shop"
)

// A deployment is replicas on MySQL and three Redis nodes, with plenty of one product.
type deployment struct {
	*cluster.Process // the first replica
	stores           map[string]cluster.Group
	dsn              string
	client           *shop.Client // of all the replicas
}

func deploy(b *testing.B, n int, flags ...string) deployment {
	c := cluster.ForTest(b)
	db, err := c.SQL(b.Context(), cluster.Preferred)
	check(b, err)
	dsn, err := db.NewDatabase(b.Context())
	check(b, err)
	redis, err := c.Redis(b.Context(), 3)
	check(b, err)
	replicas, err := c.Inventory(b.Context(), n, append(flags,
		"--db-driver", "mysql", "--db-dsn", dsn, "--lock-backend", "redis", "--lock-endpoints", strings.Join(redis.Addrs(), ","))...)
	check(b, err)

	client := shop.NewClient(replicas.Addrs()...)
	b.Cleanup(client.Close)
	check(b, client.CreateProduct(b.Context(), product, 1e9))
	return deployment{replicas[0], map[string]cluster.Group{"mysql": {db.Process}, "redis": redis}, dsn, client}
}

// create posts the same body n times, so many at once, and wants a 201 for each.
func (r deployment) create(b *testing.B, n, atOnce int, path, body string) {
	b.Helper()
	var callers errgroup.Group
	callers.SetLimit(atOnce)
	for range n {
		callers.Go(func() error {
			answer, err := r.client.Do(b.Context(), shop.Request{Method: http.MethodPost, Path: path, Body: body})
			if err != nil {
				return err
			}
			return answer.Decode(http.StatusCreated, new(struct{}))
		})
	}
	check(b, callers.Wait())
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
