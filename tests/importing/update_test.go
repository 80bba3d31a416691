package importing

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

// now returns a time for --as-of that is after all that the service has done, and before all
// that it does next. The service keeps time in milliseconds.
func now() string {
	at := time.Now().Truncate(time.Millisecond).Add(time.Millisecond)
	time.Sleep(time.Until(at.Add(time.Millisecond)))
	return at.Format(time.RFC3339Nano)
}

func (s *shop) create(id string, stock int64) {
	must.Get(s.client.Products().Create(s.Context(), inventoryclient.NewGoods{ID: id, Name: id, Stock: stock}))
}

// hold returns the id of the order.
func (s *shop) hold(id string, quantity int64) string {
	order := inventoryclient.NewOrder{Items: []inventoryclient.Line{{ProductID: id, Quantity: quantity}}, HoldSeconds: 600}
	return must.Get(s.client.PlaceOrder(s.Context(), order)).ID
}

func (s *shop) confirm(order string) { must.Get(s.client.ConfirmOrder(s.Context(), order)) }

func (s *shop) cancel(order string) { must.Get(s.client.CancelHold(s.Context(), order)) }

func (s *shop) deliver(id string, units int64) {
	must.Get(s.client.Products().Adjust(s.Context(), id, inventoryclient.Adjustment{Delta: units}))
}

func (s *shop) wantCounts(id string, want inventoryclient.Counts) {
	s.Helper()
	must.Equal(s, "the counts of "+id, must.Get(s.client.Products().Get(s.Context(), id)).Counts, want)
}

// Each product starts with 10 in stock.
func TestSettingTheStockNeverSellsAUnitTwiceOrErasesADelivery(t *testing.T) {
	t.Parallel()
	type counts = inventoryclient.Counts
	base := newShop(t)
	for id, c := range map[string]struct {
		untilTheImport func(s *shop, id string) (asOf string)
		inFile, why    string
		want           counts
	}{
		"a hold that is still open": {
			func(s *shop, id string) string { s.hold(id, 4); return now() },
			"10", "has 4 held",
			counts{Stock: 6, Held: 4},
		},
		"a hold that is confirmed after the export": {
			func(s *shop, id string) string { defer s.confirm(s.hold(id, 4)); return now() },
			"10", "was ordered or changed after",
			counts{Stock: 6, Sold: 4},
		},
		"a hold that is cancelled after the export": {
			func(s *shop, id string) string { defer s.cancel(s.hold(id, 4)); return now() },
			"6", "was ordered or changed after",
			counts{Stock: 10},
		},
		"a delivery after the export": {
			func(s *shop, id string) string { defer s.deliver(id, 20); return now() },
			"10", "was ordered or changed after",
			counts{Stock: 30},
		},
		"units written off while most are held": {
			func(s *shop, id string) string { s.hold(id, 8); return now() },
			"0", "has 8 held",
			counts{Stock: 2, Held: 8},
		},
		"units written off while all are held": {
			func(s *shop, id string) string { s.hold(id, 10); return now() },
			"0", "has 10 held",
			counts{Held: 10},
		},
		"a shortfall": {
			func(s *shop, id string) string {
				order := s.hold(id, 8)
				s.wantImport(0, "1 short", s.save(id+",,5\n"), "--update-stock", "--on-hand", "--as-of", now())
				s.confirm(order)
				return now()
			},
			"2", "is short of 3",
			counts{Sold: 8, Shortfall: 3},
		},
	} {
		t.Run(id, func(t *testing.T) {
			s := &shop{t, base.url, base.client}
			s.create(id, 10)
			asOf := c.untilTheImport(s, id)
			s.wantImport(1, `conflict: line 2: "`+id+`" `+c.why, s.save(id+",,"+c.inFile+"\n"), "--update-stock", "--as-of", asOf)
			s.wantCounts(id, c.want)
		})
	}
}

func TestAnEditOrAnEarlierSaleDoesNotKeepTheStockFromBeingSet(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.create("a", 10)
	s.confirm(s.hold("a", 4))
	asOf := now()
	must.Get(s.client.Products().Edit(t.Context(), "a", inventoryclient.GoodsEdit{Name: "Kettle"}))
	s.wantImport(0, "1 updated", s.save("a,,7\n"), "--update-stock", "--as-of", asOf)
	s.wantCounts("a", inventoryclient.Counts{Stock: 7, Sold: 4})
}
