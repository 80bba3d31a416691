package store_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestRevisionStopsWhatRisingFencesLetThrough(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 1), create("b", 1))
		first, second := decide(t, s, buy("b", 1)), decide(t, s, buy("a", 1), buy("b", 1))
		first.Fence, second.Fence = 33, 34
		must.OK(t, s.Commit(t.Context(), first))
		must.Is(t, s.Commit(t.Context(), second), store.ErrConflict)
		wantCounts(t, s, "a", stock.Counts{Stock: 1})
		wantCounts(t, s, "b", stock.Counts{Sold: 1})
	})
}

// A refusal writes no ledger entry, so nothing but the revision can stop it.
func TestStaleRefusalIsNotCommitted(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 0))
		soldOut := decide(t, s, buy("a", 1))
		run(t, s, stock.Adjust{Resource: "product/a", Delta: 5})
		must.Is(t, s.Commit(t.Context(), soldOut), store.ErrConflict)
		wantCounts(t, s, "a", stock.Counts{Stock: 5})
	})
}

func TestCreatesAndKeysMeetAtAUniqueIndex(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		late := decide(t, s, create("a", 9))
		run(t, s, create("a", 1), create("b", 1))
		must.Is(t, s.Commit(t.Context(), late), store.ErrConflict)

		forA := decideRequests(t, s, request(t, "key", buy("a", 1)))
		forB := decideRequests(t, s, request(t, "key", buy("b", 1)))
		must.OK(t, s.Commit(t.Context(), forA))
		must.Is(t, s.Commit(t.Context(), forB), store.ErrConflict)
		wantCounts(t, s, "b", stock.Counts{Stock: 1})
	})
}

func TestLowerFenceNeedsARecordedTakeover(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		w := decide(t, s, create("a", 5))
		w.Fence = 1<<53 - 1
		must.OK(t, s.Commit(t.Context(), w))

		w = decide(t, s, buy("a", 1), create("b", 1))
		w.Renew = func(context.Context) error { return lock.ErrLost }
		must.Is(t, s.Commit(t.Context(), w), store.ErrFenced)
		w.Renew = func(context.Context) error { return nil }
		must.OK(t, s.Commit(t.Context(), w))
		run(t, s, buy("a", 1))

		var resource string
		var count, from, to int64
		const query = "SELECT COUNT(*), MAX(resource), MAX(old_fence), MAX(new_fence) FROM takeovers"
		must.OK(t, store.DB(s).QueryRowContext(t.Context(), query).Scan(&count, &resource, &from, &to))
		if count != 1 || resource != "product/a" || from != 1<<53-1 || to != 1 {
			t.Errorf("got %d takeovers, of %s from %d to %d", count, resource, from, to)
		}
		wantCounts(t, s, "a", stock.Counts{Stock: 3, Sold: 2})
	})
}

func TestTakeoverCannotBeOvertakenWhileItRenews(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		higher := func() store.Write {
			w := decide(t, s, buy("a", 1))
			w.Fence = 2
			return w
		}
		run(t, s, create("a", 5))
		must.OK(t, s.Commit(t.Context(), higher()))

		lower, rival := decide(t, s, buy("a", 2)), higher()
		lower.Renew = func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
			defer cancel()
			must.Fail(t, "a rival's commit during the renewal", s.Commit(ctx, rival))
			return nil
		}
		must.OK(t, s.Commit(t.Context(), lower))
		wantCounts(t, s, "a", stock.Counts{Stock: 2, Sold: 3})
	})
}

func TestAuditSeesABlindWriteOversell(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 1))
		for _, w := range []store.Write{decide(t, s, buy("a", 1)), decide(t, s, buy("a", 1))} {
			must.OK(t, store.Unchecked{Store: s}.Commit(t.Context(), w))
		}
		violations, err := s.Audit(t.Context())
		if err != nil || len(violations) != 2 || violations[0].Rule != "oversold" {
			t.Errorf("got %v, %v", violations, err)
		}
	})
}

func TestDatabaseRefusesNegativeStock(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 1))
		_, err := store.DB(s).ExecContext(t.Context(), "UPDATE resources SET stock = -1")
		must.Fail(t, "a negative count", err, "counts_are_not_negative")
	})
}

func TestEverythingComesBackAsItWasWritten(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		long := strings.Repeat("🛒", 128)
		for _, id := range []string{"a", "A", "á", `'); DROP TABLE orders; -- \ ? %_"<&>`, "product/a", long} {
			order := buy(id, 1e12-1)
			order.UserID, order.Reference = id, id
			requests := []stock.Request{
				request(t, "create "+id, stock.CreateGoods{Resource: stock.KindProduct.Resource(id), Settings: stock.Settings{Name: "\x00\n" + id, Published: true}, Stock: 1e12}),
				request(t, "order "+id, order),
				request(t, "adjust "+id, stock.Adjust{Resource: stock.KindProduct.Resource(id), Delta: 7, Reason: strings.Repeat("🛒", 999) + "\x00"}),
			}
			w := decideRequests(t, s, requests...)
			must.OK(t, s.Commit(t.Context(), w))
			if skew := time.Since(w.Loaded.Now).Abs(); skew > 10*time.Minute {
				t.Errorf("the database's time is off by %v", skew)
			}

			again := decideRequests(t, s, requests...).Loaded
			got := stock.Changes{Records: again.Records}
			for _, req := range requests {
				got.Answers = append(got.Answers, again.Answers[req.Key])
			}
			var err error
			got.Entries, _, err = s.Ledger(t.Context(), stock.KindProduct.Resource(id), store.LedgerFilter{}, store.Page{Limit: 9})
			must.OK(t, err)
			found, _, err := s.Orders(t.Context(), store.OrderFilter{UserID: id, ProductID: id, Reference: id}, store.Page{Limit: 9})
			must.OK(t, err)
			for _, o := range found {
				got.Orders[o.ID] = o
			}
			// These are kept for counts and the feed, whose tests read them back.
			w.Changes.Deltas, w.Changes.Events = nil, nil
			for i := range w.Changes.Entries {
				w.Changes.Entries[i].Sold = 0
			}
			for _, a := range w.Changes.Answers {
				if a.Outcome.Goods != nil {
					a.Outcome.Goods.Counted = stock.Point{}
				}
			}
			must.Match(t, strconv.Quote(id), got, w.Changes)
		}
	})
}

func TestSlowReadsCannotStopSales(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		for range store.Readers(s).Stats().MaxOpenConnections {
			conn, err := store.Readers(s).Conn(t.Context())
			must.OK(t, err)
			defer conn.Close()
		}
		run(t, s, create("a", 1))
	})
}

func TestBatchLargerThanOneStatement(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		commands := []stock.Command{create("a", 2000)}
		for range 1001 {
			commands = append(commands, buy("a", 1))
		}
		run(t, s, commands...)
		wantCounts(t, s, "a", stock.Counts{Stock: 999, Sold: 1001})
	})
}

func TestReplicasMigrateAtOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		var replicas sync.WaitGroup
		for range 5 {
			replicas.Go(func() {
				s, err := db.open()
				if err == nil {
					err = s.Close()
				}
				must.Equal(t, "a replica's error", err, nil)
			})
		}
		replicas.Wait()
		run(t, db.mustOpen(t), create("a", 1))
	})
}

func TestListsPageWithoutGapsOrRepeats(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("b", 99), create("ab", 99), create("a", 99), create("B", 99))
		for i, products := range [][]string{{"a"}, {"ab"}, {"b", "a"}, {"a"}, {"b"}} {
			order := buy(products[0], 1)
			for _, id := range products[1:] {
				order.Lines = append(order.Lines, stock.Line{ProductID: id, Quantity: 1})
			}
			order.UserID, order.Reference = fmt.Sprint("u", i%2), fmt.Sprint(i)
			run(t, s, order)
		}

		for filter, want := range map[store.OrderFilter]string{
			{}:                                    "0 1 2 3 4",
			{ProductID: "a"}:                      "0 2 3",
			{UserID: "u1"}:                        "1 3",
			{UserID: "u1", ProductID: "a"}:        "3",
			{Reference: "2", ProductID: "a"}:      "2",
			{ProductID: "a", Status: "cancelled"}: "",
			{Status: stock.OrderConfirmed}:        "0 1 2 3 4",
			{ProductID: "B"}:                      "",
		} {
			got := walk(t, func(p store.Page) ([]stock.Order, string, error) { return s.Orders(t.Context(), filter, p) },
				func(o stock.Order) string { return o.Reference })
			must.Equal(t, fmt.Sprintf("orders %+v", filter), got, want)
		}
		for want, ids := range map[string][]string{"B a ab b": nil, "a b": {"b", "missing", "a"}} {
			got := walk(t, func(p store.Page) ([]stock.Goods, string, error) {
				return s.ListGoods(t.Context(), stock.KindProduct, store.ResourceFilter{IDs: ids}, p)
			},
				func(p stock.Goods) string { return p.ID })
			must.Equal(t, fmt.Sprintf("products %q", ids), got, want)
		}
		got := walk(t, func(p store.Page) ([]stock.Entry, string, error) {
			return s.Ledger(t.Context(), "product/a", store.LedgerFilter{}, p)
		},
			func(e stock.Entry) string { return fmt.Sprint(e.Kind, e.Stock) })
		must.Equal(t, "the ledger", got, "created99 ordered98 ordered97 ordered96")
	})
}

// walk labels the rows of a list, which it reads two at a time.
func walk[T any](t *testing.T, list func(store.Page) ([]T, string, error), label func(T) string) string {
	t.Helper()
	var labels []string
	for page := (store.Page{Limit: 2}); ; {
		rows, next, err := list(page)
		must.OK(t, err)
		if len(rows) > page.Limit || len(rows) == 0 && page.Cursor != "" {
			t.Fatalf("got a page of %d rows", len(rows))
		}
		for _, row := range rows {
			labels = append(labels, label(row))
		}
		if page.Cursor = next; next == "" {
			return strings.Join(labels, " ")
		}
	}
}
