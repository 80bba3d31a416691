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
	stored := map[string]Record{}
	for _, record := range h.Records {
		stored[record.ID] = record
	}
	makers := map[string]string{}
	for _, c := range settled {
		if c.Outcome != Succeeded || c.Kind == Restock {
			continue
		}
		switch record, ok := stored[c.Record]; {
		case !ok:
			r.add(LostOrder, "%s was answered with %s, which does not exist", c.Key, c.Record)
		case !maps.Equal(record.Units, c.Units), c.Status != Held && c.Status != record.Status:
			r.add(LostOrder, "%s was told that %v are %s, but the record is %+v", c.Key, c.Units, c.Status, record)
		}
		if c.Kind.takes() {
			if other, ok := makers[c.Record]; ok {
				r.add(LostOrder, "%s and %s were both answered with %s", other, c.Key, c.Record)
			}
			makers[c.Record] = c.Key
		}
	}
	for _, record := range h.Records {
		if _, ok := makers[record.ID]; !ok {
			r.add(PhantomOrder, "no client was told of %+v", record)
		}
	}
}
