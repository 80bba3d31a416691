package redlock

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock/internal/watch"
)

// What a node can publish about a ticket.
const (
	newsWake      = "wake"      // it has room in all of its lines; the taken slots follow
	newsVote      = "vote"      // it has been handed the vote; its bid and its fence follow
	newsReleased  = "released"  // by another driver
	newsRevoked   = "revoked"   // by force
	newsContended = "contended" // it was alone in its lines, and now has a rival
	newsChanged   = "changed"   // sent to all drivers; names follow in place of a ticket, one to a row
)

// An inbox passes the nodes' news to one driver's tickets and watchers.
type inbox struct {
	name     string
	watchers *watch.Hub

	mu        sync.Mutex
	followers map[ticket]*follower
}

func newInbox(watchers *watch.Hub) *inbox {
	return &inbox{name: rand.Text()[:inboxWidth], watchers: watchers, followers: map[ticket]*follower{}}
}

// listen keeps a subscription to one node until ctx ends.
func (in *inbox) listen(ctx context.Context, node int, client *redis.Client, namespace string) {
	sub := client.Subscribe(ctx, namespace+":inbox:"+in.name, namespace+":inbox:all")
	context.AfterFunc(ctx, func() { _ = sub.Close() }) // fails only if the connection is gone already
	for event := range sub.ChannelWithSubscriptions() {
		switch event := event.(type) {
		case *redis.Subscription:
			if event.Count == 1 { // once for the two channels
				in.wakeAll(node) // whatever was published until now is lost
			}
		case *redis.Message:
			in.deliver(node, event.Payload)
		}
	}
}

func (in *inbox) deliver(node int, message string) {
	news, rest, _ := strings.Cut(message, " ")
	about, detail, _ := strings.Cut(rest, " ")
	switch t := ticket(about); news {
	case newsWake:
		if f := in.find(t); f != nil {
			f.wake(node, detail)
		}
	case newsVote:
		if f := in.find(t); f != nil {
			bid, fence, _ := strings.Cut(detail, " ")
			f.handed.add(node, number(bid), number(fence))
			f.wake(node, "")
		}
	case newsContended:
		if f := in.find(t); f != nil {
			f.contend()
		}
	case newsReleased:
		in.forget(t)
	case newsRevoked:
		if f := in.forget(t); f != nil {
			close(f.revoked)
		}
	case newsChanged:
		in.watchers.Stir(strings.Split(rest, "\n")...)
	}
}

func (in *inbox) wakeAll(node int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, f := range in.followers {
		f.wake(node, "")
	}
}

func (in *inbox) follow(t ticket, nodes int) *follower {
	f := newFollower(max(t.permits(), 1), nodes)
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
