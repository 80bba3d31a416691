package redlock

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// What a node can publish about a ticket.
const (
	newsWake     = "wake"     // it is first in all of its lines
	newsReleased = "released" // by another driver
	newsRevoked  = "revoked"  // by force
)

// An inbox passes the nodes' news to the tickets that one driver made.
type inbox struct {
	name string

	mu        sync.Mutex
	followers map[ticket]*follower
}

func newInbox() *inbox {
	return &inbox{name: rand.Text()[:inboxWidth], followers: map[ticket]*follower{}}
}

// listen keeps a subscription to one node until ctx ends.
func (in *inbox) listen(ctx context.Context, node int, client *redis.Client, namespace string) {
	sub := client.Subscribe(ctx, namespace+":inbox:"+in.name)
	context.AfterFunc(ctx, func() { _ = sub.Close() }) // fails only if the connection is gone already
	for event := range sub.ChannelWithSubscriptions() {
		switch event := event.(type) {
		case *redis.Subscription:
			in.wakeAll(node) // whatever was published until now is lost
		case *redis.Message:
			news, t, _ := strings.Cut(event.Payload, " ")
			in.deliver(node, news, ticket(t))
		}
	}
}

func (in *inbox) deliver(node int, news string, t ticket) {
	switch news {
	case newsWake:
		if f := in.find(t); f != nil {
			f.wake(node)
		}
	case newsReleased:
		in.forget(t)
	case newsRevoked:
		if f := in.forget(t); f != nil {
			close(f.revoked)
		}
	}
}

func (in *inbox) wakeAll(node int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, f := range in.followers {
		f.wake(node)
	}
}

func (in *inbox) follow(t ticket, nodes int) *follower {
	f := &follower{revoked: make(chan struct{}), ready: make(chan struct{}, 1), willing: make([]bool, nodes)}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.followers[t] = f
	return f
}

func (in *inbox) find(t ticket) *follower {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.followers[t]
}

// review asks after each TTL whether a lease still lives, and forgets it if not.
// Nobody tells of an expiry, and news of a release can be lost.
func (in *inbox) review(t ticket, ttl time.Duration, lives func(ticket) bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if f := in.followers[t]; f != nil {
		f.review = time.AfterFunc(ttl, func() {
			if lives(t) {
				in.review(t, ttl, lives)
			} else {
				in.forget(t)
			}
		})
	}
}

// forget returns the ticket's follower, to the first caller only.
func (in *inbox) forget(t ticket) *follower {
	in.mu.Lock()
	defer in.mu.Unlock()
	f := in.followers[t]
	delete(in.followers, t)
	if f != nil && f.review != nil {
		f.review.Stop()
	}
	return f
}

// A follower is what an inbox has heard about one ticket.
type follower struct {
	revoked chan struct{}
	ready   chan struct{} // signalled when a majority is willing
	review  *time.Timer   // guarded by the inbox's mutex

	mu      sync.Mutex
	willing []bool // by node: it has offered its vote since the latest claim began
}

// wake notes that a node would vote for the ticket. Asking at the first such news
// would often outrun the release on the other nodes, and split the vote.
func (f *follower) wake(node int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.willing[node] = true
	count := 0
	for _, willing := range f.willing {
		if willing {
			count++
		}
	}
	if count >= majority(len(f.willing)) {
		select {
		case f.ready <- struct{}{}:
		default:
		}
	}
}

func (f *follower) reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.willing)
	select {
	case <-f.ready:
	default:
	}
}
