package upkeep

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	sweepPeriod = 400 * time.Millisecond

	// sweepPatience outlasts the period, so that the next sweep takes over this
	// one's place in line.
	sweepPatience = 3 * sweepPeriod

	holdsInAParcel  = 5000
	parcelsInASweep = 50
)

// expireHolds sweeps for holds that are due. It waits for no sweep to finish, so a
// blocked product delays only its own holds.
func expireHolds(ctx context.Context, db *store.Store, e Writer, lag prometheus.Gauge, log *slog.Logger) {
	var commands sync.WaitGroup
	defer commands.Wait()
	ticker := time.NewTicker(sweepPeriod)
	defer ticker.Stop()
	backlog := make(chan struct{}, 1)

	for {
		select {
		case <-ctx.Done():
			return
		case <-backlog:
			ticker.Reset(sweepPeriod)
		case <-ticker.C:
		}

		s := sweep{blocked: e.Blocked, parcels: map[string]*parcel{}}
		step(ctx, log, "looking for expired holds", func(ctx context.Context) error {
			due, err := db.DueHolds(ctx, s.add)
			if err == nil {
				lag.Set(due.Seconds())
			}
			return err
		})
		for _, p := range s.parcels {
			commands.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, sweepPatience)
				defer cancel()
				// The engine logs a failure, and the next sweep finds the holds again.
				if _, err := e.Submit(ctx, stock.Unkeyed(p.Expire)); err == nil && p.overflowed {
					select {
					case backlog <- struct{}{}:
					default:
					}
				}
			})
		}
	}
}

// A sweep packs together the holds that wait for the same blocked resources, which
// for most holds are none.
type sweep struct {
	blocked func(stock.Resource) bool
	parcels map[string]*parcel
}

// A parcel is one command.
type parcel struct {
	stock.Expire
	has        map[stock.Resource]bool
	overflowed bool
}

func (s sweep) add(orderID string, resources []stock.Resource) {
	var obstacles strings.Builder
	for _, r := range resources {
		if s.blocked(r) {
			obstacles.WriteString(string(r) + "\n")
		}
	}
	key := obstacles.String()
	if s.parcels[key] == nil {
		if key != "" && len(s.parcels) >= parcelsInASweep {
			return
		}
		s.parcels[key] = &parcel{has: map[stock.Resource]bool{}}
	}
	s.parcels[key].add(orderID, resources)
}

func (p *parcel) add(orderID string, resources []stock.Resource) {
	if len(p.OrderIDs) == holdsInAParcel || len(p.Resources)+len(resources) > lock.MaxNames {
		p.overflowed = true
		return
	}
	p.OrderIDs = append(p.OrderIDs, orderID)
	for _, r := range resources {
		if !p.has[r] {
			p.has[r] = true
			p.Resources = append(p.Resources, r)
		}
	}
}
