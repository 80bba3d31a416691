package check

import "time"

func (h *History) checkShop(r *Report, fault Fault) {
	settled, complete := h.settle(r)
	if !complete {
		return // an unknown outcome would pass for a broken rule
	}
	h.checkRecords(r, settled)
	calls := h.withExpiries(settled)
	for _, res := range h.Resources {
		res.checkUnits(r, settled, h.Records)
		res.checkLimit(r, settled, h.Records)
		res.checkFences(r, fault)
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

// checkLimit counts a record from the answer that made it until its cancel was sent,
// when it was surely live. When a hold expired is not known, so those are left out.
func (res Resource) checkLimit(r *Report, settled []Call, records []Record) {
	if res.Limit == 0 {
		return
	}
	made, cancelled := map[string]time.Time{}, map[string]time.Time{}
	for _, c := range settled {
		if c.Kind.takes() {
			made[c.Record] = c.End
		} else if first, ok := cancelled[c.Record]; c.Kind == Cancel && (!ok || c.Start.Before(first)) {
			cancelled[c.Record] = c.Start
		}
	}
	for _, newest := range records {
		var has int64
		now := made[newest.ID]
		for _, record := range records {
			live := !record.Status.released() || record.Status == Cancelled && cancelled[record.ID].After(now)
			if record.User == newest.User && live && !made[record.ID].After(now) {
				has += record.Units[res.Name]
			}
		}
		if has > res.Limit {
			r.add(LimitPassed, "%s had %d of %s, whose limit is %d", newest.User, has, res.Name, res.Limit)
			return
		}
	}
}

func (res Resource) checkFences(r *Report, fault Fault) {
	if len(res.Takeovers) > 0 && !fault.LowersFences {
		r.add(FenceFell, "%s was taken over with %+v, though the lock store's fences only rose", res.Name, res.Takeovers[0])
	}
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
