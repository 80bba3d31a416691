package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/pkg/pause"
)

// headStart is how long after the start a readiness probe waits for the first looks.
// Servers that answer need a few milliseconds of it, so a service that is about to stop
// for [RedisSameNode] does not say that it is ready first.
const headStart = 200 * time.Millisecond

// ErrNotReady means that the stores answer, and still keep the service from being ready.
// Its text may be shown to anyone.
var ErrNotReady = errors.New("the stores are not known to be safe")

// Options say what serve does about findings.
type Options struct {
	strict bool
}

// AddFlags adds --strict-stores.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.strict, "strict-stores", false, "be not ready while doctor would have a finding")
}

// A Watch looks at a service's stores again and again, in the background, and logs
// each finding when it appears and when it is cured. A finding stands until a look
// shows it cured: a server that stops answering keeps its findings.
type Watch struct {
	Options
	log        *slog.Logger
	stop       context.CancelFunc
	firstLooks context.Context // ends when all have returned, or after headStart

	mu       sync.Mutex
	servers  []*watched
	answered time.Time // when the service's stores first answered a readiness probe
	fatal    error
}

// watched is what is known of one check. Only its own goroutine writes it.
type watched struct {
	notes
	seen  bool      // whether any look has reached the server
	tried time.Time // when the last look ended
}

// Watch starts the checks. The context that it returns also ends at a finding under which
// the service must not go on, and [Watch.Stop] then returns that.
func (o Options) Watch(ctx context.Context, checks []Check, log *slog.Logger) (context.Context, *Watch) {
	w := &Watch{Options: o, log: log}
	ctx, w.stop = context.WithCancel(ctx)
	var first sync.WaitGroup
	first.Add(len(checks))
	for _, c := range checks {
		server := &watched{notes: notes{store: c.store}}
		w.servers = append(w.servers, server)
		go func() {
			next := w.look(ctx, c, server)
			first.Done()
			for pause.For(ctx, next) {
				next = w.look(ctx, c, server)
			}
		}()
	}
	firstLooks, done := context.WithTimeout(ctx, headStart)
	w.firstLooks = firstLooks
	go func() {
		first.Wait()
		done()
	}()
	return ctx, w
}

// look runs a check, and returns the time until it should run again.
func (w *Watch) look(ctx context.Context, c Check, server *watched) time.Duration {
	now, err := c.run(ctx)
	reached := err == nil // the service itself logs a store that is down
	if reached {
		w.logChanges(server.notes, now)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if server.tried = time.Now(); reached {
		server.notes, server.seen = now, true
	}
	for _, f := range server.findings {
		if f.Code == RedisSameNode {
			w.fatal = f.Err()
			w.stop()
		}
	}
	if !server.seen || w.strict && len(server.findings) > 0 {
		return soon
	}
	return c.every
}

func (w *Watch) logChanges(before, now notes) {
	for _, f := range now.findings {
		if !slices.Contains(before.findings, f) {
			w.log.Warn("a store has a finding", "code", f.Code, "store", f.Store, "risk", f.Risk, "cure", f.Cure)
		}
	}
	for _, f := range before.findings {
		if !slices.ContainsFunc(now.findings, func(g Finding) bool { return g.Code == f.Code }) {
			w.log.Info("a finding is cured", "code", f.Code, "store", f.Store)
		}
	}
	for _, u := range now.unchecked {
		if !slices.Contains(before.unchecked, u) {
			w.log.Info("a setting is unchecked", "store", u.Store, "reason", u.Reason)
		}
	}
}

// Ready returns a readiness check that passes if ping does and the Watch has no objection.
func (w *Watch) Ready(ping func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := ping(ctx); err != nil {
			return err
		}
		<-w.firstLooks.Done()
		return w.objection()
	}
}

func (w *Watch) objection() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.answered.IsZero() {
		w.answered = time.Now()
	}
	for _, server := range w.servers {
		switch {
		case !w.strict && w.fatal == nil:
		case len(server.findings) > 0:
			return fmt.Errorf("%w: one has the finding %s, whose risk and cure are in the log", ErrNotReady, server.findings[0].Code)
		case !server.seen && server.tried.Before(w.answered):
			// It may have come up since it was tried. If it turns out to be down
			// still, the service can evidently do without it.
			return fmt.Errorf("%w: one has yet to be checked", ErrNotReady)
		}
	}
	return nil
}

// Stop ends the checks, and returns the finding that stopped the service, if one did.
func (w *Watch) Stop() error {
	w.stop()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.fatal
}
