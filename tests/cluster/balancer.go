package cluster

import (
	"io"
	"net"
	"sync/atomic"
)

// A Balancer hands each connection to the next upstream that accepts it. It runs in
// this program, so it needs nothing installed.
type Balancer struct {
	Addr      string
	upstreams atomic.Pointer[[]string]
}

// Balancer starts a balancer, which stops accepting when the cluster is closed.
func (c *Cluster) Balancer(upstreams ...string) (*Balancer, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, err
	}
	b := &Balancer{Addr: listener.Addr().String()}
	b.PointAt(upstreams...)
	go func() {
		for turn := 0; ; turn++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, *b.upstreams.Load(), turn)
		}
	}()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ports = append(c.ports, listener)
	return b, nil
}

// PointAt replaces the upstreams. As after a change in DNS, connections that are open
// stay with the old ones.
func (b *Balancer) PointAt(upstreams ...string) { b.upstreams.Store(&upstreams) }

// relay passes on a failure of either side by hanging up on the other.
func relay(client net.Conn, upstreams []string, turn int) {
	defer client.Close()
	for i := range upstreams {
		upstream, err := net.Dial("tcp", upstreams[(turn+i)%len(upstreams)])
		if err != nil {
			continue
		}
		go func() {
			defer upstream.Close()
			_, _ = io.Copy(upstream, client)
		}()
		_, _ = io.Copy(client, upstream)
		return
	}
}
