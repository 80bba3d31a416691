package importing

import (
	"os"
	"sync"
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

// saveAt returns a file that was last saved by a time from [now]. The import allows a tick of
// 10 ms for the clock of files.
func (s *shop) saveAt(at, rows string) string {
	file := s.save(rows)
	must.OK(s, os.Chtimes(file, time.Time{}, must.Get(time.Parse(time.RFC3339, at)).Add(-10*time.Millisecond)))
	return file
}

// datings are the two ways in which a file gets its time.
var datings = map[string]func(s *shop, at, rows string) (args []string){
	"given": func(s *shop, at, rows string) []string {
		return []string{s.save(rows), "--update-stock", "--as-of", at}
	},
	"saved": func(s *shop, at, rows string) []string { return []string{s.saveAt(at, rows), "--update-stock"} },
}

func eachDating(t *testing.T, test func(s *shop, update func(at, rows string) []string)) {
	for name, args := range datings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			test(s, func(at, rows string) []string { return args(s, at, rows) })
		})
	}
}

func TestAnExportThatIsSavedAgainUndoesNoSaleOrDelivery(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const export = "sold,,10\ndelivered,,10\nidle,,10\n"
	s.wantImport(0, "3 created", s.save(export))
	s.sell("sold")
	s.deliver("delivered", 20)
	must.Exit(t, s.command(s.saveAt(now(), export), "--update-stock"), 1,
		"0 updated, 1 unchanged, 2 in conflict", "may be older", "--as-of TIME", "--as-of now", "--on-hand")
	s.wantStock(map[string]int64{"sold": 9, "delivered": 30, "idle": 10})
	s.wantImport(0, "1 updated, 2 unchanged", s.save("sold,,9\ndelivered,,30\nidle,,4\n"), "--update-stock")

	s.wantImport(0, "1 updated", s.save("sold,,15\n"), "--update-stock", "--as-of", now())
	s.wantImport(0, "2 updated", s.save("sold,,16\nidle,,5\n"), "--update-stock")
	s.sell("sold")
	s.wantImport(1, "1 in conflict", s.saveAt(now(), "sold,,16\n"), "--update-stock")
	s.wantStock(map[string]int64{"sold": 15, "delivered": 30, "idle": 5})
}

func TestASaleIsSeenBehindManyLaterEdits(t *testing.T) {
	t.Parallel()
	eachDating(t, func(s *shop, update func(at, rows string) []string) {
		s.create("a", 10)
		counted := now()
		s.sell("a")
		for i := range 20 { // more than the import reads at first
			must.Get(s.client.Products().Edit(s.Context(), "a", inventoryclient.GoodsEdit{Published: new(i%2 == 1)}))
		}
		s.wantImport(1, "1 in conflict", update(counted, "a,,10\n")...)
		s.wantStock(map[string]int64{"a": 9})
	})
}

func TestAFileCanBeCorrectedUnderTheSameTime(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.create("a", 10)
	s.sell("a")
	yesterday, today := now(), now()
	s.wantImport(0, "1 updated", s.save("a,,70\n"), "--update-stock", "--as-of", today)
	s.wantImport(0, "1 updated", s.save("a,,7\n"), "--update-stock", "--as-of", today)
	s.wantImport(1, "1 in conflict", s.save("a,,9\n"), "--update-stock", "--as-of", yesterday, "--dry-run")
	s.wantStock(map[string]int64{"a": 7})
}

func TestADeliveryThatIsReportedAfterAnUpdateIsAddedUnlessTheFileHadIt(t *testing.T) {
	t.Parallel()
	eachDating(t, func(s *shop, update func(at, rows string) []string) {
		s.create("a", 10)
		before, exported, after := now(), now(), now()
		must.Get(s.client.Products().Edit(s.Context(), "a", inventoryclient.GoodsEdit{Name: "Kettle"}))
		s.wantImport(0, "1 updated", update(exported, "a,,8\n")...)
		for at, want := range map[string]inventoryclient.Code{before: inventoryclient.ErrStaleCount, after: ""} {
			lines := must.Get(s.client.AdjustMany(s.Context(), inventoryclient.Adjustments{
				AsOf: must.Get(time.Parse(time.RFC3339, at)), Lines: []inventoryclient.AdjustmentLine{{ProductID: "a", Delta: 20}},
			}))
			must.Equal(s, "the code of a delivery at "+at, lines[0].Code, want)
		}
		s.wantStock(map[string]int64{"a": 28})
	})
}

func TestAnOldFileStocksNewerProductsButBeatsNoNewerCount(t *testing.T) {
	t.Parallel()
	eachDating(t, func(s *shop, update func(at, rows string) []string) {
		s.create("counted", 10)
		s.create("agrees", 10)
		s.create("other", 10)
		old := now()
		s.create("new", 0)
		s.create("new and counted", 10)
		s.wantImport(0, "1 counted", onHand(s.save("counted,,10\n"), now())...)
		s.wantImport(0, "2 unchanged", s.save("agrees,,10\nnew and counted,,10\n"), "--update-stock", "--as-of", now())
		must.Exit(s, s.command(update(old, "counted,,15\nagrees,,10\nother,,15\nnew,,15\nnew and counted,,15\n")...), 1,
			"2 updated, 1 unchanged, 2 in conflict", `"counted" was counted or set after`)
		s.wantStock(map[string]int64{"counted": 10, "agrees": 10, "other": 15, "new": 15, "new and counted": 10})
	})
}

func TestASaleDuringAnUpdateIsNotOverwritten(t *testing.T) {
	t.Parallel()
	eachDating(t, func(s *shop, update func(at, rows string) []string) {
		s.wantImport(0, "3 created", s.save("a,,5\nb,,5\nc,,5\n"))
		direct := s.url
		s.beforeWrites(sync.OnceFunc(func() { s.sell("a") }))
		s.wantImport(0, "1 updated", update(now(), "a,,8\n")...)
		s.wantImport(1, "1 in conflict", s.saveAt(now(), "a,,8\n"), "--update-stock")

		s.url = direct
		s.beforeWrites(sync.OnceFunc(func() { s.sell("b") }))
		byAFastClock := time.Now().Add(50 * time.Second).Format(time.RFC3339)
		s.wantImport(1, `"b" was created, ordered or changed while the import ran`, update(byAFastClock, "b,,8\nc,,8\n")...)
		s.wantStock(map[string]int64{"a": 7, "b": 4, "c": 8})
	})
}
