package store

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// OrdersBySecond counts the orders that arrived in each of n > 0 seconds from start.
//
// An order's id is a UUIDv7, so a second is a range of the primary key. The cost
// is that of the orders counted, whatever the table holds, and a sale pays nothing.
func (s *Store) OrdersBySecond(ctx context.Context, start time.Time, n int) ([]int64, error) {
	selects, args := make([]string, n), make([]any, 0, 2*n)
	for i := range n {
		from := start.Add(time.Duration(i) * time.Second)
		selects[i] = fmt.Sprintf("SELECT %d AS place, COUNT(*) FROM orders WHERE id >= ? AND id < ?", i)
		args = append(args, idsFrom(from), idsFrom(from.Add(time.Second)))
	}
	counts := view[int64]{
		query: strings.Join(selects, " UNION ALL "),
		scan: func(rows scanner) (count int64, err error) {
			err = rows.Scan(new(int), &count)
			return count, err
		},
	}
	return counts.all(ctx, s.reader, "ORDER BY place", args...)
}

// idsFrom returns how every UUIDv7 of a millisecond begins.
func idsFrom(t time.Time) string {
	ms := t.UnixMilli()
	return fmt.Sprintf("%08x-%04x", ms>>16, ms&0xffff)
}
