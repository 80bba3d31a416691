//go:build !short

package mysqllock

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// No default of the server's may matter.
var servers = cluster.SharedSQL{Flags: []string{
	"--default-time-zone=+09:00", "--transaction-isolation=READ-UNCOMMITTED", "--sql-mode=NO_BACKSLASH_ESCAPES,ANSI", "--completion-type=CHAIN",
}}

func TestMain(m *testing.M) { cluster.Main(m, servers.Join) }

// A database is an empty one, with a user who has only the grant in the manual.
type database struct {
	*cluster.SQLServer
	tb  testing.TB
	cfg *mysql.Config
}

var documentedGrant = regexp.MustCompile(`(?m)^GRANT (.+) ON locks\.\* TO lockstock;$`)

func newDatabase(tb testing.TB, server *cluster.SQLServer) database {
	tb.Helper()
	dsn, err := server.NewDatabase(tb.Context())
	must.OK(tb, err)
	db := database{server, tb, must.Get(mysql.ParseDSN(dsn))}
	db.cfg.User, db.cfg.Passwd = db.cfg.DBName, "hunter2"
	grant := documentedGrant.FindStringSubmatch(must.Read(tb, "../../../docs/locks.md"))
	if grant == nil {
		tb.Fatal("docs/locks.md has no GRANT")
	}
	db.run("CREATE USER DB@'127.0.0.1' IDENTIFIED BY 'hunter2'; GRANT " + grant[1] + " ON DB.* TO DB@'127.0.0.1'")
	return db
}

func onSharedServer(tb testing.TB, flavor cluster.Flavor) database {
	tb.Helper()
	return newDatabase(tb, servers.Server(tb, flavor))
}

// eachFlavor runs a test beside the others, on a new database of each flavor.
func eachFlavor(t *testing.T, test func(*testing.T, database)) {
	t.Parallel()
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		t.Parallel()
		test(t, onSharedServer(t, flavor))
	})
}

// run runs statements as root, with DB standing for the name of the database and of its user.
func (db database) run(script string) {
	db.tb.Helper()
	must.OK(db.tb, db.Run(db.tb.Context(), regexp.MustCompile(`\bDB\b`).ReplaceAllString(script, db.cfg.DBName)))
}

// rows counts a namespace's rows in a table that meet a condition.
func (db database) rows(namespace, table, condition string) (n int, err error) {
	query := fmt.Sprintf("SELECT COUNT(*) FROM %s.%s WHERE namespace = X'%x' AND %s", db.cfg.DBName, table, namespace, condition)
	err = db.Get(db.tb.Context(), query, &n)
	return n, err
}

func (db database) awaitSweep() {
	db.tb.Helper()
	must.Await(db.tb, "the ended tickets to be swept", func() bool { return must.Get(db.rows(namespace, "lockstock_tickets", "TRUE")) == 0 })
}

const namespace = "test"

// A client is a Driver whose connections the test can watch and interfere with.
type client struct {
	*Driver
	tb       testing.TB
	requests atomic.Int64

	// onCommit, if it is set, is called once in place of sending a transaction.
	onCommit atomic.Pointer[func(conn net.Conn, request []byte) error]
}

// open returns a client that may not have reached the server.
func (db database) open() *client {
	db.tb.Helper()
	c, cfg := &client{tb: db.tb}, db.cfg.Clone()
	cfg.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return tapped{conn, c}, err
	}
	c.Driver = must.CloseLater(db.tb, must.Get(New(cfg, namespace)))
	return c
}

func (db database) client() *client {
	db.tb.Helper()
	return db.open().ready()
}

type tapped struct {
	net.Conn
	client *client
}

func (t tapped) Write(request []byte) (int, error) {
	const quit = "\x01\x00\x00\x00\x01"
	if string(request) != quit {
		t.client.requests.Add(1)
	}
	if strings.Contains(string(request), "COMMIT;") {
		if instead := t.client.onCommit.Swap(nil); instead != nil {
			return len(request), (*instead)(t.Conn, slices.Clone(request))
		}
	}
	return t.Conn.Write(request)
}

func (c *client) ready() *client {
	c.tb.Helper()
	must.Eventually(c.tb, func() error { return c.Ping(c.tb.Context()) })
	return c
}

func request(name string, wait time.Duration) lock.Request {
	return lock.Request{Names: []string{name}, Owner: "tester", TTL: 10 * time.Minute, Wait: wait}
}

func (c *client) acquire(name string) lock.Grant {
	c.tb.Helper()
	grant, err := c.Acquire(c.tb.Context(), request(name, must.Patience))
	must.OK(c.tb, err)
	return grant
}

// cycle takes a lock and gives it back.
func (c *client) cycle(name string) lock.Fence {
	c.tb.Helper()
	grant := c.acquire(name)
	must.OK(c.tb, c.Release(c.tb.Context(), grant.ID))
	return grant.Fence
}

func (c *client) wantHeld(name string) {
	c.tb.Helper()
	_, err := c.Acquire(c.tb.Context(), request(name, 0))
	must.Is(c.tb, err, lock.ErrHeld)
}

func wantAbove(t *testing.T, fence, earlier lock.Fence) {
	t.Helper()
	if fence <= earlier {
		t.Errorf("fence %d follows %d", fence, earlier)
	}
}
