package zklock

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

// A place is a ticket of this Driver's, from before it is written until it is
// known to be gone.
type place struct {
	session *session
	id      lock.LeaseID
	node    string
	start   time.Time // from before it was written
	ttl     time.Duration
	ticket  *line.Ticket

	creation sync.Once
	removed  chan struct{}
	wasLost  bool // whether the removal found it gone; written before removed is closed

	mu       sync.Mutex
	expiry   *time.Timer // nil until it is granted
	removing bool
}

func nodeName(id lock.LeaseID) string {
	hash := sha256.Sum256([]byte(id))
	return hex.EncodeToString(hash[:16])
}

func (s *session) newPlace(start time.Time, ttl time.Duration) *place {
	id := lock.LeaseID(rand.Text())
	p := &place{session: s, id: id, node: nodeName(id), start: start, ttl: ttl, removed: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.places[p.node] = p
	return p
}

// call is [session.call], but the end of the session is the loss of the ticket.
func (p *place) call(ctx context.Context, do func(context.Context) error) error {
	err := p.session.call(ctx, do)
	if errors.Is(err, lock.ErrUnavailable) && p.session.life.Err() != nil {
		return lock.ErrLost
	}
	return err
}

func (p *place) create(text string) (err error) {
	p.creation.Do(func() {
		_, err = p.session.conn.Create(p.session.path(p.node), []byte(text), zk.FlagEphemeral, p.session.acl())
	})
	return err
}

// prove returns nil if the ticket is there, and its session cannot expire within
// a TTL of the call.
func (p *place) prove(ctx context.Context) error {
	if err := p.session.link.outlast(ctx, time.Now().Add(p.ttl)); err != nil {
		return err
	}
	err := p.session.confirm(ctx, p.node)
	if errors.Is(err, zk.ErrNoNode) {
		return lock.ErrLost
	}
	return err
}

func (p *place) renew(ctx context.Context) error {
	if err := p.prove(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.removing || !p.expiry.Stop() {
		return lock.ErrLost
	}
	p.expiry.Reset(p.ttl)
	return nil
}

func (p *place) release(ctx context.Context) error {
	first := p.remove()
	if err := p.awaitRemoval(ctx); err != nil {
		return err
	}
	if !first || p.wasLost {
		return lock.ErrLost
	}
	return nil
}

// remove deletes the ticket in the background, trying for as long as its session
// lives. It reports whether this call was the first.
func (p *place) remove() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.removing {
		return false
	}
	p.removing = true
	if p.expiry != nil {
		p.expiry.Stop()
	}
	go func() {
		p.creation.Do(func() {}) // waits for a create under way, and forestalls one to come
		s := p.session
		p.wasLost = s.delete(s.life, p.node) != nil
		s.mu.Lock()
		delete(s.places, p.node)
		s.mu.Unlock()
		close(p.removed)
	}()
	return true
}

func (p *place) awaitRemoval(ctx context.Context) error {
	select {
	case <-p.removed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
