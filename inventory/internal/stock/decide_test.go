package stock_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/tests/must"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// A shop is an inventory in memory: it commits what Decide returns.
type shop struct {
	stock.State
	entries []stock.Entry
}

func newShop() *shop {
	return &shop{State: stock.State{
		Now:     time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		Records: stock.NewRecords(),
		Answers: map[stock.Digest]stock.Answer{},
	}}
}

func (s *shop) run(requests ...stock.Request) []stock.Reply {
	s.Usage = stock.Usage{}
	for _, o := range s.Orders {
		o.AddTo(s.Usage, 1)
	}
	for _, c := range s.Claims {
		c.AddTo(s.Usage, 1)
	}
	for _, b := range s.Bookings {
		b.AddTo(s.Usage, 1)
	}
	replies, changes := stock.Decide(s.State, requests)
	maps.Copy(s.Goods, changes.Goods)
	maps.Copy(s.Calendars, changes.Calendars)
	maps.Copy(s.Orders, changes.Orders)
	maps.Copy(s.Claims, changes.Claims)
	maps.Copy(s.Bookings, changes.Bookings)
	for _, a := range changes.Answers {
		s.Answers[a.Key] = a
	}
	s.entries = append(s.entries, changes.Entries...)
	return replies
}

func (s *shop) audit() []stock.Violation {
	audit := stock.NewAudit("")
	products, coupons, calendars := audit.Products(), audit.Coupons(), audit.Calendars()
	for r, g := range s.Goods {
		audit.AddResource(r, g.Counts, g.Version)
	}
	for r, c := range s.Calendars {
		audit.AddResource(r, c.Bookings, c.Version)
	}
	for _, e := range s.entries {
		audit.AddEntry(e)
	}
	for _, o := range s.Orders {
		coupons.AddSpender(o)
		if products.AddOrder(o); o.Status == stock.OrderHeld {
			products.AddHold(stock.Hold{OrderID: o.ID, ExpiresAt: o.ExpiresAt}, o.Resources()[0])
		}
	}
	for _, c := range s.Claims {
		coupons.AddClaim(c)
	}
	for _, b := range s.Bookings {
		calendars.AddBooking(b)
	}
	return audit.Finish()
}

func request(t *testing.T, key string, cmd stock.Command) stock.Request {
	t.Helper()
	req, err := format.NewRequest(key, fmt.Sprintf("%T", cmd), cmd)
	must.OK(t, err)
	return req
}

func create(id string, units int64) stock.Command {
	return stock.CreateGoods{Resource: stock.KindProduct.Resource(id), Settings: stock.Settings{Published: true}, Stock: units}
}

func buy(lines ...stock.Line) stock.Command { return stock.PlaceOrder{ID: rand.Text(), Lines: lines} }
func a(n int64) stock.Line                  { return stock.Line{ProductID: "a", Quantity: n} }
func b(n int64) stock.Line                  { return stock.Line{ProductID: "b", Quantity: n} }

const ok stock.Code = ""

func codeOf(r stock.Reply) stock.Code {
	if r.Refusal == nil {
		return ok
	}
	return r.Refusal.Code
}

func TestRules(t *testing.T) {
	// Each step is a command, its answer, and then product a's balances.
	type step struct {
		cmd                  stock.Command
		want                 stock.Code
		stock, sold, version int64
	}
	for name, steps := range map[string][]step{
		"sells exactly the stock": {
			{create("a", 10), ok, 10, 0, 1},
			{buy(a(5)), ok, 5, 5, 2},
			{buy(a(6)), stock.SoldOut, 5, 5, 2},
			{buy(a(5)), ok, 0, 10, 3},
			{buy(a(1)), stock.SoldOut, 0, 10, 3},
		},
		"an order is all or nothing": {
			{create("a", 5), ok, 5, 0, 1},
			{buy(a(1), b(1)), stock.NotFound, 5, 0, 1},
			{create("b", 1), ok, 5, 0, 1},
			{buy(a(1), b(2)), stock.SoldOut, 5, 0, 1},
			{buy(b(1), a(1)), ok, 4, 1, 2},
		},
		"lines for one product add up": {
			{create("a", 5), ok, 5, 0, 1},
			{buy(a(3), a(3)), stock.SoldOut, 5, 0, 1},
			{buy(a(2), a(3)), ok, 0, 5, 2},
		},
		"a product is created once": {
			{create("a", 5), ok, 5, 0, 1},
			{create("a", 9), stock.AlreadyExists, 5, 0, 1},
			{create("A", 9), ok, 5, 0, 1},
		},
		"the second of two editors is refused": {
			{create("a", 7), ok, 7, 0, 1},
			{stock.Adjust{Resource: "product/a", Set: new(int64(6)), ExpectedVersion: new(int64(1))}, ok, 6, 0, 2},
			{stock.Adjust{Resource: "product/a", Set: new(int64(5)), ExpectedVersion: new(int64(1))}, stock.VersionConflict, 6, 0, 2},
		},
		"adjustments keep counts in range": {
			{stock.Adjust{Resource: "product/a", Delta: 1}, stock.NotFound, 0, 0, 0},
			{create("a", 3), ok, 3, 0, 1},
			{stock.Adjust{Resource: "product/a", Delta: -4}, stock.InsufficientStock, 3, 0, 1},
			{stock.Adjust{Resource: "product/a", Delta: -3}, ok, 0, 0, 2},
			{stock.Adjust{Resource: "product/a", Delta: 1e15}, ok, 1e15, 0, 3},
			{buy(a(1)), ok, 1e15 - 1, 1, 4},
			{stock.Adjust{Resource: "product/a", Delta: 1}, stock.LimitReached, 1e15 - 1, 1, 4},
		},
		"only a real change raises the version": {
			{stock.EditGoods{Resource: "product/a"}, stock.NotFound, 0, 0, 0},
			{create("a", 3), ok, 3, 0, 1},
			{stock.EditGoods{Resource: "product/a", Name: new("Kettle")}, ok, 3, 0, 2},
			{stock.EditGoods{Resource: "product/a", Name: new("Kettle")}, ok, 3, 0, 2},
			{stock.Adjust{Resource: "product/a", Set: new(int64(3)), ExpectedVersion: new(int64(2))}, ok, 3, 0, 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			single, batched := newShop(), newShop()
			var requests []stock.Request
			var replies []stock.Reply
			for i, s := range steps {
				req := request(t, fmt.Sprint(i), s.cmd)
				reply := single.run(req)[0]
				requests, replies = append(requests, req), append(replies, reply)

				p := single.Goods["product/a"]
				if codeOf(reply) != s.want || p.Stock != s.stock || p.Sold != s.sold || p.Version != s.version {
					t.Fatalf("step %d: got %q and %+v, want %+v", i, codeOf(reply), p, s)
				}
				if v := single.audit(); len(v) > 0 {
					t.Fatalf("step %d: %v", i, v)
				}
			}
			must.Match(t, "the answers of one batch, against those one by one", batched.run(requests...), replies)
		})
	}
}

func TestRefusalListsEveryLineThatCannotBeFilled(t *testing.T) {
	got := newShop().run(
		request(t, "1", create("a", 2)),
		request(t, "2", create("b", 9)),
		request(t, "3", buy(a(3), b(1), stock.Line{ProductID: "c", Quantity: 4})),
	)[2].Refusal
	want := &stock.Refusal{Code: stock.NotFound, Detail: `product "c" does not exist`, Lines: []stock.RefusedLine{
		{ProductID: "a", Code: stock.SoldOut, Requested: 3, Available: 2},
		{ProductID: "c", Code: stock.NotFound, Requested: 4},
	}}
	must.Match(t, "the refusal", got, want)
}

func TestOneKeyHasOneAnswer(t *testing.T) {
	s := newShop()
	s.run(request(t, "create", create("a", 1)))
	order := func(key, id string, n int64) stock.Request {
		return request(t, key, stock.PlaceOrder{ID: id, Lines: []stock.Line{a(n)}})
	}

	first := s.run(order("k", "first", 1), order("k", "second", 1), order("late", "third", 1))
	s.run(request(t, "restock", stock.Adjust{Resource: "product/a", Delta: 5}))
	again := s.run(order("k", "fourth", 1), order("late", "fifth", 1), order("k", "sixth", 2))

	if first[0].Replayed || len(s.Orders) != 1 {
		t.Errorf("got %+v and orders %+v, want one fresh order", first[0], s.Orders)
	}
	for _, r := range []stock.Reply{first[1], again[0]} {
		if !r.Replayed || r.Order.ID != "first" {
			t.Errorf("a duplicate got %+v, want the first order again", r)
		}
	}
	if r := again[1]; !r.Replayed || codeOf(r) != stock.SoldOut {
		t.Errorf("a refused key got %+v after a restock, want sold_out again", r)
	}
	if r := again[2]; r.Replayed || codeOf(r) != stock.IdempotencyMismatch {
		t.Errorf("another request under the key got %+v", r)
	}
}

func TestDecideLeavesItsStateAlone(t *testing.T) {
	s := newShop()
	s.run(request(t, "create", create("a", 1)))
	stock.Decide(s.State, []stock.Request{request(t, "buy", buy(a(1)))})
	if p := s.Goods["product/a"]; p.Stock != 1 || len(s.Answers) != 1 {
		t.Errorf("an uncommitted batch left %+v and %d answers", p, len(s.Answers))
	}
}
