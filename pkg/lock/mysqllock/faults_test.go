//go:build !short

package mysqllock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// outlives checks that a lease, its fence and the record of a run are all there after a fault.
func outlives(t *testing.T, db database, name string, fault func()) {
	t.Helper()
	holder, run := db.client(), request(name+" run", 0)
	run.OncePer = time.Hour
	must.OK(t, holder.Release(t.Context(), must.Get(holder.AcquireOnce(t.Context(), run)).ID))
	grant := holder.acquire(name)

	fault()
	rival := db.client()
	rival.wantHeld(name)
	_, err := rival.AcquireOnce(t.Context(), run)
	must.Is(t, err, lock.ErrTooSoon)
	_, err = holder.ready().Renew(t.Context(), grant.ID)
	must.OK(t, err)
	must.OK(t, holder.Release(t.Context(), grant.ID))
	wantAbove(t, rival.cycle(name), grant.Fence)
}

func TestLeasesAndFencesSurviveACrash(t *testing.T) {
	t.Parallel()
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		t.Parallel()
		server, err := cluster.ForTest(t).SQL(t.Context(), flavor)
		must.OK(t, err)
		outlives(t, newDatabase(t, server), "a", func() { must.OK(t, server.Restart(t.Context())) })
	})
}

func TestLeasesAndFencesSurviveAFailOver(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	pair, err := c.SemiSyncPair(t.Context())
	must.OK(t, err)
	address := must.Get(c.Balancer(pair.Primary.Addr))
	db := newDatabase(t, pair.Primary)
	db.cfg.Addr = address.Addr
	promote := func() {
		must.OK(t, pair.Promote(t.Context()))
		address.PointAt(pair.Primary.Addr)
	}

	reader := db.client()
	outlives(t, db, "demoted", func() {
		must.OK(t, pair.Demote(t.Context()))
		_, err := reader.List(t.Context(), "")
		must.Is(t, err, lock.ErrUnavailable, "read-only")
		promote()
	})
	must.Empty(t, "locks that only the old primary has", must.Get(reader.ready().List(t.Context(), "")))

	must.OK(t, pair.Attach(t.Context()))
	outlives(t, db, "stalled", func() {
		must.OK(t, pair.Replica.Freeze())
		_, err := reader.Acquire(t.Context(), request("unconfirmed", 0))
		must.Is(t, err, lock.ErrUnavailable)
		must.Is(t, reader.Ping(t.Context()), lock.ErrUnavailable)
		must.OK(t, pair.Replica.Thaw())
		reader.ready().cycle("unconfirmed")
	})
	outlives(t, db, "killed", func() {
		pair.Primary.Kill()
		promote()
	})
}

func TestFencesRiseAndClientsRecoverAfterARestore(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		old := db.client()
		kept := old.acquire("kept")
		db.run("CREATE TABLE DB.n AS SELECT * FROM DB.lockstock_namespaces; CREATE TABLE DB.t AS SELECT * FROM DB.lockstock_tickets")
		must.OK(t, old.Release(t.Context(), kept.ID))
		short := request("forgotten", 0)
		short.TTL = 2 * time.Second
		forgotten := must.Get(old.Acquire(t.Context(), short))

		db.run(`USE DB; BEGIN; DELETE FROM lockstock_namespaces; INSERT INTO lockstock_namespaces SELECT * FROM n;
			DELETE FROM lockstock_tickets; INSERT INTO lockstock_tickets SELECT * FROM t; COMMIT`)
		wantAbove(t, db.client().cycle("forgotten"), forgotten.Fence)
		last := old.cycle("forgotten") // although nothing says that the ticket in its view has ended
		old.wantHeld("kept")

		db.run("DROP TABLE DB.lockstock_namespaces, DB.lockstock_tickets, DB.lockstock_runs")
		wantAbove(t, old.ready().cycle("kept"), last)
	})
}

func TestFencesRiseAndRowsAreSweptWhenTheClockHasGoneBack(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		c := db.client()
		ahead := c.cycle("a") + lock.Fence(time.Hour.Microseconds())
		db.run(fmt.Sprint("UPDATE DB.lockstock_namespaces SET revision = ", ahead))
		wantAbove(t, c.cycle("a"), ahead)
		must.OK(t, c.Close())
		db.run(fmt.Sprint("UPDATE DB.lockstock_tickets SET ends_us = ends_us + ", time.Hour.Microseconds()))
		db.client().cycle("a")
		db.awaitSweep()
	})
}

func TestAClientThatFreezesAfterItsRequestStallsNobody(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		frozen, other := db.client(), db.client()
		frozen.onCommit.Store(new(func(conn net.Conn, request []byte) error {
			_, err := conn.Write(request)
			<-t.Context().Done()
			return err
		}))
		_, err := frozen.Acquire(t.Context(), request("a", 0))
		must.Is(t, err, lock.ErrUnavailable)
		other.wantHeld("a") // so it committed, with no more help from its client
		other.cycle("b")
	})
}

func TestACallWhoseReplyIsLostHappensOnce(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		c := db.client()
		loseReply := func(conn net.Conn, request []byte) error {
			_, err := conn.Write(request)
			for reply := make([]byte, 0, 4096); err == nil && !bytes.Contains(reply, []byte("ttl_us")); { // the news follows the COMMIT
				var n int
				n, err = conn.Read(reply[:cap(reply)])
				reply = reply[:n]
			}
			return errors.Join(err, net.ErrClosed)
		}
		c.onCommit.Store(&loseReply)
		grant := c.acquire("a")
		must.Empty(t, "waiters", must.Get(c.List(t.Context(), ""))[0].Waiters)
		c.onCommit.Store(&loseReply)
		must.OK(t, c.Release(t.Context(), grant.ID))
		must.Empty(t, "locks", must.Get(c.List(t.Context(), "")))
	})
}

func TestAJoinThatArrivesAfterItsWithdrawalBlocksNobody(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		late, other := db.client(), db.client()
		var heldUp []byte
		ctx, giveUp := context.WithCancel(t.Context())
		late.onCommit.Store(new(func(_ net.Conn, request []byte) error {
			heldUp = request
			giveUp()
			return net.ErrClosed
		}))
		_, err := late.Acquire(ctx, request("a", 0))
		must.Is(t, err, context.Canceled)
		late.ready()

		arrive := func() {
			const header = 5 // of a query's packet
			must.OK(t, db.Run(t.Context(), "USE "+db.cfg.DBName+"; SET sql_mode = '', completion_type = 0; "+string(heldUp[header:])))
			other.cycle("a")
		}
		arrive()
		db.awaitSweep()
		arrive()
	})
}

func TestOnlyOneOfManyReleasesSucceeds(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		c := db.client()
		grant, results := c.acquire("a"), map[error]int{}
		var mu sync.Mutex
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				err := c.Release(t.Context(), grant.ID)
				mu.Lock()
				defer mu.Unlock()
				results[err]++
			})
		}
		callers.Wait()
		must.Equal(t, "releases that succeeded", results[nil], 1)
		must.Equal(t, "releases that were too late", results[lock.ErrLost], 7)
	})
}

func TestARefusedLoginOrGrantIsNamed(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		wantRefusal := func(cause string) {
			t.Helper()
			c := db.open()
			err := c.Ping(t.Context())
			must.Is(t, err, lock.ErrUnavailable, cause)
			must.Omit(t, "the error", err.Error(), "hunter")

			brief, cancel := context.WithTimeout(t.Context(), lock.CallTimeout/4) // as a health check is
			defer cancel()
			must.Is(t, c.Ping(brief), context.DeadlineExceeded, cause)
		}
		db.run("REVOKE CREATE ON DB.* FROM DB@'127.0.0.1'")
		wantRefusal("CREATE command denied")
		db.run("USE DB;" + createTables)
		db.client().cycle("a") // it needs CREATE only for that

		db.run("REVOKE DELETE ON DB.* FROM DB@'127.0.0.1'")
		wantRefusal("DELETE command denied")

		db.cfg.Passwd = "hunter3"
		wantRefusal("Access denied")
	})
}
