//go:build !short

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

func TestServicesStartedBeforeTheirStoresWaitForThem(t *testing.T) {
	c := cluster.ForTest(t)
	db, err := c.SQL(t.Context(), cluster.Preferred)
	must.OK(t, err)
	dsn, err := db.NewDatabase(t.Context())
	must.OK(t, err)
	etcd, err := c.Etcd(t.Context(), 1)
	must.OK(t, err)
	lockFlags := []string{"--lock-backend", "etcd", "--lock-endpoints", etcd[0].Addr, "--request-timeout", "2s"}
	lockd, err := c.Lockd(t.Context(), 1, lockFlags...)
	must.OK(t, err)
	lockd[0].Kill()
	etcd[0].Kill()
	db.Kill()

	flags := stack.Plan{DSN: dsn, Flags: lockFlags}.ServeFlags()
	wantNoStart(t, append(flags, "--db-wait", "1s"), "does not answer")
	inventory, err := c.Unready(t.Context(), "inventory", flags...)
	must.OK(t, err)
	lockdReady := make(chan error, 1)
	go func() { lockdReady <- lockd.Start(t.Context()) }()
	wantAliveButUnready := func() {
		for _, p := range []*cluster.Process{inventory, lockd[0]} {
			awaitStatus(t, http.StatusOK, p, "GET /healthz")
			wantUnready(t, p)
		}
	}

	wantAliveButUnready()
	must.OK(t, db.Start(t.Context()))
	awaitStatus(t, http.StatusOK, inventory, "GET /v1/products")
	wantAliveButUnready()
	must.OK(t, etcd.Start(t.Context()))
	must.OK(t, <-lockdReady)
	wantSellOut(t, newClient(t, inventory.Addr), 3, 5)
}

func awaitStatus(t *testing.T, want int, p *cluster.Process, route string) {
	t.Helper()
	must.Await(t, fmt.Sprintf("%v to answer %s with %d", p, route, want), func() bool {
		status, _ := ask(t, p, "", route, "")
		return status == want
	})
}
