package format

import "github.com/lockstock/lockstock/inventory/internal/stock"

var erasureForms = []form{
	value(func(v *stock.Erasure) *erasure { return (*erasure)(v) }),

	command("Erase", func(c *stock.Erase) *erase { return (*erase)(c) }),
	command("ConcludeErasure", func(c *stock.ConcludeErasure) *concludeErasure { return (*concludeErasure)(c) }),
}

type erasure struct {
	Orders   int64 `json:"orders"`
	Claims   int64 `json:"claims"`
	Bookings int64 `json:"bookings"`
}

type erase struct {
	UserID     string   `json:"user_id"`
	OrderIDs   []string `json:"order_ids,omitzero"`
	ClaimIDs   []string `json:"claim_ids,omitzero"`
	BookingIDs []string `json:"booking_ids,omitzero"`
}

type concludeErasure struct {
	UserID  string         `json:"user_id"`
	Erased  stock.Erasure  `json:"erased,omitzero"`
	StepIDs []string       `json:"step_ids,omitzero"`
	Refusal *stock.Refusal `json:"refusal,omitzero"`
}

// DigestOf stands for a user's id or a unique key while it is being erased.
func DigestOf(text string) stock.Digest { return digest([]byte(text)) }
