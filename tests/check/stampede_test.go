package check

import (
	"fmt"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestAStampedesRefusalMustOverlapAnEmptyShelf(t *testing.T) {
	type call struct{ start, end, change int } // no change is a refusal
	for name, c := range map[string]struct {
		calls []call // on one unit, in the order of their versions
		want  Rule
	}{
		"refused between a sale and a restock": {calls: []call{{0, 1, -1}, {2, 3, 0}, {4, 5, 1}}},
		"answered long after the restock":      {calls: []call{{0, 1, -1}, {2, 9, 0}, {4, 5, 1}}},
		"refused at the second sell-out":       {calls: []call{{0, 1, -1}, {2, 3, 1}, {4, 9, 0}, {6, 7, -1}}},
		"refused before the sale":              {[]call{{0, 1, 0}, {2, 3, -1}}, FalseSoldOut},
		"refused after the restock":            {[]call{{0, 1, -1}, {2, 3, 1}, {4, 5, 0}}, FalseSoldOut},
		"refused between two sell-outs":        {[]call{{0, 1, -1}, {2, 3, 1}, {4, 5, 0}, {6, 7, -1}}, FalseSoldOut},
		"refused after a slow restock sold":    {[]call{{0, 1, -1}, {2, 9, 2}, {3, 4, -1}, {5, 6, 0}}, FalseSoldOut},
		"sold from an empty shelf":             {[]call{{0, 1, -1}, {2, 3, -1}, {4, 5, 1}}, Oversold},
		"sold before its restock was sent":     {[]call{{0, 1, -1}, {4, 5, 1}, {2, 3, -1}}, OutOfOrder},
	} {
		h := History{Feed: Feed{Followed: []Event{{Subject: "rare", Tallies: map[string]Tally{rare: {Version: 1}}}}}}
		for i, made := range c.calls {
			key, version := fmt.Sprint("call", i), int64(i+2)
			next := Call{Key: key, Kind: Order, Units: Units{rare: 1}, Start: at(made.start), End: at(made.end), Answer: soldOut}
			if made.change > 0 {
				next.Kind, next.Units[rare], next.Answer = Restock, int64(made.change), Answer{Outcome: Succeeded, Record: "rare", Value: version}
			} else if made.change < 0 {
				next.Answer = done(key, Sold)
				h.Feed.Followed = append(h.Feed.Followed, Event{Subject: key, Tallies: map[string]Tally{rare: {Version: version}}})
			}
			h.Calls = append(h.Calls, next)
		}
		var r Report
		h.checkStampede(&r, Resource{Name: rare, Opening: 1}.stock(h.Calls))
		var got Rule
		for _, v := range r.Violations {
			got = v.Rule
		}
		must.Equal(t, name, got, c.want)
	}
}

func TestASeamlessRoundHasNoFailedRequest(t *testing.T) {
	for _, answer := range []Answer{busy, unknown} {
		r := goodShop()
		r.Calls = r.Calls[:0]
		r.call("refused", Order, Units{rare: 1}, soldOut)
		r.Seamless = true
		must.Equal(t, "a refusal is a failure", r.Check(r.Fault).Broke(RequestFailed), false)
		r.call("failed", Order, Units{hot: 1}, answer)
		must.Equal(t, fmt.Sprint(answer, " is a failure"), r.Check(r.Fault).Broke(RequestFailed), true)
	}
}
