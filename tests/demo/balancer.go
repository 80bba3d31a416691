package main

import (
	"io"
	"net"
)

// A balancer hands each connection to the next upstream that accepts it.
type balancer struct {
	net.Listener
	upstreams []string
}

func startBalancer(upstreams []string) (*balancer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &balancer{Listener: listener, upstreams: upstreams}
	go func() {
		for turn := 0; ; turn++ {
			client, err := b.Accept()
			if err != nil {
				return
			}
			go b.relay(client, turn)
		}
	}()
	return b, nil
}

// relay passes on a failure of either side by hanging up on the other.
func (b *balancer) relay(client net.Conn, turn int) {
	defer client.Close()
	for i := range b.upstreams {
		upstream, err := net.Dial("tcp", b.upstreams[(turn+i)%len(b.upstreams)])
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
