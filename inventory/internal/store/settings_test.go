package store_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func TestNewerSettingsAreKeptApartWithThoseOfALaterRelease(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		const first = `{"name":"","published":true,"per_user_limit":1}`
		redeemUntil := func(at time.Time, want string) {
			t.Helper()
			run(t, s, stock.EditGoods{Resource: "coupon/c", RedeemUntil: &at})
			must.Equal(t, "settings", queryText(t, s, "SELECT settings FROM resources"), first)
			must.Equal(t, "newer_settings", queryText(t, s, "SELECT COALESCE(newer_settings, 'NULL') FROM resources"), want)
		}
		at := time.Date(2031, 2, 3, 0, 0, 0, 0, time.UTC)
		run(t, s, createCoupon("c", 1, 1))
		redeemUntil(at, `{"redeem_until":"2031-02-03T00:00:00Z"}`)
		redeemUntil(time.Time{}, "NULL")

		exec(t, s, `UPDATE resources SET newer_settings = '{"later":1}'`)
		redeemUntil(at, `{"later":1,"redeem_until":"2031-02-03T00:00:00Z"}`)
		redeemUntil(time.Time{}, `{"later":1}`)
	})
}
