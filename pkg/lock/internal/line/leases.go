package line

import (
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// Leases keeps the TTLs of granted tickets in this process, for stores that have
// no timers of their own. The zero value is ready, and safe for concurrent use.
type Leases struct {
	mu   sync.Mutex
	byID map[lock.LeaseID]*lease
}

type lease struct {
	ticket *Ticket
	ttl    time.Duration
	expiry *time.Timer
	leave  func()
}

// Grant starts a lease on t. It calls leave when the lease expires or is released.
func (ls *Leases) Grant(id lock.LeaseID, t *Ticket, ttl time.Duration, leave func()) lock.Grant {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.byID == nil {
		ls.byID = map[lock.LeaseID]*lease{}
	}
	start := time.Now()
	expiry := time.AfterFunc(ttl, func() { _ = ls.Release(id) }) // it fails only if the lease has ended anyway
	ls.byID[id] = &lease{ticket: t, ttl: ttl, expiry: expiry, leave: leave}
	return lock.Grant{ID: id, Fence: t.Fence, TTL: ttl, Start: start, Revoked: t.gone}
}

// Ticket returns a lease's ticket, or nil.
func (ls *Leases) Ticket(id lock.LeaseID) *Ticket {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.byID[id]; l != nil {
		return l.ticket
	}
	return nil
}

// Renew is [lock.Driver.Renew].
func (ls *Leases) Renew(id lock.LeaseID) (time.Duration, error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.byID[id]
	if l == nil || closed(l.ticket.gone) || !l.expiry.Stop() {
		return 0, lock.ErrLost
	}
	l.expiry.Reset(l.ttl)
	return l.ttl, nil
}

// Release is [lock.Driver.Release].
func (ls *Leases) Release(id lock.LeaseID) error {
	ls.mu.Lock()
	l := ls.byID[id]
	delete(ls.byID, id)
	ls.mu.Unlock()
	if l == nil {
		return lock.ErrLost
	}
	l.expiry.Stop()
	if closed(l.ticket.gone) {
		return lock.ErrLost
	}
	l.leave()
	return nil
}
