package store_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// busyShop has one of everything: product a with a confirmed order and a held one
// that holds a claim of coupon c, and calendar k with two bookings.
func busyShop(t *testing.T, s *store.Store) {
	t.Helper()
	date, lines := stock.DateOf(time.Now().AddDate(0, 0, 7)), []stock.Line{{ProductID: "a", Quantity: 2}}
	run(t, s,
		create("a", 5),
		stock.CreateGoods{Resource: "coupon/c", Settings: stock.Settings{Published: true, PerUserLimit: 1}, Stock: 5},
		stock.CreateCalendar{ID: "k", Schedule: stock.Schedule{TimeZone: zone(t, "Asia/Shanghai"), Slots: slots(1), HorizonDays: 90, ReviewStages: 1}},
		stock.ClaimCoupon{ID: "claim", CouponID: "c", UserID: "u"},
		stock.Book{ID: "first", CalendarID: "k", UserID: "u", Date: date, SlotID: "am", UniqueKey: "one"},
		stock.Book{ID: "second", CalendarID: "k", UserID: "u", Date: date, SlotID: "pm", UniqueKey: "two"},
	)
	run(t, s,
		stock.PlaceOrder{ID: "bought", UserID: "u", Lines: lines},
		stock.PlaceOrder{ID: "held", UserID: "u", Lines: lines, Hold: time.Hour, ClaimID: "claim"},
	)
	wantCounts(t, s, "a", stock.Counts{Stock: 1, Held: 2, Sold: 2})
}

// Package format pins the JSON. This pins the one other text, and that the rows use that JSON.
func TestColumnsHaveTheReleasedFormats(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		busyShop(t, s)
		for query, want := range map[string]string{
			"SELECT resources FROM holds":                            "coupon/c\nproduct/a",
			"SELECT items FROM orders WHERE id = 'held'":             `[{"product_id":"a","quantity":2,"returned":0}]`,
			"SELECT settings FROM resources WHERE name = 'coupon/c'": `{"name":"","published":true,"per_user_limit":1}`,
			"SELECT entries FROM ledger WHERE resource = 'coupon/c'": `[["created",5,0,0,5,"",""],["claimed",-1,0,1,4,"claim",""]]`,
		} {
			must.Equal(t, query, queryText(t, s, query), want)
		}
	})
}

func TestAuditReportsDamageDoneByRawSQL(t *testing.T) {
	tables := []string{"resources", "ledger", "orders", "holds", "claims", "bookings", "slot_counts"}
	eachStore(t, func(t *testing.T, s *store.Store) {
		busyShop(t, s)
		for _, table := range tables {
			exec(t, s, "CREATE TABLE saved_"+table+" AS SELECT * FROM "+table)
		}

		for _, c := range []struct{ damage, table, want string }{
			{"DELETE FROM resources WHERE name = 'product/a'", "resources", "product/a missing_resource"},
			{"UPDATE resources SET stock = 9 WHERE name = 'product/a'", "resources", "product/a units_not_conserved"},
			{"UPDATE resources SET stock = 5, sold = 0 WHERE name = 'coupon/c'", "resources", "coupon/c ledger_mismatch"},
			{"DELETE FROM ledger WHERE resource = 'product/a' AND version = 2", "ledger", "product/a ledger_gap"},
			{"UPDATE ledger SET entries = REPLACE(entries, '-2,0,2', '-1,0,1')", "ledger", "product/a ledger_mismatch"},
			{"DELETE FROM orders WHERE id = 'bought'", "orders", "product/a records_mismatch"},
			{`UPDATE orders SET items = '[{"product_id":"a","quantity":4}]' WHERE id = 'bought'`, "orders", "product/a oversold"},
			{`UPDATE orders SET items = '[{"product_id":"a","quantity":2,"returned":3}]' WHERE id = 'bought'`, "orders", "product/a over_returned"},
			{"UPDATE orders SET claim_id = 'claim', coupon_id = 'c' WHERE id = 'bought'", "orders", "coupon/c claim_mismatch"},
			{"DELETE FROM holds", "holds", "product/a hold_mismatch"},
			{"UPDATE holds SET expires_ms = expires_ms + 1", "holds", "coupon/c hold_mismatch"},
			{"UPDATE claims SET status = 'claimed', order_id = NULL", "claims", "coupon/c claim_mismatch"},
			{"UPDATE claims SET user_id = 'thief'", "claims", "coupon/c claim_mismatch"},
			{"INSERT INTO claims (id, coupon_id, user_id, status, created_ms) VALUES ('extra', 'c', 'v', 'claimed', 0)", "claims", "coupon/c records_mismatch"},
			{"UPDATE bookings SET status = 'cancelled' WHERE id = 'first'", "bookings", "calendar/k records_mismatch"},
			{"UPDATE bookings SET slot_id = 'am'", "bookings", "calendar/k overbooked"},
			{"UPDATE bookings SET unique_key = 'ONE'", "bookings", "calendar/k duplicate_key"},
			{"UPDATE bookings SET live_key = NULL", "bookings", "calendar/k key_mismatch"},
			{"UPDATE bookings SET status = 'approved'", "bookings", "calendar/k review_mismatch"},
			{"UPDATE slot_counts SET taken = 0", "slot_counts", "calendar/k slot_count_mismatch"},
			{"UPDATE resources SET settings = '{' WHERE name = 'calendar/k'", "resources", "calendar/k unreadable"},
			{"UPDATE ledger SET entries = '[7]' WHERE resource = 'coupon/c'", "ledger", "coupon/c unreadable"},
			{"UPDATE bookings SET outcome = 'attended', live_key = NULL", "bookings", "calendar/k outcome_mismatch"},
			{"UPDATE bookings SET reviews = '{'", "bookings", "calendar/k unreadable"},
			{"UPDATE orders SET items = '{' WHERE id = 'bought'", "orders", "product/a records_mismatch"},
		} {
			exec(t, s, c.damage)
			violations, err := s.Audit(t.Context())
			must.OK(t, err)
			wanted := func(v stock.Violation) bool { return string(v.Resource)+" "+v.Rule == c.want }
			if !slices.ContainsFunc(violations, wanted) {
				t.Errorf("%s\n got %v\nwant %s", c.damage, violations, c.want)
			}
			for _, v := range violations {
				if strings.ContainsAny(v.Detail, "{}[]") || strings.Contains(v.Detail, "Go ") {
					t.Errorf("%s\n got %q, which is not plain words", c.damage, v.Detail)
				}
			}
			if inPages := auditInPages(t, s); !slices.ContainsFunc(inPages, wanted) && !slices.Contains(onlyInTheWhole, c.damage) {
				t.Errorf("%s\n got %v in pages\nwant %s", c.damage, inPages, c.want)
			}
			exec(t, s, "DELETE FROM "+c.table)
			exec(t, s, "INSERT INTO "+c.table+" SELECT * FROM saved_"+c.table)
			wantCounts(t, s, "a", stock.Counts{Stock: 1, Held: 2, Sold: 2})
			must.Empty(t, "violations in the pages of a sound shop", auditInPages(t, s))
		}
	})
}

// onlyInTheWhole is damage that no resource's own rows lead to, or that they show on another.
var onlyInTheWhole = []string{
	"DELETE FROM resources WHERE name = 'product/a'",
	"UPDATE orders SET claim_id = 'claim', coupon_id = 'c' WHERE id = 'bought'",
	"UPDATE holds SET expires_ms = expires_ms + 1",
	"UPDATE claims SET status = 'claimed', order_id = NULL",
}

func auditInPages(t *testing.T, s *store.Store) (all []stock.Violation) {
	t.Helper()
	for page := (store.Page{Limit: 2}); ; {
		violations, next, err := s.AuditPage(t.Context(), page)
		must.OK(t, err)
		if all, page.Cursor = append(all, violations...), next; next == "" {
			return all
		}
	}
}

func TestDatabaseRefusesASecondLiveBookingWithAKey(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		busyShop(t, s)
		_, err := store.DB(s).ExecContext(t.Context(), "UPDATE bookings SET live_key = 'ONE'")
		must.Fail(t, "giving two live bookings one key", err)
	})
}

func TestOnlyOldAnswersArePrunedAFewAtATime(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 9), buy("a", 1), buy("a", 1), buy("a", 1), buy("a", 1))
		_, err := store.DB(s).ExecContext(t.Context(), "UPDATE answers SET created_ms = created_ms - 2 * 3600000")
		must.OK(t, err)
		recent := request(t, "recent", buy("a", 1))
		must.OK(t, s.Commit(t.Context(), decideRequests(t, s, recent)))

		var cursor stock.Digest
		total, steps := 0, 0
		for ; steps == 0 || cursor != (stock.Digest{}); steps++ {
			var pruned int
			pruned, cursor, err = s.PruneAnswers(t.Context(), time.Hour, cursor, 4)
			must.OK(t, err)
			total += pruned
		}
		if kept := decideRequests(t, s, recent).Loaded.Answers; total != 5 || steps != 2 || len(kept) != 1 {
			t.Errorf("pruned %d in %d steps and kept %d, want 5 in 2 and the recent one", total, steps, len(kept))
		}
	})
}
