// Package queue is a transport in front of the engine. Every replica adds its
// commands to one Redis Stream. The replica that holds the worker's lease runs them,
// and pushes the replies onto a list for each sender.
//
// A command stays on the stream until it has a reply or its caller's time is up. So
// a new worker takes over by reading from the start, and needs no consumer group.
// Two workers may run one command, even at once: its idempotency key applies it
// once, and the revision check keeps their batches apart.
//
// That is also why a worker never reports a failure. It cannot know that no other
// worker has the command, or that Redis will not restart from an older copy that has
// it. Only a command that never reached the stream is busy or unavailable.
package queue

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/strategy"
	"github.com/lockstock/lockstock/inventory/internal/strategy/gather"
)

// Strategy sends every command through the queue. It uses the lock store only to elect the
// worker, because a single writer needs no other locks.
var Strategy = strategy.Strategy{
	Name: "queue", UsesLocks: true, UsesRedis: true,
	Objection: func(s strategy.Settings) string {
		if s.SellsWithoutLocks() {
			return "elects its worker in the lock store, and so takes no --lock-on-unavailable optimistic"
		}
		return ""
	},
	Start: func(p *strategy.Parts) engine.Writer {
		c := p.Config(engine.NoLocks)
		c.Limits.QueueMax *= 2 // an engine holds some room back, and must take all that is on the stream
		worker := p.Engine(c)
		q := Start(Config{
			Redis: p.Redis, Namespace: p.Namespace(), Engine: worker,
			Election: engine.WhileUp(engine.WhileUp(p.Locks(), p.DatabaseUp), p.RedisUp), WorkerLock: "queue/worker/" + p.DB.ID(),
			Needs: []engine.Up{p.DatabaseUp, p.LocksUp, p.RedisUp}, Limits: p.Limits, Log: p.Log, Tracer: p.Tracer,
		})
		p.OnStop(q.Close)
		p.NeedRedis()
		return strategy.InFront(q, worker)
	},
}

// beat is the longest that a read blocks, and the pause after one that failed.
const beat = 200 * time.Millisecond

// Config is what a queue is made of.
type Config struct {
	// Redis must have timeouts, and must not retry.
	Redis     *redis.Client
	Namespace string

	// Engine runs the commands while this replica is the worker, which is while
	// Election admits it to WorkerLock.
	Engine     engine.Submitter
	Election   engine.Guard
	WorkerLock string

	// Needs are the stores without which no reply can be expected.
	Needs []engine.Up

	// Limits.QueueMax bounds the stream, for all replicas together.
	Limits engine.Limits
	Log    *slog.Logger
	Tracer trace.Tracer // for the worker; it may be nil
}

// A Queue is one replica's end of the stream. It is safe for concurrent use.
type Queue struct {
	Config
	stream, inbox string // keys
	outgoing      *gather.Pipe[*call]
	seldom        rate.Sometimes

	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	waiting map[uint64]*call // by ticket
	tickets uint64
	pace    time.Duration // of recent replies, for each batch that was ahead of them
}

// Start starts sending commands, and stands for election as the worker.
func Start(c Config) *Queue {
	q := &Queue{
		Config: c, stream: c.Namespace + ":queue:commands", inbox: c.Namespace + ":queue:replies:" + rand.Text(),
		seldom: rate.Sometimes{Interval: 10 * time.Second}, waiting: map[uint64]*call{},
	}
	q.outgoing = gather.Start(c.Limits.QueueMax, q.send)
	var ctx context.Context
	ctx, q.stop = context.WithCancel(context.Background())
	q.running.Go(func() { q.receive(ctx) })
	q.running.Go(func() { q.campaign(ctx) })
	return q
}

// Close must follow the last [Queue.Submit]. A worker finishes the commands that
// it has begun, and then gives up its lease.
func (q *Queue) Close() {
	q.stop()
	q.running.Wait()
	q.outgoing.Close()
}

func (q *Queue) down() bool {
	return slices.ContainsFunc(q.Needs, func(up engine.Up) bool { return up().Err() != nil })
}

func (q *Queue) warn(step string, err error) {
	q.seldom.Do(func() { q.Log.Warn("the queue failed", "step", step, "error", err) })
}
