package redlock

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
)

// A follower is what an inbox has heard about one ticket.
type follower struct {
	revoked chan struct{}
	ready   chan struct{} // signalled when a majority has offered the same slot
	review  *time.Timer   // guarded by the inbox's mutex

	handed *handedVotes

	contended chan struct{}
	contend   func() // closes contended

	mu      sync.Mutex
	offered [][]bool // by node and slot, since the latest claim began
	offers  []int    // by slot: how many nodes have offered it
}

func newFollower(slots, nodes int) *follower {
	f := &follower{
		revoked: make(chan struct{}),
		ready:   make(chan struct{}, 1),
		offered: make([][]bool, nodes),
		offers:  make([]int, slots),
	}
	f.handed = &handedVotes{fences: make([]int64, nodes), impatient: f.signal}
	f.contended = make(chan struct{})
	f.contend = sync.OnceFunc(func() { close(f.contended) })
	for node := range f.offered {
		f.offered[node] = make([]bool, slots)
	}
	return f
}

// wake notes that a node would vote for the ticket in any slot but those taken, which
// are in order. Asking at the first such news would often outrun the release on the
// other nodes, and split the vote.
func (f *follower) wake(node int, taken string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	skip := strings.Fields(taken)
	for s := range f.offers {
		if len(skip) > 0 && number(skip[0]) == int64(s) {
			skip = skip[1:]
			continue
		}
		if f.offered[node][s] {
			continue
		}
		f.offered[node][s] = true
		if f.offers[s]++; f.offers[s] == majority(len(f.offered)) {
			f.signal()
		}
	}
}

func (f *follower) signal() {
	select {
	case f.ready <- struct{}{}:
	default:
	}
}

// choose returns a slot that the most nodes have offered, and forgets the offers.
// Among equals it chooses by chance, so that rivals seldom ask for the same.
func (f *follower) choose() slot {
	f.mu.Lock()
	defer f.mu.Unlock()
	best := slices.MaxFunc(rand.Perm(len(f.offers)), func(a, b int) int { return f.offers[a] - f.offers[b] })

	clear(f.offers)
	for _, slots := range f.offered {
		clear(slots)
	}
	select {
	case <-f.ready:
	default:
	}
	return slot(best)
}
