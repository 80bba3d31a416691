//go:build !short

package release

import (
	"net/http"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

type lease struct {
	ID    string
	Fence int64
}

func (c caller) acquire(members string) (l lease) {
	c.t.Helper()
	answer := c.expect(http.StatusCreated, "POST /v1/leases", `{"ttl_ms": 3600000, "wait_ms": 60000, `+members+`}`)
	must.OK(c.t, answer.Decode(http.StatusCreated, &l))
	return l
}

func TestALockdDirectoryOfTheReleaseKeepsItsLeasesAndFences(t *testing.T) {
	t.Parallel()
	server := start(t, cluster.ForTest(t).ReleasedLockd)
	c := call(t, server)
	kinds := []string{`"names": ["a", "b/c"], "owner": "ann"`, `"names": ["schema"], "mode": "shared"`, `"names": ["gpu"], "permits": 2`}
	var held []lease
	for _, kind := range kinds {
		held = append(held, c.acquire(kind))
	}
	// The highest fence is that of a lease that has left no key behind.
	last := c.acquire(`"names": ["ended"]`)
	c.expect(http.StatusNoContent, "DELETE /v1/leases/"+last.ID, "")

	for _, next := range []func() (string, error){cluster.LockdBinary, cluster.ReleasedLockdBinary} {
		var first struct {
			Next string `json:"next_cursor"` // which the other program must follow, but need not spell alike
		}
		must.OK(t, c.expect(http.StatusOK, "GET /v1/locks?limit=2", "").Decode(http.StatusOK, &first))
		locks := c.read([]string{"/v1/locks?limit=9", "/v1/locks?limit=2&cursor=" + first.Next})
		server.SetBinary(must.Get(next()))
		must.OK(t, server.Restart(t.Context()))
		c.shows(locks)

		fence := last.Fence
		if last = c.acquire(`"names": ["ended"]`); last.Fence <= fence {
			t.Errorf("the fence went from %d to %d", fence, last.Fence)
		}
		for _, name := range []string{"a", "b/c", "schema"} {
			c.expect(http.StatusConflict, "POST /v1/leases", `{"names": ["`+name+`"]}`)
		}
		for i, kind := range kinds {
			c.expect(http.StatusOK, "POST /v1/leases/"+held[i].ID+"/renew", "")
			c.expect(http.StatusNoContent, "DELETE /v1/leases/"+held[i].ID, "")
			held[i] = c.acquire(kind)
		}
		c.expect(http.StatusNoContent, "DELETE /v1/leases/"+last.ID, "")
	}
}
