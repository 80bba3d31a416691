package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const leastSuccesses = 50

// A sample is a sort of answer. It is a success unless it has a code, and to any call unless it has a kind.
type sample struct {
	kind Kind
	code string
}

func (s sample) is(c Call) bool {
	return c.Final() && c.Code == s.code && c.Kind == cmp.Or(s.kind, c.Kind)
}

func (s sample) String() string {
	if s.code == "" {
		return "a successful " + string(s.kind)
	}
	return fmt.Sprintf("a %s that is refused with %s", cmp.Or(s.kind, "call"), s.code)
}

var (
	basicAnswers = []sample{
		{Order, ""},
		{Hold, ""},
		{Claim, ""},
		{Book, ""},
		{Confirm, ""},
		{Cancel, ""},
		{Restock, ""},
		{"", "sold_out"},
		{"", "limit_reached"},
	}
	lifecycleAnswers = []sample{
		{Redeem, ""},
		{Revoke, ""},
		{Forfeit, ""},
		{Reschedule, ""},
		{Complete, ""},
		{Redeem, "claim_expired"},
		{Reschedule, "sold_out"},
		{Reschedule, "too_soon"},
		{Cancel, "too_late"},
		{Review, "invalid_state"},
	}
)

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
	wanted := basicAnswers
	if !h.Basic {
		wanted = slices.Concat(wanted, lifecycleAnswers)
	}
	for _, want := range wanted {
		if lacks(want.is) {
			return want.String()
		}
	}
	if lacks(func(c Call) bool { return c.Status == Expired }) {
		return "an expired hold"
	}
	if !h.Basic && !h.retookAnExpiredHold() {
		return "a retake of a hold that had expired"
	}
	return ""
}

func (h *History) retookAnExpiredHold() bool {
	expired := map[string]bool{}
	for _, c := range h.Calls {
		if c.Code == "hold_expired" {
			expired[c.Subject] = true
		}
	}
	return slices.ContainsFunc(h.Calls, func(c Call) bool { return c.Kind == Retake && expired[c.Record] })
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

func (h *History) checkSeamless(r *Report) {
	for _, c := range h.Calls {
		if !c.Final() {
			r.add(RequestFailed, "%s got %s", c.Key, c.Code)
		}
	}
}
