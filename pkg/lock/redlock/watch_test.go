//go:build !short

package redlock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

// withoutANode returns three drivers whose third node is dead.
func withoutANode(t *testing.T) []*Driver {
	t.Helper()
	s, nodes := ownSite(t)
	drivers := []*Driver{s.driver(), s.driver(), s.driver()}
	for _, d := range drivers {
		s.cycle(d, "warm")
	}
	nodes[2].Kill()
	return drivers
}

func TestFollowerHearsOfOneLeaderAtATimeWithANodeDown(t *testing.T) {
	t.Parallel()
	drivers := withoutANode(t)
	ctx, stop := context.WithCancel(t.Context())
	var candidates sync.WaitGroup
	defer candidates.Wait()
	defer stop()
	for _, d := range drivers {
		candidates.Go(func() {
			for ctx.Err() == nil {
				if grant, err := d.Acquire(ctx, lock.Request{Names: []string{"lead"}, Owner: "host", TTL: time.Minute, Wait: soon}); err == nil {
					time.Sleep(2 * time.Millisecond) // a short term
					must.Equal(t, "the release", d.Release(t.Context(), grant.ID), nil)
				}
			}
		})
	}
	var state lock.State
	for range 1000 {
		status, err := drivers[0].Watch(ctx, "lead", state, must.Patience)
		must.OK(t, err)
		if state = status.State(); len(status.Holders) > 1 {
			t.Fatalf("the holders are %+v", status.Holders)
		}
	}
}

func TestOneOfTheRacingHostsRunsWithANodeDown(t *testing.T) {
	t.Parallel()
	drivers := withoutANode(t)
	for round := range 50 {
		var runs atomic.Int64
		var hosts sync.WaitGroup
		for _, d := range drivers {
			hosts.Go(func() {
				_, err := d.AcquireOnce(t.Context(), lock.Request{Names: []string{fmt.Sprint("job", round)}, Owner: "host", TTL: time.Minute, OncePer: time.Hour})
				if err == nil {
					runs.Add(1)
				} else if !errors.Is(err, lock.ErrTooSoon) {
					t.Error(err)
				}
			})
		}
		hosts.Wait()
		must.Equal(t, "the runs", runs.Load(), 1)
	}
}
