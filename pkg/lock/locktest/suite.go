package locktest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	shortTTL = 2 * time.Second  // for leases that are to expire, or be renewed
	patience = 15 * time.Second // how long to wait for what should happen at once
	longTTL  = 10 * time.Minute // so that expiry cannot hide what was left behind
	slack    = 2 * time.Second  // what a busy machine may add to a promised time
	moment   = 200 * time.Millisecond
)

// A suite is one case's view of the store.
type suite struct {
	*testing.T
	store     Store
	namespace string
	tasks     sync.WaitGroup
}

func newSuite(t *testing.T, store Store) *suite {
	return &suite{T: t, store: store, namespace: "locktest-" + rand.Text()}
}

// open returns a client that is closed when the case and its tasks have ended.
func (s *suite) open(namespace string, addrs []string) lock.Driver {
	s.Helper()
	d, err := s.store.Open(namespace, addrs)
	s.must("open", err)
	d = &closeOnce{Driver: d}
	s.Cleanup(func() {
		s.tasks.Wait()
		if err := d.Close(); err != nil {
			s.Errorf("close: %v", err)
		}
	})
	return d
}

// closeOnce lets both a Locker and the suite close a driver.
type closeOnce struct {
	lock.Driver
	once sync.Once
}

func (c *closeOnce) Close() (err error) {
	c.once.Do(func() { err = c.Driver.Close() })
	return err
}

// These keep closeOnce from hiding its driver's optional interfaces.

func (c *closeOnce) AcquireOnce(ctx context.Context, req lock.Request) (lock.Grant, error) {
	return lock.AcquireOnce(ctx, c.Driver, req)
}

func (c *closeOnce) Watch(ctx context.Context, name string, after lock.State, wait time.Duration) (lock.Status, error) {
	return lock.Watch(ctx, c.Driver, name, after, wait)
}

func (c *closeOnce) Describe(ctx context.Context, id lock.LeaseID) (lock.Description, error) {
	return lock.Describe(ctx, c.Driver, id)
}

// client returns a client that has reached the store.
func (s *suite) client() lock.Driver {
	s.Helper()
	return s.ready(s.open(s.namespace, s.store.Addrs))
}

// relayedClient returns a client with a network of its own, which is up.
func (s *suite) relayedClient() (lock.Driver, network) {
	s.Helper()
	net := s.network()
	return s.ready(s.open(s.namespace, net.addrs())), net
}

func (s *suite) ready(d lock.Driver) lock.Driver {
	s.Helper()
	s.eventually("the store answers a ping", func() error { return d.Ping(s.Context()) })
	return d
}

func (s *suite) locker(d lock.Driver, ttl time.Duration) *lock.Locker {
	l := lock.New(d, lock.Options{TTL: ttl})
	s.Cleanup(func() {
		if err := l.Close(); err != nil {
			s.Errorf("close: %v", err)
		}
	})
	return l
}

// request returns a request that waits patiently for a lease that stays.
func request(owner string, names ...string) lock.Request {
	return lock.Request{Names: slices.Sorted(slices.Values(names)), Owner: owner, TTL: longTTL, Wait: patience}
}

func withTTL(req lock.Request, ttl time.Duration) lock.Request {
	req.TTL = ttl
	return req
}

func withWait(req lock.Request, wait time.Duration) lock.Request {
	req.Wait = wait
	return req
}

func (s *suite) acquire(d lock.Driver, req lock.Request) lock.Grant {
	s.Helper()
	called := time.Now()
	grant, err := d.Acquire(s.Context(), req)
	s.must(req.Owner+" acquires", err)
	if grant.Fence <= 0 || grant.Fence >= 1<<53 || grant.TTL < req.TTL || grant.Start.After(time.Now()) {
		s.Fatalf("asked for a TTL of %v, and got fence %d, TTL %v, start %v", req.TTL, grant.Fence, grant.TTL, grant.Start)
	}
	if grant.Start.Before(called) {
		s.Fatalf("the grant starts %v before the call", called.Sub(grant.Start))
	}
	return grant
}

func (s *suite) release(d lock.Driver, grant lock.Grant) {
	s.Helper()
	s.must("release", d.Release(s.Context(), grant.ID))
}

// refused checks that req is refused, and returns the reason.
func (s *suite) refused(d lock.Driver, req lock.Request) *lock.HeldError {
	s.Helper()
	_, err := d.Acquire(s.Context(), req)
	held, ok := errors.AsType[*lock.HeldError](err)
	if !ok || len(held.Names) == 0 {
		s.Fatalf("acquire %.40q: got %#v, want a HeldError with names", req.Names, err)
	}
	return held
}

func (s *suite) wantHeld(d lock.Driver, name string) {
	s.Helper()
	_ = s.refused(d, withWait(request("prober", name), 0)) // any reason will do
}

// wantFree checks that nothing keeps the names from a new request for long.
func (s *suite) wantFree(d lock.Driver, names ...string) {
	s.Helper()
	s.release(d, s.acquire(d, request("prober", names...)))
}

func (s *suite) wantLost(d lock.Driver, id lock.LeaseID) {
	s.Helper()
	_, err := d.Renew(s.Context(), id)
	s.want("renew", err, lock.ErrLost)
	s.want("release", d.Release(s.Context(), id), lock.ErrLost)
}

// An outcome is how an acquisition in the background ended, and when.
type outcome struct {
	grant lock.Grant
	err   error
	at    time.Time
}

// enqueue starts an acquisition and returns once it is listed as a waiter.
func (s *suite) enqueue(ctx context.Context, d lock.Driver, req lock.Request) <-chan outcome {
	s.Helper()
	result := make(chan outcome, 1)
	s.tasks.Go(func() {
		grant, err := d.Acquire(ctx, req)
		result <- outcome{grant, err, time.Now()}
	})
	s.awaitWaiter(d, req.Owner)
	return result
}

func (s *suite) awaitWaiter(d lock.Driver, owner string) {
	s.Helper()
	s.eventually(owner+" is in line", func() error {
		locks, err := d.List(s.Context(), "")
		for _, status := range locks {
			if slices.ContainsFunc(status.Waiters, func(w lock.Waiter) bool { return w.Owner == owner }) {
				return nil
			}
		}
		return errors.Join(err, fmt.Errorf("the list is %v", locks))
	})
}

func (s *suite) granted(result <-chan outcome) outcome {
	s.Helper()
	o := receive(s, "a waiter's turn", result)
	s.must("wait", o.err)
	return o
}

func receive[T any](s *suite, what string, c <-chan T) (v T) {
	s.Helper()
	select {
	case v = <-c:
	case <-time.After(patience):
		s.Fatalf("waited %v for %s", patience, what)
	}
	return v
}

func (s *suite) eventually(what string, check func() error) {
	s.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			s.Fatalf("waited %v until %s: %v", patience, what, err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (s *suite) must(what string, err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("%s: %v", what, err)
	}
}

func (s *suite) want(what string, got, want error) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *suite) within(what string, took, limit time.Duration) {
	s.Helper()
	if took > limit {
		s.Errorf("%s took %v, and the limit is %v", what, took, limit)
	}
}

// cycle times one uncontended acquire and release.
func (s *suite) cycle(d lock.Driver) time.Duration {
	s.Helper()
	start := time.Now()
	s.wantFree(d, "uncontended")
	return time.Since(start)
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s%04d", prefix, i)
	}
	return names
}
