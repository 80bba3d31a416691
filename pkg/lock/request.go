package lock

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/ident"
)

// Limits on a [Request].
const (
	MaxNames      = 1000
	MaxNameLength = 256 // in characters; an owner has the same limit
	MaxPermits    = 1000
	MinTTL        = 100 * time.Millisecond
	MaxTTL        = time.Hour
)

// Forever is the Wait of a request that waits until the context ends.
const Forever time.Duration = math.MaxInt64

// A Mode says whom a lease keeps out.
type Mode string

const (
	// Exclusive keeps everyone out or, in a semaphore, takes one permit.
	Exclusive Mode = "exclusive"

	// Shared keeps out all but other shared leases. A shared request does not pass
	// an earlier exclusive one, so readers cannot starve a writer.
	Shared Mode = "shared"
)

// A Request asks for a lease. A driver gets it valid and filled in, with its
// names sorted and distinct.
type Request struct {
	// Names are the locks to take, in any order. A name is printable text with
	// no space at either end, and not "." or "..". Case matters, and "a/b" has
	// nothing to do with "a".
	Names []string

	// Owner labels the lease for people. The default is the Locker's.
	Owner string

	// TTL is how long the lease outlives a holder that stops renewing it. The
	// default is the Locker's.
	TTL time.Duration

	// Wait is how long to stand in line. Zero does not queue at all.
	Wait time.Duration

	// Mode applies to all the names. The default is Exclusive.
	Mode Mode

	// Permits, unless it is zero, makes the one name a semaphore that this many
	// leases can hold at once. Whoever names another size while the semaphore has
	// a holder or a waiter gets [ErrPermitsMismatch]. A request without permits
	// waits for all of them to be free, and keeps them all out.
	Permits int

	// OncePer, unless it is zero, makes the lease a run of its one exclusive name.
	// The request gets a [*TooSoonError] if a run began less than this long ago, or
	// if the lock is held. It never queues, whatever its Wait.
	OncePer time.Duration
}

// normalized returns the request as drivers expect it.
func (r Request) normalized() (Request, error) {
	r.Names = slices.Compact(slices.Sorted(slices.Values(r.Names)))
	if n := len(r.Names); n == 0 || n > MaxNames {
		return r, fmt.Errorf("%w: a lease takes 1 to %d names, not %d", ErrInvalid, MaxNames, n)
	}
	for _, name := range r.Names {
		if err := checkName(name); err != nil {
			return r, err
		}
	}
	if err := ident.Check(r.Owner, MaxNameLength); err != nil {
		return r, fmt.Errorf("%w: owner %w", ErrInvalid, err)
	}
	switch r.Mode = cmp.Or(r.Mode, Exclusive); {
	case r.Wait < 0:
		return r, fmt.Errorf("%w: wait %v is negative", ErrInvalid, r.Wait)
	case r.Mode != Exclusive && r.Mode != Shared:
		return r, fmt.Errorf("%w: mode %.40q is not %s or %s", ErrInvalid, r.Mode, Exclusive, Shared)
	case r.Permits < 0 || r.Permits > MaxPermits:
		return r, fmt.Errorf("%w: a semaphore has 1 to %d permits, not %d", ErrInvalid, MaxPermits, r.Permits)
	case r.Permits > 0 && (r.Mode == Shared || len(r.Names) > 1):
		return r, fmt.Errorf("%w: a semaphore has one name, and no shared mode", ErrInvalid)
	case r.OncePer != 0 && (r.Mode == Shared || len(r.Names) > 1 || r.Permits > 0):
		return r, fmt.Errorf("%w: once in a period takes one name, and no shared mode or permits", ErrInvalid)
	case r.OncePer != 0:
		return r, cmp.Or(CheckPeriod(r.OncePer), CheckTTL(r.TTL))
	}
	return r, CheckTTL(r.TTL)
}

// CheckTTL returns [ErrInvalid] for a TTL outside [MinTTL] to [MaxTTL].
func CheckTTL(ttl time.Duration) error {
	if ttl < MinTTL || ttl > MaxTTL {
		return fmt.Errorf("%w: TTL %v is not between %v and %v", ErrInvalid, ttl, MinTTL, MaxTTL)
	}
	return nil
}

func checkName(name string) error {
	if err := ident.Check(name, MaxNameLength); err != nil {
		return fmt.Errorf("%w: name %.40q %w", ErrInvalid, name, err)
	}
	return nil
}
