package redlock

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis"
)

// mutex returns a redsync mutex that judges this poll: it succeeds if a majority of
// the nodes says yes, and for a lock or an extension, says so in time. The mutex is
// for one use, and has no name or value because it stores nothing in Redis. Callers
// ask it only whether it succeeded, since the poll's tally explains a failure better
// than redsync's errors do.
//
// To lock, pass an undo that gives back the votes of a failed attempt. It runs at most
// once and must not block. To extend or unlock, pass nil.
func (p *poll) mutex(ttl time.Duration, undo func()) *redsync.Mutex {
	if undo != nil {
		undo = sync.OnceFunc(undo)
	}
	pools := make([]redis.Pool, len(p.nodes))
	for node := range pools {
		pools[node] = voteAsPool{p, node, undo}
	}
	return redsync.New(pools...).NewMutex("",
		redsync.WithExpiry(ttl),
		redsync.WithFailFast(true), // return once a majority agrees, without the slower nodes
		redsync.WithGenValueFunc(func() (string, error) { return "", nil }), // the ticket identifies the holder
	)
}

// A voteAsPool presents one node's vote in a poll as a redsync Pool. It holds no
// connections. redsync takes votes only through its Pool and Conn interfaces, and the
// commands that it would send over a real connection cannot keep a line of waiters or
// store a fence. The real connection belongs to the [node].
type voteAsPool struct {
	poll *poll
	node int
	undo func()
}

// Get ignores redsync's context, because the poll has its own timeout. redsync would
// allow a lock only a twentieth of its TTL, and sets no limit on the other commands.
func (v voteAsPool) Get(context.Context) (redis.Conn, error) { return voteAsConn{v}, nil }

// A voteAsConn presents the same vote as a redsync Conn. It is not a Redis connection:
// its methods ignore the key, value and script that redsync passes, and report what the
// node said to the poll's own call. The first one to await an answer starts the poll,
// so redsync's timing covers the whole round trip.
type voteAsConn struct{ voteAsPool }

// SetNX is how redsync asks for a node's vote on a lock. No SET NX is sent.
func (v voteAsConn) SetNX(string, string, time.Duration) (bool, error) {
	a := v.poll.await(v.node)
	return a.yes, a.err
}

// Eval never runs redsync's script. In a lock, redsync calls it only to roll back a
// failed attempt, so it runs undo. In an extension or an unlock it reports the node's
// vote as redsync's scripts would: 1 for yes and 0 for no.
func (v voteAsConn) Eval(*redis.Script, ...any) (any, error) {
	if v.undo != nil {
		v.undo()
		return int64(1), nil
	}
	a := v.poll.await(v.node)
	if a.yes {
		return int64(1), nil
	}
	return int64(0), a.err
}

func (voteAsConn) Close() error { return nil }

// The Conn interface requires these, but locking, extending and unlocking never call them.

func (voteAsConn) Get(string) (string, error)         { return "", errors.ErrUnsupported }
func (voteAsConn) Set(string, string) (bool, error)   { return false, errors.ErrUnsupported }
func (voteAsConn) PTTL(string) (time.Duration, error) { return 0, errors.ErrUnsupported }
func (voteAsConn) ScriptLoad(*redis.Script) error     { return errors.ErrUnsupported }
