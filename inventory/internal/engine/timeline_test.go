package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

// traced returns a context in a trace, and a function that lists its spans, which must not overlap.
func traced(t *testing.T) (_ context.Context, spans func() []string) {
	recorder := tracetest.NewSpanRecorder()
	ctx, _ := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder), sdk.WithSampler(sdk.AlwaysSample())).Tracer("").Start(t.Context(), "")
	return ctx, func() (names []string) {
		var last time.Time
		for _, s := range recorder.Ended() {
			if s.StartTime().Before(last) || s.EndTime().Before(s.StartTime()) {
				t.Errorf("%s is from %v to %v, and follows one that ended at %v", s.Name(), s.StartTime(), s.EndTime(), last)
			}
			last, names = s.EndTime(), append(names, s.Name())
			if s.Status().Code == codes.Error {
				names[len(names)-1] += " failed"
			}
		}
		return names
	}
}

func TestAnOrderThatGivesUpOnALockShowsThatItWaitedForIt(t *testing.T) {
	s := newShop(t)
	e := s.engine(roomy)
	defer s.holdA()()
	ctx, spans := traced(t)
	ctx, giveUp := context.WithCancel(ctx)
	order := s.submit(ctx, e, buy(1, "a"))
	s.awaitQueued(e, 1)
	giveUp()
	must.Is(t, <-order, ErrBusy)
	must.Match(t, "the spans", spans(), []string{queueWait, lockWait})
}

// turnsBack is a guard whose first batch runs out of patience, with a in its way.
type turnsBack struct{ once sync.Once }

func (g *turnsBack) Admit(ctx context.Context, names []string, wait time.Duration) (permit Permit, err error) {
	g.once.Do(func() {
		time.Sleep(wait)
		err = &lock.HeldError{Names: []string{string(stock.KindProduct.Resource("a"))}}
	})
	if err != nil {
		return nil, err
	}
	return NoLocks.Admit(ctx, names, wait)
}

func TestAWaitThatWasTurnedBackIsALockWaitToo(t *testing.T) {
	s := newShop(t)
	ctx, spans := traced(t)
	must.OK(t, <-s.submit(ctx, s.engineWith(new(turnsBack), roomy), buy(1, "a", "b")))
	must.Match(t, "the first spans", spans()[:3], []string{queueWait, lockWait, queueWait})
}

func TestEachAttemptShowsAndAConflictIsNoFailure(t *testing.T) {
	s := newShop(t)
	s.intercept(
		func(context.Context, store.Write) error { return fmt.Errorf("a rival: %w", store.ErrConflict) },
		func(context.Context, store.Write) error { return errors.New("the disk is on fire") },
	)
	ctx, spans := traced(t)
	must.Is(t, <-s.submit(ctx, s.engine(roomy), buy(1, "a")), ErrUnavailable)
	must.Match(t, "the spans", spans(), []string{queueWait, lockWait, loading, committing, loading, committing + " failed"})
}
