package stock

import "time"

// maxUnits caps all the units ever put into a resource, so that every count
// stays exact in JSON.
const maxUnits = 1_000_000_000_000_000

// Counts say where a resource's units are.
type Counts struct {
	Stock int64 `json:"stock" doc:"Units that can be sold now."`
	Held  int64 `json:"held" doc:"Units that wait for payment."`
	Sold  int64 `json:"sold" doc:"Units that are sold."`

	Shortfall int64 `json:"shortfall" doc:"Units that are held or sold, but that a count did not find. Nothing is sold until it is paid."`
}

func (c Counts) plus(d Counts) Counts {
	return Counts{Stock: c.Stock + d.Stock, Held: c.Held + d.Held, Sold: c.Sold + d.Sold, Shortfall: c.Shortfall + d.Shortfall}
}

func (c Counts) minus(d Counts) Counts {
	return Counts{Stock: c.Stock - d.Stock, Held: c.Held - d.Held, Sold: c.Sold - d.Sold, Shortfall: c.Shortfall - d.Shortfall}
}

// total is the units that have been put in.
func (c Counts) total() int64 { return c.Stock + c.Held + c.Sold - c.Shortfall }

// An EntryKind says what caused a ledger entry.
type EntryKind string

// The kinds of ledger entry. Only the first two put units in or take them
// out; the rest move units between counts. A calendar has no stock: its held and
// sold count pending and approved bookings.
const (
	EntryCreated   EntryKind = "created"
	EntryAdjusted  EntryKind = "adjusted"
	EntryEdited    EntryKind = "edited"
	EntryOrdered   EntryKind = "ordered"
	EntryConfirmed EntryKind = "confirmed"
	EntryCancelled EntryKind = "cancelled"
	EntryExpired   EntryKind = "expired"
	EntryReturned  EntryKind = "returned"
	EntryClaimed   EntryKind = "claimed"
	EntryRevoked   EntryKind = "revoked"
	EntryBooked    EntryKind = "booked"
	EntryApproved  EntryKind = "approved"
	EntryRejected  EntryKind = "rejected"
)

// An Entry records the change that gave a resource one of its versions.
type Entry struct {
	Resource Resource  `json:"-"`
	Version  int64     `json:"version"`
	Kind     EntryKind `json:"kind"`
	Change   Counts    `json:"change" doc:"What was added to each count."`
	Stock    int64     `json:"stock" doc:"The stock afterwards."`
	Sold     int64     `json:"-"` // afterwards; it is not read back
	RecordID string    `json:"-"` // of the order, claim or booking that caused it
	Reason   string    `json:"reason,omitzero"`
	Actor    string    `json:"actor,omitzero" doc:"The name of the API key that acted. It is left out if the service did, or has no keys."`
	At       time.Time `json:"at"`
}
