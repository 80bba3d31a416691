// Package api is the inventory's HTTP interface. It validates requests, turns
// changes into commands for the engine, and answers reads from the store.
package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/feed"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
)

// A Service is what the routes are served from.
type Service struct {
	httpapi.Front
	Keys   *auth.Keyring
	Engine engine.Submitter
	Store  *store.Store
	Feed   *feed.Feed

	// Replica, if there is one, answers the GETs that may be a little behind.
	Replica *store.Replica

	// Closing ends when the replica shuts down, and with it every wait for events.
	Closing context.Context

	// Strategy is the name of the write path, and Locker its distributed locks, if it takes any.
	Strategy string
	Locker   *lock.Locker

	// Ready returns why commands cannot be run now, if they cannot.
	Ready func(context.Context) error

	// StoreUp tells of the database.
	StoreUp engine.Up

	// Timeout bounds the time from a request's arrival to its answer.
	Timeout time.Duration

	// MaxRequests bounds the requests in progress.
	MaxRequests int

	// HoldMax bounds the time from an order's creation to the end of its hold.
	HoldMax time.Duration

	// HoldMaxPerBasket makes a hold that replaces another go on with that one's HoldMax.
	HoldMaxPerBasket bool
}

type server struct {
	Service
	api   huma.API
	reads readCounters
}

// Handler returns the service's routes.
func (svc Service) Handler() http.Handler {
	open := httpapi.New(svc.Front, "Stock that never oversells.", exceptEvents(httpapi.Bound(svc.Timeout, svc.MaxRequests)))
	httpapi.DocumentCodes(open, codes...)
	s := &server{Service: svc, api: svc.Keys.Guard(open, policy(open.OpenAPI())), reads: measureReads(svc.Metrics, svc.Replica)}
	s.addProducts()
	s.addCoupons()
	s.addCalendars()
	s.addEvents()
	s.addWebhooks()
	s.addErasures()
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
		if err := s.checkReadable(); err != nil {
			return nil, err
		}
		out, err := read(ctx, in)
		return &httpapi.Body[Out]{Body: out}, s.readFailure(ctx, err)
	})
}

// checkReadable refuses a read while the database is down. One that only takes no writes is not.
func (s *server) checkReadable() error {
	if cause := context.Cause(s.StoreUp()); cause != nil && !errors.Is(cause, store.ErrNoWrites) {
		return unavailable(cause)
	}
	return nil
}

func (s *server) readFailure(ctx context.Context, err error) error {
	switch _, isProblem := errors.AsType[*httpapi.Problem](err); {
	case err == nil, isProblem:
		return err
	case errors.Is(err, store.ErrNotFound):
		return httpapi.NewProblem(http.StatusNotFound, string(stock.NotFound), err.Error())
	case errors.Is(err, store.ErrBadCursor):
		return httpapi.Invalid("query.cursor", err.Error())
	case errors.Is(err, context.DeadlineExceeded):
		return httpapi.RetryLater("unavailable", fmt.Sprintf("reading could not finish within the request timeout of %v", s.Timeout))
	case !errors.Is(err, context.Canceled):
		s.LogOf(ctx).Error("read failed", "error", err)
	}
	return unavailable(err)
}

// tellable are the causes that a caller is told, the most exact first. The errors around them
// can name hosts and quote other users' rows, and are for the log.
var tellable = []error{store.ErrDiskFull, store.ErrNoWrites, store.ErrReadOnly, store.ErrUnreadable, store.ErrRejected}

func unavailable(cause error) error {
	why := "the database or the lock store did not answer"
	is := func(known error) bool { return errors.Is(cause, known) }
	if i := slices.IndexFunc(tellable, is); i >= 0 {
		why = tellable[i].Error()
	} else if is(syscall.ENOSPC) || is(syscall.EDQUOT) || is(syscall.EFBIG) { // file locks meet a full disk before SQLite does
		why = "the directory of locks takes no writes, because its disk is full"
	}
	return httpapi.RetryLater("unavailable", why+"; this attempt changed nothing")
}
