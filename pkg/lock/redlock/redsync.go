package redlock

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis"
)

// mutex returns a redsync mutex, for one use, whose commands run the poll's call.
// Its errors say less than the poll's tally does, so callers only ask whether it
// succeeded.
//
// For a lock, undo gives back the votes if they make no majority in time. It must
// not block. For an extension or an unlock it is nil.
func (p *poll) mutex(ttl time.Duration, undo func()) *redsync.Mutex {
	if undo != nil {
		undo = sync.OnceFunc(undo)
	}
	pools := make([]redis.Pool, len(p.nodes))
	for node := range pools {
		pools[node] = voter{p, node, undo}
	}
	return redsync.New(pools...).NewMutex("",
		redsync.WithExpiry(ttl),
		redsync.WithFailFast(true),
		redsync.WithGenValueFunc(func() (string, error) { return "", nil }), // the call has the ticket
	)
}

// A voter is one node's part in a poll, as redsync's Pool and Conn.
type voter struct {
	poll *poll
	node int
	undo func()
}

// Get ignores redsync's context, which allows a lock a twentieth of its TTL and
// the other commands for ever. The poll has its own.
func (v voter) Get(context.Context) (redis.Conn, error) { return conn{v}, nil }

type conn struct{ voter }

func (c conn) SetNX(string, string, time.Duration) (bool, error) {
	a := c.poll.await(c.node)
	return a.yes, a.err
}

// Eval stands in for redsync's scripts, which return 1 for yes and 0 for no.
func (c conn) Eval(*redis.Script, ...any) (any, error) {
	if c.undo != nil {
		c.undo()
		return int64(1), nil
	}
	a := c.poll.await(c.node)
	if a.yes {
		return int64(1), nil
	}
	return int64(0), a.err
}

func (conn) Close() error { return nil }

// Locking, extending and unlocking use none of these.

func (conn) Get(string) (string, error)         { return "", errors.ErrUnsupported }
func (conn) Set(string, string) (bool, error)   { return false, errors.ErrUnsupported }
func (conn) PTTL(string) (time.Duration, error) { return 0, errors.ErrUnsupported }
func (conn) ScriptLoad(*redis.Script) error     { return errors.ErrUnsupported }
