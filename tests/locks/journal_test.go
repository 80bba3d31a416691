//go:build !short

package locks

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

// journal returns a replica's lines about leases, each as its message, caller, names and
// owner, and which time it has. It checks each line's fence against that of its owner.
func (s *server) journal(leases map[string]answer) (lines []string) {
	s.tb.Helper()
	log := must.Get(s.Log())
	for _, lease := range leases {
		must.Omit(s.tb, "the log", log, lease.ID)
	}
	for text := range strings.Lines(log) {
		var line struct {
			Msg, Caller, Owner string
			Names              []string
			Fence              int64
		}
		if json.Unmarshal([]byte(text), &line) != nil || !strings.Contains(line.Msg, "lease") {
			continue
		}
		must.Equal(s.tb, "the fence in "+text, line.Fence, leases[line.Owner].Fence)
		times := slices.DeleteFunc([]string{"waited_ms", "held_ms", "waited_and_held_ms"}, func(field string) bool { return !strings.Contains(text, `"`+field+`":`) })
		lines = append(lines, fmt.Sprintln(line.Msg, "|", line.Caller, line.Names, line.Owner, times))
	}
	return lines
}

// logLeases has leases end in every way, on the replica that granted them and on the other.
func logLeases(t *testing.T, flags []string) {
	t.Helper()
	replicas := startLockd(t, 2, append(flags, "--lock-ttl", "10m", "--log-requests", "0", "--api-keys", threeKeys)...)
	a, b := replicas[0].with(cronKey), replicas[1].with(cronKey)
	leases := map[string]answer{}
	grant := func(owner string) answer {
		leases[owner] = a.want(201, acquire, fmt.Sprintf(`{"names":["jobs/a","jobs/b"],"owner":%q}`, owner))
		return leases[owner]
	}
	a.want(204, release(grant("ann")), "")
	a.want(410, release(leases["ann"]), "")
	a.want(410, renew(leases["ann"]), "")
	b.want(204, release(grant("bob")), "")
	a.want(200, renew(grant("cy")), "")
	a.want(409, acquire, `{"names":["jobs/a"]}`)
	a.with(adminKey).want(200, "POST /v1/locks/force-release", `{"name":"jobs/b"}`)
	a.want(410, renew(leases["cy"]), "")
	a.want(410, release(leases["cy"]), "")
	b.want(410, release(leases["cy"]), "")

	must.Match(t, "the log of the replica that granted them", a.journal(leases), []string{
		"lease granted | cron [jobs/a jobs/b] ann [waited_ms]\n",
		"lease released | cron [jobs/a jobs/b] ann [held_ms]\n",
		"lease granted | cron [jobs/a jobs/b] bob [waited_ms]\n",
		"lease granted | cron [jobs/a jobs/b] cy [waited_ms]\n",
		"released by force | ops [jobs/a jobs/b] cy [held_ms]\n",
		"lease lost | cron [jobs/a jobs/b] cy [held_ms]\n",
	})
	must.Match(t, "the log of the other", b.journal(leases), []string{
		"lease released | cron [jobs/a jobs/b] bob [waited_and_held_ms]\n",
		"lease lost | cron []  []\n",
	})
}
