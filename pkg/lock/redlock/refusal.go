package redlock

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/pkg/lock"
)

// The reasons for which a node refuses a claim; calls.lua says what follows each.
const (
	reasonEnded   = "ended"
	reasonSize    = "size"
	reasonBlocked = "blocked"
	reasonSlot    = "slot"
)

// errRevoked means that a forced release took a waiter's votes for a lease.
var errRevoked = errors.New("ticket was revoked")

func (a answer) refusedFor(reason string) bool { return a.no() && a.results[0] == reason }

// sizeDisputed reports whether any node has the semaphore in another size.
func (t tally) sizeDisputed() bool {
	return slices.ContainsFunc(t.answers, func(a answer) bool { return a.refusedFor(reasonSize) })
}

// obstacle returns what most of the refusals blame, if there are any, and whether
// enough of them agree to rule out a split vote. An error ends the ticket.
func (t tally) obstacle() (held *lock.HeldError, settled bool, err error) {
	blamed, most, sameSize := map[string]int{}, 0, t.heard()
	for _, results := range t.no {
		switch results[0] {
		case reasonEnded:
			return nil, false, errRevoked
		case reasonSize:
			if sameSize--; sameSize < majority(len(t.answers)) {
				return nil, false, fmt.Errorf("%w: it has %s permits", lock.ErrPermitsMismatch, results[1])
			}
		case reasonSlot:
			if held == nil {
				held = heldError(results)
			}
		case reasonBlocked:
			cause := results[3]
			if blamed[cause]++; blamed[cause] > most {
				most, held = blamed[cause], heldError(results)
			}
		}
	}
	return held, most >= blocking(len(t.answers)), nil
}

func heldError(refusal []string) *lock.HeldError {
	return &lock.HeldError{Owner: refusal[1], Names: strings.Split(refusal[2], "\n")}
}
