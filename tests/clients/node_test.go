//go:build !short

package clients

import (
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestNodeReadsALeaseAsLostStraightAfterABlockedEventLoop(t *testing.T) {
	t.Parallel()
	for read, lines := range map[string][]string{
		"aborted":        {"before false", "after true"},
		"reason":         {"before false", "after true"},
		"lost":           {"before false", "after true"},
		"throwIfAborted": {"before false"},
		"nothing":        {"before unread", "after unread"},
	} {
		t.Run(read, func(t *testing.T) {
			c := newScene(t, node).client(urlOf(standing))
			c.send(command{Op: "block", TTL: shortTTL, Read: read})
			for _, line := range lines {
				c.want(line)
			}
			c.want("failed lease_lost", "in time")
		})
	}
}

func TestNodeReleasesWhenTheWorkThrowsAndKeepsItsError(t *testing.T) {
	s := newScene(t, node)
	c := s.client(urlOf(standing))
	c.do(command{Op: "throw"}, "working")
	c.want("failed other: the work failed")
	s.wantFree()

	c.do(command{Op: "throw", TTL: shortTTL}, "working")
	must.OK(t, s.rival.ForceRelease(t.Context(), s.name))
	c.want("failed lease_lost", "(the work failed)")
}

// The driver would exit with status 1. Nobody here releases the lease, or awaits anything of it.
func TestNodeNeverLeavesAFailedRenewalUnhandled(t *testing.T) {
	s := newScene(t, node)
	lockd := s.lockd()
	c := s.client(urlOf(lockd))
	c.acquire(shortTTL)
	lockd.Kill()
	c.want("lost")
	must.OK(t, c.stdin.Close())
	c.wantExit()
}

func TestNodeIsNotKeptAliveByARenewalInFlight(t *testing.T) {
	s := newScene(t, node)
	via := s.proxy(standing)
	via.harm(renewing, stallBody)
	c := s.client(via.url)
	c.acquire(longTTL)
	via.await(via.begun, renewing, 1)
	must.Equal(t, "what keeps it alive besides its pipes", c.do(command{Op: "resources"}, "resources"), "")
}

func TestNodeRefusesBadArgumentsBeforeItWaits(t *testing.T) {
	s := newScene(t, node)
	s.take()
	c := s.client(urlOf(standing))
	c.do(command{Op: "swap"}, "failed", "work must be a function")
	c.do(command{Op: "misspell"}, "failed", "timeout is not an option")
	c.do(command{Op: "nan"}, "failed", "permits must be from 1 to 1000, not NaN")
}
