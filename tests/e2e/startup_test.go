//go:build !short

package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
)

func TestServicesStartedBeforeTheirStoresWaitForThem(t *testing.T) {
	c := cluster.ForTest(t)
	flavors, err := cluster.Flavors()
	check(t, err)
	db, err := c.SQL(t.Context(), flavors[0])
	check(t, err)
	dsn, err := db.NewDatabase(t.Context())
	check(t, err)
	etcd, err := c.Etcd(t.Context(), 1)
	check(t, err)
	lockFlags := []string{"--lock-backend", "etcd", "--lock-endpoints", etcd[0].Addr, "--request-timeout", "2s"}
	lockd, err := c.Lockd(t.Context(), 1, lockFlags...)
	check(t, err)
	lockd[0].Kill()
	etcd[0].Kill()
	db.Kill()

	flags := slices.Concat(lockFlags, []string{"--db-driver", "mysql", "--db-dsn", dsn})
	wantNoStart(t, append(flags, "--db-wait", "1s"), "does not answer")
	inventory, err := c.UnreadyInventory(t.Context(), flags...)
	check(t, err)
	lockdReady := make(chan error, 1)
	go func() { lockdReady <- lockd.Start(t.Context()) }()
	wantAliveButUnready := func() {
		for _, p := range slices.Concat(inventory, lockd) {
			await(t, p.String()+" to be alive", func() bool { return statusOf(t, p, "/healthz") == http.StatusOK })
			wantUnready(t, p)
		}
	}

	wantAliveButUnready()
	check(t, db.Start(t.Context()))
	await(t, "the schema", func() bool { return statusOf(t, inventory[0], "/v1/products") == http.StatusOK })
	wantAliveButUnready()
	check(t, etcd.Start(t.Context()))
	check(t, <-lockdReady)
	sale, id := flashSale(t, newClient(t, inventory[0].Addr), 3, 5)
	wantTally(t, sale, 3, 2)
	wantBalancedBooks(t, sale, id, 3)
}

// statusOf returns 0 if there is no answer.
func statusOf(t *testing.T, p *cluster.Process, path string) int {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+p.Addr+path, http.NoBody)
	check(t, err)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	defer res.Body.Close()
	return res.StatusCode
}
