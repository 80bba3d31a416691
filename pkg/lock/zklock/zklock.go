package zklock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockstock/lockstock/pkg/ident"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	maxSessions = 8
	minTimeout  = 3 * time.Second // a shorter session would not outlast a frozen member
)

// Config says how to reach ZooKeeper.
type Config struct {
	// Servers are the members, as host:port. The default port is 2181.
	Servers []string

	// Username and Password, if set, are a digest identity. The first Driver to use
	// a namespace creates it for its own identity alone.
	Username, Password string

	// SessionTimeout, if set, is the longest session to ask for, and so the longest
	// that a dead holder blocks others. Longer TTLs are cut to two thirds of it.
	SessionTimeout time.Duration
}

func (c Config) check() error {
	switch {
	case len(c.Servers) == 0:
		return errors.New("no servers given")
	case (c.Username == "") != (c.Password == ""):
		return errors.New("a username and a password go together")
	case strings.Contains(c.Username, ":"):
		return errors.New("a username cannot contain a colon")
	case c.SessionTimeout < 0:
		return fmt.Errorf("session timeout %v is negative", c.SessionTimeout)
	}
	return nil
}

// timeoutFor returns the session timeout to ask for on behalf of a lease.
func (c Config) timeoutFor(ttl time.Duration) time.Duration {
	timeout := (ttl + 2*time.Millisecond - 1).Truncate(2*time.Millisecond) * 3 / 2 // in whole milliseconds
	return max(minTimeout, min(timeout, cmp.Or(c.SessionTimeout, timeout)))
}

// longestTTL is the inverse of [Config.timeoutFor].
func longestTTL(timeout time.Duration) time.Duration {
	return (timeout * 2 / 3).Truncate(time.Millisecond)
}

// A Driver is a [lock.Driver] over one namespace of one ZooKeeper ensemble.
type Driver struct {
	config Config
	dir    string

	open    context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup

	mu       sync.Mutex
	sessions map[time.Duration]*session // by the timeout asked for
}

// New returns a Driver that connects when it is first used, so ZooKeeper need not
// be up. Its one lasting node is "/lockstock-" and the path-escaped namespace. It
// logs nothing.
func New(cfg Config, namespace string) (*Driver, error) {
	if err := ident.Check(namespace, lock.MaxNameLength); err != nil {
		return nil, fmt.Errorf("zklock: namespace %w", err)
	}
	if err := cfg.check(); err != nil {
		return nil, fmt.Errorf("zklock: %w", err)
	}
	cfg.Servers = zk.FormatServers(cfg.Servers)
	d := &Driver{config: cfg, dir: "/lockstock-" + url.PathEscape(namespace), sessions: map[time.Duration]*session{}}
	d.open, d.cancel = context.WithCancelCause(context.Background())
	return d, nil
}

// session returns a live session for leases with this TTL or, for zero, any.
func (d *Driver) session(ttl time.Duration) (*session, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open.Err() != nil {
		return nil, lock.ErrClosed
	}
	maps.DeleteFunc(d.sessions, func(_ time.Duration, s *session) bool { return s.life.Err() != nil })

	for _, s := range d.sessions {
		if ttl == 0 && s.link.state().connected {
			return s, nil
		}
	}

	timeout := d.config.timeoutFor(cmp.Or(ttl, lock.DefaultTTL))
	if len(d.sessions) == maxSessions {
		timeout = slices.MinFunc(slices.Collect(maps.Keys(d.sessions)), func(a, b time.Duration) int {
			return cmp.Compare((a - timeout).Abs(), (b - timeout).Abs())
		})
	}
	if d.sessions[timeout] == nil {
		s, err := dial(d.open, d.config, d.dir, timeout)
		if err != nil {
			return nil, err
		}
		d.sessions[timeout] = s
		d.running.Go(s.run)
	}
	return d.sessions[timeout], nil
}

// call runs do on any session.
func (d *Driver) call(ctx context.Context, do func(context.Context, *session) error) error {
	s, err := d.session(0)
	if err != nil {
		return err
	}
	return s.call(ctx, func(ctx context.Context) error { return do(ctx, s) })
}

// place returns the ticket of one of this Driver's leases.
func (d *Driver) place(ctx context.Context, id lock.LeaseID) (*place, error) {
	node := nodeName(id)
	d.mu.Lock()
	sessions := slices.Collect(maps.Values(d.sessions))
	d.mu.Unlock()
	for _, s := range sessions {
		if p := s.place(node); p != nil && s.life.Err() == nil {
			return p, nil
		}
	}
	return nil, d.call(ctx, func(ctx context.Context, s *session) error {
		if err := s.catchUp(ctx); err != nil {
			return err
		}
		if s.view.ticket(node) == nil {
			return lock.ErrLost
		}
		return errForeign
	})
}

var errForeign = fmt.Errorf("%w: a ZooKeeper lease belongs to the session that acquired it", errors.ErrUnsupported)

// Renew implements [lock.Driver]. It returns [errors.ErrUnsupported] for another
// Driver's lease.
func (d *Driver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	p, err := d.place(ctx, id)
	if err != nil {
		return 0, err
	}
	if err := p.call(ctx, p.renew); err != nil {
		return 0, err
	}
	return p.ttl, nil
}

// Release implements [lock.Driver]. It returns [errors.ErrUnsupported] for another
// Driver's lease. If it fails, the Driver goes on trying in the background.
func (d *Driver) Release(ctx context.Context, id lock.LeaseID) error {
	p, err := d.place(ctx, id)
	if err != nil {
		return err
	}
	return p.call(ctx, p.release)
}

// List implements [lock.Driver].
func (d *Driver) List(ctx context.Context, prefix string) (locks []lock.Status, err error) {
	err = d.call(ctx, func(ctx context.Context, s *session) error {
		if err := s.catchUp(ctx); err != nil {
			return err
		}
		locks = s.view.list(prefix)
		return nil
	})
	return locks, err
}

// ForceRelease implements [lock.Driver].
func (d *Driver) ForceRelease(ctx context.Context, name string) error {
	return d.call(ctx, func(ctx context.Context, s *session) error {
		if err := s.catchUp(ctx); err != nil {
			return err
		}
		var errs []error
		for _, node := range s.view.holders(name) {
			if err := s.delete(ctx, node); !errors.Is(err, zk.ErrNoNode) {
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	})
}

// Ping implements [lock.Driver]. It needs a quorum's answer.
func (d *Driver) Ping(ctx context.Context) error {
	return d.call(ctx, func(ctx context.Context, s *session) error { return s.checkDir(s.confirm(ctx, "")) })
}

// Close implements [lock.Driver]. It ends the Driver's sessions, and with them its
// leases. A session that cannot say so within a second is left to expire.
func (d *Driver) Close() error {
	d.mu.Lock()
	d.cancel(lock.ErrClosed)
	d.mu.Unlock()
	d.running.Wait()
	return nil
}
