package check

import (
	"fmt"
	"slices"
	"time"
)

const leastSuccesses = 50

// Lacks names something that the calls must have before a clean report means
// anything. It is empty if they have it all.
func (h *History) Lacks() string {
	if n := h.count(Succeeded); n < leastSuccesses {
		return fmt.Sprintf("%d of %d successes", leastSuccesses-n, leastSuccesses)
	}
	if h.Calls[0].Kind == Increment {
		return ""
	}
	lacks := func(match func(Call) bool) bool { return !slices.ContainsFunc(h.Calls, match) }
	for _, kind := range []Kind{Order, Hold, Claim, Book, Confirm, Cancel, Restock} {
		if lacks(func(c Call) bool { return c.Kind == kind && c.Outcome == Succeeded }) {
			return "a successful " + string(kind)
		}
	}
	for _, code := range []string{"sold_out", "limit_reached"} {
		if lacks(func(c Call) bool { return c.Code == code }) {
			return "a refusal with " + code
		}
	}
	if lacks(func(c Call) bool { return c.Status == Expired }) {
		return "an expired hold"
	}
	return ""
}

func (h *History) checkRecovery(r *Report, want Recovery) {
	var waits []time.Duration
	for _, c := range h.Calls {
		if c.Served(h.Hot, want.From) {
			waits = append(waits, c.End.Sub(want.From))
		}
	}
	if len(waits) == 0 {
		r.add(NoRecovery, "%s served no call after the fault", h.Hot)
		return
	}
	took := slices.Min(waits)
	r.Recovery = max(r.Recovery, took)
	if want.Within > 0 && took > want.Within {
		r.add(NoRecovery, "%s took %v to serve a call, more than %v", h.Hot, took, want.Within)
	}
}

func (h *History) checkLatency(r *Report, bound time.Duration) {
	for _, c := range h.Calls {
		if took := c.End.Sub(c.Start); bound > 0 && took > bound {
			r.add(SlowAnswer, "%s took %v, more than %v", c.Key, took, bound)
		}
	}
}
