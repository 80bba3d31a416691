//go:build !short

package zklock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const patience = 30 * time.Second

func openConfig(t *testing.T, cfg Config, namespace string) *Driver {
	t.Helper()
	d, err := New(cfg, namespace)
	must.OK(t, err)
	return must.CloseLater(t, d)
}

func open(t *testing.T, group cluster.Group) *Driver {
	t.Helper()
	return ready(t, openConfig(t, Config{Servers: group.Addrs()}, t.Name()))
}

func ready(t *testing.T, d *Driver) *Driver {
	t.Helper()
	must.Await(t, "ZooKeeper answers", func() bool { return d.Ping(t.Context()) == nil })
	return d
}

func request(ttl time.Duration, names ...string) lock.Request {
	return lock.Request{Names: names, Owner: "test", TTL: ttl, Wait: patience}
}

func acquire(t *testing.T, d *Driver, req lock.Request) lock.Grant {
	t.Helper()
	grant, err := d.Acquire(t.Context(), req)
	must.OK(t, err)
	return grant
}

func wantUnavailable(t *testing.T, d *Driver, cause string) {
	t.Helper()
	_, err := d.Acquire(t.Context(), request(time.Minute, "a"))
	must.Is(t, err, lock.ErrUnavailable, cause)
}

func revoked(grant lock.Grant) func() bool {
	return func() bool {
		select {
		case <-grant.Revoked:
			return true
		default:
			return false
		}
	}
}

func TestOneServer(t *testing.T) {
	t.Parallel()
	group := start(t, 1, "maxSessionTimeout=30000")
	admin := plainClient(t, group)
	tickets := func(t *testing.T, d *Driver) []string {
		t.Helper()
		nodes, _, err := admin.Children(d.dir)
		must.OK(t, err)
		return nodes
	}

	t.Run("TTLIsCutToFitTheSessionThatWasGranted", func(t *testing.T) {
		for limit, want := range map[time.Duration]time.Duration{0: 20 * time.Second, 9 * time.Second: 6 * time.Second} {
			d := ready(t, openConfig(t, Config{Servers: group.Addrs(), SessionTimeout: limit}, t.Name()))
			grant := acquire(t, d, request(time.Hour, limit.String()))
			if renewed, err := d.Renew(t.Context(), grant.ID); err != nil || grant.TTL != want || renewed != want {
				t.Errorf("got %v, then %v, %v, want %v", grant.TTL, renewed, err, want)
			}
		}
	})

	t.Run("ManyTTLsShareFewSessions", func(t *testing.T) {
		d := open(t, group)
		for i := range 2 * maxSessions {
			acquire(t, d, request(time.Duration(10+i)*time.Second, fmt.Sprint(i)))
		}
		must.Equal(t, "sessions", len(d.sessions), maxSessions)
	})

	t.Run("CloseFreesLocksAtOnce", func(t *testing.T) {
		d := open(t, group)
		grant := acquire(t, d, request(time.Minute, "a"))
		must.OK(t, d.Close())
		if left := tickets(t, d); len(left) > 0 || !revoked(grant)() {
			t.Errorf("the tickets are %q, and the holder was told: %v", left, revoked(grant)())
		}
	})

	t.Run("LargestRequestFitsAPacket", func(t *testing.T) {
		long := strings.Repeat("𝄞", lock.MaxNameLength)
		req := lock.Request{Owner: long, TTL: time.Minute}
		for i := range lock.MaxNames {
			req.Names = append(req.Names, long[4:]+string(rune(0x20000+i)))
		}
		acquire(t, ready(t, openConfig(t, Config{Servers: group.Addrs()}, long)), req)
	})

	t.Run("OddNamespacesAreApart", func(t *testing.T) {
		for _, namespace := range []string{"zookeeper", "/", "//", "a/../b", "b", "a/", "a%2F", "...", "库存", "\U0001F600"} {
			d := ready(t, openConfig(t, Config{Servers: group.Addrs()}, namespace))
			acquire(t, d, lock.Request{Names: []string{"a"}, TTL: time.Minute})
		}
	})

	t.Run("NothingInZooKeeperGivesTheLeaseIDAway", func(t *testing.T) {
		d := open(t, group)
		grant := acquire(t, d, request(time.Minute, "a"))
		node := tickets(t, d)[0]
		text, stat, err := admin.Get(d.dir + "/" + node)
		must.OK(t, err)
		if strings.Contains(node+string(text), string(grant.ID)) || stat.Czxid != int64(grant.Fence) {
			t.Errorf("lease %v has the ticket %s, %q, created at %d", grant, node, text, stat.Czxid)
		}
	})

	t.Run("WaiterWhoseTicketOrSessionEndsQueuesAgain", func(t *testing.T) {
		holder, waiter := open(t, group), open(t, group)
		grant := acquire(t, holder, request(time.Minute, "a"))
		turn := make(chan error, 1)
		go func() {
			_, err := waiter.Acquire(t.Context(), request(time.Minute, "a"))
			turn <- err
		}()
		s, err := waiter.session(time.Minute)
		must.OK(t, err)
		seen := []string{nodeName(grant.ID)}
		queued := func() bool {
			fresh := slices.DeleteFunc(tickets(t, waiter), func(node string) bool { return slices.Contains(seen, node) })
			seen = append(seen, fresh...)
			return len(fresh) > 0
		}
		must.Await(t, "it queues", queued)
		must.OK(t, admin.Delete(waiter.dir+"/"+seen[1], anyVersion))
		must.Await(t, "it queues after a deletion", queued)
		must.Await(t, "it waits", func() bool { return s.view.ticket(seen[2]) != nil })
		s.end(zk.ErrSessionExpired)
		must.Await(t, "it queues in a new session", queued)

		must.OK(t, holder.Release(t.Context(), grant.ID))
		must.OK(t, <-turn)
	})

	t.Run("CreateWithALostReplyDoesNotBlockItsRetry", func(t *testing.T) {
		d := open(t, group)
		must.OK(t, d.Release(t.Context(), acquire(t, d, request(time.Minute, "a")).ID))
		s, err := d.session(time.Minute)
		must.OK(t, err)

		must.OK(t, group[0].Freeze())
		turn := make(chan error, 1)
		go func() {
			_, err := d.Acquire(t.Context(), lock.Request{Names: []string{"a"}, TTL: time.Minute})
			turn <- err
		}()
		must.Await(t, "the ticket is on its way", func() bool { return s.link.requests.Load() > 0 && !s.idle() })
		s.link.drop(errNoAnswer)
		must.OK(t, group[0].Thaw())
		must.OK(t, <-turn)
		if left := tickets(t, d); len(left) != 1 {
			t.Errorf("the tickets are %q", left)
		}
	})

	t.Run("DeletedNamespaceIsCreatedAgain", func(t *testing.T) {
		d := open(t, group)
		must.OK(t, admin.Delete(d.dir, anyVersion))
		acquire(t, ready(t, d), request(time.Minute, "a"))
	})

	t.Run("UnreadableNodeStopsGrantsAndIsNamed", func(t *testing.T) {
		d := open(t, group)
		_, err := admin.Create(d.dir+"/junk", nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		must.OK(t, err)
		wantUnavailable(t, d, "/junk: not a ticket")
	})

	t.Run("OnlyTheRightPasswordIsAdmitted", func(t *testing.T) {
		as := func(user, password string) *Driver {
			return openConfig(t, Config{Servers: group.Addrs(), Username: user, Password: password}, t.Name())
		}
		right := ready(t, as("shop", "se:cret"))
		grant := acquire(t, right, request(time.Minute, "a"))
		wantUnavailable(t, as("shop", "guess"), `closed to user "shop" with this password`)
		wantUnavailable(t, as("", ""), "needs a username and password")

		ticket := right.dir + "/" + nodeName(grant.ID)
		_, _, err := admin.Get(ticket)
		must.Is(t, err, zk.ErrNoAuth)
		must.Is(t, admin.Delete(ticket, anyVersion), zk.ErrNoAuth)
		must.OK(t, ready(t, as("shop", "se:cret")).ForceRelease(t.Context(), "a"))
		must.Await(t, "the holder is told", revoked(grant))
	})

	t.Run("PasswordOnAnOpenNamespaceIsRefused", func(t *testing.T) {
		open(t, group)
		wantUnavailable(t, openConfig(t, Config{Servers: group.Addrs(), Username: "shop", Password: "secret"}, t.Name()), "open to anyone")
	})
}

func TestDriverFollowsZooKeeperThroughRestarts(t *testing.T) {
	t.Parallel()
	group := start(t, 1)
	cfg := Config{Servers: group.Addrs(), Username: "shop", Password: "secret"}
	d := ready(t, openConfig(t, cfg, t.Name()))
	grant := acquire(t, d, request(time.Hour, "a"))

	must.OK(t, group[0].Restart(t.Context()))
	must.Await(t, "the lease is renewed", func() bool {
		_, err := d.Renew(t.Context(), grant.ID)
		return err == nil
	})
	must.OK(t, ready(t, openConfig(t, cfg, t.Name())).ForceRelease(t.Context(), "a"))
	must.Await(t, "the holder is told", revoked(grant))

	grant = acquire(t, d, request(2*time.Second, "a"))
	must.OK(t, group[0].RestartEmpty(t.Context()))
	must.Await(t, "the holder of the forgotten lease is told", revoked(grant))
	acquire(t, ready(t, d), request(2*time.Second, "a"))
}

func TestEnsemble(t *testing.T) {
	t.Parallel()
	group := start(t, 3)
	leader := slices.IndexFunc(group, func(p *cluster.Process) bool {
		mode, err := cluster.ZooKeeperMode(t.Context(), p.Addr)
		must.OK(t, err)
		return mode == "leader"
	})

	t.Run("HolderBehindAFrozenFollowerIsToldBeforeTheNextStarts", func(t *testing.T) {
		follower := group[(leader+1)%3]
		next := open(t, group[leader:leader+1])
		locker := lock.New(open(t, cluster.Group{follower}), lock.Options{TTL: 2 * time.Second})
		lease, err := locker.Acquire(t.Context(), "a")
		must.OK(t, err)
		must.OK(t, lease.Renew(t.Context()))

		must.OK(t, follower.Freeze())
		acquire(t, next, request(time.Minute, "a"))
		if cause := context.Cause(lease.Context()); !errors.Is(cause, lock.ErrLost) {
			t.Errorf("the first holder's context has %v", cause)
		}
		must.OK(t, follower.Thaw())
		must.OK(t, locker.Close())
	})

	t.Run("LeaseAndFencesOutliveTheLeader", func(t *testing.T) {
		d := open(t, group)
		before := acquire(t, d, request(time.Minute, "a"))
		group[leader].Kill()
		must.Await(t, "the lease is renewed", func() bool {
			_, err := d.Renew(t.Context(), before.ID)
			return err == nil
		})
		must.OK(t, d.Release(t.Context(), before.ID))
		if after := acquire(t, d, request(time.Minute, "a")); after.Fence <= before.Fence {
			t.Errorf("fence %d follows %d", after.Fence, before.Fence)
		}
	})
}
