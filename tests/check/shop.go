package check

import (
	"maps"
	"slices"
)

func (h *History) checkShop(r *Report) {
	settled, complete := h.settle(r)
	if !complete {
		return // an unknown outcome would pass for a broken rule
	}
	h.checkRecords(r, settled)
	calls := h.withExpiries(settled)
	for _, res := range h.Resources {
		res.checkUnits(r, settled, h.Records)
		res.checkLimit(r, h.Records)
		res.checkFences(r)
		res.checkTimeline(r, calls)
	}
}

// checkUnits compares the counts with what clients put in and what records took out.
func (res Resource) checkUnits(r *Report, settled []Call, records []Record) {
	putIn := res.Opening
	for _, c := range settled {
		if c.Kind == Restock && c.Outcome == Succeeded {
			putIn += c.Units[res.Name]
		}
	}
	taken := map[Status]int64{}
	for _, record := range records {
		taken[record.Status] += record.Units[res.Name]
	}
	held, sold := taken[Held], taken[Sold]
	if held+sold > putIn {
		r.add(Oversold, "%s has given out %d of %d units", res.Name, held+sold, putIn)
	}
	if stock := putIn - held - sold; res.Stock != stock || res.Held != held || res.Sold != sold {
		r.add(NotConserved, "%s has stock %d, held %d and sold %d, but its records make that %d, %d and %d",
			res.Name, res.Stock, res.Held, res.Sold, stock, held, sold)
	}
}

func (res Resource) checkLimit(r *Report, records []Record) {
	if res.Limit == 0 {
		return
	}
	has := map[string]int64{}
	for _, record := range records {
		if !record.Status.released() {
			has[record.User] += record.Units[res.Name]
		}
	}
	for _, user := range slices.Sorted(maps.Keys(has)) {
		if has[user] > res.Limit {
			r.add(LimitPassed, "%s has %d of %s, whose limit is %d", user, has[user], res.Name, res.Limit)
		}
	}
}

func (res Resource) checkFences(r *Report) {
	var floor int64
	takeovers := res.Takeovers
	for _, e := range res.Ledger {
		for len(takeovers) > 0 && takeovers[0].AfterVersion < e.Version {
			floor, takeovers = takeovers[0].Fence, takeovers[1:]
		}
		if e.Fence == 0 {
			continue
		}
		if e.Fence < floor {
			r.add(FenceFell, "%s accepted version %d under fence %d, after %d", res.Name, e.Version, e.Fence, floor)
		}
		floor = e.Fence
	}
}
