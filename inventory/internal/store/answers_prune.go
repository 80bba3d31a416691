package store

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

type answerAge struct {
	key     []byte
	created time.Time
}

var answerAges = view[answerAge]{
	query: "SELECT key_digest, created_ms FROM answers",
	scan: func(rows scanner) (a answerAge, err error) {
		err = rows.Scan(&a.key, (*millis)(&a.created))
		return a, err
	},
}

// PruneAnswers looks at the n answers whose keys follow after, and deletes those
// older than age. It returns how many, and where to go on: at the end, the start.
//
// Walking the keys spares every sale an index on time.
func (s *Store) PruneAnswers(ctx context.Context, age time.Duration, after stock.Digest, n int) (pruned int, next stock.Digest, err error) {
	now, err := s.now(ctx, s.writer)
	if err != nil {
		return 0, after, err
	}
	seen, err := answerAges.all(ctx, s.writer, "WHERE key_digest > ? ORDER BY key_digest LIMIT ?", after[:], n)
	if err != nil {
		return 0, after, err
	}
	if len(seen) == n {
		copy(next[:], seen[n-1].key)
	}

	var old []any
	for _, a := range seen {
		if now.Sub(a.created) > age {
			old = append(old, a.key)
		}
	}
	if len(old) > 0 {
		// Another replica may have pruned a key since, and a caller used it anew.
		query := "DELETE FROM answers WHERE key_digest IN " + placeholders(len(old)) + " AND created_ms < ?" //nolint:gosec // Only placeholders.
		if _, err := s.writer.ExecContext(ctx, query, append(old, now.Add(-age).UnixMilli())...); err != nil {
			return 0, after, err
		}
	}
	return len(old), next, nil
}
