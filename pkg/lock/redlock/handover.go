package redlock

import (
	"slices"
	"sync"
	"time"
)

const (
	// handOverTime is how long a waiter that was handed one vote waits for a majority. Then it
	// claims again, since a rival may have been handed the others, and may need this one.
	handOverTime = 5 * time.Millisecond

	// A hand-over is taken only while the lease still has all but 1/lateShare of its TTL.
	lateShare = 20
)

// handedVotes are those that nodes have given a waiter since they refused its latest claim.
type handedVotes struct {
	impatient func() // is called when handOverTime is up

	mu     sync.Mutex
	bid    int64   // the fence that the claim proposed
	fences []int64 // by node: what it has stored, or 0
	timer  *time.Timer
}

// expect is for before each claim. It forgets the earlier votes, which that claim may give back.
func (h *handedVotes) expect(bid int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer != nil {
		h.timer.Stop()
	}
	h.bid, h.timer = bid, nil
	clear(h.fences)
}

func (h *handedVotes) add(node int, bid, fence int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if bid == h.bid {
		h.fences[node] = fence
	}
	if h.timer == nil {
		h.timer = time.AfterFunc(handOverTime, h.impatient)
	}
}

// agreed returns the fence that a majority has stored, or 0, and the nodes that have not.
func (h *handedVotes) agreed() (fence int64, others []int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	fence = slices.Sorted(slices.Values(h.fences))[len(h.fences)/2] // a majority includes the median
	for node, stored := range h.fences {
		if stored != fence {
			others = append(others, node)
		}
	}
	if len(others) >= blocking(len(h.fences)) {
		return 0, nil
	}
	return fence, others
}

// takeOver reports whether the claim that was sent at start has since been handed the lock.
func (c *candidate) takeOver(start time.Time) bool {
	fence, others := c.handed.agreed()
	if fence == 0 || time.Since(start) > c.ttl/lateShare {
		return false
	}
	c.fence = fence
	for _, node := range others { // so that the lease can outlive one that voted
		c.driver.nodes[node].send(new(c.call(mannerGranted)))
	}
	return true
}
