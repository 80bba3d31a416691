package relay

import (
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// A connection carries gob: shipments from the guest, and receipts from the hub. The queue's JSON
// would cost more than relaying saves.

const (
	// The hub sends a receipt at least once in a pulse, and one that is silent for maxSilence is lost.
	pulse      = 100 * time.Millisecond
	maxSilence = 500 * time.Millisecond

	// maxParcels on one link bound the memory that a guest takes.
	maxParcels = 2048
)

// commands are those that crowds send. None may have a pointer, because gob drops one to zero.
var commands = []stock.Command{
	stock.PlaceOrder{}, stock.Confirm{}, stock.Cancel{}, stock.Extend{}, stock.Return{}, stock.ClaimCoupon{}, stock.Redeem{},
}

func travels(c stock.Command) bool {
	return slices.ContainsFunc(commands, func(known stock.Command) bool { return reflect.TypeOf(known) == reflect.TypeOf(c) })
}

// A shipment's requests have the tickets that follow those of the one before. The first is 1.
type shipment struct {
	Requests []stock.Request
	Patience time.Duration // how long they may wait for a batch
}

type receipt struct{ Deliveries []delivery }

// A delivery is what became of a request. It has a reply, unless Returned or InDoubt.
type delivery struct {
	Ticket            uint64
	Returned, InDoubt bool

	Replayed bool
	Refusal  *stock.Refusal
	Order    *stock.Order
	Claim    *stock.Claim
}

// protocol readies gob for the commands, and returns a name that changes with any type that travels.
// gob would pass over a field that only one side has, so two releases that differ in one do not connect.
var protocol = sync.OnceValue(func() string {
	shapes := []string{shape(reflect.TypeFor[shipment]()), shape(reflect.TypeFor[receipt]())}
	for _, c := range commands {
		gob.RegisterName(reflect.TypeOf(c).Name(), c)
		shapes = append(shapes, shape(reflect.TypeOf(c)))
	}
	return fmt.Sprintf("lockstock-relay/%.8x", sha256.Sum256(fmt.Append(nil, shapes)))
})

func shape(t reflect.Type) string {
	parts := []string{t.String()}
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		parts = append(parts, shape(t.Elem()))
	} else if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.IsExported() {
				parts = append(parts, f.Name, shape(f.Type))
			}
		}
	}
	return fmt.Sprint(parts)
}
