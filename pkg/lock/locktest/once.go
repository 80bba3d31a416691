package locktest

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

func oncePer(req lock.Request, period time.Duration) lock.Request {
	req.OncePer = period
	return req
}

func (s *suite) begin(d lock.Driver, req lock.Request) lock.Grant {
	s.Helper()
	grant, err := lock.AcquireOnce(s.Context(), d, req)
	s.must(req.Owner+" begins a run", err)
	return grant
}

// skipped checks that a run is refused, and returns the reason.
func (s *suite) skipped(d lock.Driver, req lock.Request) lock.TooSoonError {
	s.Helper()
	_, err := lock.AcquireOnce(s.Context(), d, req)
	early, ok := errors.AsType[*lock.TooSoonError](err)
	if !ok {
		s.Fatalf("%s begins a run: got %#v, want a TooSoonError", req.Owner, err)
	}
	return *early
}

func oneRunOfMany(s *suite) {
	clients := []lock.Driver{s.client(), s.client(), s.client()}
	for _, name := range numbered("job", 5) {
		var hosts sync.WaitGroup
		var runs atomic.Int64
		for i := range 9 {
			hosts.Go(func() {
				d := clients[i%len(clients)]
				grant, err := lock.AcquireOnce(s.Context(), d, oncePer(request(fmt.Sprint("host", i), name), time.Hour))
				if err != nil {
					s.want("a run that is skipped", err, lock.ErrTooSoon)
					return
				}
				runs.Add(1)
				s.want("release", d.Release(s.Context(), grant.ID), nil)
			})
		}
		if hosts.Wait(); runs.Load() != 1 {
			s.Errorf("%s ran %d times", name, runs.Load())
		}

		for _, d := range clients {
			hosts.Go(func() {
				_, err := lock.AcquireOnce(s.Context(), d, oncePer(request("late", name), time.Hour))
				if early, ok := errors.AsType[*lock.TooSoonError](err); !ok || early.Owner == "late" {
					s.Errorf("a late host got %v, want to hear who ran", err)
				}
			})
		}
		hosts.Wait()
	}
}

func periodOutlivesLease(s *suite) {
	one, other := s.client(), s.client()
	start := time.Now()
	s.begin(one, oncePer(withTTL(request("killed host", "job"), shortTTL), lock.MaxPeriod))
	s.wantFree(other, "job") // so a run by hand needs only the lock

	got := s.skipped(other, oncePer(request("next", "job"), lock.MaxPeriod))
	if got.Name != "job" || got.Owner != "killed host" || got.Held || got.Ago < shortTTL/2 || got.Ago > time.Since(start)+moment {
		s.Errorf("%v after a run began, the next is skipped with %+v", time.Since(start), got)
	}
	s.release(other, s.begin(other, oncePer(request("next", "Job"), time.Hour)))
	s.release(other, s.begin(other, oncePer(request("frequent", "job"), lock.MinPeriod)))

	// That last run's short period has not cut short the record for those with a long one.
	time.Sleep(lock.MinPeriod + slack)
	if got := s.skipped(one, oncePer(request("next", "job"), time.Hour)); got.Owner != "frequent" {
		s.Errorf("the last run is said to be that of %q", got.Owner)
	}
}

func periodEnds(s *suite) {
	one, other := s.client(), s.client()
	start := time.Now()
	s.release(one, s.begin(one, oncePer(request("first", "job"), shortTTL)))
	began := time.Now()
	// Runs that are skipped do not start the period again.
	s.eventually("the next run begins", func() error {
		_, err := lock.AcquireOnce(s.Context(), other, oncePer(request("second", "job"), shortTTL))
		return err
	})
	if time.Since(start) < shortTTL-time.Millisecond || time.Since(began) > shortTTL+slack {
		s.Errorf("a period of %v lasted %v", shortTTL, time.Since(start))
	}
}

func longRun(s *suite) {
	one, other := s.client(), s.client()
	grant := s.begin(one, oncePer(request("slow", "job"), lock.MinPeriod))
	time.Sleep(lock.MinPeriod + moment)
	next := oncePer(withWait(request("next", "job"), lock.Forever), lock.MinPeriod)
	if got, want := s.skipped(other, next), (lock.TooSoonError{Name: "job", Owner: "slow", Held: true}); got != want {
		s.Errorf("got %+v, want %+v", got, want)
	}
	s.release(one, grant)
	s.begin(one, next)
}

func runsAreForgotten(s *suite) {
	d := s.client()
	names := numbered("job", 20)
	for _, name := range names {
		s.release(d, s.begin(d, oncePer(request("host", name), lock.MinPeriod)))
	}
	time.Sleep(lock.MinPeriod + moment)
	s.release(d, s.begin(d, oncePer(request("host", "later"), lock.MinPeriod))) // a store may tidy up only when it is used
	s.eventually("the store has shrunk", func() error {
		size, err := s.store.Size(s.namespace)
		if err == nil && size >= len(names)/2 {
			return fmt.Errorf("its size is %d", size)
		}
		return err
	})
}
