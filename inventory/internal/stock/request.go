package stock

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// A Digest stands for a text of any length: 128 bits of its SHA-256.
type Digest [16]byte

func digest(text []byte) Digest {
	sum := sha256.Sum256(text)
	return Digest(sum[:len(Digest{})])
}

// A Request is a command under an idempotency key.
type Request struct {
	Key         Digest // zero if no answer is to be kept
	Fingerprint Digest // tells a retry from another request under the same key
	Command     Command
	Needs
}

// NewRequest puts a command under a key. The verb tells apart commands whose
// fields are alike, and must never change.
func NewRequest(key, verb string, cmd Command) (Request, error) {
	fields, err := json.Marshal(cmd)
	if err != nil {
		return Request{}, fmt.Errorf("fingerprinting %s: %w", verb, err)
	}
	req := Unkeyed(cmd)
	req.Key, req.Fingerprint = digest([]byte(key)), digest(append(fields, verb...))
	return req, nil
}

// Unkeyed returns the request for a command that is safe to repeat, and whose
// answer nobody will ask for again.
func Unkeyed(cmd Command) Request { return Request{Command: cmd, Needs: cmd.needs()} }

// Unlocated returns the records that the command names, and that were not found when its
// resources were looked up.
func (r Request) Unlocated() Needs {
	named := r.Command.needs()
	without := func(all, found []string) []string {
		if len(all) == len(found) {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(all), func(id string) bool { return slices.Contains(found, id) })
	}
	return Needs{Orders: without(named.Orders, r.Orders), Claims: without(named.Claims, r.Claims), Bookings: without(named.Bookings, r.Bookings)}
}

// An Outcome is what became of a command. At most one field is set.
type Outcome struct {
	Refusal  *Refusal        `json:"refusal,omitzero"`
	Goods    *Goods          `json:"goods,omitzero"`
	Order    *Order          `json:"order,omitzero"`
	Claim    *Claim          `json:"claim,omitzero"`
	Calendar *EditedCalendar `json:"calendar,omitzero"`
	Booking  *Booking        `json:"booking,omitzero"`
}

// An Answer is the one outcome that a key will ever have. Refusals are kept too,
// or a delayed first attempt could succeed after its retry was told "sold out".
type Answer struct {
	Key         Digest
	Fingerprint Digest
	Outcome     Outcome
}

// A Reply is what one request is told.
type Reply struct {
	Outcome
	Replayed bool // an earlier request under the same key decided the outcome
}

// Replay returns what a later request under the same key is told.
func (a Answer) Replay(req Request) Reply {
	if req.Fingerprint != a.Fingerprint {
		return Reply{Outcome: refuse(IdempotencyMismatch, "this Idempotency-Key was first used for a different request")}
	}
	return Reply{Outcome: a.Outcome, Replayed: true}
}
