package check

import (
	"maps"
	"reflect"
	"slices"
)

// settle returns one call for each key that has a final answer. It lasts from the
// key's first attempt to its first final answer, for any attempt between them may
// be the one that applied.
func (h *History) settle(r *Report) (settled []Call, complete bool) {
	byKey := map[string][]Call{}
	for _, c := range h.Calls {
		byKey[c.Key] = append(byKey[c.Key], c)
	}
	complete = true
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		attempts := byKey[key]
		finals := slices.DeleteFunc(slices.Clone(attempts), func(c Call) bool { return !c.Final() })
		if len(finals) == 0 {
			if slices.ContainsFunc(attempts, func(c Call) bool { return c.Outcome == Unknown }) {
				r.add(NoRecovery, "the outcome of %s is still unknown", key)
				complete = false
			}
			continue
		}
		first := slices.MinFunc(finals, func(a, b Call) int { return a.End.Compare(b.End) })
		for _, c := range finals {
			if !reflect.DeepEqual(c.Answer, first.Answer) {
				r.add(TwoAnswers, "%s got %+v and %+v", key, first.Answer, c.Answer)
			}
		}
		first.Start = slices.MinFunc(attempts, func(a, b Call) int { return a.Start.Compare(b.Start) }).Start
		settled = append(settled, first)
	}
	return settled, complete
}

// checkRecords pairs off the stored records with the answers that made them. One
// that is left over was refused, or is a key's second.
func (h *History) checkRecords(r *Report, settled []Call) {
	told := map[string][]Call{}
	for _, c := range settled {
		if c.Code == "not_found" { // clients name only what they were told exists
			r.add(FalseNotFound, "%s was refused for good", c.Key)
		}
		if c.Outcome == Succeeded && c.Kind != Restock {
			told[c.Record] = append(told[c.Record], c)
		}
	}
	for _, record := range h.Records {
		record.checkAnswers(r, told[record.ID])
		delete(told, record.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(told)) {
		r.add(LostOrder, "%s was answered with %s, which does not exist", told[id][0].Key, id)
	}
}

// checkAnswers compares a record with the successful calls that were answered with it.
func (record Record) checkAnswers(r *Report, calls []Call) {
	asked := slices.ContainsFunc(calls, func(c Call) bool { return slices.Contains(endings[record.Status], c.Kind) })
	var makers []string
	back := map[Kind]Units{Return: {}, WriteOff: {}}
	for _, c := range calls {
		agrees := c.Status == record.Status || c.Status == Held || asked && record.Status.follows(c.Status)
		switch {
		case c.Kind.takes():
			makers = append(makers, c.Key)
			agrees = agrees && c.User == record.User && maps.Equal(c.Units, record.Units)
		case c.Kind == Return, c.Kind == WriteOff:
			for name, n := range c.Units {
				back[c.Kind][name] += n
			}
		default:
			agrees = agrees && maps.Equal(c.Units, record.kept())
		}
		if !agrees {
			r.add(LostOrder, "%s was told that %v are %s, but the record is %+v", c.Key, c.Units, c.Status, record)
		}
	}
	if !maps.Equal(back[Return], record.Returned) || !maps.Equal(back[WriteOff], record.WrittenOff) {
		r.add(LostOrder, "clients were told that %v came back, but the record is %+v", back, record)
	}
	if len(makers) == 0 {
		r.add(PhantomOrder, "no client was told of %+v", record)
		return
	} else if len(makers) > 1 {
		r.add(LostOrder, "%q were all answered with %s", makers, record.ID)
	}
	if record.Status == Sold && !slices.ContainsFunc(calls, func(c Call) bool { return c.Status == Sold }) {
		r.add(PhantomOrder, "no client was told that %+v is sold", record)
	}
	// A booking has one client, who waits for each answer.
	if last := slices.MaxFunc(calls, func(a, b Call) int { return a.Start.Compare(b.Start) }); last.Visit != record.Visit {
		r.add(LostOrder, "%s was told of %+v, but the record is %+v", last.Key, last.Visit, record)
	}
}

// endings has, for each status, the calls that give it to a record that was sold or had expired.
var endings = map[Status][]Kind{Sold: {Retake}, Cancelled: {Cancel}, Redeemed: {Redeem}, Revoked: {Revoke, Forfeit}}

// follows reports whether one of its [endings] leads to a status from another.
func (s Status) follows(earlier Status) bool {
	if s == Sold {
		return earlier == Expired
	}
	return earlier == Sold
}
