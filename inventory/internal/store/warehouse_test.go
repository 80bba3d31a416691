package store_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// A warehouse is the world around one product. Units come and go there, and the inventory
// hears of that late and out of order. It works out what the inventory should believe from
// its own notes, and never from the ledger.
type warehouse struct {
	*testing.T
	store     *store.Store
	random    *mathrand.Rand
	product   string
	byVersion bool // it names its points by version, and reports a delivery at once
	now       time.Time

	shelf, lost int64 // units that are there and unsold; units that have ever gone missing
	sold        int64
	version     int64
	orders      []string

	unsent     []report
	batch      []report
	latest     report   // of the counts that the inventory has taken
	deliveries []report // that it has taken
}

// A report is a command, with how things stood when it was made.
type report struct {
	stock.Command
	at                time.Time
	version           int64
	units, sold, lost int64
	isCount           bool
}

func (w *warehouse) report(cmd stock.Command, units int64) report {
	return report{Command: cmd, at: w.now, version: w.version, units: units, sold: w.sold, lost: w.lost}
}

func (w *warehouse) step() {
	n := 1 + w.random.Int64N(4)
	switch choice := w.random.IntN(12); {
	case choice < 3:
		order := buy(w.product, n)
		order.Hold = time.Duration(w.random.IntN(3)) * time.Hour
		w.batch = append(w.batch, w.report(order, n))
	case choice < 6 && len(w.orders) > 0:
		id := w.orders[len(w.orders)-1-w.random.IntN(min(len(w.orders), 5))]
		back := stock.Return{OrderID: id, Lines: []stock.Line{{ProductID: w.product, Quantity: 1}}, Restock: n > 2}
		commands := []stock.Command{stock.Confirm{OrderID: id}, stock.Cancel{OrderID: id, AllowConfirmed: true}, back}
		w.batch = append(w.batch, w.report(commands[w.random.IntN(len(commands))], 0))
	case choice == 6:
		w.commit()
		w.shelf += n
		delivery := stock.AdjustMany{Lines: []stock.Adjustment{{ProductID: w.product, Delta: n}}}
		if w.byVersion {
			w.batch = append(w.batch, w.report(delivery, n))
		} else {
			delivery.AsOf = w.now
			w.unsent = append(w.unsent, w.report(delivery, n))
		}
	case choice == 7:
		w.commit()
		gone := min(2*n, max(w.shelf, 0))
		w.shelf, w.lost = w.shelf-gone, w.lost+gone
	case choice == 8:
		if w.commit(); w.shelf < 0 { // it has sold what had gone missing, and buys it in
			w.shelf, w.lost = 0, w.lost+w.shelf
		}
		cmd := stock.AdjustMany{AsOf: w.now, Lines: []stock.Adjustment{{ProductID: w.product, OnHand: new(w.shelf)}}}
		if w.byVersion {
			cmd.Lines[0].AsOfVersion = w.version
		}
		count := w.report(cmd, w.shelf)
		count.isCount = true
		w.unsent = append(w.unsent, count, count) // and so it is sent twice
	case len(w.unsent) > 0:
		i := w.random.IntN(len(w.unsent))
		w.batch, w.unsent = append(w.batch, w.unsent[i]), slices.Delete(w.unsent, i, i+1)
	}
	w.now = w.now.Add(time.Second)
}

func (w *warehouse) after(r, point report) bool {
	if w.byVersion {
		return r.version >= point.version
	}
	return !r.at.Before(point.at)
}

// commit runs the batch, and checks each answer and then the product.
func (w *warehouse) commit() {
	defer func() { w.now = w.now.Add(time.Second) }()
	if len(w.batch) == 0 {
		return
	}
	var requests []stock.Request
	for _, r := range w.batch {
		requests = append(requests, request(w, rand.Text(), r.Command))
		must.OK(w, w.store.Locate(w.Context(), &requests[len(requests)-1].Needs))
	}
	loaded, err := w.store.Load(w.Context(), store.Batch{Requests: requests})
	must.OK(w, err)
	loaded.Now = w.now
	replies, changes := stock.Decide(loaded.State, requests)
	must.OK(w, w.store.Commit(w.Context(), store.Write{Loaded: loaded, Changes: changes, Fence: 1}))

	for i, r := range w.batch {
		w.hear(r, replies[i])
	}
	w.batch = nil
	w.check(changes.Goods[stock.KindProduct.Resource(w.product)])
}

func (w *warehouse) hear(r report, reply stock.Reply) {
	if _, placed := r.Command.(stock.PlaceOrder); placed && reply.Order != nil {
		w.orders = append(w.orders, reply.Order.ID)
	}
	if reply.Adjusted == nil {
		return
	}
	switch code := (*reply.Adjusted)[0].Code; {
	case !w.after(r, w.latest):
		must.Equal(w, "the code of a report from before the latest count", code, stock.StaleCount)
	case code != "":
		w.Fatalf("%+v is refused as %s", r, code)
	case r.isCount:
		w.latest = r
	default:
		w.deliveries = append(w.deliveries, r)
	}
}

func (w *warehouse) check(p stock.Goods) {
	w.shelf, w.sold, w.version = w.shelf-(p.Sold-w.sold), p.Sold, p.Version
	believed := w.latest.units - (w.sold - w.latest.sold)
	for _, d := range w.deliveries {
		if w.after(d, w.latest) {
			believed += d.units
		}
	}
	if free := believed - p.Held; p.Stock != max(free, 0) || p.Shortfall != max(-free, 0) {
		w.Fatalf("the product has %+v, and %d should be free", p.Counts, free)
	}
	// Nobody can know of the units that went missing after the latest count.
	if there := w.shelf + w.lost - w.latest.lost; p.Stock+p.Held-p.Shortfall > there {
		w.Fatalf("the product has %+v, though only %d units are there", p.Counts, there)
	}
}

func TestLateAndReorderedCountsNeverSellAUnitThatIsNotThere(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		for seed := range uint64(4) {
			w := &warehouse{
				T: t, store: s, random: mathrand.New(mathrand.NewPCG(seed, 0)), product: fmt.Sprint("seed ", seed), byVersion: seed%2 == 0,
				now: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), shelf: 10, version: 1,
			}
			w.latest = w.report(nil, 10)
			w.batch = []report{w.report(create(w.product, 10), 0)}
			w.commit()
			for range 300 {
				w.step()
			}
			w.commit()
			if w.latest.version == 1 || w.sold == 0 || len(w.deliveries) == 0 {
				t.Errorf("seed %d made no count, sale or delivery", seed)
			}
		}
		violations, err := s.Audit(t.Context())
		must.OK(t, err)
		must.Empty(t, "violations", violations)
	})
}

func countAt(product string, version, onHand int64) stock.Command {
	return stock.AdjustMany{Lines: []stock.Adjustment{{ProductID: product, OnHand: &onHand, AsOfVersion: version}}}
}

func TestCountsOnALedgerThatTheFirstReleaseWrote(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		a := stock.KindProduct.Resource("a")
		run(t, s, create("a", 10))
		run(t, s, buy("a", 1), stock.Adjust{Resource: a, Delta: 5}, buy("a", 2), buy("a", 3)) // versions 2 to 5
		exec(t, s, "UPDATE ledger SET sold = NULL")
		exec(t, s, "UPDATE resources SET updated_version = 0, updated_ms = NULL, counted_version = 0, counted_ms = NULL")
		exec(t, s, "DELETE FROM ledger_deltas")
		run(t, s, buy("a", 4))

		code := func(cmd stock.Command) stock.Code {
			w := decide(t, s, cmd)
			must.OK(t, s.Commit(t.Context(), w))
			return (*w.Changes.Answers[0].Outcome.Adjusted)[0].Code
		}
		longAgo := stock.AdjustMany{AsOf: time.Unix(1e9, 0).UTC(), Lines: []stock.Adjustment{{ProductID: "a", Delta: 1}}}
		must.Equal(t, "a delta from before the product", code(longAgo), stock.StaleCount)
		must.Equal(t, "a count from before the release's adjustment", code(countAt("a", 2, 50)), stock.StaleCount)
		must.Equal(t, "a count from after it", code(countAt("a", 4, 50)), "")
		wantCounts(t, s, "a", stock.Counts{Stock: 50 - 3 - 4, Sold: 10})
	})
}

func TestUnreadableLedgerFailsOnlyTheCountThatNeedsIt(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 10))
		run(t, s, buy("a", 1))
		exec(t, s, "UPDATE ledger SET entries = '[' WHERE version = 1")
		_, err := s.Load(t.Context(), store.Batch{Requests: []stock.Request{request(t, "sale", buy("a", 1)), request(t, "count", countAt("a", 1, 5))}})
		must.Is(t, err, store.ErrUnreadable)
		culprits, _ := errors.AsType[*store.CulpritsError](err)
		must.Match(t, "the culprits", culprits.Places, []int{1})
	})
}

func TestConditionalSaleThatCommitsLateIsDatedAfterWhatCameBetween(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		a := stock.KindProduct.Resource("a")
		run(t, s, create("a", 10))
		sale := decide(t, s, buy("a", 1))
		sale.Loaded.Now = sale.Loaded.Now.Add(-time.Hour)
		sale.Changes.Entries[0].At = sale.Loaded.Now
		run(t, s, stock.Adjust{Resource: a, Delta: 5})
		must.OK(t, store.Conditional{Store: s}.Commit(t.Context(), sale))

		entries, _, err := s.Ledger(t.Context(), a, store.LedgerFilter{}, store.Page{Limit: 3})
		must.OK(t, err)
		must.Equal(t, "the time of the sale's entry", entries[2].At, entries[1].At)
		must.Equal(t, "the product's updated_at", must.Get(s.Goods(t.Context(), a)).UpdatedAt, entries[1].At)
	})
}
