// Package watch implements [lock.Watcher] for any driver that can read one lock, and
// hears when its holders may have changed.
//
// What a driver hears is only a reason to read again. It is never the answer, for news
// can be late, and a caller that goes from one replica to the next must not go back in time.
package watch

import (
	"context"
	"sync"
	"time"

	"github.com/lockstock/lockstock/internal/share"
	"github.com/lockstock/lockstock/pkg/lock"
)

// A Hub has the watchers of one driver. Those of one name share their reads.
type Hub struct {
	read    func(name string) (lock.Status, error)
	recheck time.Duration

	mu     sync.Mutex
	topics map[string]*topic // of the names that are watched now
}

type topic struct {
	status   *share.Read[lock.Status]
	watchers int
	stirred  chan struct{} // closed and replaced by each stir
	recheck  *time.Timer
}

// NewHub returns a Hub whose read gives a lock's present status, and bounds its own time.
// In case news is lost, a watched name is also read when it has had none for recheck.
func NewHub(recheck time.Duration, read func(name string) (lock.Status, error)) *Hub {
	return &Hub{read: read, recheck: recheck, topics: map[string]*topic{}}
}

// Stir says that the holders of these names may have changed. It does not block.
func (h *Hub) Stir(names ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range names {
		if t := h.topics[name]; t != nil {
			close(t.stirred)
			t.stirred = make(chan struct{})
			t.recheck.Reset(h.recheck)
		}
	}
}

// Watch is [lock.Watcher.Watch]. Callers share the status, and must not change it.
func (h *Hub) Watch(ctx context.Context, name string, after lock.State, wait time.Duration) (lock.Status, error) {
	t := h.join(name)
	defer h.leave(name, t)
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	for over := wait <= 0; ; {
		h.mu.Lock()
		stirred := t.stirred // before the read, so that no later change is missed
		h.mu.Unlock()
		status, err := t.status.Get(ctx)
		if err != nil || over || status.State() != after {
			return status, err
		}
		select {
		case <-stirred:
		case <-timeout.C:
			over = true
		case <-ctx.Done():
			return lock.Status{}, ctx.Err()
		}
	}
}

func (h *Hub) join(name string) *topic {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.topics[name]
	if t == nil {
		t = &topic{
			status:  share.NewRead(func() (lock.Status, error) { return h.read(name) }),
			stirred: make(chan struct{}),
			recheck: time.AfterFunc(h.recheck, func() { h.Stir(name) }),
		}
		h.topics[name] = t
	}
	t.watchers++
	return t
}

func (h *Hub) leave(name string, t *topic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t.watchers--; t.watchers == 0 {
		t.recheck.Stop()
		delete(h.topics, name)
	}
}
