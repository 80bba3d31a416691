package relay

import (
	"context"
	"crypto/tls"
	"encoding/gob"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/strategy/gather"
	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	dialTimeout = time.Second

	// maxPatience is how long a command waits for a batch at the hub, before it comes back to wait
	// where its caller can still withdraw it. Less would turn guests away when commits are slow,
	// which is when large batches matter most.
	maxPatience = time.Second
	minPatience = 50 * time.Millisecond

	// slowAnswer is a sign that the hub's own links are bad, which would slow the whole shop.
	slowAnswer = 500 * time.Millisecond

	// sendPeriod lets parcels gather. Sent one by one, they would cost as much as their requests did.
	sendPeriod = 500 * time.Microsecond

	retireTime = 10 * time.Second
)

var (
	errNoHub    = errors.New("there is no hub")
	errSlow     = errors.New("the hub answers slowly")
	errStranger = errors.New("something else answers at the hub's address")

	errNotSent  = errors.New("the command was not sent to the hub")
	errReturned = errors.New("the hub gave the command back")
	errInDoubt  = errors.New("the hub does not know whether it applied the command")
)

// A link is a guest's connection to the hub.
type link struct {
	to      store.Hub
	conn    net.Conn
	parcels *gather.Pipe[parcel]

	open context.Context // its cause says why it ended
	end  context.CancelCauseFunc

	slow atomic.Bool // since that was last asked

	mu      sync.Mutex
	tickets uint64
	waiting map[uint64]chan result // nil once the link has ended
}

type parcel struct {
	stock.Request
	patience time.Duration
}

type result struct {
	reply stock.Reply
	err   error
}

// dial returns once the hub has sent its first receipt, which says that the guest is welcome.
func dial(ctx context.Context, to store.Hub, as identity) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", to.Address)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(raw, as.config())
	l := &link{to: to, conn: conn, waiting: map[uint64]chan result{}}
	in, out := gob.NewDecoder(conn), gob.NewEncoder(conn)
	if err = conn.HandshakeContext(ctx); err == nil && peerKey(conn) != to.PublicKey {
		err = errStranger
	}
	if err == nil {
		err = l.receive(in)
	}
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}

	l.open, l.end = context.WithCancelCause(context.Background())
	context.AfterFunc(l.open, func() { _ = raw.Close() }) // which also ends a read or a write
	l.parcels = gather.Start(maxParcels, func(parcels []parcel) {
		s := shipment{Requests: make([]stock.Request, len(parcels)), Patience: maxPatience}
		for i, p := range parcels {
			s.Requests[i], s.Patience = p.Request, min(s.Patience, p.patience)
		}
		if err := out.Encode(s); err != nil {
			l.end(err)
		}
		time.Sleep(sendPeriod)
	})
	go l.listen(in)
	return l, nil
}

// pass returns the hub's reply. After any error but errNotSent and errReturned, the command may be applied.
func (l *link) pass(ctx context.Context, req stock.Request) (stock.Reply, error) {
	p, done := parcel{req, maxPatience}, make(chan result, 1)
	if deadline, ok := ctx.Deadline(); ok {
		p.patience = time.Until(deadline) / 2
	}
	if p.patience < minPatience || !l.send(p, done) {
		return stock.Reply{}, errNotSent
	}
	sent := time.Now()
	select {
	case r := <-done:
		if r.err == nil && time.Since(sent) > slowAnswer {
			l.slow.Store(true)
		}
		return r.reply, r.err
	case <-ctx.Done():
		return stock.Reply{}, ctx.Err()
	}
}

func (l *link) send(p parcel, done chan result) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == nil || len(l.waiting) == maxParcels || !l.parcels.Offer(p) {
		return false
	}
	l.tickets++
	l.waiting[l.tickets] = done
	return true
}

// listen hands out the hub's receipts until the link ends, and then tells those who still wait.
func (l *link) listen(in *gob.Decoder) {
	for l.open.Err() == nil {
		if err := l.receive(in); err != nil {
			l.end(err)
		}
	}
	l.mu.Lock()
	for _, done := range l.waiting {
		done <- result{err: context.Cause(l.open)}
	}
	l.waiting = nil
	l.mu.Unlock()
	l.parcels.Close()
}

func (l *link) receive(in *gob.Decoder) error {
	var r receipt
	if err := errors.Join(l.conn.SetReadDeadline(time.Now().Add(maxSilence)), in.Decode(&r)); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, d := range r.Deliveries {
		if done, ok := l.waiting[d.Ticket]; ok {
			delete(l.waiting, d.Ticket)
			done <- d.result()
		}
	}
	return nil
}

func (d delivery) result() result {
	switch {
	case d.Returned:
		return result{err: errReturned}
	case d.InDoubt:
		return result{err: errInDoubt}
	default:
		return result{reply: stock.Reply{Outcome: stock.Outcome{Refusal: d.Refusal, Order: d.Order, Claim: d.Claim}, Replayed: d.Replayed}}
	}
}

// retire ends the link once nobody waits on it, or ctx has ended.
func (l *link) retire(ctx context.Context) {
	defer l.end(net.ErrClosed)
	ctx, cancel := context.WithTimeout(ctx, retireTime)
	defer cancel()
	for ctx.Err() == nil && !l.closeIfIdle() {
		pause.For(ctx, pulse)
	}
}

func (l *link) closeIfIdle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		l.waiting = nil
	}
	return l.waiting == nil
}
