package store_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// eraseRecords takes a user's steps, and wants a clean audit after each.
func eraseRecords(t testing.TB, s *store.Store, user string) (steps int) {
	t.Helper()
	for ; ; steps++ {
		step, found, err := s.NextErasureStep(t.Context(), user, steps == 0)
		if must.OK(t, err); !found {
			return steps
		}
		must.OK(t, s.Commit(t.Context(), decideRequests(t, s, stock.Unkeyed(step))))
		must.Empty(t, "violations", must.Get(s.Audit(t.Context())))
	}
}

// addRefusals stores answers that are nobody's.
func addRefusals(t testing.TB, s *store.Store, thousands int) {
	t.Helper()
	const soldOut = `{"refusal":{"code":"sold_out","detail":"product \"a\" has 0 left, fewer than the 1 asked for",` +
		`"lines":[{"product_id":"a","code":"sold_out","requested":1,"available":0}]}}`
	for range thousands {
		exec(t, s, `INSERT INTO answers (key_digest, fingerprint, outcome, created_ms)
			WITH RECURSIVE numbers (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1999)
			SELECT UNHEX(CONCAT(?, n)), UNHEX(CONCAT(?, n)), ?, 0 FROM numbers`, fmt.Sprintf("%x", rand.Text()[:14]), strings.Repeat("0", 28), soldOut)
	}
}

func TestEachStepOfAnErasureLeavesTheAuditCleanAndTheScanGoesOnFromWhereItWas(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		s := db.mustOpen(t)
		run(t, s, create("a", 999), createCoupon("c", 9, 9), createCalendar(t, "k", 9, 0))
		run(t, s, stock.ClaimCoupon{ID: "claim", CouponID: "c", UserID: "ann"})
		// The first and the last order have one claim, and fall in different steps.
		first := buyAs("ann", "a")
		first.ClaimID = "claim"
		run(t, s, first)
		run(t, s, stock.Cancel{OrderID: first.ID, AllowConfirmed: true})
		var orders []stock.PlaceOrder
		runEach(t, s, 210, func(i int) stock.Command {
			if orders = append(orders, buyAs("ann", "a")); i == 209 {
				orders[i].ClaimID = "claim"
			}
			return orders[i]
		})
		runEach(t, s, 210, func(i int) stock.Command { return stock.Return{OrderID: orders[i].ID, Lines: orders[i].Lines} })
		booking, rival := book("ann", "k", 2), book("bo", "k", 2)
		booking.UniqueKey, rival.UniqueKey = "SECRET", "SECRET"
		run(t, s, booking, rival)
		run(t, s, stock.CancelBooking{BookingID: booking.ID})
		exec(t, s, `UPDATE answers SET outcome = REPLACE(outcome, '"slot_id"', '"later":1,"slot_id"')`)
		addRefusals(t, s, 11)
		const traces = "SELECT COUNT(*) FROM answers WHERE INSTR(outcome, 'ann') > 0 OR INSTR(outcome, 'SECRET') > 0"
		must.Equal(t, "answers with a trace", queryText(t, s, traces), "215")
		answers := queryText(t, s, "SELECT COUNT(*) FROM answers")

		must.Equal(t, "steps", eraseRecords(t, s, "ann"), 3)
		_, done, err := s.RedactAnswers(t.Context(), "ann")
		if must.OK(t, err); done || queryText(t, s, traces) == "0" {
			t.Fatal("one stretch was the whole scan, so the test proves too little")
		}
		var conclusion stock.ConcludeErasure
		other, stretches := db.mustOpen(t), 0
		for ; !done && stretches < 9; stretches++ {
			conclusion, done, err = other.RedactAnswers(t.Context(), "ann")
			must.OK(t, err)
		}
		must.Equal(t, "another replica's calls: the last stretch, and the conclusion", stretches, 2)
		must.Equal(t, "what was erased", conclusion.Erased, stock.Erasure{Orders: 211, Claims: 1, Bookings: 1})
		must.Equal(t, "answers with a trace", queryText(t, s, traces), "0")
		must.Equal(t, "answers", queryText(t, s, "SELECT COUNT(*) FROM answers"), answers)
		must.Equal(t, "answers with a later release's member", queryText(t, s, `SELECT COUNT(*) FROM answers WHERE INSTR(outcome, '"later":1') > 0`), "2")
		run(t, s, conclusion)
		must.Equal(t, "steps that are kept", queryText(t, s, "SELECT COUNT(*) FROM erasure_steps"), "0")
	})
}

func TestAWriteThatWasDecidedBeforeAnErasureCannotBringTheUserBack(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		booking := book("ann", "k", 2)
		cancel := stock.CancelBooking{BookingID: booking.ID}
		run(t, s, createCalendar(t, "k", 9, 0), booking)
		run(t, s, cancel)
		stale := decide(t, s, cancel)
		step := decideRequests(t, s, stock.Unkeyed(stock.Erase{UserID: "ann", BookingIDs: []string{booking.ID}}))
		must.OK(t, store.Conditional{Store: s}.Commit(t.Context(), step))
		must.Is(t, s.Commit(t.Context(), stale), store.ErrConflict)
	})
}

// BenchmarkRedaction scans a million refusals, which are the answers that cost most to pass over.
func BenchmarkRedaction(b *testing.B) {
	for _, engine := range slices.Sorted(maps.Keys(engines)) {
		b.Run(engine, func(b *testing.B) {
			s, booking := engines[engine](b).mustOpen(b), book("ann", "k", 2)
			booking.UniqueKey = "SECRET"
			run(b, s, createCalendar(b, "k", 9, 0), booking)
			run(b, s, stock.CancelBooking{BookingID: booking.ID})
			addRefusals(b, s, 1000)
			eraseRecords(b, s, "ann")
			for b.Loop() {
				exec(b, s, "UPDATE erasure_steps SET scanned = ?", make([]byte, len(stock.Digest{})))
				for done := false; !done; {
					var err error
					_, done, err = s.RedactAnswers(b.Context(), "ann")
					must.OK(b, err)
				}
			}
		})
	}
}
