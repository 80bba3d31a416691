package check

import (
	"strings"
	"time"
)

// A History is what the clients of one round saw, and what the database held
// once they had stopped.
type History struct {
	Hot   string // the resource at whose lock the fault is aimed
	Calls []Call

	// Basic says that a shop sent only the commands that the release has.
	Basic bool `json:",omitzero"`

	Resources []Resource `json:",omitzero"` // of a shop
	Records   []Record   `json:",omitzero"` // of a shop
	Feed      Feed       `json:",omitzero"` // of a shop
	Counter   *int64     `json:",omitzero"` // of a counter, which began at zero
}

func (h *History) count(outcome Outcome) (n int) {
	for _, c := range h.Calls {
		if c.Outcome == outcome {
			n++
		}
	}
	return n
}

// A Kind is what a call asks for.
type Kind string

// The first four take units, and make a [Record].
const (
	Order     Kind = "order"
	Hold      Kind = "hold"
	Claim     Kind = "claim"
	Book      Kind = "book"
	Confirm   Kind = "confirm"
	Cancel    Kind = "cancel"
	Return    Kind = "return"    // of units that go back on sale
	WriteOff  Kind = "write-off" // a return of units that stay sold
	Restock   Kind = "restock"
	Increment Kind = "increment"

	Retake     Kind = "retake" // a confirm that takes its units again if the hold has expired
	Redeem     Kind = "redeem"
	Revoke     Kind = "revoke"  // of a claim whose unit goes back in stock
	Forfeit    Kind = "forfeit" // a revoke of one whose unit stays sold
	Review     Kind = "review"
	Reschedule Kind = "reschedule"
	Complete   Kind = "complete"
)

func (k Kind) takes() bool { return k == Order || k == Hold || k == Claim || k == Book }

// An Outcome is what a client knows after a call.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Refused   Outcome = "refused" // this call applied nothing
	Unknown   Outcome = "unknown" // it may have applied, or may yet
)

// Units are quantities, by the name of their resource.
type Units map[string]int64

// A Call is one attempt. A retry is another call with the same key.
type Call struct {
	Key        string
	Kind       Kind
	User       string `json:",omitzero"`
	Via        string `json:",omitzero"` // the replica that was asked, unless the load balancer chose
	Units      Units  // for a call about a whole record, those that the record still has
	Subject    string `json:",omitzero"` // the id of the record that it names
	From, To   string `json:",omitzero"` // the slots that a booking is to leave and to enter
	Due        string `json:",omitzero"` // the refusal that the rules demand, whatever other clients do
	Start, End time.Time
	Answer
}

// Served reports whether the call shows that a resource was working after a time.
func (c Call) Served(resource string, after time.Time) bool {
	return c.Outcome == Succeeded && c.Start.After(after) && c.Units[resource] > 0
}

// An Answer is how a call ended.
type Answer struct {
	Outcome Outcome
	Code    string   `json:",omitzero"` // why it did not succeed
	SoldOut []string `json:",omitzero"` // the resources said to have too few units
	Record  string   `json:",omitzero"` // the id of the order, claim or booking
	Status  Status   `json:",omitzero"` // of that record
	Visit
	Value int64 `json:",omitzero"` // the version after a restock, or the counter after an increment
}

// Final reports whether every call with the same key must get this answer.
func (a Answer) Final() bool {
	return a.Outcome != Unknown && a.Code != "busy" && a.Code != "unavailable"
}

// A Status says where a record's units are.
type Status string

// Held can change to Sold, Cancelled or Expired, and Expired to Sold by a retake. A Sold order or
// booking can change to Cancelled, and a Sold claim to Redeemed or Revoked.
const (
	Held      Status = "held" // or a pending booking
	Sold      Status = "sold" // a confirmed order, a claim or an approved booking
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
	Redeemed  Status = "redeemed"
	Revoked   Status = "revoked"
)

// A Visit is what only a booking has.
type Visit struct {
	Slot       string `json:",omitzero"`
	Attendance string `json:",omitzero"` // once it is completed
}

// A Record is a stored order, claim or booking.
type Record struct {
	ID, User string
	Status   Status
	Units    Units
	Visit

	Returned, WrittenOff Units `json:",omitzero"` // some of those
}

// kept returns the units that have not come back.
func (r Record) kept() Units {
	kept := Units{}
	for name, n := range r.Units {
		kept[name] = n - r.Returned[name] - r.WrittenOff[name]
	}
	return kept
}

// A Resource is a product, a coupon, or one day of a calendar.
type Resource struct {
	Name    string // that of its lock
	Opening int64  // its units at the start
	Limit   int64  // for each user; zero is none

	Stampeded bool `json:",omitzero"` // it is only restocked, and ordered one unit at a time by a crowd

	Slots       []string  `json:",omitzero"` // of a calendar, which share its opening units evenly
	RedeemUntil time.Time `json:",omitzero"` // of a coupon

	Stock, Held, Sold int64
	Version           int64
	Ledger            []Entry    // in order
	Takeovers         []Takeover // in order
}

// IsCalendar reports whether its units are places.
func (res Resource) IsCalendar() bool { return strings.HasPrefix(res.Name, "calendar/") }

// An Entry is a version of a resource, and the fence that it was written under.
// That is zero if the writer held no lock.
type Entry struct{ Version, Fence int64 }

// A Takeover is a recorded lowering of a resource's fence.
type Takeover struct{ AfterVersion, Fence int64 }
