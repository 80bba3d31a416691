package redlock

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock"
)

var (
	//go:embed lines.lua
	linesLua string
	//go:embed repair.lua
	repairLua string
	//go:embed calls.lua
	callsLua string

	script = redis.NewScript(linesLua + repairLua + callsLua)
)

const (
	// patience is how long a node may be silent before calls that can do without
	// its answer stop waiting for it.
	patience = 100 * time.Millisecond

	maxQueued = 1 << 14 // calls that wait for one node
	maxBatch  = 256     // calls in one round trip
	maxOwed   = 1024    // calls kept for a node that is down; what the rest would end expires
)

var (
	errBacklog = errors.New("too many calls are waiting")
	errSilent  = errors.New("no answer in time")
)

// A call is one run of the script on one node.
type call struct {
	args []any

	// owed marks a call that is sent again until the node has run it.
	owed bool

	// awaited ends when nobody waits for the answer any more. Both it and
	// answered are nil if nobody ever did.
	awaited  context.Context
	answered func(answer)

	queued time.Time
}

func (c *call) finish(a answer) {
	if c.answered != nil {
		c.answered(a)
		c.answered = nil
	}
}

// stale reports whether the call is about a moment that has passed. A node that
// comes back is spared those.
func (c *call) stale() bool {
	return !c.owed && c.awaited != nil && c.awaited.Err() != nil && time.Since(c.queued) > patience
}

// An answer is what a node said to a call, or why it said nothing.
type answer struct {
	yes     bool
	results []string
	err     error
}

func (a answer) no() bool { return !a.yes && a.err == nil }

// A node sends calls to one Redis server, in order and in batches, from one
// goroutine over one connection. So a frozen server costs no more than a live one.
type node struct {
	client *redis.Client
	keys   []string
	queue  chan *call

	silence answer // stands for an answer that has not come

	silentSince atomic.Pointer[time.Time] // nil if the latest batch was answered

	// These belong to run.
	owed  []*call
	alarm *time.Timer // for the next deadline, or the next try of a node that is down
}

func newNode(opts redis.Options, namespace string) *node {
	n := &node{
		client: newClient(opts),
		keys:   []string{namespace},
		queue:  make(chan *call, maxQueued),
		alarm:  time.NewTimer(lock.Forever),
	}
	n.silence = n.failure(errSilent)
	return n
}

// send queues a call. It never blocks.
func (n *node) send(c *call) {
	c.queued = time.Now()
	select {
	case n.queue <- c:
	default:
		c.finish(n.failure(errBacklog))
	}
}

func (n *node) failure(err error) answer {
	return answer{err: fmt.Errorf("redis at %s: %w", n.client.Options().Addr, err)}
}

// patienceLeft is how much longer the node's answer is worth waiting for.
func (n *node) patienceLeft() time.Duration {
	if since := n.silentSince.Load(); since != nil {
		return patience - time.Since(*since)
	}
	return patience
}

// run sends calls until ctx ends and the queue is empty.
func (n *node) run(ctx context.Context) {
	defer n.alarm.Stop()
	for ctx.Err() == nil || len(n.queue) > 0 {
		var calls []*call
		select {
		case c := <-n.queue:
			calls = append(calls, c)
		case <-n.alarm.C:
			calls = append(calls, ping())
		case <-ctx.Done():
		}
		for range len(n.queue) {
			calls = append(calls, <-n.queue)
		}
		n.deliver(context.WithoutCancel(ctx), calls)
	}
}

func ping() *call { return &call{args: []any{"ping"}} }

// deliver finishes every call, one way or the other.
func (n *node) deliver(ctx context.Context, calls []*call) {
	var err error
	if n.silentSince.Load() != nil {
		if err = n.exchange(ctx, []*call{ping()}); err == nil {
			calls, n.owed = append(n.owed, calls...), nil
		}
	}
	for batch := range slices.Chunk(calls, maxBatch) {
		if err == nil {
			err = n.exchange(ctx, batch)
		}
		if err == nil {
			continue
		}
		failure := n.failure(err)
		for _, c := range batch {
			c.finish(failure)
			if c.owed && len(n.owed) < maxOwed {
				n.owed = append(n.owed, c)
			}
		}
	}
	if err != nil {
		n.alarm.Reset(patience)
	}
}

// exchange makes one round trip. It leaves the calls unfinished if the node did not
// run the script.
func (n *node) exchange(ctx context.Context, batch []*call) error {
	now := time.Now()
	n.silentSince.CompareAndSwap(nil, &now)

	cmds, err := n.pipeline(ctx, batch)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		if err = script.Load(ctx, n.client).Err(); err == nil {
			cmds, err = n.pipeline(ctx, batch)
		}
	}
	// A node that is out of memory fails some calls and runs others. Redis 6 puts the
	// script's name before the error, where redis.IsOOMError misses it.
	if err != nil && !strings.Contains(err.Error(), "OOM command not allowed") {
		return err
	}
	n.silentSince.Store(nil)
	for i, c := range batch {
		c.finish(n.read(cmds[i]))
	}
	return nil
}

// pipeline returns a command for each call, nil for one that is stale.
func (n *node) pipeline(ctx context.Context, batch []*call) ([]*redis.Cmd, error) {
	pipe, cmds := n.client.Pipeline(), make([]*redis.Cmd, len(batch))
	for i, c := range batch {
		if !c.stale() {
			cmds[i] = script.EvalSha(ctx, pipe, n.keys, c.args...)
		}
	}
	_, err := pipe.Exec(ctx)
	return cmds, err
}

// read decodes a reply, and sets the alarm for the deadline that it tells of.
func (n *node) read(cmd *redis.Cmd) answer {
	if cmd == nil {
		return n.silence
	}
	reply, err := cmd.StringSlice()
	if err != nil {
		return n.failure(err)
	}
	n.alarm.Reset(cmp.Or(millis(reply[0]), lock.Forever))
	return answer{yes: reply[1] == "yes", results: reply[2:]}
}

// number reads digits that this package or its script wrote. Other text reads as 0.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // 0 is the answer to an error
	return n
}

func millis(digits string) time.Duration { return time.Duration(number(digits)) * time.Millisecond }
