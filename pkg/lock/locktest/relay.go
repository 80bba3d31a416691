package locktest

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
)

// A condition is how a node looks from behind a relay.
type condition int

const (
	up     condition = iota
	down             // connections are closed
	frozen           // bytes wait, in both directions, and are delivered afterwards
	mute             // requests arrive, but replies wait
)

// A network is one client's relays, one for each node.
type network []*relay

func (s *suite) network() network {
	s.Helper()
	var relays network
	for _, node := range s.store.Addrs {
		listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")
		s.must("listen", err)
		r := &relay{listener: listener, node: node, changed: make(chan struct{})}
		r.running.Go(r.accept)
		s.Cleanup(r.close)
		relays = append(relays, r)
	}
	return relays
}

func (n network) addrs() (addrs []string) {
	for _, r := range n {
		addrs = append(addrs, r.listener.Addr().String())
	}
	return addrs
}

func (n network) set(c condition) {
	for _, r := range n {
		r.set(c)
	}
}

func (n network) busiest() *relay {
	return slices.MaxFunc(n, func(a, b *relay) int { return cmp.Compare(a.bytes.Load(), b.bytes.Load()) })
}

// A relay forwards TCP connections to one node. It drops every error of its own:
// the client sees a broken connection, and that is for the driver to deal with.
type relay struct {
	listener net.Listener
	node     string
	running  sync.WaitGroup
	bytes    atomic.Int64 // forwarded so far

	mu        sync.Mutex
	condition condition
	changed   chan struct{} // closed and replaced at each change
	conns     []net.Conn
}

func (r *relay) set(c condition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.condition = c
	close(r.changed)
	r.changed = make(chan struct{})
	if c == down {
		hangUp(r.conns...)
		r.conns = nil
	}
}

func (r *relay) close() {
	_ = r.listener.Close()
	r.set(down)
	r.running.Wait()
}

func (r *relay) accept() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		r.running.Go(func() { r.serve(client) })
	}
}

func (r *relay) serve(client net.Conn) {
	defer hangUp(client)
	node, err := new(net.Dialer).DialContext(context.Background(), "tcp", r.node)
	if err != nil {
		return
	}
	defer hangUp(node)
	if !r.track(client, node) {
		return
	}
	r.running.Go(func() {
		r.forward(node, client, func(c condition) bool { return c == frozen })
		// A client that has finished sending may still be listening.
		if tcp, ok := node.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
	})
	r.forward(client, node, func(c condition) bool { return c == frozen || c == mute })
}

func (r *relay) track(conns ...net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.condition == down {
		return false
	}
	r.conns = append(r.conns, conns...)
	return true
}

func (r *relay) forward(to, from net.Conn, stalls func(condition) bool) {
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		for c, changed := r.state(); stalls(c); c, changed = r.state() {
			<-changed
		}
		if err != nil {
			return
		}
		r.bytes.Add(int64(n))
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}

func (r *relay) state() (condition, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.condition, r.changed
}

func hangUp(conns ...net.Conn) {
	for _, conn := range conns {
		_ = conn.Close()
	}
}
