package upkeep

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	sweepPeriod = 400 * time.Millisecond

	// sweepPatience outlasts the period, so that the next sweep takes over this
	// one's place in line.
	sweepPatience = 3 * sweepPeriod

	// linesInAParcel bounds the work of one command, which buyers may have to wait behind.
	linesInAParcel  = lock.MaxNames
	parcelsInASweep = 50

	holdsInARead = linesInAParcel + 1 // which shows in one read that a parcel is full
)

// expireHolds sweeps for holds that are due. It waits for no sweep to finish, so a
// blocked product delays only its own holds.
//
// A sweep reads until it has a parcel of holds that can be freed now. If there were more,
// the next sweep goes on from there as soon as that parcel is through. So however many fall
// due together, each is read about once, and buyers get a turn between any two parcels.
func expireHolds(ctx context.Context, db *store.Store, e engine.Writer, lag prometheus.Gauge, log *slog.Logger) {
	var commands sync.WaitGroup
	defer commands.Wait()
	ticker := time.NewTicker(sweepPeriod)
	defer ticker.Stop()
	var backlog chan stock.Hold // of the latest sweep, or two that overlap would both go on

	for {
		s := sweep{blocked: e.Blocked, parcels: map[string]*parcel{}}
		select {
		case <-ctx.Done():
			return
		case s.last = <-backlog:
			ticker.Reset(sweepPeriod)
		case <-ticker.C:
		}

		step(ctx, log, "looking for expired holds", func(ctx context.Context) error {
			err := s.read(ctx, db)
			if err == nil {
				lag.Set(s.lag.Seconds())
			}
			return err
		})
		through := make(chan stock.Hold, 1)
		backlog = through
		for obstacles, p := range s.parcels {
			commands.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, sweepPatience)
				defer cancel()
				// The engine logs a failure, and the next sweep finds the holds again.
				if _, err := e.Submit(ctx, stock.Unkeyed(p.Expire)); err == nil && obstacles == "" && s.more {
					through <- s.last
				}
			})
		}
	}
}

// A sweep packs together the holds that wait for the same blocked resources, which
// for most holds are none.
type sweep struct {
	blocked func(stock.Resource) bool
	parcels map[string]*parcel // by those resources

	last stock.Hold    // that was read
	more bool          // there are holds after it
	lag  time.Duration // of the oldest
}

// A parcel is one command.
type parcel struct {
	stock.Expire
	has   map[stock.Resource]bool
	lines int
}

// read goes on from the last hold, until the parcel of those that are not blocked is full.
func (s *sweep) read(ctx context.Context, db *store.Store) error {
	for {
		due, err := db.DueHolds(ctx, s.last, holdsInARead)
		for _, h := range due {
			obstacles := s.obstaclesOf(h)
			if added := s.add(obstacles, h); !added && obstacles == "" {
				s.more = true
				return nil
			}
			s.last, s.lag = h.Hold, max(s.lag, h.Late)
		}
		if len(due) < holdsInARead {
			return err
		}
	}
}

func (s *sweep) obstaclesOf(h store.DueHold) string {
	var obstacles strings.Builder
	for _, r := range h.Resources {
		if s.blocked(r) {
			obstacles.WriteString(string(r) + "\n")
		}
	}
	return obstacles.String()
}

// add reports whether there was room for the hold.
func (s *sweep) add(obstacles string, h store.DueHold) bool {
	p := s.parcels[obstacles]
	if p == nil {
		if obstacles != "" && len(s.parcels) >= parcelsInASweep {
			return false
		}
		p = &parcel{has: map[stock.Resource]bool{}}
		s.parcels[obstacles] = p
	}
	if p.lines+len(h.Resources) > linesInAParcel {
		return false
	}
	p.OrderIDs, p.lines = append(p.OrderIDs, h.OrderID), p.lines+len(h.Resources)
	for _, r := range h.Resources {
		if !p.has[r] {
			p.has[r] = true
			p.Resources = append(p.Resources, r)
		}
	}
	return true
}
