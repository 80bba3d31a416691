//go:build !short

package mysqllock

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

// requestsIn counts the requests of a stretch of time, and says how long that really was.
func (c *client) requestsIn(d time.Duration) (int64, time.Duration) {
	began, before := time.Now(), c.requests.Load()
	time.Sleep(d)
	return c.requests.Load() - before, time.Since(began)
}

func TestWaitersShareOnePollAndThenItStops(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		const waiters, ttl = 200, 3 * time.Second
		c := db.client()
		held := c.acquire("a")
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		var crowd sync.WaitGroup
		for range waiters {
			crowd.Go(func() {
				_, _ = c.Acquire(ctx, lock.Request{Names: []string{"a"}, Owner: "waiter", TTL: ttl, Wait: lock.Forever}) // none is served
			})
		}
		inLine := func() bool { return len(must.Get(c.List(t.Context(), "a"))[0].Waiters) == waiters }
		must.Await(t, "the waiters", inLine)

		time.Sleep(pollShare * slowestPoll)
		if requests, took := c.requestsIn(ttl); requests > int64(took/slowestPoll)+10 {
			t.Errorf("%d waiters made %d requests in %v", waiters, requests, took)
		}
		must.Equal(t, "all are in line after their TTL", inLine(), true)

		leave()
		crowd.Wait()
		must.OK(t, c.Release(t.Context(), held.ID))
		db.awaitSweep()
		requests, _ := c.requestsIn(time.Second)
		must.Equal(t, "requests with nobody waiting", requests, 0)
	})
}

func TestEndedTicketsAreSweptWhileOthersComeAndGo(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		c := db.client()
		held, first := c.acquire("held"), c.cycle("a")
		must.Await(t, "the first to be swept", func() bool {
			c.cycle("a")
			return must.Get(db.rows(namespace, "lockstock_tickets", fmt.Sprint("fence = ", first))) == 0
		})
		must.OK(t, c.Release(t.Context(), held.ID))
	})
}

func TestAPollReadsNoTicketThatHasNotChanged(t *testing.T) {
	eachFlavor(t, func(t *testing.T, db database) {
		const leases = 200
		c := db.client()
		var b batch
		for i := range leases {
			name := fmt.Sprint(i)
			b.join = append(b.join, arrival{digestOf(lock.LeaseID(name)), inMicros(time.Hour), "2026-01-01T00:00:00Z\ntester\nexclusive\n0\n" + name})
		}
		_, _, err := c.courier.send(t.Context(), b)
		must.OK(t, err)

		conn := must.Get(must.CloseLater(t, must.Get(openPool(db.cfg))).Conn(t.Context()))
		defer conn.Close()
		poll := func(since revision) (n news, rowsRead int) {
			n = must.Get((&script{namespace: []byte(namespace)}).fetch(t.Context(), conn, since))
			must.OK(t, conn.QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE 'Handler_read_next'").Scan(new(string), &rowsRead))
			return n, rowsRead
		}
		all, before := poll(0)
		must.Equal(t, "tickets at first", len(all.changes), leases)
		c.cycle("another")
		if n, after := poll(all.revision); len(n.changes) != 1 || after-before > 2 {
			t.Errorf("it read %d rows to find %d changes", after-before, len(n.changes))
		}
	})
}
