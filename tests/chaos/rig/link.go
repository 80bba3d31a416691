package rig

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"

	"github.com/lockstock/lockstock/tests/cluster"
)

// A Link is one replica's way to one server, through toxiproxy.
type Link struct {
	Server *cluster.Process

	addr              string
	proxy             *toxiproxy.Proxy
	requests, replies *valve
}

// newLink returns a link that reaches a server at an address.
func newLink(c *cluster.Cluster, server *cluster.Process, upstream string) (*Link, error) {
	addr, err := c.ReserveAddr()
	if err != nil {
		return nil, err
	}
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := &Link{Server: server, addr: addr, proxy: toxiproxy.NewProxy(owner, server.String(), addr, upstream)}
	if l.requests, err = addValve(l.proxy, "upstream"); err != nil {
		return nil, err
	}
	if l.replies, err = addValve(l.proxy, "downstream"); err != nil {
		return nil, err
	}
	return l, l.proxy.Start()
}

// Cut lets nothing through, not even the news that a connection was closed. What
// was sent meanwhile arrives after healing, as it does over TCP.
func (l *Link) Cut() {
	l.requests.shut(new(closure))
	l.replies.shut(new(closure))
}

// Mute lets requests through, but no replies on the connections that are open now.
func (l *Link) Mute() { l.replies.shut(&closure{sparesAfter: time.Now()}) }

// Slow delays each packet, both ways, by between a half and the whole of delay.
func (l *Link) Slow(delay time.Duration) {
	l.requests.delay.Store(int64(delay))
	l.replies.delay.Store(int64(delay))
}

// HangUp closes the link's connections, so what it held back is lost. New
// connections work.
func (l *Link) HangUp() error {
	l.proxy.Stop()
	l.replies.open()
	l.requests.open()
	return l.proxy.Start()
}

// Packets returns how many the link has been given since it was last healed.
func (l *Link) Packets() int64 { return l.requests.packets.Load() + l.replies.packets.Load() }

// Hindered reports whether any of those was delayed or held back.
func (l *Link) Hindered() bool { return l.requests.hindered.Load() || l.replies.hindered.Load() }

func (l *Link) heal() {
	for _, v := range []*valve{l.requests, l.replies} {
		v.open()
		v.delay.Store(0)
		v.packets.Store(0)
		v.hindered.Store(false)
	}
}

func (l *Link) close() {
	l.proxy.Stop()
	l.heal()
}

// A valve is a toxic that stays in place and is adjusted. Toxiproxy's own would not
// do: they let a close cross a partition, they cannot say whether they hit anything,
// and adding or removing one can deadlock with a connection that is breaking.
type valve struct {
	closure  atomic.Pointer[closure] // nil unless it is shut
	delay    atomic.Int64
	packets  atomic.Int64
	hindered atomic.Bool
}

type closure struct {
	sparesAfter time.Time // unless zero, connections made later pass
	over        chan struct{}
}

// registerValve is needed because toxiproxy makes a toxic only by its registered name.
var registerValve = sync.OnceFunc(func() { toxics.Register("valve", new(valve)) })

func addValve(proxy *toxiproxy.Proxy, stream string) (*valve, error) {
	registerValve()
	added, err := proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "valve", "stream": %q}`, stream)))
	if err != nil {
		return nil, err
	}
	return added.Toxic.(*valve), nil //nolint:errcheck // It is the type that was registered.
}

func (v *valve) shut(c *closure) {
	c.over = make(chan struct{})
	v.closure.CompareAndSwap(nil, c)
}

func (v *valve) open() {
	if c := v.closure.Swap(nil); c != nil {
		close(c.over)
	}
}

// GetBufferSize lets packets be delayed together, not one after another.
func (*valve) GetBufferSize() int { return 256 }

// Pipe carries one direction of one connection.
func (v *valve) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	made := time.Now()
	for packet := range stub.Input {
		v.packets.Add(1)
		if delay := time.Duration(v.delay.Load()); delay > 0 {
			v.hindered.Store(true)
			time.Sleep(time.Until(packet.Timestamp.Add(delay - rand.N(delay)/2)))
		}
		v.awaitOpen(made)
		stub.Output <- packet
	}
	v.awaitOpen(made)
}

func (v *valve) awaitOpen(made time.Time) {
	if c := v.closure.Load(); c != nil && (c.sparesAfter.IsZero() || made.Before(c.sparesAfter)) {
		v.hindered.Store(true)
		<-c.over
	}
}
