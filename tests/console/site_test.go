//go:build !short

package console

import (
	"encoding/json"
	"testing"
	"time"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

const (
	adminSecret    = "the-secret-of-the-admin"
	reviewerSecret = "the-secret-of-the-reviewer"
	clerkSecret    = "the-secret-of-the-clerk"
	keys           = "--api-keys=boss " + adminSecret + " admin, rita " + reviewerSecret + " reviewer, carl " + clerkSecret + " stock"
	markup         = `<script>document.title="run"</script><img src=x>`
)

// A site is replicas on one database, with 100 kettles. Its client calls the last
// replica, and browsers the first.
type site struct {
	*shop.Client
	t        *testing.T
	replicas cluster.Group
	dir      string
}

// newSite makes its test parallel.
func newSite(t *testing.T, replicas int, flags ...string) site {
	t.Helper()
	t.Parallel()
	started := stack.ForTest(t, stack.Plan{Replicas: replicas, Flags: flags})
	s := site{shop.NewClientAs(adminSecret, started.Addrs[replicas-1]), t, started.Replicas, started.Dir}
	s.add("kettle", "Kettle")
	return s
}

func (s site) add(id, name string) {
	s.t.Helper()
	_, err := s.Products().Create(s.t.Context(), inventory.NewGoods{ID: id, Name: name, Stock: 100})
	must.OK(s.t, err)
}

func (s site) sell(orders int) {
	s.t.Helper()
	for range orders {
		_, err := s.PlaceOrder(s.t.Context(), inventory.NewOrder{Items: []inventory.Line{{ProductID: "kettle", Quantity: 1}}})
		must.OK(s.t, err)
	}
}

func (s site) kettle() *inventory.Goods {
	s.t.Helper()
	kettle, err := s.Products().Get(s.t.Context(), "kettle")
	must.OK(s.t, err)
	return kettle
}

func (s site) order(reference string, kettles, holdSeconds int64) string {
	s.t.Helper()
	order, err := s.PlaceOrder(s.t.Context(), inventory.NewOrder{
		Reference: reference, HoldSeconds: holdSeconds, Items: []inventory.Line{{ProductID: "kettle", Quantity: kettles}},
	})
	must.OK(s.t, err)
	return order.ID
}

var (
	morning   = inventory.Slot{ID: "morning", Start: "09:00", End: "12:00", Capacity: 3}
	afternoon = inventory.Slot{ID: "afternoon", Start: "13:00", End: "17:00", Capacity: 3}

	bookedDay = time.Now().UTC().AddDate(0, 0, 2).Format(time.DateOnly)
)

func (s site) addClinic(stages int) {
	s.t.Helper()
	_, err := s.CreateCalendar(s.t.Context(), "clinic", inventory.Schedule{
		TimeZone: "UTC", ReviewStages: &stages, DistinctReviewers: new(true), Slots: []inventory.Slot{morning, afternoon},
	})
	must.OK(s.t, err)
}

// book takes a morning at the clinic.
func (s site) book(user, details string) string {
	s.t.Helper()
	booking, err := s.Book(s.t.Context(), "clinic", inventory.NewBooking{UserID: user, Date: bookedDay, SlotID: morning.ID, Details: json.RawMessage(details)})
	must.OK(s.t, err)
	return booking.ID
}
