package stock

import (
	"strconv"
	"strings"
)

// A Kind is a kind of limited stock.
type Kind string

// A Resource is the unit of exclusion, and the name of the lock that guards it:
// a product with its orders, a coupon with its claims, or a calendar with its
// bookings. It is the whole calendar because a user's limit spans its slots.
type Resource string

// Nothing is the resource of a command that has no subject, or whose only subject does
// not exist. Its answer is still committed, and every commit has a lock.
const Nothing Resource = "nothing"

// Resource returns the resource of this kind with an id.
func (k Kind) Resource(id string) Resource { return Resource(string(k) + "/" + id) }

// A RecordID names an order, a claim or a booking, by the kind of resource that it hangs on.
type RecordID struct {
	Kind Kind
	ID   string
}

// Records names this kind's records with these ids, leaving out the empty ones.
func (k Kind) Records(ids ...string) (records []RecordID) {
	for _, id := range ids {
		if id != "" {
			records = append(records, RecordID{k, id})
		}
	}
	return records
}

// Split returns a resource's kind and id.
func (r Resource) Split() (Kind, string) {
	kind, id, _ := strings.Cut(string(r), "/")
	return Kind(kind), id
}

// String returns the resource as messages name it.
func (r Resource) String() string {
	kind, id := r.Split()
	return string(kind) + " " + strconv.Quote(id)
}

// A Measure is something that a rule puts a limit on.
type Measure int

// A Use is one count that a rule compares with a limit.
type Use struct {
	Resource Resource
	Measure  Measure
	Of       string // the user, the key or the slot
	Date     Date   // for PlacesTaken and PendingOfUser; asking with none asks for all from today on
}

// Usage is counts. One that is absent is zero.
type Usage map[Use]int64
