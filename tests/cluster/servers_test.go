//go:build !short

package cluster_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

func startRedis(t *testing.T) (*cluster.Process, *redis.Client) {
	t.Helper()
	nodes, err := cluster.ForTest(t).Redis(t.Context(), 1)
	must.OK(t, err)
	client := redis.NewClient(&redis.Options{Addr: nodes[0].Addr, ContextTimeoutEnabled: true})
	t.Cleanup(func() { client.Close() })
	return nodes[0], client
}

func TestARestartKeepsTheAddressAndDataUnlessEmptied(t *testing.T) {
	t.Parallel()
	node, client := startRedis(t)
	must.OK(t, client.Set(t.Context(), "key", "kept", 0).Err())

	must.OK(t, node.Restart(t.Context()))
	if got, err := client.Get(t.Context(), "key").Result(); got != "kept" {
		t.Errorf("after a restart: %q, %v; want kept", got, err)
	}
	must.OK(t, node.RestartEmpty(t.Context()))
	if got, err := client.Get(t.Context(), "key").Result(); !errors.Is(err, redis.Nil) {
		t.Errorf("after an empty restart: %q, %v; want no key", got, err)
	}
	if status, err := node.Stop(t.Context()); status != 0 || err != nil {
		t.Errorf("Stop = %d, %v; want 0", status, err)
	}
}

func TestAFrozenProcessAnswersNothingUntilThawed(t *testing.T) {
	t.Parallel()
	node, client := startRedis(t)
	must.OK(t, node.Freeze())
	must.OK(t, node.Freeze())
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	must.Fail(t, "pinging a frozen node", client.Ping(ctx).Err())
	must.OK(t, node.Thaw())
	must.OK(t, client.Ping(t.Context()).Err())
}

func TestAFailedStartShowsTheLog(t *testing.T) {
	t.Parallel()
	_, err := cluster.ForTest(t).Redis(t.Context(), 1, "--no-such-setting", "1")
	must.Fail(t, "a setting that Redis does not have", err, "no-such-setting")
}

func TestEtcdRegainsItsQuorumAfterAllMembersDie(t *testing.T) {
	t.Parallel()
	members, err := cluster.ForTest(t).Etcd(t.Context(), 3)
	must.OK(t, err)
	for _, member := range members {
		member.Kill()
	}
	must.OK(t, members[:2].Start(t.Context()))
	must.Contain(t, "health", get(t, members[0].Addr, "/health"), `"health":"true"`)
}

func TestEachFlavorGivesSeparateDatabases(t *testing.T) {
	t.Parallel()
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		t.Parallel()
		server, err := cluster.ForTest(t).SQL(t.Context(), flavor)
		must.OK(t, err)
		for range 2 {
			dsn, err := server.NewDatabase(t.Context())
			must.OK(t, err)
			db, err := sql.Open("mysql", dsn)
			must.OK(t, err)
			_, err = db.ExecContext(t.Context(), "CREATE TABLE same_name (id INT)")
			must.OK(t, err)
			var version string
			must.OK(t, db.QueryRowContext(t.Context(), "SELECT VERSION()").Scan(&version))
			if strings.Contains(version, "MariaDB") != (flavor == cluster.MariaDB) {
				t.Errorf("the server is %s", version)
			}
			must.OK(t, db.Close())
		}
	})
}

func TestNginxTakesTurns(t *testing.T) {
	t.Parallel()
	var upstreams []string
	for i := range 3 {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, i) }))
		t.Cleanup(server.Close)
		upstreams = append(upstreams, server.Listener.Addr().String())
	}
	nginx, err := cluster.ForTest(t).Nginx(t.Context(), upstreams...)
	must.OK(t, err)
	must.Equal(t, "the upstreams that answered", get(t, nginx.Addr, "/")+get(t, nginx.Addr, "/")+get(t, nginx.Addr, "/"), "012")
}

func get(t *testing.T, addr, path string) string {
	t.Helper()
	answer, err := shop.Ask(t.Context(), addr, "GET "+path, "")
	must.OK(t, err)
	return answer.Body
}
