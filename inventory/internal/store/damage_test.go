package store_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func wantCulprits(t *testing.T, err error, want ...int) {
	t.Helper()
	if culprits, ok := errors.AsType[*store.CulpritsError](err); !ok || !slices.Equal(culprits.Places, want) {
		t.Errorf("got %#v, want the requests at %v blamed", err, want)
	}
}

func TestAnUnreadableRowIsBlamedOnThoseWhoNeedIt(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		busyShop(t, s)
		answered := request(t, "answered", stock.Adjust{Resource: "product/a", Delta: 1})
		must.OK(t, s.Commit(t.Context(), decideRequests(t, s, answered, request(t, "b", create("b", 5)), request(t, "limit", limitTo("a", 9)))))
		batch := store.Batch{Requests: []stock.Request{
			request(t, "0", buy("b", 1)),
			request(t, "1", book("v", "k", 2)),
			request(t, "2", stock.Cancel{OrderID: "bought"}),
			request(t, "3", buyAs("u", "a")),
			request(t, "4", buyAs("v", "a")),
			answered,
		}}
		must.OK(t, s.Locate(t.Context(), &batch.Requests[2].Needs))

		for _, c := range []struct {
			damage string
			blamed []int
		}{
			{`UPDATE resources SET settings = '{"time_zone": "Mars/Olympus"}' WHERE name = 'calendar/k'`, []int{1}},
			{`UPDATE resources SET settings = 'null' WHERE name = 'calendar/k'`, []int{1}},
			{`UPDATE orders SET items = '[' WHERE id = 'bought'`, []int{1, 2, 3}},
			{`UPDATE resources SET settings = '' WHERE name = 'product/a'`, []int{1, 2, 3, 4}},
			{`UPDATE answers SET outcome = '[]'`, []int{1, 2, 3, 4, 5}},
		} {
			t.Log(c.damage)
			exec(t, s, c.damage)
			_, err := s.Load(t.Context(), batch)
			must.Is(t, err, store.ErrUnreadable)
			wantCulprits(t, err, c.blamed...)
		}

		products := walk(t, func(p store.Page) ([]stock.Goods, string, error) {
			return s.ListGoods(t.Context(), stock.KindProduct, store.ResourceFilter{}, p)
		}, func(g stock.Goods) string { return g.ID })
		orders := walk(t, func(p store.Page) ([]stock.Order, string, error) {
			return s.Orders(t.Context(), store.OrderFilter{}, p)
		},
			func(o stock.Order) string { return o.ID })
		if products != "b" || orders != "held" {
			t.Errorf("the lists have %q and %q, want all that can be read", products, orders)
		}
	})
}

func TestADamagedHoldKeepsNoOtherFromExpiring(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		var expire stock.Expire
		for _, id := range []string{"sound", "unreadable", "gone", "miscounted", "bad order"} {
			run(t, s, create(id, 1), stock.PlaceOrder{ID: id, Lines: []stock.Line{{ProductID: id, Quantity: 1}}, Hold: time.Hour})
			expire.OrderIDs, expire.Resources = append(expire.OrderIDs, id), append(expire.Resources, stock.KindProduct.Resource(id))
		}
		exec(t, s, "UPDATE orders SET expires_ms = 1")
		exec(t, s, "UPDATE resources SET settings = '{' WHERE name = 'product/unreadable'")
		exec(t, s, "DELETE FROM resources WHERE name = 'product/gone'")
		exec(t, s, "UPDATE resources SET held = 0 WHERE name = 'product/miscounted'")
		exec(t, s, "UPDATE orders SET items = '{' WHERE id = 'bad order'")

		requests := []stock.Request{stock.Unkeyed(expire)}
		loaded, err := s.Load(t.Context(), store.Batch{Requests: requests})
		must.OK(t, err)
		_, changes := stock.Decide(loaded.State, requests)
		must.OK(t, s.Commit(t.Context(), store.Write{Loaded: loaded, Changes: changes}))
		must.Equal(t, "the holds that expired", queryText(t, s, "SELECT GROUP_CONCAT(id) FROM orders WHERE status = 'expired'"), "sound")
	})
}

func TestATornLoadIsAConflict(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 2), stock.PlaceOrder{ID: "o", Lines: []stock.Line{{ProductID: "a", Quantity: 2}}, Hold: time.Hour})
		cancel := []stock.Request{request(t, "key", stock.Cancel{OrderID: "o", AllowConfirmed: true})}
		w := decideRequests(t, s, cancel...)

		// The counts are from before a confirmation, and the order from after it.
		run(t, s, stock.Confirm{OrderID: "o"})
		w.Loaded.Orders = decideRequests(t, s, cancel...).Loaded.Orders
		_, w.Changes = stock.Decide(w.Loaded.State, cancel)
		must.Is(t, s.Commit(t.Context(), w), store.ErrConflict)
		wantCounts(t, s, "a", stock.Counts{Sold: 2})
	})
}

func TestARealNullIsNoConflict(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		s := db.mustOpen(t)
		run(t, s, create("a", 2))
		exec(t, s, "CREATE TABLE buyers (user_id VARCHAR(128) NOT NULL)")
		exec(t, s, "CREATE TRIGGER note_buyer AFTER INSERT ON orders FOR EACH ROW BEGIN INSERT INTO buyers VALUES (NEW.user_id); END")
		must.Is(t, s.Commit(t.Context(), decide(t, s, buy("a", 1))), store.ErrRejected)
		wantAnswer(t, s, buyAs("ann", "a"), "confirmed")
	})
}

func TestWhatAnOldPrimaryLacksIsNotAnsweredAsMissing(t *testing.T) {
	t.Parallel()
	for name, newDatabase := range engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, promoted := newDatabase(t).mustOpen(t), newDatabase(t).mustOpen(t)
			busyShop(t, promoted)
			must.Is(t, promoted.Commit(t.Context(), decide(t, old, buy("a", 1))), store.ErrConflict)

			var requests []stock.Request
			for _, cmd := range []stock.Command{
				stock.Confirm{OrderID: "held"},
				stock.Confirm{OrderID: "never made"},
				stock.Redeem{ClaimID: "claim", UserID: "u"},
				stock.CancelBooking{BookingID: "first"},
				stock.PlaceOrder{ID: newID(), UserID: "u", Lines: []stock.Line{{ProductID: "a", Quantity: 1}}, Replaces: "held"},
			} {
				req := request(t, newID(), cmd)
				must.OK(t, old.Locate(t.Context(), &req.Needs))
				requests = append(requests, req)
			}
			wantCulprits(t, promoted.Commit(t.Context(), decideRequests(t, promoted, requests...)), 0, 2, 3, 4)
			wantAnswer(t, promoted, stock.Confirm{OrderID: "never made"}, "not_found")
		})
	}
}

func TestWhatALaterReleaseStoredIsKept(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		busyShop(t, s)
		run(t, s, stock.EditCalendar{ID: "k", ReviewStages: new(2)}, stock.Book{ID: "third", CalendarID: "k", UserID: "u", Date: inDays(9), SlotID: "am"})
		const (
			slots    = `"slots": [{"id": "am", "start": "09:00", "end": "12:00", "capacity": 1, "room": 7}]`
			calendar = `"time_zone": "UTC", "horizon_days": 90, "open_in_lieu": false, "review_stages": 2, "notice": 9007199254740993`
		)
		exec(t, s, `UPDATE resources SET settings = '{"name": "A", "published": true, "per_user_limit": 9, "colour": {"r": 1}}' WHERE name = 'product/a'`)
		exec(t, s, `UPDATE resources SET settings = '{"lead_days": 0, `+calendar+`, `+slots+`}' WHERE name = 'calendar/k'`)
		exec(t, s, `UPDATE orders SET items = '[{"product_id": "a", "quantity": 2, "returned": 0, "lot": "L7"}]' WHERE id = 'bought'`)
		exec(t, s, `UPDATE bookings SET reviews = '[{"stage": 1, "decision": "approve", "reviewer": "r", "desk": 4}]' WHERE id = 'third'`)

		run(t, s, buyAs("v", "a"), book("v", "k", 3))
		run(t, s, stock.EditGoods{Resource: "product/a", Name: new("B"), PerUserLimit: new(int64(0))}, stock.EditCalendar{ID: "k", LeadDays: new(1)},
			stock.Return{OrderID: "bought", Lines: []stock.Line{{ProductID: "a", Quantity: 1}}},
			stock.ReviewBooking{BookingID: "third", Review: stock.Review{Stage: 2, Decision: stock.Approve, Reviewer: "s"}})

		parse := func(text string) (members map[string]json.RawMessage) {
			compact, err := json.Marshal(json.RawMessage(text))
			must.OK(t, errors.Join(err, json.Unmarshal(compact, &members)))
			return members
		}
		for query, want := range map[string]string{
			"SELECT settings FROM resources WHERE name = 'product/a'":               `{"name": "B", "published": true, "colour": {"r": 1}}`,
			"SELECT settings FROM resources WHERE name = 'calendar/k'":              `{"lead_days": 1, ` + calendar + `, ` + slots + `}`,
			"SELECT JSON_EXTRACT(items, '$[0]') FROM orders WHERE id = 'bought'":    `{"product_id": "a", "quantity": 2, "returned": 1, "lot": "L7"}`,
			"SELECT JSON_EXTRACT(reviews, '$[0]') FROM bookings WHERE id = 'third'": `{"stage": 1, "decision": "approve", "reviewer": "r", "desk": 4}`,
		} {
			must.Match(t, query, parse(queryText(t, s, query)), parse(want))
		}
	})
}

func TestAFullDiskFailsThePingUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	s := engines["sqlite"](t).mustOpen(t)
	run(t, s, create("a", 999))
	setRoom := func(pages string) {
		for _, pool := range store.Pools(s) {
			pool.SetMaxOpenConns(1) // the setting is each connection's own
			_, err := pool.ExecContext(t.Context(), "PRAGMA max_page_count = "+pages)
			must.OK(t, err)
		}
	}
	setRoom("1") // which stands for as many as it has
	var orders []stock.Command
	for range 200 {
		orders = append(orders, buy("a", 1))
	}
	must.Is(t, s.Commit(t.Context(), decide(t, s, orders...)), store.ErrDiskFull)
	must.Is(t, s.Ping(t.Context()), store.ErrDiskFull)
	wantCounts(t, s, "a", stock.Counts{Stock: 999})

	setRoom("1000000")
	must.OK(t, s.Ping(t.Context()))
	run(t, s, orders...)
}
