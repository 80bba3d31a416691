// Package traffic runs clients against a deployment, and records what they see.
package traffic

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/tests/check"
)

const (
	// patience bounds each wait of a round's start and finish.
	patience = 30 * time.Second

	// callTimeout outlasts the services' own timeouts, so that it cuts short only
	// the calls that a frozen server has.
	callTimeout = 15 * time.Second
)

// A Workload is a kind of traffic. Each round has resources of its own, so one
// deployment serves many.
type Workload interface {
	// Start returns once the hot resource has served a call. The seed picks the
	// calls. The round runs until it is finished or ctx ends.
	Start(ctx context.Context, seed uint64) (*Round, error)
}

// A Round is running traffic.
type Round struct {
	Hot   string // the name of the busiest lock, such as "product/x7-hot"
	Flash string // the product that a crowd keeps selling out, if there is one

	basic     bool // see [check.History]
	readState func(context.Context, *check.History) error
	reader    *reader // of a shop
	clients   sync.WaitGroup
	finishing chan struct{} // closed when clients should begin nothing new
	abort     context.CancelFunc

	mu    sync.Mutex
	calls []check.Call
}

// freshPrefix starts the name of everything that a round makes.
func freshPrefix() string { return rand.Text()[:8] + "-" }

// start runs the clients, and waits for their first success.
func (r *Round) start(ctx context.Context, clients ...func(context.Context)) (*Round, error) {
	r.finishing = make(chan struct{})
	ctx, r.abort = context.WithCancel(ctx)
	for _, client := range clients {
		r.clients.Go(func() { client(ctx) })
	}
	first, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := r.AwaitSuccess(first, time.Time{})
	if err == nil && r.reader != nil {
		err = r.awaitEveryReplica(first)
	}
	if err != nil {
		r.abort()
		r.clients.Wait()
		return nil, err
	}
	return r, nil
}

// pause waits, and reports whether to go on to something new.
func (r *Round) pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-r.finishing:
	case <-ctx.Done():
	}
	return false
}

// record makes one attempt at a call.
func (r *Round) record(c check.Call, attempt func() check.Answer) check.Answer {
	c.Start = time.Now()
	c.Answer = attempt()
	c.End = time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, c)
	return c.Answer
}

func (r *Round) history() *check.History {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &check.History{Hot: r.Hot, Basic: r.basic, Calls: slices.Clip(r.calls)}
}

// await waits until the history so far lacks nothing.
func (r *Round) await(ctx context.Context, lacks func(*check.History) string) error {
	for {
		lack := lacks(r.history())
		if lack == "" {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", lack, ctx.Err())
		}
	}
}

// AwaitSuccess waits until a call on the hot resource that began after a time has
// succeeded.
func (r *Round) AwaitSuccess(ctx context.Context, after time.Time) error {
	return r.await(ctx, func(h *check.History) string {
		if slices.ContainsFunc(h.Calls, func(c check.Call) bool { return c.Served(r.Hot, after) }) {
			return ""
		}
		return "a success on " + r.Hot
	})
}

// Sold reports whether an order for the hot resource that began after a time has succeeded.
func (r *Round) Sold(after time.Time) bool {
	return slices.ContainsFunc(r.history().Calls, func(c check.Call) bool { return c.Kind == check.Order && c.Served(r.Hot, after) })
}

// Finish is for when every fault is healed. It lets the traffic run until it is not
// thin, settles unknown outcomes and reads the final state. Even with an error, it
// returns the calls.
func (r *Round) Finish(ctx context.Context) (*check.History, error) {
	defer r.abort()
	filling, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	thin := r.await(filling, (*check.History).Lacks)

	close(r.finishing)
	giveUp := time.AfterFunc(patience, r.abort) // the checker names what is left unsettled
	defer giveUp.Stop()
	defer context.AfterFunc(ctx, r.abort)()
	r.clients.Wait()

	reading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	h := r.history()
	if err := r.readState(reading, h); err != nil {
		return r.history(), errors.Join(thin, fmt.Errorf("reading the final state: %w", err))
	}
	return h, thin
}
