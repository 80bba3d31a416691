//go:build !short

package locks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// A roll is the released lockd and this one, on one Redis node.
type roll struct {
	released, current *server
	redis             *redis.Client
}

func startRoll(t *testing.T) roll {
	t.Helper()
	c := cluster.ForTest(t)
	nodes, err := c.Redis(t.Context(), 1)
	must.OK(t, err)
	flags := []string{"--lock-backend", "redis", "--lock-endpoints", nodes[0].Addr, "--lock-ttl", "10m"}
	released, err := c.ReleasedLockd(t.Context(), 1, flags...)
	must.OK(t, err)
	client := redis.NewClient(&redis.Options{Addr: nodes[0].Addr})
	must.CloseLater(t, client)
	return roll{newServer(t, released[0]), startLockd(t, 1, flags...)[0], client}
}

// lose deletes the keys that match a pattern, as an eviction would.
func (r roll) lose(t *testing.T, pattern string) {
	t.Helper()
	keys, err := r.redis.Keys(t.Context(), backend.DefaultNamespace+":"+pattern).Result()
	must.OK(t, err)
	must.OK(t, r.redis.Del(t.Context(), keys...).Err())
}

// listAll reads every page of a list.
func (s *server) listAll(query string) (locks []lock.Status) {
	s.tb.Helper()
	for cursor := ""; ; {
		page := s.want(200, "GET /v1/locks?"+query+"&cursor="+cursor, "")
		if locks, cursor = append(locks, page.Locks...), page.NextCursor; cursor == "" {
			return locks
		}
	}
}

func TestRedisListShowsTheReleasesLocksAndReadsOnlyItsPage(t *testing.T) {
	t.Parallel()
	r := startRoll(t)
	const leases = 800
	for i := range leases {
		[]*server{r.released, r.current}[i%2].want(201, acquire, fmt.Sprintf(`{"names":["job/%03d"],"owner":"host %d"}`, i, i))
	}
	r.released.want(201, acquire, `{"names":["read/a","read/b"],"mode":"shared"}`)
	r.current.want(201, acquire, `{"names":["read/a"],"mode":"shared"}`)
	r.released.want(201, acquire, `{"names":["gpu"],"permits":2}`)
	r.released.queue(t.Context(), `{"names":["read/a"],"wait_ms":600000}`)
	r.current.awaitLine("read/a", 2, 1)

	for query, want := range map[string]int{"limit=300": leases + 3, "limit=1&prefix=read/": 2, "limit=100&prefix=job/1": 100} {
		got := r.current.listAll(query)
		if diff := cmp.Diff(r.released.listAll(query), got); diff != "" || len(got) != want {
			t.Errorf("%s: got %d locks, want %d (-released +current):\n%s", query, len(got), want, diff)
		}
	}

	must.OK(t, r.redis.ConfigResetStat(t.Context()).Err())
	r.current.want(200, "GET /v1/locks?limit=1", "", `"name":"gpu"`)
	stats, err := r.redis.InfoMap(t.Context(), "commandstats").Result()
	must.OK(t, err)
	var reads int
	_, err = fmt.Sscanf(stats["Commandstats"]["cmdstat_hmget"], "calls=%d", &reads)
	if must.OK(t, err); reads > leases/4 {
		t.Errorf("a page of one lock read %d records", reads)
	}
}

func TestLockThatLostItsRedisTicketIsListedAndReleased(t *testing.T) {
	t.Parallel()
	r := startRoll(t)
	for _, holder := range []*server{r.released, r.current} {
		lease := holder.want(201, acquire, `{"names":["a","b"]}`)
		r.lose(t, "ticket:*")

		r.current.want(409, acquire, `{"names":["a"]}`, `"owner":"(unknown)"`)
		if listed := r.current.command(t, "ls").start().wantExit(0); strings.Count(listed, "(unknown)") != 2 {
			t.Errorf("ls printed %q, want both names with an unknown owner", listed)
		}
		must.Equal(t, "what release printed", r.current.command(t, "release", "a").start().wantExit(0), "Released a, which (unknown) held.\n")
		holder.want(410, renew(lease), "")

		// A list clears the lease's other name, after which the release works again too.
		r.current.want(200, "GET /v1/locks", "", `"locks":[]`)
		r.released.want(204, release(r.released.want(201, acquire, `{"names":["a","b"]}`)), "")
	}
}

func TestReleasesLeasesOutliveLostRedisLinesAndDeadlines(t *testing.T) {
	t.Parallel()
	r := startRoll(t)
	for _, key := range []string{"lines", "deadlines"} {
		lease := r.released.want(201, acquire, `{"names":["a"],"owner":"ann"}`)
		r.lose(t, key)
		r.current.want(409, acquire, `{"names":["a"]}`, `"owner":"ann"`)
		r.released.want(409, acquire, `{"names":["a"]}`, `"owner":"ann"`)
		r.released.want(200, renew(lease), "")
		r.current.want(200, renew(lease), "")
		r.released.want(204, release(lease), "")
	}
	r.current.want(200, "GET /v1/locks", "", `"locks":[]`)
}
