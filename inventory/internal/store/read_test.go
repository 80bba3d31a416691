package store_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func TestOrdersCountInTheSecondOfTheirID(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		run(t, s, create("a", 10))
		for _, offset := range []int64{-1, 0, 999, 1000, 11_999, 12_000} {
			order, ms := buy("a", 1), fmt.Sprintf("%012x", start.UnixMilli()+offset)
			order.ID = ms[:8] + "-" + ms[8:] + order.ID[13:]
			run(t, s, order)
		}
		got, err := s.OrdersBySecond(t.Context(), start, 12)
		if want := []int64{0: 2, 1: 1, 11: 1}; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v (%v), want %v", got, err, want)
		}
	})
}

func TestAPrefixIsTakenLiterally(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("A", 1), create("a", 1), create("a%", 1), create("ab", 1), create("a😀", 1), create("b", 1), create("茶壶", 1))
		for prefix, want := range map[string]string{"a": "a a% ab a😀", "a%": "a%", "_": "", "茶": "茶壶", "": "A a a% ab a😀 b 茶壶"} {
			got := walk(t, func(p store.Page) ([]stock.Goods, string, error) {
				return s.ListGoods(t.Context(), stock.KindProduct, store.ResourceFilter{Prefix: prefix}, p)
			}, func(g stock.Goods) string { return g.ID })
			must.Equal(t, fmt.Sprintf("prefix %q", prefix), got, want)
		}
	})
}
