package serving

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spareFiles are the file descriptors that parked connections leave for the stores.
	spareFiles = 2048

	// A turn lasts until the answer, or for turnTime, so that requests that wait for long do not
	// keep the others out. After maxLineWait a request goes ahead without one.
	maxTurns    = 1024
	turnTime    = time.Second
	maxLineWait = 4 * time.Second
)

// A lot keeps a crowd's connections between their requests. It is also the listener at which
// they come back, in turn, once their next request has begun.
//
// To close a connection makes its client open another, which costs both sides more than an order
// does. To leave it with net/http costs tens of kilobytes, and a parked one takes a few. And a crowd
// that came back all at once would mostly be refused, which takes the processor from those who are not.
type lot struct {
	addr   net.Addr
	spaces int64
	parked atomic.Int64 // with those in line

	line  chan waiter   // has room for all that are parked
	turns chan struct{} // has a value for each that is taken

	open context.Context
	shut context.CancelFunc
}

// A waiter is a connection whose request has begun.
type waiter struct {
	conn  net.Conn
	read  []byte
	since time.Time
}

func newLot(addr net.Addr, spaces int64) *lot {
	open, shut := context.WithCancel(context.Background())
	return &lot{addr: addr, spaces: spaces, line: make(chan waiter, spaces), turns: make(chan struct{}, maxTurns), open: open, shut: shut}
}

func (l *lot) hasLine() bool { return len(l.line) > 0 }

// reserve takes a space, if there is one. The caller must then park or cancel.
func (l *lot) reserve() bool {
	if l.parked.Add(1) > l.spaces {
		l.cancel()
		return false
	}
	return true
}

func (l *lot) cancel() { l.parked.Add(-1) }

// park takes a connection over, with whatever has been read of its next request.
func (l *lot) park(conn net.Conn, read []byte) {
	if r := asResumed(conn); r != nil {
		conn, read = r.Conn, append(read, r.first...)
	}
	go func() {
		if read = unpadded(read); len(read) == 0 {
			read = l.awaitRequest(conn)
		}
		if len(read) == 0 {
			l.dismiss(conn)
			return
		}
		l.line <- waiter{conn, read, time.Now()}
		if l.open.Err() != nil {
			l.dismissLine()
		}
	}()
}

// awaitRequest returns its first bytes, or nothing if the connection should be closed.
func (l *lot) awaitRequest(conn net.Conn) []byte {
	const usualRequest = 512 // bytes
	// A deadline fails only on a connection that has ended, and then so does the read.
	_ = conn.SetReadDeadline(time.Now().Add(idleTimeout))
	defer context.AfterFunc(l.open, func() { _ = conn.SetReadDeadline(time.Now()) })()
	for buffer := make([]byte, usualRequest); ; {
		n, err := conn.Read(buffer)
		if first := unpadded(buffer[:n]); len(first) > 0 || err != nil { // an error that comes with bytes comes again
			return first
		}
	}
}

// unpadded drops the line break that some clients send after a body. net/http forgives that
// only on a connection whose last request it remembers.
func unpadded(request []byte) []byte { return bytes.TrimLeft(request, "\r\n") }

func (l *lot) Accept() (net.Conn, error) {
	select {
	case w := <-l.line:
		defer l.cancel()
		return resume(w.conn, w.read, l.awaitTurn(w.since.Add(maxLineWait))), nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

// awaitTurn returns the function that ends the turn, which may be called again.
func (l *lot) awaitTurn(deadline time.Time) (end func()) {
	waiting, stop := context.WithDeadline(l.open, deadline)
	defer stop()
	select {
	case l.turns <- struct{}{}:
	case <-waiting.Done():
		return func() {}
	}
	free := sync.OnceFunc(func() { <-l.turns })
	late := time.AfterFunc(turnTime, free)
	return func() {
		late.Stop()
		free()
	}
}

func (l *lot) Addr() net.Addr { return l.addr }

// Close closes the parked connections too.
func (l *lot) Close() error {
	l.shut()
	l.dismissLine()
	return nil
}

func (l *lot) dismissLine() {
	for {
		select {
		case w := <-l.line:
			l.dismiss(w.conn)
		default:
			return
		}
	}
}

func (l *lot) dismiss(conn net.Conn) {
	_ = conn.Close() // nothing is waiting to be sent
	l.cancel()
}
