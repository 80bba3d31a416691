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
	db, err := c.SQL(t.Context(), cluster.Preferred)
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
			awaitOK(t, p, "GET /healthz")
			wantUnready(t, p)
		}
	}

	wantAliveButUnready()
	check(t, db.Start(t.Context()))
	awaitOK(t, inventory[0], "GET /v1/products")
	wantAliveButUnready()
	check(t, etcd.Start(t.Context()))
	check(t, <-lockdReady)
	sale, id := flashSale(t, newClient(t, inventory[0].Addr), 3, 5)
	wantTally(t, sale, 3, 2)
	wantBalancedBooks(t, sale, id, 3)
}

func awaitOK(t *testing.T, p *cluster.Process, route string) {
	t.Helper()
	await(t, p.String()+" to answer "+route, func() bool {
		status, _ := ask(t, p, "", route, "")
		return status == http.StatusOK
	})
}
