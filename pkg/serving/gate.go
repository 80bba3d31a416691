package serving

import (
	"context"
	"net"

	"golang.org/x/sync/semaphore"
)

// A gate is a listener that takes one of a server's places for each connection that it accepts.
// The server gives the place back when net/http is done with the connection.
type gate struct {
	net.Listener
	places *semaphore.Weighted

	open context.Context
	shut context.CancelFunc
}

func newGate(listener net.Listener, places *semaphore.Weighted) *gate {
	open, shut := context.WithCancel(context.Background())
	return &gate{Listener: listener, places: places, open: open, shut: shut}
}

func (g *gate) Accept() (net.Conn, error) {
	if g.places.Acquire(g.open, 1) != nil {
		return nil, net.ErrClosed
	}
	conn, err := g.Listener.Accept()
	if err != nil {
		g.places.Release(1)
	}
	return conn, err
}

func (g *gate) Close() error {
	g.shut()
	return g.Listener.Close()
}
