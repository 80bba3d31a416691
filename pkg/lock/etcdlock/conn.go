package etcdlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	// heartbeat is how often the member in use is checked, and how long it has to
	// answer before the others are asked too.
	heartbeat = 200 * time.Millisecond

	retryPause = 50 * time.Millisecond
)

type (
	// An operation is one attempt at a call. It is repeated until it returns nil
	// or [lock.ErrLost].
	operation func(context.Context, *clientv3.Client) error

	// A follower runs for as long as a member is in use. Calls wait until it has started.
	follower func(ctx context.Context, client *clientv3.Client, started func()) error
)

// A conn sends every call to one member that is known to answer. A single client
// for all the members would take them in turn, a frozen one included, and gRPC
// needs over ten seconds to notice that.
type conn struct {
	members  []*member
	probeKey string

	open    context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	link  *link
	fault error // why there is no working link
}

// A link is one spell of using one member.
type link struct {
	client   *clientv3.Client
	ctx      context.Context // ends with the spell
	replaced chan struct{}
}

func connect(cfg clientv3.Config, probeKey string, follow follower) *conn {
	c := &conn{probeKey: probeKey}
	c.open, c.cancel = context.WithCancel(context.Background())
	ended, end := context.WithCancel(c.open)
	end()
	c.link = &link{ctx: ended, replaced: make(chan struct{})}

	for _, endpoint := range cfg.Endpoints {
		m := &member{endpoint: endpoint}
		c.members = append(c.members, m)
		c.running.Go(func() { m.run(c.open, cfg) })
	}
	c.running.Go(func() {
		for c.open.Err() == nil {
			err := c.use(follow)
			c.mu.Lock()
			c.fault = err
			c.mu.Unlock()
			pause.For(c.open, retryPause)
		}
	})
	return c
}

func (c *conn) close() {
	c.cancel()
	c.running.Wait()
}

// use links to the quickest member, and returns why that came to an end.
func (c *conn) use(follow follower) error {
	chosen := c.poll(c.open, nil)
	if chosen.err != nil {
		return chosen.err
	}
	ctx, end := context.WithCancelCause(c.open)
	c.running.Go(func() { end(c.monitor(ctx, chosen)) })
	end(follow(ctx, chosen.member.client, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.link.replaced)
		c.link, c.fault = &link{client: chosen.member.client, ctx: ctx, replaced: make(chan struct{})}, nil
	}))
	return fmt.Errorf("%s: %w", chosen.member.endpoint, context.Cause(ctx))
}

// monitor returns when the calls under way had better be made again.
func (c *conn) monitor(ctx context.Context, chosen answer) error {
	for pause.For(ctx, heartbeat) {
		switch now := c.poll(ctx, chosen.member); {
		case now.err != nil:
			return now.err
		case now.member != chosen.member:
			return errors.New("another member answers sooner")
		case now.term != chosen.term:
			return errors.New("the leader changed") // and what was sent to the old one gets no reply
		}
	}
	return ctx.Err()
}

// poll returns the first good answer from any member. The favourite, if there is
// one, gets a head start, so that normally no other is asked.
func (c *conn) poll(ctx context.Context, favourite *member) answer {
	ctx, cancel := context.WithTimeout(ctx, lock.CallTimeout)
	defer cancel()
	answers := make(chan answer, len(c.members))
	for _, m := range c.members {
		c.running.Go(func() {
			if favourite != nil && m != favourite {
				pause.For(ctx, heartbeat)
			}
			answers <- m.probe(ctx, c.probeKey)
		})
	}
	var errs []error
	for range c.members {
		a := <-answers
		if a.err == nil {
			return a
		}
		errs = append(errs, fmt.Errorf("%s: %w", a.member.endpoint, a.err))
	}
	return answer{err: errors.Join(errs...)}
}

func (c *conn) state() (*link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link, c.fault
}

// whileLinked returns a context that also ends with the present link.
func (c *conn) whileLinked(ctx context.Context) (context.Context, context.CancelFunc) {
	l, _ := c.state() // a link that failed has ended
	return l.bind(ctx)
}

func (l *link) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// call repeats do, on whichever member is in use, for up to [lock.CallTimeout].
func (c *conn) call(ctx context.Context, do operation) error {
	bounded, cancel := context.WithTimeout(ctx, lock.CallTimeout)
	defer cancel()
	var failure error // the latest that was not merely an attempt cut short
	for bounded.Err() == nil {
		l, _ := c.state()
		if l.ctx.Err() != nil {
			select {
			case <-l.replaced:
			case <-bounded.Done():
			case <-c.open.Done():
				return lock.ErrClosed
			}
			continue
		}
		attempt, stop := l.bind(bounded)
		err := do(attempt, l.client)
		if err == nil || errors.Is(err, lock.ErrLost) {
			stop()
			return err
		}
		if attempt.Err() == nil {
			failure = err
		}
		pause.For(attempt, retryPause)
		stop()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	_, fault := c.state()
	// The cause goes in as text: a deadline in it is not the caller's.
	return fmt.Errorf("%w: etcd: %s", lock.ErrUnavailable, cmp.Or(failure, fault, errNoAnswer).Error())
}
