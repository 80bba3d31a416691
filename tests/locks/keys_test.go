package locks

import (
	"fmt"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

const (
	adminKey, cronKey, boardKey = "the-secret-of-admin", "the-secret-of-cron", "the-secret-of-board"

	threeKeys = "ops " + adminKey + " admin, cron " + cronKey + " prefix=jobs/ prefix=watch=, board " + boardKey + " watch=jobs/"
)

func TestWatchGrantSeesButDoesNotAcquire(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "10m", "--api-keys", threeKeys)[0]
	cron, board := s.with(cronKey), s.with(boardKey)
	s.with(adminKey).want(201, acquire, `{"names":["secret"]}`)
	cron.want(201, acquire, `{"names":["jobs/a"],"owner":"ann"}`)

	for _, key := range []*server{cron, board} {
		key.want(200, "GET /v1/lock?name=jobs/a", "", `"owner":"ann"`)
		key.want(403, "GET /v1/lock?name=secret", "", "secret")
		must.Equal(t, "the locks that it lists", len(key.want(200, "GET /v1/locks", "", "jobs/a").Locks), 1)
	}
	board.want(200, "GET /whoami", "", `"watch=jobs/"`)
	for _, name := range []string{"jobs/b", "watch=jobs/b"} {
		board.want(403, acquire, fmt.Sprintf(`{"names":[%q]}`, name))
		cron.want(201, acquire, fmt.Sprintf(`{"names":[%q]}`, name))
	}
	board.want(403, "POST /v1/locks/force-release", `{"name":"jobs/a"}`)
}

func TestOneKeyCannotTakeEveryPlace(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "10m", "--max-waiters", "10", "--api-keys", threeKeys)[0]
	cron, admin := s.with(cronKey), s.with(adminKey)
	const wait = `{"names":["jobs/a"],"wait_ms":600000}`
	holder := cron.want(201, acquire, wait)
	for range 9 {
		cron.queue(t.Context(), wait)
	}
	cron.awaitLine("jobs/a", 1, 9)
	cron.want(503, acquire, wait, `"code":"busy"`, "this key's")
	cron.want(503, "GET /v1/lock?name=jobs/a&after=x&wait_ms=1", "", `"code":"busy"`)

	admin.queue(t.Context(), wait)
	admin.awaitLine("jobs/a", 1, 10)
	cron.want(204, release(holder), "")
	must.Await(t, "a place to come free", func() bool {
		return s.with(boardKey).send(t.Context(), "GET /v1/lock?name=jobs/a&after=x&wait_ms=1", "").Status == 200
	})
}
