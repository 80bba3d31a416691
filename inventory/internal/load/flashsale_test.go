package load

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

func TestOnlyBooksThatMatchTheBuyersPass(t *testing.T) {
	type books = inventoryclient.Counts
	for _, c := range []struct {
		told    Counts
		books   books
		want    Verdict
		finding string
	}{
		{Counts{Sold: 4}, books{Stock: 6, Sold: 4}, Consistent, ""},
		{Counts{Sold: 10, Refused: 5}, books{Sold: 10}, Consistent, ""},
		{Counts{Sold: 4, Failed: 2}, books{Stock: 6, Sold: 4}, Consistent, ""},
		{Counts{Sold: 4, Failed: 2}, books{Stock: 4, Sold: 6}, Consistent, ""},
		{Counts{Sold: 11}, books{Sold: 10}, Oversold, "is oversold"},
		{Counts{Sold: 10, Failed: 1}, books{Stock: -1, Sold: 11}, Oversold, "is oversold"},
		{Counts{Sold: 4}, books{Stock: 7, Sold: 4}, Inconsistent, "does not add up"},
		{Counts{Sold: 4, Failed: 2}, books{Stock: 7, Sold: 3}, Inconsistent, "lost sales"},
		{Counts{Sold: 4, Failed: 2}, books{Stock: 3, Sold: 7}, Inconsistent, "no buyer made"},
		{Counts{Sold: 9, Refused: 1}, books{Sold: 10}, Inconsistent, "no buyer made"},
		{Counts{Sold: 9, Refused: 1}, books{Stock: 1, Sold: 9}, Inconsistent, "called sold out"},
		{Counts{Failed: 3}, books{Stock: 10}, Inconclusive, ""},
	} {
		alone := func(b books) account { return account{Goods: inventoryclient.Goods{Counts: b}, lowest: b.Stock} }
		got, findings := judge(10, []Counts{{}, c.told}, []account{alone(books{Stock: 10}), alone(c.books)})
		if text := strings.Join(findings, ""); got != c.want || !strings.Contains(text, c.finding) || (text == "") != (c.finding == "") {
			t.Errorf("told %v, with books %+v: got %s %q, want %s %q", c.told, c.books, got, findings, c.want, c.finding)
		}
	}
}

func TestWhatOthersDidIsNoFaultAndHidesNone(t *testing.T) {
	type books = inventoryclient.Counts
	restock, purchase := books{Stock: 5}, books{Stock: -1, Sold: 1}
	for _, c := range []struct {
		name          string
		told          Counts
		books, others books
		lowest        int64
		want          Verdict
	}{
		{"a restock is sold", Counts{Sold: 15, Refused: 1}, books{Sold: 15}, restock, 0, Consistent},
		{"a restock follows the refusals", Counts{Sold: 10, Refused: 1}, books{Stock: 5, Sold: 10}, restock, 0, Consistent},
		{"a count finds too few", Counts{Sold: 4, Refused: 1}, books{Held: 2, Sold: 4, Shortfall: 2}, books{Stock: -6, Held: 2, Shortfall: 2}, 0, Consistent},
		{"more than the restock is sold", Counts{Sold: 16}, books{Sold: 15}, restock, 0, Oversold},
		{"a restock is sold before it comes", Counts{Sold: 12}, books{Stock: 3, Sold: 12}, restock, -2, Oversold},
		{"another's unit is sold again", Counts{Sold: 10}, books{Sold: 10}, purchase, 0, Oversold},
		{"a restock is lost", Counts{Sold: 4}, books{Stock: 6, Sold: 4}, restock, 6, Inconsistent},
		{"another's order stands in for a lost one", Counts{Sold: 4}, books{Stock: 6, Sold: 4}, purchase, 6, Inconsistent},
		{"it never ran out", Counts{Sold: 9, Refused: 1}, books{Stock: 6, Sold: 9}, restock, 1, Inconsistent},
		{"a shortfall has no cause", Counts{Sold: 10}, books{Sold: 10, Shortfall: 1}, books{}, 0, Inconsistent},
	} {
		got, findings := judge(10, []Counts{c.told}, []account{{inventoryclient.Goods{Counts: c.books}, c.others, c.lowest}})
		if got != c.want {
			t.Errorf("%s: got %s %q, want %s", c.name, got, findings, c.want)
		}
	}
}

func TestRatesCountNeitherRefusalsNorLateAnswersAsSales(t *testing.T) {
	tally := newTally(1)
	for _, r := range slices.Concat(slices.Repeat([]result{{}}, 6), []result{{refused: true}, {failure: "503 busy", retries: 3}}) {
		tally.add(0, r, time.Millisecond, true)
	}
	tally.add(0, result{}, 2*time.Millisecond, false)
	got := tally.report(5*time.Second, 2*time.Second)
	if got.Counts != (Counts{Total: 9, Sold: 7, Refused: 1, Failed: 1}) || got.OrdersPerSecond != 3 || got.RefusalsPerSecond != 0.5 ||
		got.Retries != 3 || got.Failures["503 busy"] != 1 || got.Latency.P50 != 1 || got.Latency.Max != 2 {
		t.Errorf("got\n%v", got)
	}
}

func TestSkewSharesOutTheBuyers(t *testing.T) {
	const buyers = 100_000
	for skew, want := range map[float64][]float64{0: {1. / 3, 1. / 3, 1. / 3}, 1: {6. / 11, 3. / 11, 2. / 11}} {
		got, demand := make([]float64, 3), newDemand(3, skew)
		for range buyers {
			got[demand.pick()] += 1.0 / buyers
		}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 0.02 }) { // over 12 deviations
			t.Errorf("skew %v: got %.3f, want %.3f", skew, got, want)
		}
	}
}
