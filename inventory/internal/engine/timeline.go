package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/lockstock/lockstock/internal/tracing"
	"github.com/lockstock/lockstock/inventory/internal/engine/schedule"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
)

// The names of the stages, and of their spans.
const (
	queueWait  = "queue wait"
	lockWait   = tracing.LockWait
	loading    = "load"
	committing = "commit"
)

// longWait is how long a batch must wait for its locks for that to show as the lock wait of
// calls that it then leaves in the queue. Shorter ones count as their queue wait, or a call at
// the back of a long queue would get a span for each batch ahead of it.
const longWait = 50 * time.Millisecond

// A timeline is the stages that one traced call has been through.
//
// A batch serves many traces, so it has no span of its own. It only notes times, and each
// caller turns its timeline into spans once it has its answer, when that delays no lock.
type timeline struct {
	id trace.TraceID

	mu     sync.Mutex // because a caller can give up while its batch goes on
	stages []stage
}

type stage struct {
	name         string
	began, ended time.Time // ended is zero while it goes on
	fence        lock.Fence
	batchSize    int
	failed       bool
}

// newTimeline returns nil if ctx is not traced.
func newTimeline(ctx context.Context) *timeline {
	if !tracing.Recording(ctx) {
		return nil
	}
	return &timeline{id: trace.SpanContextFromContext(ctx).TraceID(), stages: []stage{{name: queueWait, began: time.Now()}}}
}

// enter begins a stage for those of the calls that are traced, and ends the one before.
func enter(next stage, calls ...*call) {
	eachLastStage(calls, func(t *timeline, last *stage) {
		s := next
		if s.began.Before(last.began) { // the call joined a wait that was under way
			s.began = last.began
		}
		if last.ended.IsZero() {
			last.ended = s.began
		}
		t.stages = append(t.stages, s)
	})
}

// leave ends the calls' present stage. A conflict is no failure, for the batch tries again.
func leave(err error, calls ...*call) {
	now, failed := time.Now(), err != nil && !errors.Is(err, store.ErrConflict)
	eachLastStage(calls, func(_ *timeline, last *stage) { last.ended, last.failed = now, failed })
}

func eachLastStage(calls []*call, change func(*timeline, *stage)) {
	for _, c := range calls {
		if t := c.Value.timeline; t != nil {
			t.mu.Lock()
			change(t, &t.stages[len(t.stages)-1])
			t.mu.Unlock()
		}
	}
}

// noteLongWait tells the calls that are still queued of a wait for locks that has held them up.
// The caller holds e.mu.
func (e *Engine) noteLongWait(b *schedule.Batch, asked, now time.Time) {
	if now.Sub(asked) >= longWait {
		behind := e.scheduler.Behind(b)
		enter(stage{name: lockWait, began: asked}, behind...)
		enter(stage{name: queueWait, began: now}, behind...)
	}
}

// report adds a span for each stage to the trace in ctx.
func (t *timeline) report(ctx context.Context, resources []stock.Resource) {
	t.mu.Lock()
	stages := slices.Clone(t.stages)
	t.mu.Unlock()
	for _, s := range stages {
		_, span := tracing.Start(ctx, s.name, trace.WithTimestamp(s.began))
		if s.name == lockWait {
			span.SetAttributes(tracing.Locks(convert[string](resources), int64(s.fence))...)
		}
		if s.batchSize > 0 {
			span.SetAttributes(attribute.Int("lockstock.batch.size", s.batchSize))
		}
		if s.failed {
			span.SetStatus(codes.Error, "")
		}
		span.End(trace.WithTimestamp(s.ended)) // zero means now
	}
}

// withTraceID makes the log name the trace of the first of the calls that has one.
func withTraceID(log *slog.Logger, calls []*call) *slog.Logger {
	for _, c := range calls {
		if t := c.Value.timeline; t != nil {
			return log.With("trace_id", t.id.String())
		}
	}
	return log
}
