package zklock

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	heartbeat = 200 * time.Millisecond

	// minPatience is how long a member has to answer before the next is tried. It
	// doubles each time, so that a slow ensemble is not mistaken for a frozen one.
	minPatience = 500 * time.Millisecond

	// settling keeps requests off a resumed session while the client sets its
	// watches again, for it does that without guarding against their replies.
	settling = 50 * time.Millisecond
)

var errNoAnswer = errors.New("no answer in time")

// A link is a session's connection to one member after another. It dials for the
// client, which by itself would wait on a frozen member for most of the session's
// timeout, rest a second between rounds, and keep the granted timeout to itself.
type link struct {
	life context.Context

	// Only the client's connecting goroutine uses these.
	servers  []string
	next     int
	failures int

	signal
	linkState
}

type linkState struct {
	socket    *socket       // nil between members
	connected bool          // the member has accepted the session
	settled   bool          // and requests may go out
	timeout   time.Duration // as granted; zero before the first connection
	safeUntil time.Time     // the session cannot expire before this
	fault     error         // the best explanation for a call that times out
}

func newLink(life context.Context) *link {
	return &link{life: life, linkState: linkState{fault: errNoAnswer}}
}

func (l *link) state() linkState {
	l.Lock()
	defer l.Unlock()
	return l.linkState
}

// ready waits until requests may go out.
func (l *link) ready(ctx context.Context) error {
	return l.until(ctx, func() bool { return l.settled })
}

// outlast waits until the session is known to last until t. A write that follows
// it completes the proof: see [pulse].
func (l *link) outlast(ctx context.Context, t time.Time) error {
	return l.until(ctx, func() bool { return !l.safeUntil.Before(t) })
}

func (l *link) blame(err error) { l.update(func() { l.fault = err }) }

// Init, Len, Next and Connected make a link a zk.HostProvider. Unlike the default
// one, it needs no name to resolve at the start, and resolves it at every dial.
func (l *link) Init(shuffled []string) error { l.servers = shuffled; return nil }
func (l *link) Len() int                     { return len(l.servers) }
func (l *link) Connected()                   { l.failures = 0 }

func (l *link) Next() (server string, rest bool) {
	if rounds := l.failures / len(l.servers); rounds > 0 && l.failures%len(l.servers) == 0 {
		pause(l.life, min(time.Duration(rounds)*retryPause, minPatience))
	}
	l.failures++
	l.next = (l.next + 1) % len(l.servers)
	return l.servers[l.next], l.life.Err() != nil // the client looks for its Close only while it rests
}

func (l *link) dial(network, addr string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(l.life, network, addr)
	if err != nil {
		l.blame(err)
		return nil, err
	}
	s := &socket{Conn: conn, opened: time.Now()}
	l.update(func() { l.socket = s })
	if err := l.life.Err(); err != nil {
		l.drop(err)
	}
	return s, nil
}

// established records that the member has accepted the session. To do that, it
// had the leader start the timeout again.
func (l *link) established() {
	l.update(func() {
		s := l.socket
		if s == nil {
			return
		}
		first := l.timeout == 0
		l.timeout = s.granted()
		l.connected, l.settled, l.safeUntil, l.fault = true, first, s.opened.Add(l.timeout), errNoAnswer
		if !first {
			time.AfterFunc(settling, func() { l.update(func() { l.settled = l.settled || l.socket == s }) })
		}
	})
}

// drop hangs up, which fails the requests under way and moves the client on.
func (l *link) drop(why error) {
	l.update(func() {
		if l.socket != nil {
			_ = l.socket.Close() // the client may have closed it first
			l.fault = fmt.Errorf("%s: %w", l.socket.RemoteAddr(), why)
		}
		l.socket, l.connected, l.settled = nil, false, false
	})
}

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
		// it why. No lease outlasts safeUntil, so nothing is lost by starting afresh.
		if now := l.state(); now.timeout > 0 && time.Since(now.safeUntil) > now.timeout/3 {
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
		if beat() != nil {
			break
		}
		watchdog.Stop()
		timeout := l.state().timeout
		if heard, ok := beats.add(sent, time.Now(), timeout); ok {
			l.update(func() {
				if l.socket == s {
					l.safeUntil = heard.Add(timeout)
				}
			})
		}
		if len(l.servers) > 1 {
			patience = max(minPatience, patience*15/16)
		}
		pause(l.life, min(heartbeat, timeout/30)) // often enough that outlast need not wait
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

// A socket notes the session timeout in the member's first message.
type socket struct {
	net.Conn
	opened   time.Time
	greeting []byte // its length, the protocol's version and the timeout: four bytes each
}

const greetingSize = 12

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if lacking := greetingSize - len(s.greeting); lacking > 0 {
		s.greeting = append(s.greeting, p[:min(n, lacking)]...)
	}
	return n, err
}

func (s *socket) granted() time.Duration {
	return time.Duration(binary.BigEndian.Uint32(s.greeting[8:])) * time.Millisecond
}
