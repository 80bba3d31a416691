package mysqllock

import (
	"context"
	"database/sql"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/once"
)

// AcquireOnce implements [lock.OnceAcquirer]. The period is measured on the database's clock.
func (d *Driver) AcquireOnce(ctx context.Context, req lock.Request) (lock.Grant, error) {
	return once.Acquire(ctx, d, runs{d.courier}, req)
}

// runs has a row for each name's last run, which the first sweep after its period deletes.
type runs struct{ courier *courier }

// A run is one that is about to begin.
type run struct {
	name, owner string
	keep        micros
}

func (r runs) Last(ctx context.Context, name string) (once.Run, error) {
	got, _, err := r.courier.send(ctx, batch{recall: []string{name}})
	return got.runs[name], err
}

func (r runs) Begin(ctx context.Context, name, owner string, keep time.Duration) error {
	_, _, err := r.courier.send(ctx, batch{begin: []run{{name, owner, inMicros(keep)}}})
	return err
}

func (s *script) beginRun(r run) {
	s.add(`INSERT INTO lockstock_runs (namespace, name, owner, began_us, ends_us) VALUES (?, ?, ?, @now, @now + ?)
		ON DUPLICATE KEY UPDATE owner = ?, began_us = @now, ends_us = GREATEST(ends_us, @now + ?)`,
		s.namespace, []byte(r.name), []byte(r.owner), r.keep, []byte(r.owner), r.keep)
}

func (s *script) sweepRuns() {
	s.add("DELETE FROM lockstock_runs WHERE namespace = ? AND ends_us <= @now ORDER BY ends_us LIMIT 1000", s.namespace)
}

func (s *store) lastRuns(ctx context.Context, conn *sql.Conn, names []string) (map[string]once.Run, error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := []any{s.namespace}
	for _, name := range names {
		args = append(args, []byte(name))
	}
	//nolint:gosec // Only placeholders are joined.
	rows, err := conn.QueryContext(ctx, `SELECT name, owner, `+clock+` - began_us, ends_us - began_us
		FROM lockstock_runs WHERE namespace = ? AND name IN (`+list("?", len(names))+`)`, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := map[string]once.Run{}
	for rows.Next() {
		var name, owner string
		var ago, keep micros
		if err := rows.Scan(&name, &owner, &ago, &keep); err != nil {
			return nil, err
		}
		found[name] = once.Run{Owner: owner, Ago: ago.duration(), Keep: keep.duration()}
	}
	return found, rows.Err()
}
