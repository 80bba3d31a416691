package stock

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// MaxViolations is how many violations one audit lists.
const MaxViolations = 1000

// A Violation is a way in which the stored inventory contradicts itself.
type Violation struct {
	Resource Resource `json:"resource"`
	Rule     string   `json:"rule"`
	Detail   string   `json:"detail"`
}

// An Audit cross-checks one snapshot's resources, ledger and records. It takes
// them one at a time, in any order, and keeps little but totals.
//
// It does not check per-user limits, which may have been lowered since.
type Audit struct {
	only     Resource // unless it is empty
	accounts map[Resource]*account
	holds    map[string]*agreement[Hold]  // by order
	spending map[string]*agreement[spend] // by claim
	usage    Usage                        // of calendars
	capacity Usage                        // the most that a slot's live bookings saw
	counted  Usage                        // slots, as they are remembered
	found    []Violation
}

// An account is what each source says about one resource.
type account struct {
	exists  bool
	counts  Counts
	version int64

	entries int64
	ledger  Counts
	putIn   int64

	records Counts // its orders, claims or bookings; Stock is not used
}

// A Hold is a held order's entry in the list that expiry works from.
type Hold struct {
	OrderID   string
	ExpiresAt time.Time
}

// A spend is the tie between a claim and an order.
type spend struct {
	OrderID, UserID string
	Status          ClaimStatus
}

// An agreement is a fact that the orders and another table must both state.
type agreement[T comparable] struct {
	resource      Resource
	orders, other []T
}

// NewAudit returns an audit of everything, which has seen nothing yet.
func NewAudit() *Audit { return NewAuditOf("") }

// NewAuditOf returns an audit that judges only one resource.
func NewAuditOf(r Resource) *Audit {
	return &Audit{
		only:     r,
		accounts: map[Resource]*account{}, holds: map[string]*agreement[Hold]{}, spending: map[string]*agreement[spend]{},
		usage: Usage{}, capacity: Usage{}, counted: Usage{},
	}
}

func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

// AddResource counts goods or a calendar.
func (a *Audit) AddResource(r Resource, counts Counts, version int64) {
	acc := entry(a.accounts, r)
	acc.exists, acc.counts, acc.version = true, counts, version
}

// AddEntry counts a ledger entry.
func (a *Audit) AddEntry(e Entry) {
	acc := entry(a.accounts, e.Resource)
	acc.entries++
	acc.ledger = acc.ledger.plus(e.Change)
	if e.Kind == EntryCreated || e.Kind == EntryAdjusted {
		acc.putIn += e.Change.total()
	}
}

// AddOrder counts an order.
func (a *Audit) AddOrder(o Order) {
	for _, item := range o.Items {
		if !a.judges(item.resource()) {
			continue
		}
		a.addRecord(item.resource(), o.share(item.ProductID))
		if item.Restocked < 0 || item.Restocked > item.Returned || item.Returned > item.Quantity {
			a.violated(item.resource(), "over_returned", "order %q has %+v", o.ID, item)
		}
		if o.Status == OrderHeld {
			hold := entry(a.holds, o.ID)
			hold.resource, hold.orders = item.resource(), []Hold{{o.ID, o.ExpiresAt}}
		}
	}
	if o.ClaimID != "" && o.Live() {
		tie := entry(a.spending, o.ClaimID)
		tie.resource, tie.orders = KindCoupon.Resource(o.CouponID), append(tie.orders, spend{o.ID, o.UserID, Claim{}.in(o).Status})
	}
}

// AddHold counts an entry of the list of holds, which names a resource of its order.
func (a *Audit) AddHold(h Hold, r Resource) {
	hold := entry(a.holds, h.OrderID)
	hold.resource, hold.other = r, []Hold{h}
}

// AddClaim counts a claim.
func (a *Audit) AddClaim(c Claim) {
	r := KindCoupon.Resource(c.CouponID)
	a.addRecord(r, Counts{Sold: 1})
	if c.OrderID != "" || c.Status == ClaimHeld {
		tie := entry(a.spending, c.ID)
		tie.resource, tie.other = r, []spend{{c.OrderID, c.UserID, c.Status}}
	}
}

// AddBooking counts a booking.
func (a *Audit) AddBooking(b Booking) {
	r := KindCalendar.Resource(b.CalendarID)
	a.addRecord(r, b.share())
	if !b.Live() {
		return
	}
	b.AddTo(a.usage, 1)
	a.capacity[b.Places()] = max(a.capacity[b.Places()], b.Capacity)
	rejected := slices.ContainsFunc(b.Reviews, func(r Review) bool { return r.Decision != Approve })
	if rejected || (len(b.Reviews) >= b.ReviewStages) != (b.Status == BookingApproved) {
		a.violated(r, "review_mismatch", "booking %q is %s after %d of %d reviews", b.ID, b.Status, len(b.Reviews), b.ReviewStages)
	}
}

// AddMisfiledBooking reports a booking whose unique key is not indexed as it should be.
func (a *Audit) AddMisfiledBooking(b Booking) {
	a.violated(KindCalendar.Resource(b.CalendarID), "key_mismatch", "booking %q is %s, and the index of live keys disagrees about its key %q", b.ID, b.Status, b.UniqueKey)
}

// AddSlotCount takes the number of a slot's places that bookings are decided by.
func (a *Audit) AddSlotCount(slot Use, taken int64) { a.counted[slot] = taken }

// AddUnreadable reports a row that cannot be read. An order that is unreadable names no resource.
func (a *Audit) AddUnreadable(r Resource, row string, cause error) {
	a.violated(cmp.Or(r, a.only), "unreadable", "%s: %v", row, cause)
}

func (a *Audit) judges(r Resource) bool { return a.only == "" || r == a.only }

func (a *Audit) addRecord(r Resource, share Counts) {
	acc := entry(a.accounts, r)
	acc.records = acc.records.plus(Counts{Held: share.Held, Sold: share.Sold})
}

func (a *Audit) violated(r Resource, rule, format string, args ...any) {
	if a.judges(r) && len(a.found) < MaxViolations {
		a.found = append(a.found, Violation{Resource: r, Rule: rule, Detail: fmt.Sprintf(format, args...)})
	}
}

// Finish returns up to [MaxViolations] violations, by resource and rule.
func (a *Audit) Finish() []Violation {
	for r, acc := range a.accounts {
		a.checkAccount(r, acc)
	}
	for id, hold := range a.holds {
		if !slices.Equal(hold.orders, hold.other) {
			a.violated(hold.resource, "hold_mismatch", "order %q and the list of holds disagree on whether or when it expires", id)
		}
	}
	for id, tie := range a.spending {
		if !slices.Equal(tie.orders, tie.other) {
			a.violated(tie.resource, "claim_mismatch", "claim %q says %+v, but live orders say %+v", id, tie.other, tie.orders)
		}
	}
	for use, n := range a.usage {
		if use.Measure == PlacesTaken && n > a.capacity[use] {
			a.violated(use.Resource, "overbooked", "slot %q has %d bookings on %s, but had %d places", use.Of, n, use.Date, a.capacity[use])
		}
		if use.Measure == HoldersOfKey && n > 1 {
			a.violated(use.Resource, "duplicate_key", "%d live bookings have the key %q", n, use.Of)
		}
	}
	for use, n := range a.counted {
		if n != a.usage[use] {
			a.violated(use.Resource, "slot_count_mismatch", "slot %q has %d bookings on %s, but is counted as having %d", use.Of, a.usage[use], use.Date, n)
		}
	}
	slices.SortFunc(a.found, func(x, y Violation) int {
		return cmp.Or(cmp.Compare(x.Resource, y.Resource), cmp.Compare(x.Rule, y.Rule), cmp.Compare(x.Detail, y.Detail))
	})
	return append([]Violation{}, a.found...)
}

func (a *Audit) checkAccount(r Resource, acc *account) {
	if !acc.exists {
		a.violated(r, "missing_resource", "records or ledger entries name it, but it does not exist")
		return
	}
	c := acc.counts
	if min(c.Stock, c.Held, c.Sold) < 0 {
		a.violated(r, "negative_count", "its counts are %+v", c)
	}
	if c != acc.ledger {
		a.violated(r, "ledger_mismatch", "its counts are %+v, but its ledger adds up to %+v", c, acc.ledger)
	}
	if acc.version != acc.entries {
		a.violated(r, "ledger_gap", "it is at version %d, but has %d ledger entries", acc.version, acc.entries)
	}
	if c.Held != acc.records.Held || c.Sold != acc.records.Sold {
		a.violated(r, "records_mismatch", "it has %d held and %d sold, but its orders, claims or bookings add up to %d and %d",
			c.Held, c.Sold, acc.records.Held, acc.records.Sold)
	}
	if kind, _ := r.Split(); kind == KindCalendar { // into which no units are put
		return
	}
	if c.total() != acc.putIn {
		a.violated(r, "units_not_conserved", "stock, held and sold add up to %d, but %d were put in", c.total(), acc.putIn)
	}
	if taken := acc.records.total(); taken > acc.putIn {
		a.violated(r, "oversold", "%d units are taken, but only %d were put in", taken, acc.putIn)
	}
}
