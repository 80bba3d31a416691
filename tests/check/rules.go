package check

import (
	"slices"
	"time"
)

// checkRules judges the answers that no count explains, which are those of deadlines and of a
// record's status.
func (h *History) checkRules(r *Report, settled []Call) {
	ended := map[string]Status{}
	for _, record := range h.Records {
		ended[record.ID] = record.Status
	}
	for _, c := range settled {
		switch {
		case c.Due != "" && c.Code != c.Due:
			r.add(WrongAnswer, "%s got %+v, and not %s", c.Key, c.Answer, c.Due)
		case c.Due != "", c.Code == "not_found": // which has a rule of its own
		case c.Outcome == Refused && !h.mayRefuse(c, ended[c.Subject]):
			r.add(WrongAnswer, "%s had no cause to be refused with %s", c.Key, c.Code)
		case c.Outcome == Succeeded && c.To != "" && c.Slot != c.To:
			r.add(WrongAnswer, "%s asked for the slot %s, and got %s", c.Key, c.To, c.Slot)
		case c.Outcome == Succeeded && c.Kind == Complete && c.Attendance == "":
			r.add(WrongAnswer, "%s left its booking without an outcome", c.Key)
		case c.Outcome == Succeeded && c.Kind == Redeem && h.pastRedeeming(c.Units, c.Start):
			r.add(WrongAnswer, "%s redeemed a claim after its coupon's time", c.Key)
		}
	}
}

// mayRefuse is told how the call's record ended. A refusal for want of units is judged by its [supply].
func (h *History) mayRefuse(c Call, ended Status) bool {
	switch c.Kind {
	case Retake:
		return c.Code == "sold_out" || c.Code == "limit_reached"
	case Reschedule: // never the user's limit, for a booking does not count against itself
		return c.Code == "sold_out"
	case Redeem:
		return c.Code == "claim_unavailable" && ended == Revoked || c.Code == "claim_expired" && h.pastRedeeming(c.Units, c.End)
	case Revoke, Forfeit:
		return c.Code == "invalid_state" && ended == Redeemed
	case Review, Complete:
		return false
	default:
		return true
	}
}

// pastRedeeming takes the clients' clock for the database's, since they share a machine.
func (h *History) pastRedeeming(claimed Units, at time.Time) bool {
	return slices.ContainsFunc(h.Resources, func(res Resource) bool {
		return claimed[res.Name] > 0 && !res.RedeemUntil.IsZero() && at.After(res.RedeemUntil)
	})
}
