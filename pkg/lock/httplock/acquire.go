package httplock

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	maxWait = 24 * time.Hour // lockd's limit on wait_ms
	linger  = time.Minute    // how long an abandoned acquisition listens for its answer
)

// AcquireOnce implements [lock.OnceAcquirer]. If lockd's answer is lost, the period
// may be used up by a run that never starts.
func (d *Driver) AcquireOnce(ctx context.Context, req lock.Request) (lock.Grant, error) {
	return d.ask(ctx, req, 0)
}

// ask asks the replicas in turn, and stands in line until wait has passed.
func (d *Driver) ask(ctx context.Context, req lock.Request, wait time.Duration) (grant lock.Grant, err error) {
	for start := time.Now(); ; {
		left := wait - time.Since(start)
		err = d.failOver(ctx, left, func(r *replica) (err error) {
			left = max(wait-time.Since(start), 0)
			grant, err = d.acquireAt(ctx, r, acquisition{
				Names: req.Names, Owner: req.Owner, Mode: req.Mode, Permits: req.Permits,
				TTL: roundUp(req.TTL), Wait: roundUp(min(left, maxWait)), OncePer: roundUp(req.OncePer),
			})
			return err
		})
		if left <= maxWait || !errors.Is(err, lock.ErrHeld) {
			return grant, err
		}
	}
}

// acquireAt asks one replica. The exchange outlives an attempt that gives up, so
// that it can release a lease that was already on its way.
func (d *Driver) acquireAt(ctx context.Context, r *replica, body acquisition) (lock.Grant, error) {
	attempt, end := d.attempt(ctx, r, body.Wait.duration()+answerTimeout)
	defer end()
	var granted lease
	answered, sent := make(chan error), time.Now()

	exchange := func() {
		err := d.sendGently(attempt, r, request{method: http.MethodPost, path: "/v1/leases", body: body, answer: &granted})
		select {
		case answered <- err:
		case <-attempt.Done():
			if err == nil {
				_ = d.Release(d.open, granted.ID) // if this fails, the lease expires
			}
		}
	}
	if !d.startAcquiring(exchange) {
		return lock.Grant{}, lock.ErrClosed
	}

	select {
	case <-attempt.Done():
		return lock.Grant{}, context.Cause(attempt)
	case err := <-answered:
		if err != nil {
			return lock.Grant{}, failure(attempt, err)
		}
	}
	waited := min(granted.Waited.duration(), time.Since(sent)) // lockd's clock may run faster
	return lock.Grant{ID: granted.ID, Fence: granted.Fence, TTL: granted.TTL.duration(), Start: sent.Add(waited)}, nil
}

func (d *Driver) startAcquiring(exchange func()) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closing {
		d.acquiring.Go(exchange)
	}
	return !d.closing
}

// sendGently is send, except that when wanted ends it closes only the sending half
// of the connection. lockd sees the waiter leave, and its answer can still arrive.
func (d *Driver) sendGently(wanted context.Context, r *replica, req request) error {
	_, unwatch := d.watch(r) // even if the caller gives up before the first probe
	defer unwatch()
	ctx, cancel := context.WithCancel(d.open)
	defer cancel()

	var (
		mu       sync.Mutex
		conn     net.Conn
		answered bool // after which conn may serve another request
	)
	defer context.AfterFunc(wanted, func() {
		defer time.AfterFunc(linger, cancel).Stop()
		mu.Lock()
		if half, ok := conn.(interface{ CloseWrite() error }); !ok {
			cancel() // nothing has been sent
		} else if !answered {
			_ = half.CloseWrite() // on a broken connection, send fails by itself
		}
		mu.Unlock()
		<-ctx.Done()
	})()

	return d.send(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) {
			mu.Lock()
			defer mu.Unlock()
			if conn = got.Conn; wanted.Err() != nil {
				cancel()
				_ = conn.Close() // cancelling alone would race with the write
			}
		},
		GotFirstResponseByte: func() {
			mu.Lock()
			defer mu.Unlock()
			answered = true
		},
	}), r, req)
}
