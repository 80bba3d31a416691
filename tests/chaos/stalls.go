package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/check"
)

// The faults in which MySQL answers reads, and leaves writes waiting. It keeps such a
// session after its client has hung up.

// stallCommits freezes the replica whose acknowledgement every commit needs.
func stallCommits(ctx context.Context, r *round) error {
	if err := r.inflict(frozen, r.Pair.Replica.Process); err != nil {
		return err
	}
	if err := r.sitOutStall(ctx); err != nil {
		return err
	}
	if waiting, err := r.awaitingReplica(ctx); err != nil {
		return err
	} else if waiting == 0 {
		return violated(check.FaultMissed, "no commit waits for %v", r.Pair.Replica)
	}
	return r.awaitUnready(ctx, "takes no writes")
}

func lockForBackup(ctx context.Context, r *round) error {
	backup, err := r.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer backup.Close() // and the lock ends with the connection, which is not kept
	if _, err := backup.ExecContext(ctx, "FLUSH TABLES WITH READ LOCK"); err != nil {
		return err
	}
	r.note("a backup has locked every table")
	return r.sitOutStall(ctx)
}

// sitOutStall wants every request answered in time, the stuck sessions to stop growing, and reads to go on.
func (r *round) sitOutStall(ctx context.Context) error {
	const (
		// Longer than a wait for a lock may last.
		stuckSessions = "SELECT COUNT(*) FROM information_schema.processlist WHERE db IS NOT NULL AND command = 'Query' AND time > 3"

		// A replica hangs up on a commit after 4 s, and could then send another.
		calm = 6 * time.Second
	)
	r.promised.AnswerWithin = rig.RequestTimeout + time.Second // many answers leave only at the timeout
	defer r.createProducts(ctx)()

	most, grew := 0, time.Now()
	err := await(ctx, check.PileUp, "the stuck sessions to stop growing", func(ctx context.Context) (bool, error) {
		var stuck int
		err := r.MySQL.Get(ctx, stuckSessions, &stuck)
		if stuck > most {
			most, grew = stuck, time.Now()
		}
		r.dwell(ctx, time.Second/4)
		return time.Since(grew) > calm, err
	})
	r.measured = fmt.Sprintf("%d sessions were stuck", most)
	if err != nil {
		return fmt.Errorf("%w, and %s", err, r.measured)
	}
	return r.onEachReplica(ctx, func(ctx context.Context, p *rig.Replica) error {
		return await(ctx, check.NoRecovery, p.String()+" to serve a read", func(ctx context.Context) (bool, error) {
			return p.Serves(ctx, "/v1/products?limit=1")
		})
	})
}

// createProducts keeps each replica writing to new rows until it is stopped. The shop alone
// could pile nothing up: one stuck commit has its few rows, and the wait for a row is short.
func (r *round) createProducts(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var writers sync.WaitGroup
	writers.Go(func() {
		for ; ctx.Err() == nil; r.dwell(ctx, 100*time.Millisecond) {
			for _, p := range r.Replicas {
				writers.Go(func() { _, _ = p.CreateProduct(ctx) }) // none can succeed
			}
		}
	})
	return func() {
		cancel()
		writers.Wait()
	}
}
