// Package api is lockd's HTTP interface. It keeps nothing: any replica can serve
// any lease, because the lock store has them all.
package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
)

// A Service is what the routes are served from.
type Service struct {
	httpapi.Front
	Keys   *auth.Keyring
	Locker *lock.Locker

	// Ready returns why locks should not be served now, if they should not. If it is nil,
	// the Locker's Ping decides.
	Ready func(context.Context) error

	// Timeout bounds a request, on top of the wait that it asks for.
	Timeout time.Duration

	// MaxWaiters bounds the requests that may wait at once, in line or for a lock to change.
	MaxWaiters int
}

type server struct {
	Service
	serving context.Context
	places  *places
	journal *journal
	waits   prometheus.Observer
	lost    prometheus.Counter
	api     huma.API
}

// Handler returns the service's routes. When serving ends, those who wait in line
// are told to try another replica.
func (svc Service) Handler(serving context.Context) http.Handler {
	if svc.Ready == nil {
		svc.Ready = svc.Locker.Ping
	}
	api := httpapi.New(svc.Front, "Fair, fenced locks.")
	httpapi.DocumentCodes(api, "lock_held", "too_soon", "permits_mismatch", "lease_lost")
	s := &server{Service: svc, serving: serving, api: svc.Keys.Guard(api, anyKeyAllows)}
	s.places, s.journal = newPlaces(svc.MaxWaiters), newJournal(svc.LogOf)
	s.waits = promauto.With(svc.Metrics).NewHistogram(prometheus.HistogramOpts{
		Name: "lockd_lock_wait_seconds", Help: "Time from asking for a lease to being granted it.", Buckets: httpapi.Seconds,
	})
	s.lost = promauto.With(svc.Metrics).NewCounter(prometheus.CounterOpts{
		Name: "lockd_leases_lost_total", Help: "Renewals that found their lease ended.",
	})
	promauto.With(svc.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "lockd_waiters", Help: "Requests that stand in line or wait for a lock to change.",
	}, func() float64 { return float64(s.places.inUse()) })
	s.addLeases()
	s.addLocks()
	httpapi.AddProbes(api, func(ctx context.Context) error { return s.call(ctx, s.Ready) })
	return api.Adapter()
}

// call makes a call that does not wait in line.
func (s *server) call(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	return s.problem(ctx, do(ctx))
}

// waiting returns the context of a call that may wait for so long, and what to call when
// it is over. Such a call needs a place, and ends early if the replica shuts down.
func (s *server) waiting(ctx context.Context, wait time.Duration) (_ context.Context, done func(), _ error) {
	ctx, cancel := context.WithTimeout(ctx, wait+s.Timeout)
	if wait == 0 {
		return ctx, cancel, nil
	}
	key := auth.CallerOf(ctx).Name
	if err := s.places.take(key); err != nil {
		cancel()
		return nil, nil, httpapi.RetryLater("busy", err.Error())
	}
	stop := context.AfterFunc(s.serving, cancel)
	return ctx, func() { stop(); cancel(); s.places.give(key) }, nil
}

// A conflict is a problem that says who is in the way.
type conflict struct {
	httpapi.Problem
	Names []string `json:"names,omitempty" doc:"For lock_held and too_soon, the names that were in the way."`
	Owner string   `json:"owner,omitempty" doc:"For lock_held, who was in the way of the first of them. For too_soon, who began the last run, or else who holds the lock."`
	Ago   *int64   `json:"began_ms_ago,omitempty" doc:"For too_soon, when the last run began. It is left out if a run is due, but the lock is held."`
}

// problem returns the answer for one of package lock's errors.
func (s *server) problem(ctx context.Context, err error) error {
	held, isHeld := errors.AsType[*lock.HeldError](err)
	early, isEarly := errors.AsType[*lock.TooSoonError](err)
	switch {
	case err == nil:
		return nil
	case isHeld:
		return &conflict{Problem: *httpapi.NewProblem(http.StatusConflict, "lock_held", held.Error()), Names: held.Names, Owner: held.Owner}
	case isEarly:
		skip := &conflict{Problem: *httpapi.NewProblem(http.StatusConflict, "too_soon", early.Error()), Names: []string{early.Name}, Owner: early.Owner}
		if !early.Held {
			skip.Ago = new(early.Ago.Milliseconds())
		}
		return skip
	case errors.Is(err, lock.ErrPermitsMismatch):
		return httpapi.NewProblem(http.StatusConflict, "permits_mismatch", err.Error())
	case errors.Is(err, lock.ErrInvalid):
		return httpapi.Invalid("body", err.Error())
	case errors.Is(err, lock.ErrLost), errors.Is(err, errors.ErrUnsupported):
		return httpapi.NewProblem(http.StatusGone, "lease_lost", "the lease has ended, or never was")
	case errors.Is(err, doctor.ErrNotReady):
		return httpapi.RetryLater("unavailable", err.Error())
	case errors.Is(err, context.Canceled): // or else the caller has gone, and reads nothing
		return httpapi.RetryLater("unavailable", "this replica is shutting down")
	}
	s.LogOf(ctx).Error("the lock store failed", "error", err)
	return httpapi.RetryLater("unavailable", "the lock store did not answer")
}

// A name is a lock's name, or an owner. Wherever one stands in a request, huma
// validates it.
type name string

func (name) Schema(huma.Registry) *huma.Schema { return httpapi.IdentSchema(lock.MaxNameLength) }

func (n name) Resolve(_ huma.Context, at *huma.PathBuffer) []error {
	return httpapi.CheckIdent(string(n), lock.MaxNameLength, at)
}
