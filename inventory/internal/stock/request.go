package stock

import (
	"slices"
)

// A Digest stands for a text of any length.
type Digest [16]byte

// A Request is a command under an idempotency key.
type Request struct {
	Key         Digest // zero if no answer is to be kept
	Fingerprint Digest // tells a retry from another request under the same key
	Command     Command
	Actor       string // the name of the API key that sent it, if any
	Needs
}

// Unkeyed returns the request for a command that is safe to repeat, and whose
// answer nobody will ask for again.
func Unkeyed(cmd Command) Request { return Request{Command: cmd, Needs: cmd.needs()} }

// Unlocated returns the records that the command names, and that were not found when its
// resources were looked up.
func (r Request) Unlocated() []RecordID {
	named := r.Command.needs().Records
	if len(named) == len(r.Records) {
		return nil
	}
	return slices.DeleteFunc(named, func(id RecordID) bool { return slices.Contains(r.Records, id) })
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
