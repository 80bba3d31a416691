package locktest

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

func permit(owner, name string, permits int) lock.Request {
	req := request(owner, name)
	req.Permits = permits
	return req
}

func semaphoreIsFilledAndNoMore(s *suite) {
	const size, rivals = 3, 5
	type turn struct {
		client lock.Driver
		outcome
	}
	turns, start := make(chan turn, rivals), make(chan struct{})
	for _, owner := range numbered("rival", rivals) {
		d := s.client()
		s.tasks.Go(func() {
			select {
			case <-start:
			case <-s.Context().Done():
			}
			grant, err := d.Acquire(s.Context(), permit(owner, "a", size))
			turns <- turn{d, outcome{grant: grant, err: err}}
		})
	}
	close(start)

	var holders []turn
	for range rivals {
		if len(holders) == size {
			_ = s.refused(holders[0].client, withWait(permit("late", "a", size), moment))
			if len(turns) > 0 {
				s.Fatalf("all %d permits are taken, and a rival got %+v", size, (<-turns).outcome)
			}
			s.release(holders[0].client, holders[0].grant)
			holders = holders[1:]
		}
		next := receive(s, "a free permit to be taken", turns)
		s.must("acquire", next.err)
		holders = append(holders, next)
	}
}

func semaphoreContended(s *suite) {
	s.contend(func(*rand.Rand) lock.Request { return lock.Request{Names: []string{"hot"}, Permits: 2} })
}

func semaphoreOrder(s *suite) {
	clients := []lock.Driver{s.client(), s.client(), s.client()}
	var holders []lock.Grant // each slot stays with one client
	for _, d := range clients {
		holders = append(holders, s.acquire(d, withWait(permit("holder", "a", 3), 0)))
	}
	leavers := []int{2, 0, 1, 1, 2, 0}
	var turns []<-chan outcome
	for i, owner := range numbered("waiter", len(leavers)) {
		turns = append(turns, s.enqueue(s.Context(), clients[leavers[i]], withWait(permit(owner, "a", 3), lock.Forever)))
	}
	// Whoever jumped the line would keep the permit, and the next in line from it.
	for i, slot := range leavers {
		s.release(clients[slot], holders[slot])
		_ = s.refused(clients[slot], withWait(permit("prober", "a", 3), 0))
		holders[slot] = s.granted(turns[i]).grant
	}
}

func sizeMismatch(s *suite) {
	one, other := s.client(), s.client()
	wantMismatch := func(permits int) {
		for _, wait := range []time.Duration{0, lock.Forever} {
			ctx, cancel := context.WithTimeout(s.Context(), patience)
			start := time.Now()
			_, err := other.Acquire(ctx, withWait(permit("odd", "a", permits), wait))
			cancel()
			s.want("another size", err, lock.ErrPermitsMismatch)
			s.within("refusing another size", time.Since(start), slack)
		}
	}
	first := s.acquire(one, permit("first", "a", 2))
	wantMismatch(1)
	wantMismatch(3)
	s.release(other, s.acquire(other, withWait(permit("second", "a", 2), 0)))
	s.release(one, first)
	s.release(other, s.acquire(other, permit("resizer", "a", 3)))

	// A waiter fixes the size too.
	plain := s.acquire(one, request("plain", "a"))
	waiter := s.enqueue(s.Context(), one, permit("waiter", "a", 4))
	wantMismatch(3)
	s.release(one, plain)
	s.release(one, s.granted(waiter).grant)
	s.wantListed(other, "")
}

func semaphoreAndLockExclude(s *suite) {
	one, other := s.client(), s.client()
	for _, req := range []lock.Request{request("plain", "a"), reader("plain", "a")} {
		first := s.acquire(one, permit("first", "a", 3))
		s.wantRefusal(other, req, "first", "a")
		plain := s.enqueue(s.Context(), other, req)
		second := s.enqueue(s.Context(), one, permit("second", "a", 3)) // although there is room

		s.release(one, first)
		grant := s.granted(plain).grant
		s.wantRefusal(one, permit("third", "a", 3), "plain", "a")
		s.release(other, grant)
		s.release(one, s.granted(second).grant)
	}
}

func permitExpires(s *suite) {
	one, other := s.client(), s.client()
	alive := s.acquire(one, permit("alive", "a", 2))
	dead := s.acquire(one, withTTL(permit("dead", "a", 2), shortTTL))
	s.acquire(other, permit("next", "a", 2))
	if lasted := time.Since(dead.Start); lasted < dead.TTL || lasted > dead.TTL+slack {
		s.Errorf("a permit with a TTL of %v lasted %v", dead.TTL, lasted)
	}
	s.wantLost(one, dead.ID)
	s.release(one, alive)
}
