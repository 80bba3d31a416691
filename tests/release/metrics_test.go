//go:build !short

package release

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
)

// byChance matches the series that only a slow moment brings about.
var byChance = regexp.MustCompile(`code="(busy|unavailable|outcome_unknown|hung_up)"`)

// seriesIn returns a scrape's types, and its series with their labels and buckets.
func seriesIn(scrape string) (series []string) {
	for line := range strings.Lines(scrape) {
		if strings.HasPrefix(line, "# TYPE") {
			series = append(series, strings.TrimSpace(line))
		} else if !strings.HasPrefix(line, "#") && !byChance.MatchString(line) {
			series = append(series, line[:strings.LastIndex(line, " ")])
		}
	}
	return series
}

func TestEveryMetricKeepsItsTypeAndLabels(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	redis := start(t, c.Redis)

	sell := func(c caller) {
		h := &history{caller: c, name: "shop"}
		h.products()
		h.create("orders", order, `{%s}`, oneLamp)
		h.read(h.paths)
	}
	lock := func(c caller) {
		c.expect(http.StatusOK, "POST /v1/leases/"+c.acquire(`"names": ["a"]`).ID+"/renew", "")
		c.expect(http.StatusConflict, "POST /v1/leases", `{"names": ["a"]}`)
		c.expect(http.StatusNotFound, "GET /v1/none", "")
	}
	for name, service := range map[string]struct {
		released, today starter
		use             func(caller)
		flags           []string
	}{
		"inventory": {c.ReleasedInventory, c.Inventory, sell, nil},
		"preload":   {c.ReleasedInventory, c.Inventory, sell, []string{"--strategy=preload", "--redis-url=redis://" + redis.Addr}},
		"lockd":     {c.ReleasedLockd, c.Lockd, lock, nil},
	} {
		t.Run(name, func(t *testing.T) {
			scrape := func(which starter) []string {
				replica := start(t, which, service.flags...)
				defer replica.Kill()
				c := call(t, replica)
				service.use(c)
				return seriesIn(c.get("/metrics").Body)
			}
			released := scrape(service.released)
			if series := gone(released, scrape(service.today)); len(series) > 0 || len(released) == 0 {
				t.Errorf("of %d, these are gone:\n%s", len(released), strings.Join(series, "\n"))
			}
		})
	}
}

func TestAChangedMetricIsNoticed(t *testing.T) {
	const scrape = "# HELP up Is it?\n# TYPE up gauge\nup{store=\"lock store\"} 1\n"
	for change, want := range map[[2]string]int{
		{"} 1", "} 0"}: 0, {"Is it?", "Whether it is."}: 0,
		{"up", "alive"}: 2, {"gauge", "counter"}: 1, {"store=", "name="}: 1, {"}", `,zone="a"}`}: 1, {"lock store", "locks"}: 1,
	} {
		if got := gone(seriesIn(scrape), seriesIn(strings.ReplaceAll(scrape, change[0], change[1]))); len(got) != want {
			t.Errorf("with %q for %q, %q are gone, want %d", change[1], change[0], got, want)
		}
	}
}
