package queue

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/pause"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// maxWait is the time of a caller that has no deadline.
const maxWait = time.Minute

// A call is a request and its caller's wait for the reply.
type call struct {
	request    []byte
	actor      string
	trace      traceContext
	began, due time.Time
	ticket     uint64
	ahead      int  // batches of this replica's calls, when it began
	sent       bool // it may be on the stream; guarded by Queue.mu

	done  chan struct{}
	reply stock.Reply
	err   error
}

// Submit keeps the promises of [engine.Engine.Submit].
func (q *Queue) Submit(ctx context.Context, req stock.Request) (stock.Reply, error) {
	if q.down() {
		return stock.Reply{}, engine.ErrUnavailable
	}
	request, err := format.MarshalRequest(req)
	if err != nil {
		q.warn("encoding a command", err)
		return stock.Reply{}, engine.ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	trace, endSpan := traceSending(ctx)
	defer endSpan()
	c := &call{request: request, actor: req.Actor, trace: trace, began: time.Now(), done: make(chan struct{})}
	c.due, _ = ctx.Deadline()
	if !q.enqueue(c) {
		return stock.Reply{}, engine.ErrBusy
	}
	select {
	case <-c.done:
	case <-ctx.Done():
		q.mu.Lock()
		q.abandon(c, engine.ErrBusy)
		q.mu.Unlock()
	}
	return c.reply, c.err
}

// enqueue refuses a call if those ahead of it would use up a third of its time.
// That is sooner than the worker's engine would, whose refusal nobody would hear.
func (q *Queue) enqueue(c *call) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tickets++
	c.ticket, c.ahead = q.tickets, len(q.waiting)/q.Limits.BatchMax
	if time.Duration(c.ahead)*q.pace > max(c.due.Sub(c.began)/3, 0) || !q.outgoing.Offer(c) {
		return false
	}
	q.waiting[c.ticket] = c
	return true
}

// finish ends a call, unless it has ended. The caller holds q.mu.
func (q *Queue) finish(c *call, reply stock.Reply, err error) {
	if q.waiting[c.ticket] == c {
		delete(q.waiting, c.ticket)
		c.reply, c.err = reply, err
		close(c.done)
	}
}

// abandon ends a call with what can be said of it. The caller holds q.mu.
func (q *Queue) abandon(c *call, ifUnsent error) {
	if c.sent {
		q.finish(c, stock.Reply{}, engine.ErrOutcomeUnknown)
	} else {
		q.finish(c, stock.Reply{}, ifUnsent)
	}
}

// add adds entries while the stream has room, and returns how many. MAXLEN would
// make room by dropping commands whose callers still wait.
var add = redis.NewScript(`
local limit, inbox = ARGV[1], ARGV[2]
local n = math.max(math.min((#ARGV - 2) / 6, limit - redis.call('XLEN', KEYS[1])), 0)
for i = 3, 6 * n, 6 do
	local trace = ARGV[i + 4] == '' and {} or {'traceparent', ARGV[i + 4], 'tracestate', ARGV[i + 5]}
	redis.call('XADD', KEYS[1], '*', 'inbox', inbox, 'ticket', ARGV[i], 'due', ARGV[i + 1], 'request', ARGV[i + 2], 'actor', ARGV[i + 3], unpack(trace))
end
return n`)

// send puts on the stream those of the calls that still wait.
func (q *Queue) send(calls []*call) {
	sent, args := calls[:0], []any{q.Limits.QueueMax, q.inbox}
	q.mu.Lock()
	for _, c := range calls {
		if c.sent = q.waiting[c.ticket] == c; c.sent {
			sent, args = append(sent, c), append(args, c.ticket, c.due.UnixMilli(), c.request, c.actor, c.trace.parent, c.trace.state)
		}
	}
	q.mu.Unlock()
	if len(sent) == 0 {
		return
	}

	added, err := add.Run(context.Background(), q.Redis, []string{q.stream}, args...).Int()
	rest := engine.ErrBusy
	if err != nil {
		q.warn("adding commands", err)
		rest = engine.ErrOutcomeUnknown
		if e, ok := errors.AsType[*net.OpError](err); ok && e.Op == "dial" {
			rest = engine.ErrUnavailable
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range sent[added:] {
		q.finish(c, stock.Reply{}, rest)
	}
}

// receive hands out replies, and ends the waits that an outage overtakes.
func (q *Queue) receive(ctx context.Context) {
	for ctx.Err() == nil {
		if q.down() {
			q.abandonAll()
			pause.For(ctx, beat)
		} else if err := q.receiveParcel(ctx); err != nil && ctx.Err() == nil {
			q.warn("reading replies", err)
			q.abandonAll() // their replies may have been lost, or their commands in a restart
			pause.For(ctx, beat)
		}
	}
}

func (q *Queue) receiveParcel(ctx context.Context) error {
	// The client's own BLPop blocks for whole seconds.
	popped, err := q.Redis.Do(ctx, "BLPOP", q.inbox, beat.Seconds()).StringSlice()
	if errors.Is(err, redis.Nil) {
		return nil
	} else if err != nil {
		return err
	}
	var replies format.Replies
	if err := replies.UnmarshalBinary([]byte(popped[1])); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for ticket, reply := range replies {
		if c := q.waiting[ticket]; c != nil {
			q.pace += (time.Since(c.began)/time.Duration(c.ahead+1) - q.pace) / 4
			q.finish(c, reply, nil)
		}
	}
	return nil
}

func (q *Queue) abandonAll() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range q.waiting {
		q.abandon(c, engine.ErrUnavailable)
	}
}
