package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// searchTimeout bounds one search, whose cost doubles with each call that overlaps.
var searchTimeout = 20 * time.Second

// A supply is a number of units that calls take and give back: a resource's stock, or
// what its limit allows one user.
type supply struct {
	name    string
	opening int64
	steps   []step

	overdrawn, withheld Rule // for giving out what it lacks, and for refusing what it has
}

// A step is a call as one supply sees it.
type step struct {
	Call
	change  int64
	refused bool // for want of units in this supply
}

// What one unit of a call adds to a stock, and to its user's allowance. A revoked claim still
// counts against its user.
var (
	toStock     = map[Kind]int64{Order: -1, Hold: -1, Claim: -1, Retake: -1, Cancel: 1, Return: 1, Revoke: 1, Restock: 1}
	toAllowance = map[Kind]int64{Order: -1, Hold: -1, Claim: -1, Retake: -1, Book: -1, Cancel: 1, Return: 1, WriteOff: 1}
)

// supplies returns the resource's stock or else each slot's places, and then each user's
// allowance if it has a limit.
func (res Resource) supplies(calls []Call) (all []*supply) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return c.Units[res.Name] == 0 })
	for _, slot := range res.Slots {
		all = append(all, res.places(slot, calls))
	}
	if all == nil {
		all = append(all, res.stock(calls))
	}
	allowances := map[string]*supply{}
	for _, c := range calls {
		if res.Limit == 0 || toAllowance[c.Kind] == 0 {
			continue
		}
		if allowances[c.User] == nil {
			allowances[c.User] = &supply{name: res.Name + " for " + c.User, opening: res.Limit, overdrawn: LimitPassed, withheld: FalseLimit}
			all = append(all, allowances[c.User])
		}
		allowances[c.User].add(step{c, toAllowance[c.Kind] * c.Units[res.Name], c.Code == "limit_reached"})
	}
	return all
}

func (res Resource) stock(calls []Call) *supply {
	s := &supply{name: res.Name, opening: res.Opening, overdrawn: Oversold, withheld: FalseSoldOut}
	for _, c := range calls {
		if toStock[c.Kind] != 0 {
			s.add(step{c, toStock[c.Kind] * c.Units[res.Name], slices.Contains(c.SoldOut, res.Name)})
		}
	}
	return s
}

func (res Resource) places(slot string, calls []Call) *supply {
	s := &supply{name: res.Name + " in " + slot, opening: res.Opening / int64(len(res.Slots)), overdrawn: Oversold, withheld: FalseSoldOut}
	for _, c := range calls {
		switch slot {
		case c.To:
			s.add(step{c, -1, slices.Contains(c.SoldOut, res.Name)})
		case c.From:
			s.add(step{c, 1, false})
		}
	}
	return s
}

// add leaves out a call that was refused for another reason.
func (s *supply) add(next step) {
	if next.Outcome == Succeeded || next.refused {
		s.steps = append(s.steps, next)
	}
}

// model gives out the units that it has, and no others.
func (s *supply) model() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return s.opening },
		Step: func(state, input, _ any) (bool, any) {
			left, _ := state.(int64)
			next, _ := input.(step)
			if next.refused {
				return left+next.change < 0, left
			}
			return left+next.change >= 0, left + next.change
		},
		DescribeOperation: func(input, _ any) string {
			next, _ := input.(step)
			return fmt.Sprintf("%s %s %+d %s", next.Key, next.Kind, next.change, next.Code)
		},
	}
}

// withExpiries adds a call for each hold that expired, which no client sees happen.
// It lasts from the hold until a cancel found it expired, and replaces that cancel.
//
// A retake does not say whether its hold had expired, so one that succeeded always gets an
// expiry. If the hold was live, the two are one instant, in which they cancel out.
func (h *History) withExpiries(settled []Call) (calls []Call) {
	overBy := map[string]time.Time{}
	for _, record := range h.Records {
		if record.Status == Expired {
			overBy[record.ID] = time.Now()
		}
	}
	for _, c := range settled {
		if c.Status == Expired || c.Kind == Retake && c.Outcome == Succeeded {
			if end, ok := overBy[c.Record]; !ok || c.End.Before(end) {
				overBy[c.Record] = c.End
			}
		}
		if c.Status != Expired {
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

// timeline returns the calls that changed the supply and, if asked, those that were
// told that it was too low.
func (s *supply) timeline(withRefusals bool) (ops []porcupine.Operation) {
	for _, next := range s.steps {
		if origin := s.steps[0].Start; withRefusals || !next.refused {
			ops = append(ops, porcupine.Operation{Input: next, Call: int64(next.Start.Sub(origin)), Return: int64(next.End.Sub(origin))})
		}
	}
	return ops
}

// check looks for an order of the calls that agrees with the clock and explains
// every answer. It first leaves out the refusals, to tell who is at fault.
func (s *supply) check(r *Report) {
	explains := func(ops []porcupine.Operation, rule Rule, detail string) bool {
		result := porcupine.CheckOperationsTimeout(s.model(), ops, searchTimeout)
		if result == porcupine.Unknown {
			rule, detail = TimedOut, fmt.Sprintf("has %d calls that could not be ordered in %v", len(ops), searchTimeout)
		}
		if result != porcupine.Ok {
			r.add(rule, "%s %s", s.name, detail)
		}
		return result == porcupine.Ok
	}
	if explains(s.timeline(false), s.overdrawn, "gave out units at a time when it had none") {
		explains(s.timeline(true), s.withheld, "refused a call at a time when it had the units")
	}
}
