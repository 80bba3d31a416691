package check

import "slices"

func (h *History) checkShop(r *Report, fault Fault) {
	settled, complete := h.settle(r)
	if !complete {
		return // an unknown outcome would pass for a broken rule
	}
	h.checkRecords(r, settled)
	h.checkRules(r, settled)
	h.checkPauses(r, settled, fault.Pauses)
	calls := h.withExpiries(settled)
	for _, res := range h.Resources {
		res.checkUnits(r, settled, h.Records)
		res.checkFences(r, fault)
		if res.Stampeded {
			h.checkStampede(r, res.supplies(calls)[0])
			continue
		}
		for _, s := range res.supplies(calls) {
			s.check(r)
		}
	}
	h.checkFeed(r, settled, fault.SilentUntil)
}

// checkUnits compares the counts with what clients put in and what records took out.
func (res Resource) checkUnits(r *Report, settled []Call, records []Record) {
	succeeded := map[Kind]int64{}
	for _, c := range settled {
		if c.Outcome == Succeeded {
			succeeded[c.Kind] += c.Units[res.Name]
		}
	}
	putIn, taken := res.Opening+succeeded[Restock], map[Status]int64{}
	for _, record := range records {
		taken[record.Status] += record.kept()[res.Name]
		taken[Sold] += record.WrittenOff[res.Name]
	}
	held, sold := taken[Held], taken[Sold]+taken[Redeemed]+succeeded[Forfeit]
	if held+sold > putIn {
		r.add(Oversold, "%s has given out %d of %d units", res.Name, held+sold, putIn)
	}
	if stock := putIn - held - sold; res.Stock != stock || res.Held != held || res.Sold != sold {
		r.add(NotConserved, "%s has stock %d, held %d and sold %d, but its records make that %d, %d and %d",
			res.Name, res.Stock, res.Held, res.Sold, stock, held, sold)
	}
}

// checkPauses looks at whole keys, since a retry may be given a sale from before the pause.
func (h *History) checkPauses(r *Report, settled []Call, pauses []Pause) {
	for _, pause := range pauses {
		within := func(c Call) bool {
			return (c.Kind.takes() || c.Kind == Retake) && c.Served(h.Hot, pause.From) && c.End.Before(pause.Until)
		}
		if i := slices.IndexFunc(settled, within); i >= 0 {
			r.add(SoldInPause, "%s took units of %s while %s", settled[i].Key, h.Hot, pause.While)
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
