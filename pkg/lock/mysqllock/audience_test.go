package mysqllock

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
	"github.com/lockstock/lockstock/tests/must"
)

func TestPollsAreFastOnlyNearTheFrontOfALineThatMoves(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		waitersAhead     int
		still, ttl, want time.Duration
	}{
		"next, after a short turn": {0, ms, time.Hour, ms},
		"next, in a longer turn":   {0, 80 * ms, time.Hour, 10 * ms},
		"next, in a very long one": {0, time.Minute, time.Hour, 50 * ms},
		"further back":             {15, ms, time.Hour, 15 * ms},
		"far back":                 {200, ms, time.Hour, 50 * ms},
		"with a renewal due":       {200, ms, 120 * ms, 40 * ms},
	} {
		now := time.Now()
		a := &audience{line: new(line.Line), names: map[string]int{"a": 1}, moved: now.Add(-c.still)}
		var last *line.Ticket
		for i := range 1 + c.waitersAhead + 1 {
			last = &line.Ticket{Fence: lock.Fence(i), Names: []string{"a"}, Mode: lock.Exclusive}
			a.line.Join(last)
		}
		a.waiters = map[*waiter]bool{{ticket: last, ttl: c.ttl, start: now}: true}
		at, _ := a.nextPoll(now)
		must.Equal(t, name, at.Sub(now), c.want)
	}
}
