package zklock

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	// settling keeps requests off a resumed session while the client sets its
	// watches again, for it does that without guarding against their replies.
	settling = 50 * time.Millisecond
)

var errNoAnswer = errors.New("no answer in time")

// A link is a session's connection to one member after another. It dials for the
// client, which by itself would wait on a frozen member for most of the session's
// timeout, rest a second between rounds, and keep the granted timeout to itself.
type link struct {
	life     context.Context
	idle     func() bool  // whether the session has no ticket
	requests atomic.Int32 // that are waited for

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
	answered  time.Time     // when a member last showed that it has the session
	safeUntil time.Time     // the session cannot expire before this
	fault     error         // the best explanation for a call that times out
}

func newLink(life context.Context, idle func() bool) *link {
	return &link{life: life, idle: idle, linkState: linkState{fault: errNoAnswer}}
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

// awaitSilence returns once no member has answered for d, or ctx has ended.
func (l *link) awaitSilence(ctx context.Context, d time.Duration) {
	for {
		if left := d - time.Since(l.state().answered); left <= 0 || !pause.For(ctx, left) {
			return
		}
	}
}

func (l *link) blame(err error) { l.update(func() { l.fault = err }) }

// Init, Len, Next and Connected make a link a zk.HostProvider. Unlike the default
// one, it needs no name to resolve at the start, and resolves it at every dial.
func (l *link) Init(shuffled []string) error { l.servers = shuffled; return nil }
func (l *link) Len() int                     { return len(l.servers) }
func (l *link) Connected()                   { l.failures = 0 }

func (l *link) Next() (server string, rest bool) {
	if rounds := l.failures / len(l.servers); rounds > 0 && l.failures%len(l.servers) == 0 {
		pause.For(l.life, min(time.Duration(rounds)*retryPause, minPatience))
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
	s := &socket{Conn: conn, opened: time.Now(), dropped: make(chan struct{})}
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
		l.connected, l.settled, l.fault = true, first, errNoAnswer
		l.timeout, l.answered = s.granted(), time.Now()
		l.safeUntil = s.opened.Add(l.timeout)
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
			close(l.socket.dropped)
			l.fault = fmt.Errorf("%s: %w", l.socket.RemoteAddr(), why)
		}
		l.socket, l.connected, l.settled = nil, false, false
	})
}

// A socket notes the session timeout in the member's first message.
type socket struct {
	net.Conn
	opened   time.Time
	dropped  chan struct{}
	greeting []byte // its length, the protocol's version and the timeout: four bytes each
}

const greetingSize = 12

// answers reports whether a request succeeded before the socket was dropped. One
// that has not gone out by then waits for the next socket, however long that takes.
func (s *socket) answers(request func() error) bool {
	answer := make(chan error, 1)
	go func() { answer <- request() }()
	select {
	case err := <-answer:
		return err == nil
	case <-s.dropped:
		return false
	}
}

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
