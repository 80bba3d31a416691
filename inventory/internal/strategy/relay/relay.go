package relay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lockstock/lockstock/internal/tracing"
	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

const (
	// crowd is how many commands a replica must have at once for the trip to the hub to pay.
	crowd = 8

	// spell is how long a replica goes on relaying after it saw a crowd, which thins each time
	// that it is answered. It is also how long it takes its own turns after the hub failed it.
	spell = time.Second
)

// Config is what a relay is made of.
type Config struct {
	Listen   string // where to open a port, should this replica become the hub; empty to relay nothing
	Engine   *engine.Engine
	DB       *store.Store
	Registry prometheus.Registerer
	Log      *slog.Logger
}

// A Relay is an [engine.Submitter].
type Relay struct {
	Config
	identity identity

	inProgress          atomic.Int64
	crowded, distrusted deadline
	link                atomic.Pointer[link] // nil while this is the hub, or there is none

	answered, returned, lost prometheus.Counter

	// These belong to [Relay.keepInTouch].
	hub     *hub
	claimed time.Time

	sawCrowd chan struct{}
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Start returns a relay that has no link yet.
func Start(c Config) *Relay {
	results := promauto.With(c.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "inventory_relayed_total", Help: "Commands passed to the hub, by whether it answered them, returned them, or was lost.",
	}, []string{"result"})
	ctx, stop := context.WithCancel(context.Background())
	r := &Relay{
		Config: c, identity: newIdentity(), sawCrowd: make(chan struct{}, 1), stop: stop,
		answered: results.WithLabelValues("answered"), returned: results.WithLabelValues("returned"), lost: results.WithLabelValues("lost"),
	}
	if c.Listen != "" {
		r.running.Go(func() { r.keepInTouch(ctx) })
	}
	return r
}

// Close ends the link, and closes the engine: the hub answers its guests before it leaves them.
func (r *Relay) Close() {
	r.stop()
	r.running.Wait()
	r.Engine.Close()
	if r.hub != nil {
		r.hub.close()
	}
}

// Submit implements [engine.Submitter].
func (r *Relay) Submit(ctx context.Context, req stock.Request) (stock.Reply, error) {
	defer r.inProgress.Add(-1)
	if r.inProgress.Add(1) >= crowd {
		r.crowded.extend(spell)
		select {
		case r.sawCrowd <- struct{}{}:
		default:
		}
	}
	l := r.link.Load()
	if l == nil || !r.worthRelaying(req) {
		return r.Engine.Submit(ctx, req)
	}

	reply, err := r.pass(ctx, l, req)
	switch {
	case err == nil:
		r.answered.Inc()
		return reply, nil
	case errors.Is(err, errNotSent):
		return r.Engine.Submit(ctx, req)
	case errors.Is(err, errReturned):
		r.returned.Inc()
		r.distrusted.extend(spell)
		return r.Engine.Submit(ctx, req)
	default:
		r.lost.Inc()
		return r.settle(ctx, req, err)
	}
}

// worthRelaying leaves out a command that would only wait at the hub for the same blocked resource.
func (r *Relay) worthRelaying(req stock.Request) bool {
	return r.crowded.ahead() && !r.distrusted.ahead() && travels(req.Command) && !slices.ContainsFunc(req.Resources, r.Engine.Blocked)
}

func (r *Relay) pass(ctx context.Context, l *link, req stock.Request) (stock.Reply, error) {
	if tracing.Recording(ctx) {
		_, span := tracing.Start(ctx, "relay")
		defer span.End()
	}
	return l.pass(ctx, req)
}

// settle runs a command that the hub may have applied, or may yet. Only a new answer settles that.
// One that is found may be the hub's, which must not be shown as an earlier request's.
func (r *Relay) settle(ctx context.Context, req stock.Request, doubt error) (stock.Reply, error) {
	if ctx.Err() == nil {
		if reply, err := r.Engine.Submit(ctx, req); err == nil && (!reply.Replayed || req.Made(reply.Outcome)) {
			return stock.Reply{Outcome: reply.Outcome}, nil
		}
	}
	return stock.Reply{}, fmt.Errorf("%w: %v", engine.ErrOutcomeUnknown, doubt) //nolint:errorlint // Whatever its kind, the outcome is unknown.
}

// A deadline is a moment on the monotonic clock. It is safe for concurrent use.
type deadline struct{ sinceStart atomic.Int64 }

var start = time.Now()

func (d *deadline) extend(by time.Duration) { d.sinceStart.Store(int64(time.Since(start) + by)) }
func (d *deadline) ahead() bool             { return int64(time.Since(start)) < d.sinceStart.Load() }
