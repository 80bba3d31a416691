package zklock

import (
	"context"
	"sync"
)

// A signal is a mutex whose holders can announce a change to those who wait for
// one. Unlike a [sync.Cond], it lets them give up.
type signal struct {
	sync.Mutex
	changed chan struct{} // nil while nobody waits
}

// update calls change with the mutex held, and wakes the waiters.
func (s *signal) update(change func()) {
	s.Lock()
	defer s.Unlock()
	change()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// until waits for done, which it calls with the mutex held, to return true.
func (s *signal) until(ctx context.Context, done func() bool) error {
	for ctx.Err() == nil {
		s.Lock()
		if done() {
			s.Unlock()
			return nil
		}
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
