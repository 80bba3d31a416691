package store_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// readFeed numbers the events, and reads those after a cursor in pages of n.
func readFeed(t *testing.T, s *store.Store, after store.Cursor, n int) (all []store.Event) {
	t.Helper()
	end, err := s.NumberEvents(t.Context())
	must.OK(t, err)
	for after.Position < end.Position {
		page, err := s.Events(t.Context(), after, n)
		if must.OK(t, err); len(page) == 0 || len(page) > n {
			t.Fatalf("a page of %d after %v has %d events", n, after, len(page))
		}
		all, after = append(all, page...), page[len(page)-1].Cursor
	}
	return all
}

func oldest(t *testing.T, s *store.Store) store.Cursor {
	t.Helper()
	cursor, err := s.OldestCursor(t.Context())
	must.OK(t, err)
	return cursor
}

func subjects(events []store.Event) (ids []string) {
	for _, e := range events {
		ids = append(ids, e.Subject)
	}
	return ids
}

func TestFeedIsTheSameInPagesOfAnySize(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		want := []string{"a"}
		run(t, s, create("a", 1000))
		for _, size := range []int{1, 450, 3} {
			var batch []stock.Command
			for range size {
				order := buy("a", 1)
				batch, want = append(batch, order), append(want, order.ID)
			}
			run(t, s, batch...)
		}
		for _, n := range []int{7, 200, 1000} {
			must.Match(t, fmt.Sprint("the subjects in pages of ", n), subjects(readFeed(t, s, oldest(t, s), n)), want)
		}
	})
}

func TestSlowTransactionIsNotSkippedAndHoldsUpNobody(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		if db.driver == "sqlite" { // which has one writer at a time
			return
		}
		s := db.mustOpen(t)
		run(t, s, create("slow", 5), create("quick", 5))
		start := readFeed(t, s, oldest(t, s), 10)[1].Cursor

		// A write that lowers a fence calls Renew with its transaction open.
		exec(t, s, "UPDATE resources SET fence = 2 WHERE name = 'product/slow'")
		slow, quick := buy("slow", 1), buy("quick", 1)
		var seen []store.Event
		w := decide(t, s, slow)
		w.Renew = func(context.Context) error {
			run(t, s, quick)
			seen = readFeed(t, s, start, 10)
			return nil
		}
		must.OK(t, s.Commit(t.Context(), w))
		must.Match(t, "the events during the slow transaction", subjects(seen), []string{quick.ID})
		must.Match(t, "the events after those", subjects(readFeed(t, s, seen[0].Cursor, 10)), []string{slow.ID})
	})
}

func TestReplicasThatNumberAtOnceAgree(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		const sales = 20
		stores, products := []*store.Store{db.mustOpen(t), db.mustOpen(t)}, []string{"a", "b"}
		start := oldest(t, stores[0])
		orders, heard := make([][]string, len(stores)), make([][]store.Event, len(stores))
		var replicas sync.WaitGroup
		for i, s := range stores {
			replicas.Go(func() {
				t.Run(products[i], func(t *testing.T) {
					run(t, s, create(products[i], sales))
					for cursor := start; len(orders[i]) < sales; cursor = heard[i][len(heard[i])-1].Cursor {
						order := buy(products[i], 1)
						run(t, s, order)
						orders[i], heard[i] = append(orders[i], order.ID), append(heard[i], readFeed(t, s, cursor, 100)...)
					}
				})
			})
		}
		replicas.Wait()

		all := readFeed(t, stores[0], start, 100)
		must.Equal(t, "the events", len(all), len(stores)*(1+sales))
		for i := range stores {
			must.Match(t, "what a replica read meanwhile", heard[i], all[:len(heard[i])])
			own := slices.DeleteFunc(subjects(all), func(id string) bool { return !slices.Contains(orders[i], id) })
			must.Match(t, "one product's orders", own, orders[i])
		}
	})
}

func TestCursorExpiresOnlyWhenItsNextEventIsGone(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		start := oldest(t, s)
		run(t, s, create("a", 1))
		run(t, s, create("b", 1), create("c", 1))
		exec(t, s, "UPDATE feed_events SET at_ms = at_ms - 7200000")
		run(t, s, create("d", 1))
		events := readFeed(t, s, start, 10)
		prune := func(age time.Duration) {
			_, err := s.PruneEvents(t.Context(), age)
			must.OK(t, err)
		}
		wantExpired := func(cursors ...store.Cursor) {
			t.Helper()
			for _, c := range cursors {
				_, err := s.Events(t.Context(), c, 10)
				must.Is(t, err, store.ErrCursorExpired)
			}
		}

		prune(time.Hour)
		wantExpired(start, events[0].Cursor, events[1].Cursor)
		must.Equal(t, "the oldest cursor", oldest(t, s), events[2].Cursor)
		must.Match(t, "the events that are kept", subjects(readFeed(t, s, events[2].Cursor, 10)), []string{"d"})

		prune(-time.Hour)
		last := events[3].Cursor
		must.Equal(t, "the rows", queryText(t, s, "SELECT COUNT(*) FROM feed_events"), "1")
		run(t, s, create("e", 1))
		lost := readFeed(t, s, last, 10)
		must.Match(t, "the events after all were pruned", subjects(lost), []string{"e"})

		// As a restore from a backup does.
		exec(t, s, "DELETE FROM feed_events WHERE n > 0")
		wantExpired(lost[0].Cursor)
		run(t, s, create("f", 1))
		must.Equal(t, "the position that is used again", readFeed(t, s, last, 10)[0].Cursor.Position, lost[0].Cursor.Position)
		wantExpired(lost[0].Cursor)
	})
}

func TestReaderDoesNotPassOverEventsThatAreUnreadableOrHalfPruned(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		start := oldest(t, s)
		for _, id := range []string{"a", "b", "c"} {
			run(t, s, create(id, 1))
		}
		events := readFeed(t, s, start, 10)
		exec(t, s, "UPDATE feed_events SET body = ? WHERE position = ?", []byte("?"), events[1].Cursor.Position)
		page, err := s.Events(t.Context(), start, 10)
		must.OK(t, err)
		must.Match(t, "the events before the damage", subjects(page), []string{"a"})
		_, err = s.Events(t.Context(), events[0].Cursor, 10)
		must.Is(t, err, store.ErrUnreadable, events[1].Cursor.String())
		must.Match(t, "the events after it", subjects(readFeed(t, s, events[1].Cursor, 10)), []string{"c"})

		exec(t, s, "UPDATE feed_events SET n = 0 WHERE position = ?", events[1].Cursor.Position)
		_, err = s.Events(t.Context(), start, 10)
		must.Is(t, err, store.ErrCursorExpired)
	})
}
