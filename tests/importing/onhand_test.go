package importing

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

func onHand(file, asOf string, more ...string) []string {
	return append([]string{file, "--update-stock", "--on-hand", "--as-of", asOf}, more...)
}

func (s *shop) lastEvent() string {
	return must.Get(s.client.Events(s.Context(), inventoryclient.EventQuery{After: inventoryclient.Latest})).NextCursor
}

func TestCountsAllowForWhatHappenedSinceAndApplyOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for _, id := range []string{"paid", "delivered", "lost", "found", "same"} {
		s.create(id, 10)
	}
	paid, lost := s.hold("paid", 4), s.hold("lost", 8)
	asOf := now()
	s.confirm(paid)
	s.confirm(s.hold("delivered", 3))
	s.deliver("delivered", 20)
	s.sell("found")
	file := must.Write(t, "night.csv", "sku,available,on hand\npaid,6,10\ndelivered,9,9\nlost,0,5\nfound,12,12\nsame,10,10\nnew,7,7\n")
	const summary, short = "\n1 created, 5 counted (1 short), 0 stale, 0 in conflict", `shortfall: line 4: "lost" has 3 fewer`

	before := s.lastEvent()
	must.Exit(t, s.command(onHand(file, asOf, "--dry-run")...), 0, summary, short, `"on hand".
count "delivered" as 9 on hand: it has been adjusted since, so only a real run can tell its stock
count "lost" as 5 on hand: from stock 2 to a shortfall of 3
count "found" as 12 on hand: from stock 9 to stock 11
create "new"`)
	must.Equal(t, "the last event after a dry run", s.lastEvent(), before)

	must.Exit(t, s.command(onHand(file, asOf)...), 0, summary, short)
	s.wantStock(map[string]int64{"paid": 6, "delivered": 26, "lost": 0, "found": 11, "same": 10, "new": 7})

	s.cancel(lost)
	s.sell("new")
	s.sell("same")
	before = s.lastEvent()
	s.wantImport(0, "0 created, 6 counted (0 short), 0 stale", onHand(file, asOf)...)
	must.Equal(t, "the last event after a second run", s.lastEvent(), before)
	s.wantCounts("lost", inventoryclient.Counts{Stock: 5})
}

func TestYesterdaysCountIsStaleAfterTodays(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.create("a", 10)
	s.create("b", 10)
	yesterday := now()
	s.create("later", 3)
	s.wantImport(0, "1 counted", onHand(s.save("a,,10\n"), now())...) // though it changes nothing
	must.Exit(t, s.command(onHand(s.save("a,,15\nb,,15\nlater,,15\n"), yesterday)...), 1,
		"1 counted (0 short), 2 stale", `stale: line 2: "a" was counted, set or created after`, `stale: line 4: "later"`)
	s.wantStock(map[string]int64{"a": 10, "b": 15, "later": 3})
}

func TestSalesDuringTheImportOfCountsAreNoConflict(t *testing.T) {
	t.Parallel()
	const products = 501 // for two requests
	s, rows, want := newShop(t), new(strings.Builder), map[string]int64{}
	for i := range int64(products) {
		fmt.Fprintf(rows, "p%d,,%d\n", i, 10+i)
		want[fmt.Sprint("p", i)] = 100 + i
	}
	s.wantImport(0, "501 created", s.save(rows.String()))
	rows.Reset()
	for id, units := range want {
		fmt.Fprintf(rows, "%s,,%d\n", id, units)
	}
	s.beforeWrites(func() { s.sell("p0") })
	s.wantImport(0, "501 counted (0 short), 0 stale, 0 in conflict", onHand(s.save(rows.String()), now())...)
	want["p0"] -= 2
	s.wantStock(want)
}

func TestADryRunDoesNotReadALongLedger(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.create("a", 0)
	deliveries := slices.Repeat([]inventoryclient.AdjustmentLine{{ProductID: "a", Delta: 1}}, 1000)
	for range 5 {
		must.Get(s.client.AdjustMany(t.Context(), inventoryclient.Adjustments{Lines: deliveries}))
	}
	asOf, file := now(), s.save("a,,7\n")
	s.wantImport(0, "from stock 5000 to stock 7", onHand(file, asOf, "--dry-run")...)
	s.sell("a")
	s.wantImport(0, "it has too long a ledger to read", onHand(file, asOf, "--dry-run")...)
}

func TestACountNeedsItsTime(t *testing.T) {
	t.Parallel()
	s := &shop{TB: t} // no server is asked
	file := s.save("a,,1\n")
	s.wantImport(1, "--on-hand needs --as-of", file, "--update-stock", "--on-hand")
	s.wantImport(1, "give --update-stock too", file, "--on-hand", "--as-of", "now")
}
