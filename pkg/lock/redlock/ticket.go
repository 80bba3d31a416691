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
	hashWidth  = 40
)

// A ticket is how nodes know a request: its arrival stamp in microseconds, its
// driver's inbox, and a hash of its lease id. Tickets sort by arrival.
type ticket string

func (t ticket) since() time.Time { return time.UnixMicro(number(string(t[:stampWidth]))) }

// newLeaseID returns "<stamp><inbox>-<TTL in ms>-<secret>": all that another process
// needs to renew the lease.
func newLeaseID(stamp int64, inbox string, ttl time.Duration) lock.LeaseID {
	return lock.LeaseID(fmt.Sprintf("%0*d%s-%d-%s", stampWidth, stamp, inbox, ttl.Milliseconds(), rand.Text()))
}

// ticketOf returns the ticket of a well-formed id. The hash covers the whole id, so
// one that was altered in any way names a ticket that no node has.
func ticketOf(id lock.LeaseID) ticket {
	hash := sha256.Sum256([]byte(id))
	return ticket(string(id[:stampWidth+inboxWidth]) + hex.EncodeToString(hash[:hashWidth/2]))
}

// parseLeaseID returns [lock.ErrLost] for an id that no driver made.
func parseLeaseID(id lock.LeaseID) (ticket, time.Duration, error) {
	public, rest, _ := strings.Cut(string(id), "-")
	digits, _, _ := strings.Cut(rest, "-")
	ms, err := strconv.ParseInt(digits, 10, 32)
	ttl := time.Duration(ms) * time.Millisecond
	if err != nil || len(public) != stampWidth+inboxWidth || lock.CheckTTL(ttl) != nil {
		return "", 0, lock.ErrLost
	}
	return ticketOf(id), ttl, nil
}
