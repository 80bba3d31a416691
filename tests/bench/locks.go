package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// crowds are how many clients want the one lock.
var crowds = []int{1, 3, 16}

// A contest is the result of clients taking one lock in turn, as fast as they can.
type contest struct {
	grants      float64 // a second
	longestWait float64 // in milliseconds
}

func measureLocks(ctx context.Context, r *rig) (figures, error) {
	r.versions["redsync"] = moduleVersion("github.com/go-redsync/redsync/v4")
	duration := r.duration / 2
	results := make([][][]contest, len(crowds)) // by crowd, library and round
	for c, clients := range crowds {
		results[c] = make([][]contest, len(libraries))
		var measurements []func() error
		for l, lib := range libraries {
			addrs, err := r.store(ctx, lib.backend)
			if err != nil {
				return figures{}, err
			}
			measurements = append(measurements, func() error {
				got, err := lib.contest(ctx, addrs, clients, duration)
				if err != nil {
					return fmt.Errorf("%s: %w", lib.title, err)
				}
				log.Printf("%-32s %2d clients: %5.0f grants/s, longest wait %.0f ms", lib.title, clients, got.grants, got.longestWait)
				results[c][l] = append(results[c][l], got)
				return nil
			})
		}
		if err := alternate(r.rounds, measurements...); err != nil {
			return figures{}, err
		}
	}
	return figures{text: lockTable(results) + fmt.Sprintf("\nMedians of %d rounds of %v.\n", r.rounds, duration)}, nil
}

func lockTable(results [][][]contest) string {
	heads := []string{"Library", "Uncontended: grants a second"}
	for _, clients := range crowds[1:] {
		heads = append(heads, fmt.Sprintf("%d clients: grants a second", clients), "Longest wait, ms")
	}
	t := newTable(heads...)
	for l, lib := range libraries {
		row := []string{lib.title}
		for c, clients := range crowds {
			row = append(row, number(medianOf(results[c][l], func(c contest) float64 { return c.grants })))
			if clients > 1 {
				row = append(row, number(medianOf(results[c][l], func(c contest) float64 { return c.longestWait })))
			}
		}
		t.add(row...)
	}
	return t.String()
}

func (lib library) contest(ctx context.Context, addrs []string, clients int, duration time.Duration) (_ contest, err error) {
	ctx, cancel := context.WithTimeout(ctx, duration+time.Minute)
	defer cancel()
	mutexes, name := make([]mutex, clients), rand.Text()
	for i := range mutexes {
		if mutexes[i], err = lib.open(addrs, name); err != nil {
			return contest{}, err
		}
		defer func() { err = errors.Join(err, mutexes[i].close()) }()
		if _, err := mutexes[i].cycle(ctx); err != nil { // which connects
			return contest{}, err
		}
	}

	var grants atomic.Int64
	longest, end := make([]time.Duration, clients), time.Now().Add(duration)
	crowd, ctx := errgroup.WithContext(ctx)
	for i, m := range mutexes {
		crowd.Go(func() error {
			for asked := time.Now(); asked.Before(end); asked = time.Now() {
				granted, err := m.cycle(ctx)
				if err != nil {
					return err
				}
				if longest[i] = max(longest[i], granted.Sub(asked)); granted.Before(end) {
					grants.Add(1)
				}
			}
			return nil
		})
	}
	err = crowd.Wait()
	return contest{float64(grants.Load()) / duration.Seconds(), slices.Max(longest).Seconds() * 1000}, err
}

// cycle takes the lock and releases it at once.
func (m mutex) cycle(ctx context.Context) (granted time.Time, err error) {
	if err := m.lock(ctx); err != nil {
		return granted, err
	}
	granted = time.Now()
	return granted, m.unlock(ctx)
}
