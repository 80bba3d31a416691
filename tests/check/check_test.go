package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

const hot, rare, rationed, coupon, calendar = "product/hot", "product/rare", "product/rationed", "coupon/c", "calendar/c"

func at(second int) time.Time { return time.Unix(int64(second), 0).UTC() }

// A round is a history under construction.
type round struct {
	History
	Fault
}

// call adds one that lasts a second, and begins a second after the last has ended.
func (r *round) call(key string, kind Kind, units Units, answer Answer) {
	now := 2 * len(r.Calls)
	r.Calls = append(r.Calls, Call{Key: key, Kind: kind, User: cmp.Or(answer.Record, key), Units: units, Start: at(now), End: at(now + 1), Answer: answer})
}

// take adds a successful call, and its record. The key names that and its user too.
func (r *round) take(key string, kind Kind, units Units, first, last Status) {
	r.call(key, kind, units, done(key, first))
	r.Records = append(r.Records, Record{ID: key, User: key, Status: last, Units: units})
	if units[calendar] > 0 {
		r.key(key).To, r.key(key).Slot, r.record(key).Slot = "am", "am", "am"
	}
}

// give makes a record, and the calls that were answered with it, another user's.
func (r *round) give(id, user string) {
	r.record(id).User = user
	for i, c := range r.Calls {
		if c.Record == id {
			r.Calls[i].User = user
		}
	}
}

func (r *round) key(key string) *Call {
	return &r.Calls[slices.IndexFunc(r.Calls, func(c Call) bool { return c.Key == key })]
}

func (r *round) record(id string) *Record {
	return &r.Records[slices.IndexFunc(r.Records, func(rec Record) bool { return rec.ID == id })]
}

func (r *round) resource(name string) *Resource {
	return &r.Resources[slices.IndexFunc(r.Resources, func(res Resource) bool { return res.Name == name })]
}

func done(record string, status Status) Answer {
	return Answer{Outcome: Succeeded, Record: record, Status: status}
}

var (
	soldOut = Answer{Outcome: Refused, Code: "sold_out", SoldOut: []string{rare}}
	atLimit = Answer{Outcome: Refused, Code: "limit_reached"}
	busy    = Answer{Outcome: Refused, Code: "busy"}
	unknown = Answer{Outcome: Unknown}
)

// goodShop has no events, as if the release had served it. See [goodFeed].
func goodShop() *round {
	r := &round{History{Hot: hot, Basic: true}, Fault{Hit: true, LowersFences: true, Recoveries: []Recovery{{at(99), 2 * time.Second}}, AnswerWithin: time.Second}}
	r.SilentUntil = at(1_000_000)
	r.take("lapsed", Hold, Units{rare: 1}, Held, Expired)
	r.call("too-late", Order, Units{rare: 1}, soldOut)
	r.take("after-expiry", Order, Units{rare: 1, hot: 1}, Sold, Sold)
	r.call("cancel", Cancel, Units{rare: 1}, done("lapsed", Expired))
	r.call("restock", Restock, Units{rare: 2}, Answer{Outcome: Succeeded, Value: 5})
	r.call("retried", Hold, Units{rare: 1}, unknown)
	r.call("explained-by-the-unknown", Order, Units{rare: 2}, soldOut)
	r.take("retried", Hold, Units{rare: 1}, Held, Sold)
	r.call("confirm", Confirm, Units{rare: 1}, done("retried", Sold))
	r.call("turned-away", Order, Units{hot: 1}, busy)
	r.take("ann", Claim, Units{coupon: 1}, Sold, Sold)
	r.take("bob", Claim, Units{coupon: 1}, Sold, Sold)
	r.call("ann-again", Claim, Units{coupon: 1}, atLimit)
	r.key("ann-again").User = "ann"
	r.take("visit", Book, Units{calendar: 1}, Held, Held)
	for i := range leastSuccesses {
		r.take(fmt.Sprint("order", i), Order, Units{hot: 1}, Sold, Sold)
	}
	r.take("dee", Order, Units{rationed: 3}, Sold, Cancelled)
	r.call("return", Return, Units{rationed: 1}, done("dee", Sold))
	r.call("write-off", WriteOff, Units{rationed: 1}, done("dee", Sold))
	r.take("dee-again", Order, Units{rationed: 2}, Sold, Sold)
	r.call("dee-greedy", Order, Units{rationed: 1}, atLimit)
	r.call("refund", Cancel, Units{rationed: 1}, done("dee", Cancelled))
	r.record("dee").Returned, r.record("dee").WrittenOff = Units{rationed: 1}, Units{rationed: 1}
	r.give("dee-again", "dee")
	r.key("dee-greedy").User = "dee"
	r.Resources = []Resource{
		{Name: rationed, Opening: 9, Limit: 3, Stock: 6, Sold: 3, Version: 5},
		{
			Name: hot, Opening: 100, Stock: 49, Sold: 51, Version: 52,
			Ledger: []Entry{{1, 7}, {2, 9}, {3, 0}, {4, 9}, {5, 3}, {6, 4}}, Takeovers: []Takeover{{AfterVersion: 4, Fence: 2}},
		},
		{Name: rare, Opening: 1, Stock: 1, Sold: 2, Version: 7},
		{Name: coupon, Opening: 5, Limit: 1, Stock: 3, Sold: 2, Version: 3},
		{Name: calendar, Opening: 1, Slots: []string{"am"}, Held: 1},
	}
	return r
}

func goodCounter() *round {
	r := &round{History{Hot: hot, Counter: new(int64(leastSuccesses))}, Fault{Hit: true}}
	for i := range int64(leastSuccesses) {
		r.call(fmt.Sprint("add", i), Increment, Units{hot: 1}, Answer{Outcome: Succeeded, Value: i + 1})
	}
	r.call("stale", Increment, Units{hot: 1}, Answer{Outcome: Refused, Code: "stale"})
	r.call("cut-off", Increment, Units{hot: 1}, unknown)
	return r
}

// A flaw spoils a good round, so that it breaks these rules and no others.
type flaw struct {
	name  string
	spoil func(*round)
	want  []Rule
}

func testFlaws(t *testing.T, good func() *round, flaws []flaw) {
	for _, f := range flaws {
		t.Run(f.name, func(t *testing.T) {
			r := good()
			f.spoil(r)
			report := r.Check(r.Fault)
			var got []Rule
			for _, v := range report.Violations {
				got = append(got, v.Rule)
			}
			if !slices.Equal(slices.Compact(got), f.want) {
				t.Errorf("got %q, want %q", report.Violations, f.want)
			}
		})
	}
}

func TestEachFlawOfAShopIsRejectedByName(t *testing.T) {
	testFlaws(t, goodShop, []flaw{
		{"none", func(*round) {}, nil},
		{"none, though a hold expired unseen", func(r *round) {
			r.take("abandoned", Hold, Units{rare: 1}, Held, Expired)
			r.key("abandoned").Start, r.key("abandoned").End = at(0), at(1)
		}, nil},
		{"a decrement is lost", func(r *round) { r.resource(hot).Stock++; r.resource(hot).Sold-- }, []Rule{NotConserved}},
		{"a restock is lost", func(r *round) { r.resource(rare).Stock-- }, []Rule{NotConserved}},
		{"held units are never freed", func(r *round) { r.resource(rare).Held++ }, []Rule{NotConserved}},
		{"a place is given twice", func(r *round) {
			r.take("second-visit", Book, Units{calendar: 1}, Held, Held)
			r.resource(calendar).Stock, r.resource(calendar).Held = -1, 2
		}, []Rule{Oversold}},
		{"an unacknowledged order takes more than there is", func(r *round) {
			r.Records = append(r.Records, Record{ID: "extra", Status: Sold, Units: Units{rare: 2}})
		}, []Rule{PhantomOrder, Oversold, NotConserved}},
		{"a sale comes before its restock", func(r *round) { r.key("restock").Start, r.key("restock").End = at(50), at(51) }, []Rule{Oversold}},
		{"a user claims twice", func(r *round) { r.give("bob", "ann") }, []Rule{LimitPassed}},
		{"a user is over the limit until a cancel", func(r *round) {
			r.take("brief", Hold, Units{coupon: 1}, Held, Cancelled)
			r.call("undo", Cancel, Units{coupon: 1}, done("brief", Cancelled))
			r.give("brief", "ann")
		}, []Rule{LimitPassed}},
		{"none, though a user takes again after a cancel", func(r *round) {
			for _, key := range []string{"first", "second"} {
				r.take(key, Hold, Units{coupon: 1}, Held, Cancelled)
				r.call("undo-"+key, Cancel, Units{coupon: 1}, done(key, Cancelled))
				r.give(key, "cy")
			}
		}, nil},
		{"a user buys before the return that makes room", func(r *round) {
			r.key("write-off").Start, r.key("write-off").End = r.key("refund").Start, r.key("refund").End
		}, []Rule{LimitPassed}},
		{"a cancel does not free the limit", func(r *round) {
			r.key("dee-greedy").Start, r.key("dee-greedy").End = at(999), at(1000)
		}, []Rule{FalseLimit}},
		{"a user is refused for another's claim", func(r *round) { r.key("ann-again").User = "cy" }, []Rule{FalseLimit}},
		{"an order is stored for another user", func(r *round) { r.record("bob").User = "ann" }, []Rule{LostOrder}},
		{"a return is missing", func(r *round) { r.call("gone", Return, Units{hot: 1}, done("order1", Sold)) }, []Rule{LostOrder}},
		{"a write-off goes back on sale", func(r *round) { r.resource(rationed).Stock++; r.resource(rationed).Sold-- }, []Rule{NotConserved}},
		{"a sale is cancelled unasked", func(r *round) {
			r.record("order1").Status = Cancelled
			r.resource(hot).Stock, r.resource(hot).Sold = 50, 50
		}, []Rule{LostOrder}},
		{"an order is not found", func(r *round) {
			r.call("pay", Confirm, Units{hot: 1}, Answer{Outcome: Refused, Code: "not_found"})
		}, []Rule{FalseNotFound}},
		{"a sale goes through a pause", func(r *round) { r.Pauses = []Pause{{From: at(99), Until: at(102)}} }, []Rule{SoldInPause}},
		{"none, though a sale overlaps a pause", func(r *round) { r.Pauses = []Pause{{From: at(101), Until: at(103)}} }, nil},
		{"none, though a sale is replayed in a pause", func(r *round) {
			r.call("order1", Order, Units{hot: 1}, done("order1", Sold))
			r.Pauses = []Pause{{From: r.key("refund").End, Until: at(1000)}}
		}, nil},
		{"an order is missing", func(r *round) { r.call("gone", Order, Units{hot: 1}, done("gone", Sold)) }, []Rule{LostOrder}},
		{"an order lacks a line", func(r *round) { r.key("order1").Units = Units{hot: 1, coupon: 1} }, []Rule{LostOrder}},
		{"a confirmed hold expires", func(r *round) {
			r.record("retried").Status = Expired
			r.resource(rare).Stock, r.resource(rare).Sold = 2, 1
		}, []Rule{LostOrder}},
		{"two keys share an order", func(r *round) { r.call("other", Order, Units{hot: 1}, done("order1", Sold)) }, []Rule{LostOrder}},
		{"a refused order exists", func(r *round) { r.key("order1").Answer = busy }, []Rule{PhantomOrder}},
		{"a retry makes a second order", func(r *round) { r.key("order2").Key, r.key("order1").Answer = "order1", unknown }, []Rule{PhantomOrder}},
		{"a refused key later succeeds", func(r *round) { r.call("too-late", Order, Units{rare: 1}, done("late", Sold)) }, []Rule{TwoAnswers}},
		{"sold out with a unit left", func(r *round) { r.call("wronged", Order, Units{rare: 1}, soldOut) }, []Rule{FalseSoldOut}},
		{"sold out after a hold was seen to expire", func(r *round) {
			r.key("cancel").Start, r.key("cancel").End = at(1), at(1)
		}, []Rule{FalseSoldOut}},
		{"a fence falls with no takeover", func(r *round) { r.resource(hot).Takeovers = nil }, []Rule{FenceFell}},
		{"a stale holder records a takeover", func(r *round) { r.LowersFences = false }, []Rule{FenceFell}},
		{"a fence falls before the takeover", func(r *round) { r.resource(hot).Takeovers[0].AfterVersion++ }, []Rule{FenceFell}},
		{"a fence falls below the takeover's", func(r *round) { r.resource(hot).Ledger[4].Fence = 1 }, []Rule{FenceFell}},
		{"a fence falls across a write without a lock", func(r *round) { r.resource(hot).Ledger[3].Fence = 8 }, []Rule{FenceFell}},
		{"sales never resume", func(r *round) { r.Recoveries[0].From = at(1000) }, []Rule{NoRecovery}},
		{"sales resume late", func(r *round) { r.Recoveries[0].From = at(5) }, []Rule{NoRecovery}},
		{"a recovery is late, though not the slowest", func(r *round) {
			r.Recoveries = []Recovery{{at(5), time.Minute}, {at(99), time.Second}}
		}, []Rule{NoRecovery}},
		{"a key is never settled", func(r *round) { r.key("order1").Answer = unknown }, []Rule{NoRecovery}},
		{"a refusal is slow", func(r *round) { r.key("turned-away").End = at(1000) }, []Rule{SlowAnswer}},
		{"the fault misses", func(r *round) { r.Hit = false }, []Rule{FaultMissed}},
		{"no limit is reached", func(r *round) { r.key("ann-again").Answer, r.key("dee-greedy").Answer = busy, busy }, []Rule{ThinTraffic}},
		{"the only confirm is refused, and applies", func(r *round) { r.key("confirm").Answer = busy }, []Rule{ThinTraffic, PhantomOrder}},
		{"nothing happens", func(r *round) { r.History = History{} }, []Rule{ThinTraffic, NoRecovery, TimedOut}},
		{"the final state is missing", func(r *round) { r.Resources, r.Records = nil, nil }, []Rule{TimedOut}},
	})
}

func TestEachFlawOfACounterIsRejectedByName(t *testing.T) {
	testFlaws(t, goodCounter, []flaw{
		{"none", func(*round) {}, nil},
		{"none, though the unknown increment applied", func(r *round) { *r.Counter++ }, nil},
		{"the counter is short", func(r *round) { *r.Counter-- }, []Rule{LostUpdate}},
		{"two holders write one value", func(r *round) { r.key("add1").Value = 1 }, []Rule{LostUpdate}},
		{"a refused increment applied", func(r *round) { *r.Counter += 2 }, []Rule{NotConserved}},
		{"few calls succeed", func(r *round) { r.key("add1").Answer = unknown }, []Rule{ThinTraffic}},
	})
}

func TestASearchThatTimesOutFailsTheRound(t *testing.T) {
	defer func(old time.Duration) { searchTimeout = old }(searchTimeout)
	searchTimeout = 50 * time.Millisecond

	// No order of these explains the refusal, and there are 2^50 sets of them to try.
	r := goodShop()
	r.call("wronged", Order, Units{hot: 1}, Answer{Outcome: Refused, Code: "sold_out", SoldOut: []string{hot}})
	for i := range r.Calls {
		r.Calls[i].Start, r.Calls[i].End = at(100), at(101)
	}
	if report := r.Check(r.Fault); !report.Broke(TimedOut) {
		t.Errorf("got %q, want %q", report.Violations, TimedOut)
	}
}

func TestTheReportCountsCallsAndTimesRecovery(t *testing.T) {
	r := goodShop()
	must.Match(t, "the report", r.Check(r.Fault), Report{Operations: 70, Unknown: 1, Recovery: 2 * time.Second})
}

func TestASavedHistoryReadsBackAndHasPictures(t *testing.T) {
	r, dir := goodShop(), filepath.Join(t.TempDir(), "round")
	must.OK(t, r.Save(dir))
	var saved History
	must.OK(t, json.Unmarshal([]byte(must.Read(t, filepath.Join(dir, "history.json"))), &saved))
	must.Match(t, "the saved history", saved, r.History)
	if want := "too-late order -1 sold_out"; !strings.Contains(must.Read(t, filepath.Join(dir, "product-rare.html")), want) {
		t.Errorf("the picture does not show %q", want)
	}
}
