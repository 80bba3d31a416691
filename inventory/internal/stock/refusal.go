package stock

import "fmt"

// A Code is the stable name of a reason to refuse.
type Code string

// The reasons to refuse a command.
const (
	NotFound            Code = "not_found"
	AlreadyExists       Code = "already_exists"
	VersionConflict     Code = "version_conflict"
	InsufficientStock   Code = "insufficient_stock"
	LimitReached        Code = "limit_reached"
	SoldOut             Code = "sold_out"
	IdempotencyMismatch Code = "idempotency_mismatch"
)

// A Refusal says why a command changed nothing.
type Refusal struct {
	Code   Code          `json:"code"`
	Detail string        `json:"detail"`
	Lines  []RefusedLine `json:"lines,omitempty"`
}

// A RefusedLine is a line of an order that could not be filled.
type RefusedLine struct {
	ProductID string `json:"product_id"`
	Code      Code   `json:"code"`
	Requested int64  `json:"requested"`
	Available int64  `json:"available"`
}

func refuse(code Code, format string, args ...any) Outcome {
	return Outcome{Refusal: &Refusal{Code: code, Detail: fmt.Sprintf(format, args...)}}
}
