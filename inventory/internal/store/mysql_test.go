//go:build !short

package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// A server is a new database, and a session of its administrator.
type server struct {
	database
	t     *testing.T
	admin *sql.Conn
}

// eachServer runs a test that has each MySQL and MariaDB to itself, since it is not parallel.
func eachServer(t *testing.T, test func(*testing.T, server)) {
	t.Helper()
	for name, newDatabase := range engines {
		if name == "sqlite" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t)
			pool, err := sql.Open("mysql", db.dsn)
			must.OK(t, err)
			must.CloseLater(t, pool)
			admin, err := pool.Conn(t.Context())
			must.OK(t, err)
			must.CloseLater(t, admin)
			test(t, server{db, t, admin})
		})
	}
}

func (s server) exec(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		_, err := s.admin.ExecContext(context.WithoutCancel(s.t.Context()), statement)
		must.OK(s.t, err)
	}
}

// with runs one statement now, and another when the test ends.
func (s server) with(do, undo string) {
	s.t.Helper()
	s.exec(do)
	s.t.Cleanup(func() { s.exec(undo) })
}

func (s server) count(query string) (n int64) {
	s.t.Helper()
	must.OK(s.t, s.admin.QueryRowContext(s.t.Context(), query).Scan(&n))
	return n
}

func TestAReadOnlyServerFailsThePing(t *testing.T) {
	eachServer(t, func(t *testing.T, db server) {
		s := db.mustOpen(t)
		db.with("SET GLOBAL read_only = ON", "SET GLOBAL read_only = OFF")
		must.Is(t, s.Ping(t.Context()), store.ErrReadOnly)
		_, _, err := s.Replay(t.Context(), request(t, "key", buy("a", 1)))
		must.Is(t, err, store.ErrReadOnly)
		db.exec("SET GLOBAL read_only = OFF")
		must.OK(t, s.Ping(t.Context()))
	})
}

func TestABusyConnectionIsStillReplaced(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		if db.driver == "sqlite" { // which does not fail over
			return
		}
		readers := store.Readers(db.mustOpen(t))
		session := func() (id int64) {
			must.OK(t, readers.QueryRowContext(t.Context(), "SELECT CONNECTION_ID()").Scan(&id))
			return id
		}
		first := session()
		must.Await(t, "a new connection", func() bool { return session() != first })
	})
}

func TestUncommittedCountsAreNeverRead(t *testing.T) {
	eachServer(t, func(t *testing.T, db server) {
		db.with("SET GLOBAL TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "SET GLOBAL TRANSACTION ISOLATION LEVEL REPEATABLE READ")
		s := db.mustOpen(t)
		run(t, s, create("a", 0))
		db.with("BEGIN", "ROLLBACK")
		db.exec("UPDATE resources SET stock = 5")
		wantCounts(t, s, "a", stock.Counts{})
		must.Equal(t, "orders on stock that was never committed", len(decide(t, s, buy("a", 1)).Changes.Orders), 0)
	})
}

func TestABackupLockLeavesNoSessionWaiting(t *testing.T) {
	eachServer(t, func(t *testing.T, db server) {
		s := db.mustOpen(t)
		run(t, s, create("a", 5))
		db.with("FLUSH TABLES WITH READ LOCK", "UNLOCK TABLES")
		must.Is(t, s.Commit(t.Context(), decide(t, s, buy("a", 1))), store.ErrBusy)
		must.Equal(t, "sessions that still wait", db.count("SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE 'Waiting for % lock'"), 0)
		wantCounts(t, s, "a", stock.Counts{Stock: 5})
		db.exec("UNLOCK TABLES")
		run(t, s, buy("a", 1))
	})
}

func TestBatchesKeepWithinTheServersPackets(t *testing.T) {
	eachServer(t, func(t *testing.T, db server) {
		db.with("SET GLOBAL max_allowed_packet = 65536", "SET GLOBAL max_allowed_packet = 16777216")
		s := db.mustOpen(t)
		var creates, sales, limits, limited []stock.Command
		for i := range 300 {
			id := fmt.Sprint(i, strings.Repeat(`🛒"`, 60))
			order := buy(id, 1)
			order.UserID = id
			creates, sales, limited = append(creates, create(id, 5)), append(sales, buy(id, 1)), append(limited, order)
			limits = append(limits, stock.EditGoods{Resource: stock.KindProduct.Resource(id), PerUserLimit: new(int64(1))})
		}
		run(t, s, creates...)
		must.OK(t, store.Conditional{Store: s}.Commit(t.Context(), decide(t, s, sales...)))
		run(t, s, limits...)
		run(t, s, limited...)
		wantCounts(t, s, fmt.Sprint(299, strings.Repeat(`🛒"`, 60)), stock.Counts{Stock: 3, Sold: 2})

		err := s.Commit(t.Context(), decide(t, s, stock.CreateGoods{Resource: "product/huge", Settings: stock.Settings{Name: strings.Repeat("x", 70_000)}}))
		must.Is(t, err, store.ErrRejected, "max_allowed_packet")
	})
}

func TestAServerThatIsFullOrNotReadyIsWaitedFor(t *testing.T) {
	eachServer(t, func(t *testing.T, db server) {
		db.with("CREATE USER rationed WITH MAX_USER_CONNECTIONS 1", "DROP USER rationed")
		db.exec("GRANT ALL ON *.* TO rationed")
		_, err := store.OpenMySQL(t.Context(), strings.Replace(db.dsn, "root@", "rationed@", 1), nil)
		must.Is(t, err, store.ErrUnreachable, "1226")

		// What a Galera node says while it joins its cluster.
		db.mustOpen(t)
		db.exec("DROP TABLE identity",
			"CREATE FUNCTION not_ready() RETURNS INT NO SQL BEGIN SIGNAL SQLSTATE '08S01' SET MYSQL_ERRNO = 1047; RETURN 0; END",
			"CREATE VIEW identity AS SELECT not_ready() AS id")
		_, err = db.open()
		must.Is(t, err, store.ErrUnreachable)
	})
}

func TestAStrangersTableStopsTheMigration(t *testing.T) {
	eachServer(t, func(t *testing.T, db server) {
		for table, columns := range map[string]string{
			"orders":            "id INT PRIMARY KEY, status TEXT, total INT",
			"schema_migrations": "version BIGINT PRIMARY KEY",
			"identity":          "id INT PRIMARY KEY, email TEXT",
		} {
			db.exec("CREATE TABLE " + table + " (" + columns + ")")
			_, err := db.open()
			if err == nil || errors.Is(err, store.ErrUnreachable) || !strings.Contains(err.Error(), `table "`+table+`" belongs to another program`) {
				t.Errorf("with a stranger's %s: got %v", table, err)
			}
			must.Equal(t, "tables, counting the stranger's", db.count("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()"), 1)
			db.exec("DROP TABLE " + table)
		}
	})
}

func TestAnInterruptedMigrationRunsAgain(t *testing.T) {
	eachServer(t, func(t *testing.T, db server) {
		run(t, db.mustOpen(t), create("a", 1))
		db.exec("DELETE FROM schema_migrations WHERE version_id > 0", "DROP INDEX orders_in_status ON orders")

		db.with("BEGIN", "ROLLBACK")
		db.count("SELECT COUNT(*) FROM orders") // as a backup does, and keeps its lock on the table
		_, err := db.open()
		must.Is(t, err, store.ErrUnreachable)
		db.exec("ROLLBACK")

		s := db.mustOpen(t)
		_, _, err = s.Orders(t.Context(), store.OrderFilter{Status: stock.OrderCancelled}, store.Page{Limit: 1})
		must.OK(t, err)
		wantCounts(t, s, "a", stock.Counts{Stock: 1})
	})
}

// rowsRead returns how many rows and index entries the server read while f ran.
func (s server) rowsRead(f func()) int64 {
	s.t.Helper()
	total := func() (sum int64) {
		rows, err := s.admin.QueryContext(s.t.Context(), "SHOW GLOBAL STATUS WHERE variable_name IN "+
			"('Handler_read_key', 'Handler_read_next', 'Handler_read_prev', 'Handler_icp_attempts')")
		must.OK(s.t, err)
		defer rows.Close()
		for rows.Next() {
			var n int64
			must.OK(s.t, rows.Scan(new(string), &n))
			sum += n
		}
		must.OK(s.t, rows.Err())
		return sum
	}
	before := total()
	f()
	return total() - before
}

func TestNoJobReadsRowsThatItIsNotAbout(t *testing.T) {
	const history = 1000
	eachServer(t, func(t *testing.T, db server) {
		s := db.mustOpen(t)
		for name, job := range jobsAfter(t, s, history) {
			if read := db.rowsRead(func() { job(t) }); read == 0 || read > history/10 {
				t.Errorf("%s read %d rows, beside %d that it has nothing to do with", name, read, history)
			}
		}
	})
}
