package rig

import (
	"io"
	"net"
	"sync/atomic"

	"github.com/lockstock/lockstock/tests/cluster"
)

// An address stands for a name in DNS: each connection goes to the server that it
// named when the connection was made. Toxiproxy cannot change its upstream without
// closing them all.
type address struct {
	net.Listener
	target atomic.Pointer[string]
}

func newAddress(c *cluster.Cluster, target string) (*address, error) {
	addr, err := c.ReserveAddr()
	if err != nil {
		return nil, err
	}
	a := new(address)
	a.target.Store(&target)
	if a.Listener, err = net.Listen("tcp", addr); err != nil {
		return nil, err
	}
	go func() {
		for client, err := a.Accept(); err == nil; client, err = a.Accept() {
			go a.forward(client)
		}
	}()
	return a, nil
}

// forward closes both ends once either has closed or failed.
func (a *address) forward(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", *a.target.Load())
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
