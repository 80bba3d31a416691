package redlock

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestNewRefusesWhatCannotWork(t *testing.T) {
	const addr = "/nonexistent/redis.sock"
	for _, tc := range []struct {
		nodes     []*redis.Options
		namespace string
		want      string
	}{
		{nil, "shop", "no nodes"},
		{[]*redis.Options{nil}, "shop", "node 1 has no address"},
		{[]*redis.Options{{Addr: addr}, {}}, "shop", "node 2 has no address"},
		{[]*redis.Options{{Addr: addr}, {Addr: addr, DB: 1}}, "shop", "listed twice"},
		{[]*redis.Options{{Addr: addr}}, "", "namespace is empty"},
	} {
		if _, err := New(tc.nodes, tc.namespace); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want an error that says %q", err, tc.want)
		}
	}
}
