package check

import (
	"cmp"
	"slices"
	"time"
)

// checkStampede is [supply.check] for stock that a crowd orders one unit at a time. Too many of
// its calls overlap for a search, so the sales and restocks are taken in the order of their
// versions. That order is only a proposal: it must agree with the clock, and explain every answer.
func (h *History) checkStampede(r *Report, s *supply) {
	sold := map[string]int64{}
	for _, e := range h.Feed.Followed {
		sold[e.Subject] = cmp.Or(sold[e.Subject], e.Tallies[s.name].Version)
	}
	version := func(s step) int64 { return cmp.Or(s.Value, sold[s.Record]) }
	var changes, refusals []step
	for _, next := range s.steps {
		if next.refused {
			refusals = append(refusals, next)
		} else {
			changes = append(changes, next)
		}
	}
	slices.SortFunc(changes, func(a, b step) int { return cmp.Compare(version(a), version(b)) })
	slices.SortFunc(refusals, func(a, b step) int { return a.Start.Compare(b.Start) })

	left, now := s.opening, time.Time{}
	for _, next := range interleave(s.opening, changes, refusals) {
		if next.Start.After(now) {
			now = next.Start
		}
		switch late := next.End.Before(now); {
		case next.refused && (late || left > 0):
			r.add(FalseSoldOut, "%s refused %s at a time when it had the units", s.name, next.Key)
		case next.refused:
		case late:
			r.add(OutOfOrder, "%s gave %s a higher version than a call that began after its answer", s.name, next.Key)
			return
		case left+next.change < 0:
			r.add(Oversold, "%s gave %s a unit at a time when it had none", s.name, next.Key)
			return
		default:
			left += next.change
		}
	}
}

// interleave puts each refusal at the first place where the stock is empty, and no later change
// was answered before the refusal was asked for. If any place explains it, that one does.
func interleave(left int64, changes, refusals []step) (all []step) {
	for i, change := range changes {
		if left == 0 {
			until := slices.MinFunc(changes[i:], func(a, b step) int { return a.End.Compare(b.End) }).End
			for len(refusals) > 0 && !refusals[0].Start.After(until) {
				all, refusals = append(all, refusals[0]), refusals[1:]
			}
		}
		all, left = append(all, change), left+change.change
	}
	return append(all, refusals...)
}
