//go:build strategies && !short

package webhooks

import (
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/stack"
)

// make test-strategies runs this.
func TestEveryStrategyDeliversItsEvents(t *testing.T) {
	for _, p := range stack.Alternatives {
		t.Run(p.Strategy, func(t *testing.T) {
			p.SQL = sqlServers.Server(t, cluster.Preferred)
			deliver(t, p)
		})
	}
}
