package relay

import (
	"context"
	"crypto/tls"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/strategy/gather"
	"github.com/lockstock/lockstock/pkg/pause"
)

const maxGuests = 256

// A hub runs its guests' commands on its own engine. It never passes them on.
type hub struct {
	Config
	address string

	listener net.Listener
	open     context.Context
	end      context.CancelFunc
	running  sync.WaitGroup
}

func openHub(c Config, as identity) (*hub, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", c.Listen)
	if err != nil {
		return nil, err
	}
	h := &hub{Config: c, listener: netutil.LimitListener(listener, maxGuests)}
	if h.address, err = reachable(listener.Addr()); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	h.open, h.end = context.WithCancel(context.Background())
	h.running.Go(func() {
		for h.open.Err() == nil {
			if conn, err := h.listener.Accept(); err != nil {
				pause.For(h.open, pulse)
			} else {
				h.running.Go(func() { h.serve(tls.Server(conn, as.config())) })
			}
		}
	})
	c.Log.Info("listening for other replicas", "address", h.address)
	return h, nil
}

// reachable returns the address that others can dial. For a port on every interface, that is
// the host's first address beyond loopback, which in a container is the container's own.
func reachable(listening net.Addr) (string, error) {
	tcp, _ := listening.(*net.TCPAddr)
	if !tcp.IP.IsUnspecified() {
		return tcp.String(), nil
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return "", err
	}
	for _, a := range own {
		if network, ok := a.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			return net.JoinHostPort(network.IP.String(), strconv.Itoa(tcp.Port)), nil
		}
	}
	return "", fmt.Errorf("this host has no address at which others could reach %v", listening)
}

// close is for after the engine has closed, when every command has its result.
func (h *hub) close() {
	h.end()
	_ = h.listener.Close() // fails only if it is closed
	h.running.Wait()
}

func (h *hub) serve(conn *tls.Conn) {
	defer conn.Close()
	if !h.welcomes(conn) {
		return
	}
	out := gob.NewEncoder(conn)
	deliveries := gather.Start(maxParcels+1, func(ds []delivery) {
		if errors.Join(conn.SetWriteDeadline(time.Now().Add(maxSilence)), out.Encode(receipt{ds})) != nil {
			_ = conn.NetConn().Close() // which ends the reading too
		}
	})
	deliver := func(d delivery) {
		if !deliveries.Offer(d) {
			_ = conn.NetConn().Close() // or the guest would wait for this one
		}
	}

	reading, stop := context.WithCancel(h.open)
	var pending sync.WaitGroup
	pending.Go(func() {
		for reading.Err() == nil {
			deliver(delivery{}) // for no ticket
			pause.For(reading, pulse)
		}
		// A guest that has not left by then has had time to read its last receipt, which a reset could destroy.
		_ = conn.SetReadDeadline(time.Now().Add(pulse))
	})
	for in, next := gob.NewDecoder(conn), uint64(1); ; {
		var s shipment
		if in.Decode(&s) != nil {
			break
		}
		first := next
		next += uint64(len(s.Requests))
		pending.Add(len(s.Requests))
		h.Engine.Offer(s.Requests, s.Patience, func(i int, r stock.Reply, err error) {
			defer pending.Done()
			inDoubt := errors.Is(err, engine.ErrOutcomeUnknown)
			deliver(delivery{
				Ticket: first + uint64(i), Returned: err != nil && !inDoubt, InDoubt: inDoubt, //nolint:gosec // It is a place in a list.
				Replayed: r.Replayed, Refusal: r.Refusal, Order: r.Order, Claim: r.Claim,
			})
		})
	}
	stop()
	pending.Wait()
	deliveries.Close()
}

func (h *hub) welcomes(conn *tls.Conn) bool {
	ctx, cancel := context.WithTimeout(h.open, dialTimeout)
	defer cancel()
	if conn.HandshakeContext(ctx) != nil {
		return false
	}
	welcome, err := h.DB.IsGuest(ctx, peerKey(conn))
	return welcome && err == nil
}
