package stock

import "fmt"

// A Code is the stable name of a reason to refuse.
type Code string

// The reasons to refuse a command.
const (
	NotFound            Code = "not_found"
	Invalid             Code = "invalid"
	IdempotencyMismatch Code = "idempotency_mismatch"
	AlreadyExists       Code = "already_exists"
	VersionConflict     Code = "version_conflict"
	InsufficientStock   Code = "insufficient_stock"
	StaleCount          Code = "stale_count"
	NotPublished        Code = "not_published"
	NotStarted          Code = "not_started"
	Ended               Code = "ended"
	LimitReached        Code = "limit_reached"
	SoldOut             Code = "sold_out"
	ClaimUnavailable    Code = "claim_unavailable"
	ClaimExpired        Code = "claim_expired"
	HoldExpired         Code = "hold_expired"
	InvalidState        Code = "invalid_state"
	DuplicateKey        Code = "duplicate_key"
	Closed              Code = "closed"
	TooSoon             Code = "too_soon"
	TooFar              Code = "too_far"
	TooLate             Code = "too_late"
)

// A Refusal says why a command changed nothing.
type Refusal struct {
	Code   Code
	Detail string
	Field  string // of the command, for Invalid
	Lines  []RefusedLine

	Adjusted []AdjustedLine // every line of an atomic [AdjustMany]
}

// A RefusedLine is a line of an order that could not be filled.
type RefusedLine struct {
	ProductID string `json:"product_id"`
	Code      Code   `json:"code" enum:"not_found,not_published,not_started,ended,limit_reached,sold_out"`
	Requested int64  `json:"requested"`
	Available int64  `json:"available"`
}

func refuse(code Code, format string, args ...any) Outcome {
	return Outcome{Refusal: &Refusal{Code: code, Detail: fmt.Sprintf(format, args...)}}
}

// invalid refuses a value that only the state shows to be bad.
func invalid(field, format string, args ...any) Outcome {
	out := refuse(Invalid, format, args...)
	out.Refusal.Field = field
	return out
}

func absent(r Resource) Outcome { return refuse(NotFound, "there is no %v", r) }
