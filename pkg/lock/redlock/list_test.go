//go:build !short

package redlock

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// scriptsDuring returns how many commands each script ran on the first node during f.
func (s site) scriptsDuring(f func()) (commands []int) {
	s.Helper()
	conn, err := net.Dial("tcp", s.addrs[0])
	must.OK(s, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "MONITOR\r\n")
	must.OK(s, err)
	seen := bufio.NewScanner(conn)
	seen.Buffer(nil, 1<<20)
	seen.Scan() // its OK

	f()
	must.OK(s, s.redis(0).Echo(s.Context(), "the end").Err())
	for seen.Scan() && !strings.Contains(seen.Text(), "the end") {
		if strings.Contains(seen.Text(), " lua] ") {
			commands[len(commands)-1]++
		} else if strings.Contains(seen.Text(), `"evalsha"`) {
			commands = append(commands, 0)
		}
	}
	must.OK(s, seen.Err())
	return commands
}

func TestALaterPageScansAgainOnlyIfItsListingBeganAfterTheLastScan(t *testing.T) {
	t.Parallel()
	s, _ := ownSite(t)
	d := s.driver()
	count := func(began time.Time) int {
		page, err := d.ListPage(t.Context(), lock.Query{After: "a", Began: began})
		must.OK(s, err)
		return len(page.Locks)
	}
	s.acquire(d, "b")
	began := time.Now()
	first := count(began)
	s.acquire(d, "c")
	must.Match(t, "locks in two pages of one listing, and one of a new listing", []int{first, count(began), count(time.Now())}, []int{1, 1, 2})
}

func TestListingRunsInShortSteps(t *testing.T) {
	t.Parallel()
	nodes, err := startNodes(t.Context(), cluster.ForTest(t), 1)
	s := site{t, nodes.Addrs(), "shop"}
	must.OK(s, err)
	d := s.driver()
	const crowd = 1000
	holder := s.acquire(d, "hot")
	for i := range crowd {
		s.acquire(d, fmt.Sprintf("product/%04d", i))
		waiter := claim{
			ticket: ticketOf(newLeaseID(d.stamp(), d.inbox.name, kindExclusive, lock.MaxTTL)),
			ttl:    lock.MaxTTL, fence: 1, owner: fmt.Sprint(i), names: "hot",
		}
		_, err := d.nodes.ask(t.Context(), waiter.call(mannerQueue))
		must.OK(s, err)
	}

	var locks []lock.Status
	steps := s.scriptsDuring(func() { locks, err = d.List(t.Context(), "") })
	must.OK(s, err)
	if longest := slices.Max(steps); longest > crowd/2 {
		t.Errorf("one script ran %d commands", longest)
	}
	if len(locks) != 1+crowd || len(locks[0].Waiters) != crowd || locks[0].Holders[0].Fence != holder.Fence {
		t.Fatalf("got %d locks, and %d waiters for the first", len(locks), len(locks[0].Waiters))
	}
	for i, w := range locks[0].Waiters {
		if w.Owner != fmt.Sprint(i) || locks[1+i].Name != fmt.Sprintf("product/%04d", i) {
			t.Fatalf("waiter %d is %q, and lock %d is %q", i, w.Owner, 1+i, locks[1+i].Name)
		}
	}

	steps = s.scriptsDuring(func() { must.OK(s, d.ForceRelease(t.Context(), "product/0007")) })
	if len(steps) > 3 || slices.Max(steps) > 20 {
		t.Errorf("forcing one name ran scripts of %v commands", steps)
	}
}

// A trap holds up the first connection that is written to once it is set.
type trap struct {
	set             atomic.Bool
	sprung, release chan struct{}
}

type trappedConn struct {
	net.Conn
	*trap
}

func (c trappedConn) Write(p []byte) (int, error) {
	if strings.Contains(string(p), "evalsha") && c.set.CompareAndSwap(true, false) {
		close(c.sprung)
		<-c.release
	}
	return c.Conn.Write(p)
}

func TestStalledListingHoldsUpNoOtherCall(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	trap := &trap{sprung: make(chan struct{}), release: make(chan struct{})}
	d, err := New([]*redis.Options{{Addr: s.addrs[0], Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return trappedConn{conn, trap}, err
	}}}, s.namespace)
	must.OK(s, err)
	defer d.Close()
	defer close(trap.release)
	grant := s.acquire(d, "a")

	trap.set.Store(true)
	go func() { _, _ = d.List(t.Context(), "") }() // which cannot answer
	<-trap.sprung
	_, err = d.Renew(t.Context(), grant.ID)
	must.OK(s, err)
	must.OK(s, d.ForceRelease(t.Context(), "a"))
	s.cycle(d, "a")
}

func TestPagesSkipWhatOnlyAMinorityHas(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	d := s.driver()
	s.acquire(d, "a", "c", "e")
	s.acquire(s.only(0).driver(), "b", "d", "f")
	for after, want := range map[string]string{"": "a c, and 1 more", "a": "c e, and 0 more", "e": ", and 0 more"} {
		must.Within(s, soon, func() error { // a node that is slow to answer might have them too
			page, err := d.ListPage(t.Context(), lock.Query{After: after, Limit: 2})
			var names []string
			for _, l := range page.Locks {
				names = append(names, l.Name)
			}
			if got := fmt.Sprintf("%s, and %d more", strings.Join(names, " "), page.More); err == nil && got != want {
				return fmt.Errorf("after %q: got %q, want %q", after, got, want)
			}
			return err
		})
	}
}

func TestListIsWholeWithOneNodeOfThreeDown(t *testing.T) {
	t.Parallel()
	s := sharedSite(t)
	names := make([]string, lock.MaxNames) // more than one step scans
	for i := range names {
		names[i] = fmt.Sprint(i)
	}
	s.acquire(s.without(0).driver(), names...)
	must.OK(s, s.wantTickets(s.without(2).driver(), len(names), 0))
}
