package zklock

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	// How often a member is checked while something depends on it, and otherwise.
	heartbeat     = 250 * time.Millisecond
	idleHeartbeat = time.Second

	// minPatience is how long a member has to answer before the next is tried. That
	// doubles each time, and grows with slow answers, so that a busy ensemble is not
	// mistaken for a frozen one.
	minPatience = 600 * time.Millisecond
)

// monitor watches one member after another, with beat, which must reach the
// leader. It returns why the session is over.
func (l *link) monitor(beat func() error) error {
	patience := minPatience
	if len(l.servers) == 1 {
		patience = lock.CallTimeout // there is nowhere better to go
	}
	for l.life.Err() == nil {
		var s *socket
		wait, cancel := context.WithTimeout(l.life, heartbeat)
		_ = l.until(wait, func() bool { s = l.socket; return s != nil }) // s tells
		cancel()
		if s != nil {
			patience = l.attend(s, beat, patience)
		}
		// A member that has lost its data never admits a client from before, nor tells
		// it why. So give the session up, once no lease can depend on it.
		now := l.state()
		silence := time.Since(now.answered)
		if now.timeout > 0 && (silence > now.timeout || silence > 2*lock.CallTimeout && l.idle()) {
			return fmt.Errorf("the session has timed out: %w", now.fault)
		}
	}
	return l.life.Err()
}

// attend keeps the session alive on one socket until that fails or falls silent.
// It returns the patience to have with the next.
func (l *link) attend(s *socket, beat func() error, patience time.Duration) time.Duration {
	var silent atomic.Bool
	watchdog := time.AfterFunc(patience, func() {
		silent.Store(true)
		_ = s.Close() // the client may have closed it first
	})
	defer watchdog.Stop()

	var beats pulse
	for l.until(l.life, func() bool { return l.settled || l.socket != s }) == nil && l.state().socket == s {
		sent := time.Now()
		watchdog.Reset(patience)
		if !s.answers(beat) {
			break
		}
		watchdog.Stop()
		timeout := l.state().timeout
		heard, proved := beats.add(sent, time.Now(), timeout)
		l.update(func() {
			if l.answered = time.Now(); proved && l.socket == s {
				l.safeUntil = heard.Add(timeout)
			}
		})
		if len(l.servers) > 1 {
			patience = max(minPatience, patience*15/16, min(4*time.Since(sent), lock.CallTimeout))
		}
		l.rest(s, timeout/30) // often enough that outlast need not wait
	}
	if l.life.Err() == nil {
		_ = s.Close() // whatever failed, the next member may do better
		_ = l.until(l.life, func() bool { return l.socket != s })
	}
	if silent.Load() {
		l.blame(fmt.Errorf("%s: %w", s.RemoteAddr(), errNoAnswer))
		return min(2*patience, 2*lock.CallTimeout)
	}
	return patience
}

// rest waits for the next beat to be due, for no longer than limit.
func (l *link) rest(s *socket, limit time.Duration) {
	ctx, cancel := context.WithTimeout(l.life, min(limit, idleHeartbeat))
	defer cancel()
	for {
		select {
		case <-time.After(heartbeat):
			if l.requests.Load() > 0 || !l.idle() {
				return
			}
		case <-s.dropped:
			return
		case <-ctx.Done():
			return
		}
	}
}
