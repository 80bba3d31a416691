package redlock

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/tests/must"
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
		_, err := New(tc.nodes, tc.namespace)
		must.Fail(t, "New", err, tc.want)
	}
}
