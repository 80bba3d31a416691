// Package api is the inventory's HTTP interface. It validates requests, turns
// changes into commands for the engine, and answers reads from the store.
package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/guard"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
)

// A Service is what the routes are served from.
type Service struct {
	httpapi.Front
	Keys   auth.Keys
	Engine engine.Submitter
	Store  *store.Store

	// Strategy is the name of the write path, and Locker its distributed locks, if it takes any.
	Strategy string
	Locker   *lock.Locker

	// Ready returns why commands cannot be run now, if they cannot.
	Ready func(context.Context) error

	// StoreUp tells of the database.
	StoreUp guard.Up

	// Timeout bounds the time from a request's arrival to its answer.
	Timeout time.Duration

	// MaxRequests bounds the requests in progress.
	MaxRequests int

	// HoldMax bounds the time from an order's creation to the end of its hold.
	HoldMax time.Duration
}

type server struct {
	Service
	api huma.API
}

// Handler returns the service's routes.
func (svc Service) Handler() http.Handler {
	open := httpapi.New(svc.Front, "Stock that never oversells.", httpapi.Bound(svc.Timeout, svc.MaxRequests))
	s := &server{Service: svc, api: svc.Keys.Guard(open, roleAllows)}
	s.addShelves()
	s.addOrders()
	s.addClaims()
	s.addCalendars()
	s.addBookings()
	s.addActivity()
	s.addAudit()
	httpapi.AddProbes(open, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, s.Timeout/2)
		defer cancel()
		return s.readFailure(ctx, s.Ready(ctx))
	})
	return open.Adapter()
}

// query serves a GET, which takes no lock.
func query[In, Out any](s *server, op huma.Operation, read func(context.Context, *In) (Out, error)) {
	op.Method = http.MethodGet
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*httpapi.Body[Out], error) {
		if s.StoreUp().Err() != nil {
			return nil, unavailable()
		}
		out, err := read(ctx, in)
		return &httpapi.Body[Out]{Body: out}, s.readFailure(ctx, err)
	})
}

func (s *server) readFailure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrNotFound):
		return httpapi.NewProblem(http.StatusNotFound, string(stock.NotFound), err.Error())
	case errors.Is(err, store.ErrBadCursor):
		return httpapi.Invalid("query.cursor", err.Error())
	case errors.Is(err, context.DeadlineExceeded):
		return httpapi.RetryLater("unavailable", fmt.Sprintf("reading could not finish within the request timeout of %v", s.Timeout))
	case !errors.Is(err, context.Canceled):
		s.LogOf(ctx).Error("read failed", "error", err)
	}
	return unavailable()
}

func unavailable() error {
	return httpapi.RetryLater("unavailable", "the database or the lock store did not answer; this attempt changed nothing")
}

type auditReport struct {
	OK         bool              `json:"ok"`
	Violations []stock.Violation `json:"violations"`
}

func (s *server) addAudit() {
	query(s, huma.Operation{
		OperationID: "audit", Path: "/v1/audit", Tags: []string{"Audit"},
		Summary: "Check counts, ledger, orders, claims and bookings against each other, in one snapshot",
	}, func(ctx context.Context, _ *struct{}) (auditReport, error) {
		violations, err := s.Store.Audit(ctx)
		return auditReport{OK: len(violations) == 0, Violations: violations}, err
	})
}
