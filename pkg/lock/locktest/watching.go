package locktest

import (
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// A sighting is what a watch in the background returned, and when.
type sighting struct {
	lock.Status
	at time.Time
}

func (s *suite) watch(d lock.Driver, name string, after lock.State, wait time.Duration) <-chan sighting {
	seen := make(chan sighting, 1)
	s.tasks.Go(func() {
		status, err := lock.Watch(s.Context(), d, name, after, wait)
		s.want("watch", err, nil)
		seen <- sighting{status, time.Now()}
	})
	return seen
}

// follow watches a name from a state until the owners hold it, and returns that sighting.
func (s *suite) follow(d lock.Driver, name string, after lock.State, owners ...string) sighting {
	s.Helper()
	for {
		seen := receive(s, "a change of holders", s.watch(d, name, after, longTTL))
		var holders []string
		for _, h := range seen.Holders {
			holders = append(holders, h.Owner)
		}
		if seen.Name != name || seen.State() == after {
			s.Fatalf("a watch of %q ended early with %+v", name, seen.Status)
		}
		if slices.Sort(holders); slices.Equal(holders, owners) {
			return seen
		}
		after = seen.State()
	}
}

func watcherHearsEveryKindOfChange(s *suite) {
	d, watcher := s.client(), s.client()
	var state lock.State
	hears := func(owners ...string) {
		s.Helper()
		state = s.follow(watcher, "a", state, owners...).State()
		if elsewhere := s.follow(d, "a", "", owners...).State(); elsewhere != state {
			s.Errorf("two clients give %q the states %s and %s", owners, state, elsewhere)
		}
	}
	hears()
	first := s.acquire(d, request("first", "a", "b"))
	hears("first")
	turn := s.enqueue(s.Context(), d, request("first", "a"))
	s.release(d, first)
	s.granted(turn)
	hears("first") // the same owner, in another term
	s.must("force", d.ForceRelease(s.Context(), "a"))
	hears()

	reader := request("reader", "a")
	reader.Mode = lock.Shared
	stays := s.acquire(d, reader)
	hears("reader")
	s.acquire(d, withTTL(reader, shortTTL))
	s.follow(watcher, "a", "", "reader", "reader")
	s.follow(watcher, "a", "", "reader") // one has expired
	s.release(d, stays)
	hears()
}

func watchEndsOnTime(s *suite) {
	d, watcher := s.client(), s.client()
	holder := s.acquire(d, request("holder", "a"))
	state := s.follow(watcher, "a", "", "holder").State()

	start := time.Now()
	watching := s.watch(watcher, "a", state, shortTTL)
	s.enqueue(s.Context(), d, request("waiter", "a"))
	s.wantFree(d, "a/b")
	_, err := d.Renew(s.Context(), holder.ID)
	s.must("renew", err)
	seen := receive(s, "the watch to end", watching)
	if took := seen.at.Sub(start); seen.State() != state || took < shortTTL || took > shortTTL+slack {
		s.Errorf("a watch for %v, in which no holder changed, ended after %v with %+v", shortTTL, took, seen.Status)
	}
}

func watcherIsTold(s *suite) {
	d, watcher := s.client(), s.client()
	state := s.follow(watcher, "a", "").State()
	var delays []time.Duration
	told := func(change func()) {
		watching := s.watch(watcher, "a", state, longTTL)
		time.Sleep(moment / 4) // for the watch to begin
		change()
		changed := time.Now()
		seen := receive(s, "the news", watching)
		state, delays = seen.State(), append(delays, seen.at.Sub(changed))
	}
	for range 3 {
		var grant lock.Grant
		told(func() { grant = s.acquire(d, request("holder", "a")) })
		told(func() { s.release(d, grant) })
	}
	slices.Sort(delays)
	s.within("all but the slowest news", delays[len(delays)-2], 3*moment)
}

func describing(s *suite) {
	one, other := s.client(), s.client()
	grant := s.acquire(one, request("holder", "a", "b"))
	got, err := lock.Describe(s.Context(), other, grant.ID)
	s.must("describe", err)
	if !slices.Equal(got.Names, []string{"a", "b"}) || got.Owner != "holder" || got.Fence != grant.Fence || time.Since(got.Since).Abs() > patience {
		s.Errorf("the lease with fence %d is described as %+v", grant.Fence, got)
	}
	s.release(one, grant)
	for _, id := range []lock.LeaseID{grant.ID, "forged"} {
		_, err = lock.Describe(s.Context(), one, id)
		s.want("describe", err, lock.ErrLost)
	}
}
