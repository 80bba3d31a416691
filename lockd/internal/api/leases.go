package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/internal/tracing"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
)

func (s *server) addLeases() {
	tags := []string{"Leases"}
	huma.Register(s.api, huma.Operation{
		OperationID: "acquire", Method: http.MethodPost, Path: "/v1/leases", DefaultStatus: http.StatusCreated,
		Summary: "Acquire a lease on all of the names, or none", Tags: tags,
		Responses: httpapi.Problems[conflict](s.api, "409 lock_held, too_soon or permits_mismatch, among others."),
	}, s.acquire)
	huma.Register(s.api, huma.Operation{
		OperationID: "renew", Method: http.MethodPost, Path: "/v1/leases/{id}/renew",
		Summary: "Start a lease's TTL again, or learn from 410 lease_lost that it has ended", Tags: tags,
	}, s.renew)
	huma.Register(s.api, huma.Operation{
		OperationID: "release", Method: http.MethodDelete, Path: "/v1/leases/{id}", DefaultStatus: http.StatusNoContent,
		Summary: "Release a lease, or learn from 410 lease_lost that it had ended", Tags: tags,
	}, s.release)
}

type acquisition struct {
	Body struct {
		Names   []name    `json:"names" minItems:"1" maxItems:"1000"`
		Owner   name      `json:"owner,omitempty" doc:"A label for people. The default is the caller's address."`
		TTL     int64     `json:"ttl_ms,omitempty" minimum:"100" maximum:"3600000" doc:"The default is the server's --lock-ttl."`
		Wait    int64     `json:"wait_ms,omitempty" minimum:"0" maximum:"86400000" doc:"How long to stand in line. 0 does not queue."`
		Mode    lock.Mode `json:"mode,omitempty" enum:"exclusive,shared" doc:"The default is exclusive."`
		Permits int       `json:"permits,omitempty" minimum:"1" maximum:"1000" doc:"Makes the one name a semaphore of this size."`
		OncePer int64     `json:"once_per_ms,omitempty" minimum:"1000" maximum:"2678400000" doc:"Refuses with too_soon if a run of the one exclusive name began less than this long ago, or the lock is held. It never queues."`
	}
	caller string
}

func (a *acquisition) Resolve(ctx huma.Context) []error {
	a.caller = ctx.RemoteAddr()
	return nil
}

func (a *acquisition) request() lock.Request {
	req := lock.Request{
		Owner: cmp.Or(string(a.Body.Owner), a.caller), Mode: a.Body.Mode, Permits: a.Body.Permits,
		TTL: time.Duration(a.Body.TTL) * time.Millisecond, Wait: time.Duration(a.Body.Wait) * time.Millisecond,
	}
	if a.Body.OncePer > 0 {
		req.OncePer, req.Wait = time.Duration(a.Body.OncePer)*time.Millisecond, 0
	}
	for _, n := range a.Body.Names {
		req.Names = append(req.Names, string(n))
	}
	return req
}

type lease struct {
	ID     lock.LeaseID `json:"id" doc:"Proves ownership. Keep it to yourself."`
	Fence  lock.Fence   `json:"fence"`
	TTL    int64        `json:"ttl_ms" doc:"What the store granted, which may be more than was asked."`
	Waited int64        `json:"waited_ms" doc:"The lease lasts until the time that you sent the request, plus this, plus ttl_ms."`
}

func (s *server) acquire(ctx context.Context, in *acquisition) (*httpapi.Body[lease], error) {
	arrival, req := time.Now(), in.request()
	for _, name := range req.Names {
		if !mayAcquire(ctx, name) {
			return nil, huma.Error403Forbidden(fmt.Sprintf("this key has no prefix= grant for the name %q", name))
		}
	}
	ctx, done, err := s.waiting(ctx, req.Wait)
	if err != nil {
		return nil, err
	}
	defer done()

	grant, err := s.Locker.Grant(ctx, req)
	tracing.WaitedForLocks(ctx, arrival, req.Names, int64(grant.Fence))
	if err != nil {
		return nil, s.problem(ctx, err)
	}
	s.journal.granted(ctx, req, grant, time.Since(arrival))
	if ctx.Err() != nil {
		// The caller has gone, and the lease would block others for its whole TTL.
		return nil, s.problem(ctx, errors.Join(ctx.Err(), s.end(context.WithoutCancel(ctx), grant.ID)))
	}
	s.waits.Observe(time.Since(arrival).Seconds())
	return &httpapi.Body[lease]{Body: lease{
		ID: grant.ID, Fence: grant.Fence, TTL: grant.TTL.Milliseconds(), Waited: grant.Start.Sub(arrival).Milliseconds(),
	}}, nil
}

type leasePath struct {
	ID lock.LeaseID `path:"id"`
}

type renewal struct {
	TTL int64 `json:"ttl_ms" doc:"The lease lasts until the time that you sent the request, plus this."`
}

func (s *server) renew(ctx context.Context, in *leasePath) (*httpapi.Body[renewal], error) {
	var ttl time.Duration
	err := s.call(ctx, func(ctx context.Context) (err error) {
		ttl, err = s.Locker.Renew(ctx, in.ID)
		if known := s.journal.recall(in.ID); errors.Is(err, lock.ErrLost) {
			s.lost.Inc()
			s.journal.lost(ctx, known)
		}
		return err
	})
	return &httpapi.Body[renewal]{Body: renewal{TTL: ttl.Milliseconds()}}, err
}

// release goes on even if the caller does not stay for the answer.
func (s *server) release(ctx context.Context, in *leasePath) (*struct{}, error) {
	return nil, s.call(context.WithoutCancel(ctx), func(ctx context.Context) error { return s.end(ctx, in.ID) })
}

// end releases a lease, and logs how it ended.
func (s *server) end(ctx context.Context, id lock.LeaseID) error {
	known := s.journal.recall(id)
	if known.names == nil {
		lease, _ := s.Locker.Describe(ctx, id) // only the log line is the poorer for a failure
		known.names, known.holder = lease.Names, lease.Holder
	}
	err := s.Locker.Release(ctx, id)
	switch {
	case err == nil:
		s.journal.released(ctx, known)
	case errors.Is(err, lock.ErrLost):
		s.journal.lost(ctx, known)
	}
	return err
}
