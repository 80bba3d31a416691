package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// searchTimeout bounds one search, whose cost doubles with each call that overlaps.
var searchTimeout = 20 * time.Second

// A step is a call as one resource sees it.
type step struct {
	Call
	change  int64 // to the stock
	soldOut bool  // the change was refused for want of stock
}

// model is a stock that gives out the units that it has, and no others.
func (res Resource) model() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return res.Opening },
		Step: func(state, input, _ any) (bool, any) {
			stock, _ := state.(int64)
			s, _ := input.(step)
			if s.soldOut {
				return stock+s.change < 0, stock
			}
			return stock+s.change >= 0, stock + s.change
		},
		DescribeOperation: func(input, _ any) string {
			s, _ := input.(step)
			return fmt.Sprintf("%s %s %+d %s", s.Key, s.Kind, s.change, s.Code)
		},
	}
}

// withExpiries adds a call for each hold that expired, which no client sees happen.
// It lasts from the hold until a cancel found it expired, and replaces that cancel.
func (h *History) withExpiries(settled []Call) (calls []Call) {
	overBy := map[string]time.Time{}
	for _, record := range h.Records {
		if record.Status == Expired {
			overBy[record.ID] = time.Now()
		}
	}
	for _, c := range settled {
		if c.Status == Expired {
			overBy[c.Record] = c.End
		} else {
			calls = append(calls, c)
		}
	}
	for _, c := range settled {
		if end, ok := overBy[c.Record]; ok && c.Kind == Hold {
			c.Kind, c.End, c.Code = Cancel, end, "by expiry"
			calls = append(calls, c)
		}
	}
	return calls
}

// timeline returns the calls that changed the stock and, if asked, those that were
// told that it was too low.
func (res Resource) timeline(calls []Call, withRefusals bool) []porcupine.Operation {
	var ops []porcupine.Operation
	for _, c := range calls {
		s := step{Call: c, change: c.Units[res.Name], soldOut: withRefusals && slices.Contains(c.SoldOut, res.Name)}
		if s.change == 0 || c.Kind == Confirm || c.Outcome != Succeeded && !s.soldOut {
			continue
		}
		if c.Kind.takes() {
			s.change = -s.change
		}
		ops = append(ops, porcupine.Operation{Input: s, Call: int64(c.Start.Sub(calls[0].Start)), Return: int64(c.End.Sub(calls[0].Start))})
	}
	return ops
}

// checkTimeline looks for an order of the calls that agrees with the clock and
// explains every answer. It first leaves out the refusals, to tell who is at fault.
func (res Resource) checkTimeline(r *Report, calls []Call) {
	explains := func(ops []porcupine.Operation, rule Rule, detail string) bool {
		result := porcupine.CheckOperationsTimeout(res.model(), ops, searchTimeout)
		if result == porcupine.Unknown {
			rule, detail = TimedOut, fmt.Sprintf("has %d calls that could not be ordered in %v", len(ops), searchTimeout)
		}
		if result != porcupine.Ok {
			r.add(rule, "%s %s", res.Name, detail)
		}
		return result == porcupine.Ok
	}
	if explains(res.timeline(calls, false), Oversold, "gave out units at a time when it had none") {
		explains(res.timeline(calls, true), FalseSoldOut, "refused a call at a time when it had the units")
	}
}
