package inventoryclient

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// A Code is the stable name of a cause. As an error, it matches those with that cause.
type Code string //nolint:errname // The API names it.

func (c Code) Error() string { return string(c) }

// These are final answers: the change was not applied, and the same key would get
// the same answer.
const (
	ErrNotFound            Code = "not_found"
	ErrInvalid             Code = "invalid"
	ErrIdempotencyMismatch Code = "idempotency_mismatch"
	ErrAlreadyExists       Code = "already_exists"
	ErrVersionConflict     Code = "version_conflict"
	ErrInsufficientStock   Code = "insufficient_stock"
	ErrStaleCount          Code = "stale_count"
	ErrNotPublished        Code = "not_published"
	ErrNotStarted          Code = "not_started"
	ErrEnded               Code = "ended"
	ErrLimitReached        Code = "limit_reached"
	ErrSoldOut             Code = "sold_out"
	ErrClaimUnavailable    Code = "claim_unavailable"
	ErrClaimExpired        Code = "claim_expired"
	ErrHoldExpired         Code = "hold_expired"
	ErrInvalidState        Code = "invalid_state"
	ErrDuplicateKey        Code = "duplicate_key"
	ErrClosed              Code = "closed"
	ErrTooSoon             Code = "too_soon"
	ErrTooFar              Code = "too_far"
	ErrTooLate             Code = "too_late"
)

// ErrCursorExpired means that the events after a cursor are no longer kept, or that the
// cursor is not from this database. Start again from the present counts.
const ErrCursorExpired Code = "cursor_expired"

// These mean that [Config.APIKey] is not known, or that its role does not allow the call.
const (
	ErrUnauthorized Code = "unauthorized"
	ErrForbidden    Code = "forbidden"
)

// These come from a call that ran out of time.
const (
	// ErrBusy and ErrUnavailable are the service's last word, when no attempt of the
	// call applied anything.
	ErrBusy        Code = "busy"
	ErrUnavailable Code = "unavailable"

	// ErrOutcomeUnknown means that some attempt may have applied the change.
	ErrOutcomeUnknown Code = "outcome_unknown"
)

// An Error is an answer other than success. It matches its Code.
type Error struct {
	Status int    `json:"status"`
	Code   Code   `json:"code"` // empty if it came from a proxy
	Detail string `json:"detail"`

	Lines  []RefusedLine `json:"lines"`  // of an order that could not be filled
	Fields []FieldError  `json:"errors"` // for ErrInvalid

	// Adjusted has every line of an atomic [Client.AdjustMany] that was refused.
	Adjusted []AdjustedLine `json:"-"`

	body       []byte
	retryAfter time.Duration
}

// A RefusedLine is a line of an order that could not be filled.
type RefusedLine struct {
	ProductID string `json:"product_id"`
	Code      Code   `json:"code"`
	Requested int64  `json:"requested"`
	Available int64  `json:"available"`
}

// A FieldError is one thing that is wrong with a request.
type FieldError struct {
	Location string `json:"location"`
	Message  string `json:"message"`
}

func (e *Error) Error() string {
	return fmt.Sprintf("inventory: %d %s: %s", e.Status, e.Code, e.Detail)
}

func (e *Error) Unwrap() error { return e.Code }

// final reports whether the answer settles a call. A 408 or a 429 says nothing
// about an earlier attempt.
func (e *Error) final() bool {
	return e.Status < http.StatusInternalServerError && e.Status != http.StatusRequestTimeout && e.Status != http.StatusTooManyRequests
}

// coversEarlierAttempts reports whether the service gave the answer, and would have
// given it to every attempt. A proxy knows nothing of them, and a key can be revoked
// between two.
func (e *Error) coversEarlierAttempts() bool {
	return e.Code != "" && e.Status != http.StatusUnauthorized && e.Status != http.StatusForbidden
}

var errTurnedAway = errors.New("the retry was turned away")

// An UnsettledError is a call that ended without a final answer. It matches the
// context's error if time ran out, and one of [ErrOutcomeUnknown], [ErrBusy] and
// [ErrUnavailable].
type UnsettledError struct {
	Key            string // for [WithKey]; empty for a read
	MayHaveApplied bool
	Last           error // what the last attempt met
	Stopped        error // why there was no other
}

func (e *UnsettledError) code() Code {
	switch {
	case e.MayHaveApplied:
		return ErrOutcomeUnknown
	case errors.Is(e.Last, ErrBusy):
		return ErrBusy
	}
	return ErrUnavailable
}

func (e *UnsettledError) Error() string {
	return fmt.Sprintf("inventory: %s: %v (last attempt: %v)", e.code(), e.Stopped, e.Last)
}

func (e *UnsettledError) Unwrap() []error { return []error{e.code(), e.Stopped} }
