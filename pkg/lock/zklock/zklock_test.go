package zklock

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

func TestBadConfigIsNamed(t *testing.T) {
	servers := []string{"127.0.0.1:1"}
	for _, c := range []struct {
		cfg             Config
		namespace, want string
	}{
		{Config{Servers: servers}, "", "namespace is empty"},
		{Config{}, "shop", "no servers"},
		{Config{Servers: servers, Password: "secret"}, "shop", "go together"},
		{Config{Servers: servers, Username: "a:b", Password: "secret"}, "shop", "colon"},
		{Config{Servers: servers, SessionTimeout: -1}, "shop", "negative"},
	} {
		_, err := New(c.cfg, c.namespace)
		must.Fail(t, "New", err, c.want)
	}
}

func TestSessionIsLongEnoughForItsTTL(t *testing.T) {
	for ttl := 2 * time.Second; ttl < 2*time.Second+10*time.Millisecond; ttl += 100 * time.Microsecond {
		if timeout := (Config{}).timeoutFor(ttl); longestTTL(timeout) < ttl || timeout > ttl*3/2+3*time.Millisecond {
			t.Errorf("a TTL of %v gets a session of %v", ttl, timeout)
		}
	}
}

func TestBeatCountsOnlyOnceAFollowerMustHaveReportedIt(t *testing.T) {
	const timeout, nothing = 4 * time.Second, -1
	at := func(ms int) time.Time { return time.UnixMilli(int64(ms)) }
	var p pulse
	for _, b := range []struct{ sent, answered, heard int }{
		{0, 10, nothing},
		{500, 900, nothing},
		{1005, 1020, nothing}, // a quarter of the timeout after the first was sent, but not answered
		{1030, 1040, 0},
		{4900, 4910, 1030}, // a client that thaws may not count from now
		{5000, 5010, nothing},
	} {
		heard, ok := p.add(at(b.sent), at(b.answered), timeout)
		if ok != (b.heard != nothing) || ok && !heard.Equal(at(b.heard)) {
			t.Errorf("%+v: got %d, %v", b, heard.UnixMilli(), ok)
		}
	}
}
