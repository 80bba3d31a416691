package redlock

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// The widths of a ticket's parts. lines.lua depends on them.
const (
	stampWidth = 16
	inboxWidth = 16
	kindWidth  = 4
	hashWidth  = 36

	publicWidth = stampWidth + inboxWidth + kindWidth // what a ticket shares with its lease id
	ticketWidth = publicWidth + hashWidth
	entryWidth  = len("H000") + ticketWidth // in a line, a ticket follows its state and its slot
)

// The kinds of ticket. A semaphore's kind is its size, in digits.
const (
	kindExclusive = "sole"
	kindShared    = "read"
)

func kindOf(req lock.Request) string {
	switch {
	case req.Permits > 0:
		return fmt.Sprintf("%0*d", kindWidth, req.Permits)
	case req.Mode == lock.Shared:
		return kindShared
	default:
		return kindExclusive
	}
}

// A slot is one of a semaphore's permits, counted from 0. Other leases have slot 0.
type slot int

// String has the width that lines.lua depends on.
func (s slot) String() string { return fmt.Sprintf("%03d", int(s)) }

// A ticket is how nodes know a request: its arrival stamp in microseconds, its
// driver's inbox, its kind, and a hash of its lease id. Tickets sort by arrival.
type ticket string

func (t ticket) since() time.Time { return time.UnixMicro(number(string(t[:stampWidth]))) }

func (t ticket) kind() string { return string(t[publicWidth-kindWidth : publicWidth]) }

func (t ticket) mode() lock.Mode {
	if t.kind() == kindShared {
		return lock.Shared
	}
	return lock.Exclusive
}

// permits is zero unless the ticket is a semaphore's.
func (t ticket) permits() int {
	if kind := t.kind(); kind != kindExclusive && kind != kindShared {
		return int(number(kind))
	}
	return 0
}

// newLeaseID returns "<stamp><inbox><kind>-<TTL in ms>-<secret>". With the slot that
// [withSlot] adds, that is all that another process needs to renew the lease.
func newLeaseID(stamp int64, inbox, kind string, ttl time.Duration) lock.LeaseID {
	return lock.LeaseID(fmt.Sprintf("%0*d%s%s-%d-%s", stampWidth, stamp, inbox, kind, ttl.Milliseconds(), rand.Text()))
}

// withSlot adds "_<slot>" to the id of a lease that has won any slot but 0.
func withSlot(id lock.LeaseID, s slot) lock.LeaseID {
	if s == 0 {
		return id
	}
	return id + "_" + lock.LeaseID(s.String())
}

// ticketOf returns the ticket of a well-formed id. The hash covers all but the slot,
// so an id that was altered there names a ticket that no node has.
func ticketOf(id lock.LeaseID) ticket {
	hashed, _, _ := strings.Cut(string(id), "_")
	hash := sha256.Sum256([]byte(hashed))
	return ticket(string(id[:publicWidth]) + hex.EncodeToString(hash[:hashWidth/2]))
}

// parseLeaseID returns a claim with the id's ticket, TTL and slot, or [lock.ErrLost]
// for an id that no driver made.
func parseLeaseID(id lock.LeaseID) (claim, error) {
	hashed, suffix, _ := strings.Cut(string(id), "_")
	public, rest, _ := strings.Cut(hashed, "-")
	digits, _, _ := strings.Cut(rest, "-")
	ms, err := strconv.ParseInt(digits, 10, 32)
	c := claim{ttl: time.Duration(ms) * time.Millisecond}
	if suffix != "" {
		c.slot = slot(number(suffix))
	}
	if err != nil || len(public) != publicWidth || lock.CheckTTL(c.ttl) != nil || withSlot(lock.LeaseID(hashed), c.slot) != id {
		return claim{}, lock.ErrLost
	}
	c.ticket = ticketOf(id)
	return c, nil
}
