package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/strategy/gather"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/pause"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

const (
	// rewindPeriod is how often the worker reads from the start of the stream again.
	// That retries what failed, and finds what a Redis with another clock has added.
	rewindPeriod = 500 * time.Millisecond

	// grace is how long past its caller's deadline a command may still begin. The two
	// are by the clocks of different hosts.
	grace = time.Second

	// inboxLife is how long the replies to a dead replica are kept.
	inboxLife = time.Minute
)

// campaign works whenever this replica is elected, until ctx ends.
func (q *Queue) campaign(ctx context.Context) {
	for ctx.Err() == nil {
		permit, err := q.Election.Admit(ctx, []string{q.WorkerLock}, lock.Forever)
		if err != nil {
			if ctx.Err() == nil {
				q.warn("standing for election", err)
			}
			pause.For(ctx, beat)
			continue
		}
		q.Log.Info("this replica is the queue's worker", "fence", permit.Fence())
		q.work(ctx, permit.Context())
		if err := permit.Release(context.WithoutCancel(ctx)); err != nil {
			q.Log.Warn("the queue's worker lost its lease", "fence", permit.Fence(), "error", err)
		}
	}
}

// A worker is one term of office.
type worker struct {
	*Queue
	taken    sync.Map // the ids of entries that are running or being settled
	commands sync.WaitGroup
	results  *gather.Pipe[result]
}

// A result is an entry that can leave the stream.
type result struct {
	id    string
	entry entry
	reply *stock.Reply // nil if its caller has given up
}

// work drains the stream until either context ends. Only the lease's end interrupts
// the commands that are running.
func (q *Queue) work(ctx, lease context.Context) {
	w := &worker{Queue: q}
	w.results = gather.Start(2*q.Limits.QueueMax, w.settle)
	defer w.results.Close()
	defer w.commands.Wait()

	var after string
	var rewound time.Time
	for ctx.Err() == nil && lease.Err() == nil {
		if time.Since(rewound) > rewindPeriod {
			after, rewound = "0", time.Now()
		}
		messages, err := w.read(lease, after)
		if err != nil && lease.Err() == nil {
			q.warn("reading commands", err)
			pause.For(lease, beat)
		}
		for _, m := range messages {
			after = m.ID
			if _, taken := w.taken.LoadOrStore(m.ID, nil); !taken {
				w.commands.Go(func() { w.handle(lease, m) })
			}
		}
	}
}

func (w *worker) read(ctx context.Context, after string) ([]redis.XMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*beat)
	defer cancel()
	streams, err := w.Redis.XRead(ctx, &redis.XReadArgs{Streams: []string{w.stream, after}, Block: beat}).Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return streams[0].Messages, nil
}

// handle leaves an entry that fails where it is, for the next pass or the next worker.
func (w *worker) handle(lease context.Context, m redis.XMessage) {
	e := entryOf(m)
	r := result{id: m.ID, entry: e}
	if left := time.Until(e.due) + grace; left <= 0 {
		w.warn("running a command", errors.New("its time was up: the worker is behind, or the replicas' clocks differ"))
	} else if r.reply = w.run(lease, e, left); r.reply == nil {
		w.taken.Delete(m.ID)
		return
	}
	if !w.results.Offer(r) {
		w.taken.Delete(m.ID)
	}
}

// run returns nil if the command failed. The engine logs why.
func (w *worker) run(lease context.Context, e entry, within time.Duration) *stock.Reply {
	req, err := format.UnmarshalRequest([]byte(e.request))
	if err != nil {
		w.warn("decoding a command, which may be from a later release", err)
		return nil
	}
	req.Actor = e.actor
	ctx, cancel := context.WithTimeout(lease, within)
	defer cancel()
	ctx, endSpan := e.trace.traceRunning(ctx, w.Tracer)
	defer endSpan()
	reply, err := w.Engine.Submit(ctx, req)
	if err != nil {
		return nil
	}
	return &reply
}

// settle sends the replies, and then removes their entries. If that fails, the next
// pass runs them again, and finds their answers under their keys.
func (w *worker) settle(results []result) {
	ids, parcels := make([]string, len(results)), map[string]format.Replies{}
	for i, r := range results {
		if ids[i] = r.id; r.reply != nil {
			if parcels[r.entry.inbox] == nil {
				parcels[r.entry.inbox] = format.Replies{}
			}
			parcels[r.entry.inbox][r.entry.ticket] = *r.reply
		}
	}
	ctx := context.Background()
	_, err := w.Redis.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		for inbox, p := range parcels {
			tx.RPush(ctx, inbox, p)
			tx.Expire(ctx, inbox, inboxLife)
		}
		tx.XDel(ctx, w.stream, ids...)
		return nil
	})
	if err != nil {
		w.warn("sending replies", err)
	}
	for _, id := range ids {
		w.taken.Delete(id)
	}
}
