//go:build !short

package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

// A storefront is an inventory with a read replica.
type storefront struct{ *stack.Stack }

func openStorefront(t *testing.T, dsn, readDSN string, flags ...string) storefront {
	return storefront{stack.ForTest(t, stack.Plan{DSN: dsn, Backend: "mysql", Flags: append(flags, "--db-read-dsn", readDSN)})}
}

// ask makes one attempt, which must succeed.
func (s storefront) ask(t *testing.T, route, body string) string {
	t.Helper()
	req := shop.Route(route, body)
	if body != "" {
		req.Key = rand.Text()
	}
	answer, err := s.Client.Send(t.Context(), req)
	must.OK(t, err)
	if answer.Status >= 300 {
		t.Fatalf("%s: %v", route, answer)
	}
	return answer.Body
}

func (s storefront) metric(t *testing.T, series string) float64 {
	value := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (.*)`).FindStringSubmatch(s.ask(t, "GET /metrics", ""))[1]
	return must.Get(strconv.ParseFloat(value, 64))
}

// fromReplica reads a path, and reports whether the replica answered.
func (s storefront) fromReplica(t *testing.T, path string) bool {
	const reads = `inventory_db_reads_total{server="replica"}`
	before := s.metric(t, reads)
	s.ask(t, "GET /v1/"+path, "")
	return s.metric(t, reads) > before
}

func (s storefront) awaitReplica(t *testing.T, used bool) {
	t.Helper()
	must.Await(t, fmt.Sprint("the replica's use to be ", used), func() bool { return s.fromReplica(t, "products/kettle") == used })
}

func (s storefront) awaitLog(t *testing.T, text string) {
	t.Helper()
	must.Await(t, text, func() bool { return strings.Contains(must.Get(s.Replicas[0].Log()), text) })
}

// readerEndpoint returns an address whose connections lead to each of the servers in turn.
func readerEndpoint(t *testing.T, servers ...string) string {
	listener := must.CloseLater(t, must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")))
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // until either hangs up
		to.Close()
	}
	go func() {
		for turn := 0; ; turn++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", servers[turn%len(servers)])
			if err != nil {
				client.Close()
				return
			}
			go relay(client, server)
			go relay(server, client)
		}
	}()
	return listener.Addr().String()
}

func TestReadsGoToAReplicaOnlyWhileItIsCurrent(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pair := must.Get(cluster.ForTest(t).AsyncPair(ctx))
	dsn := must.Get(pair.Primary.NewDatabase(ctx))
	must.OK(t, pair.Primary.Run(ctx, "CREATE USER reader IDENTIFIED BY 'hunter2'; GRANT SELECT ON test1.* TO reader"))
	readDSN := "reader:hunter2@tcp(" + pair.Replica.Addr + ")/test1"
	onReplica := func(script string) { must.OK(t, pair.Replica.Run(ctx, script)) }

	// The lenient one goes on reading a replica that has stopped, which shows what is read where.
	strict, lenient := openStorefront(t, dsn, readDSN), openStorefront(t, dsn, readDSN, "--db-read-max-lag=10m")
	const calendar = `{"id": %q, "time_zone": "UTC", "slots": [{"id": "am", "start": "09:00", "end": "12:00", "capacity": 5}]}`
	strict.ask(t, "POST /v1/calendars", fmt.Sprintf(calendar, "desk"))
	must.OK(t, strict.Client.CreateProduct(ctx, "kettle", 100))
	buy := func(reference string) *inventoryclient.Order {
		return must.Get(strict.Client.PlaceOrder(ctx, inventoryclient.NewOrder{Items: []shop.Item{shop.One("kettle")}, Reference: reference, HoldSeconds: 600}))
	}
	held := buy("first")
	stock := func(c *inventoryclient.Client) int64 { return must.Get(c.Products().Get(ctx, "kettle")).Stock }
	must.Await(t, "the order on the replica", func() bool {
		return pair.Replica.Get(ctx, "SELECT id FROM test1.orders", new(string)) == nil
	})
	strict.awaitReplica(t, true)
	lenient.awaitReplica(t, true)

	t.Run("it answers lists, and not records, ledgers, the feed or the audit", func(t *testing.T) {
		for path, want := range map[string]bool{
			"products": true, "products?id=kettle&id=kettle": true, "coupons": true, "claims": true, "orders": true, "orders?product_id=kettle": true,
			"calendars": true, "calendars/desk": true, "calendars/desk/slots?date=2100-01-04": true, "bookings": true, "bookings?stranded=true": true,
			"orders/" + held.ID: false, "products/kettle/ledger": false, "events": false, "audit": false,
		} {
			must.Await(t, path, func() bool { return lenient.fromReplica(t, path) == want })
		}
	})
	t.Run("stopped while the shop is idle", func(t *testing.T) {
		onReplica("STOP REPLICA")
		strict.awaitReplica(t, false)
		must.Await(t, "the lag to show", func() bool { return strict.metric(t, "inventory_db_read_lag_seconds") > 1 })
	})
	t.Run("what it lacks comes from the primary", func(t *testing.T) {
		buy("second")
		must.Get(lenient.Client.ConfirmOrder(ctx, held.ID))
		must.OK(t, lenient.Client.CreateProduct(ctx, "teapot", 1))
		lenient.ask(t, "POST /v1/calendars", fmt.Sprintf(calendar, "counter"))
		must.Await(t, "the replica's old stock", func() bool { return stock(lenient.Client.Client) == 99 })
		must.Equal(t, "the stock with no-cache", stock(lenient.Client.Fresh()), 98)
		for path, want := range map[string]string{
			"products/teapot": "teapot", "products?id=kettle&id=teapot": "teapot", "calendars?id=desk&id=counter": "counter",
			"orders?reference=second": "second", "orders/" + held.ID: `"confirmed"`,
		} {
			must.Contain(t, path, lenient.ask(t, "GET /v1/"+path, ""), want)
		}
	})
	t.Run("behind an endpoint that also leads to a current server", func(t *testing.T) {
		mixed := openStorefront(t, dsn, "root@tcp("+readerEndpoint(t, pair.Primary.Addr, pair.Replica.Addr)+")/test1")
		mixed.awaitLog(t, "the read replica is in use")
		for range 4 {
			must.Equal(t, "the stock", stock(mixed.Client.Client), 98)
		}
	})
	t.Run("lagging", func(t *testing.T) {
		onReplica("CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3; START REPLICA")
		must.Await(t, "the late sale", func() bool {
			must.Equal(t, "the stock", stock(strict.Client.Client), 98)
			return stock(lenient.Client.Client) == 98
		})
		must.Equal(t, "read from the replica", strict.fromReplica(t, "products"), false)
		onReplica("STOP REPLICA; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 0; START REPLICA")
		strict.awaitReplica(t, true)
	})
	t.Run("without a column", func(t *testing.T) {
		onReplica("SET GLOBAL super_read_only = OFF; ALTER TABLE test1.claims DROP COLUMN created_ms")
		must.Equal(t, "read from the replica", lenient.fromReplica(t, "claims"), false)
		lenient.awaitLog(t, "Unknown column")
	})
	t.Run("frozen", func(t *testing.T) {
		must.OK(t, pair.Replica.Freeze())
		must.Equal(t, "read from the replica", lenient.fromReplica(t, "products"), false)
		must.OK(t, pair.Replica.Thaw())
		lenient.awaitReplica(t, true)
	})
	t.Run("ahead of the primary", func(t *testing.T) {
		onReplica("STOP REPLICA; UPDATE test1.probe SET writes = 2 * writes")
		lenient.awaitReplica(t, false)
	})
	t.Run("down from the start", func(t *testing.T) {
		pair.Replica.Kill()
		late := openStorefront(t, dsn, readDSN)
		must.Equal(t, "the stock", stock(late.Client.Client), 98)
		late.awaitLog(t, "the read replica is passed over")
		doctor := exec.CommandContext(ctx, must.Get(cluster.InventoryBinary()), append([]string{"doctor"}, late.Plan.ServeFlags()...)...)
		must.Omit(t, "the report", must.Exit(t, doctor, 2, "unreachable: mysql read replica"), "hunter2")
		for _, s := range []storefront{strict, lenient, late} {
			must.Omit(t, "the log", must.Get(s.Replicas[0].Log()), "hunter2")
		}
	})
}

// A reader endpoint leads to the primary itself while there is no replica.
func TestOnlyTheSameDatabaseIsRead(t *testing.T) {
	t.Parallel()
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		server := sqlServers.Server(t, flavor)
		ours, theirs := must.Get(server.NewDatabase(t.Context())), must.Get(server.NewDatabase(t.Context()))
		right, wrong := openStorefront(t, theirs, theirs), openStorefront(t, ours, theirs)
		must.OK(t, right.Client.CreateProduct(t.Context(), "kettle", 1))
		right.awaitReplica(t, true)
		wrong.awaitLog(t, "another inventory's database")
		must.Omit(t, "the products", wrong.ask(t, "GET /v1/products", ""), "kettle")
	})
}
