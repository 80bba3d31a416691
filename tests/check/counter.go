package check

// checkCounter allows an increment with an unknown outcome to count or not.
func (h *History) checkCounter(r *Report) {
	writers := map[int64]string{}
	for _, c := range h.Calls {
		if c.Outcome != Succeeded {
			continue
		}
		if other, ok := writers[c.Value]; ok {
			r.add(LostUpdate, "%s and %s both wrote %d", other, c.Key, c.Value)
		}
		writers[c.Value] = c.Key
	}
	switch final, sure := *h.Counter, int64(h.count(Succeeded)); {
	case final < sure:
		r.add(LostUpdate, "the counter is %d after %d acknowledged increments", final, sure)
	case final > sure+int64(r.Unknown):
		r.add(NotConserved, "the counter is %d after at most %d increments", final, sure+int64(r.Unknown))
	}
}
