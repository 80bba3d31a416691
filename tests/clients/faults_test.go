//go:build !short

package clients

import (
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestAFrozenHolderWakesToALostLeaseAndALowerFence(t *testing.T) {
	onEach(t, func(s *scene) {
		c := s.client(urlOf(standing))
		fence := c.acquire(shortTTL)
		c.signal(syscall.SIGSTOP)
		next := s.take()
		c.signal(syscall.SIGCONT)

		c.want("lost")
		c.do(command{Op: "check"}, "held false")
		c.do(command{Op: "release"}, "failed lease_lost")
		s.wantRising(fence, next.Fence())
		s.release(next) // which the old holder's release has left alone
	})
}

// Its grant lies unread until it has expired, and must not pass for a lease.
func TestAFrozenWaiterAsksAgain(t *testing.T) {
	onEach(t, func(s *scene) {
		c, holder := s.client(urlOf(standing)), s.take()
		c.send(command{Op: "acquire", TTL: shortTTL})
		s.awaitWaiters(1)
		c.signal(syscall.SIGSTOP)
		s.release(holder)
		next := s.take()
		c.signal(syscall.SIGCONT)

		s.awaitWaiters(1)
		s.release(next)
		s.wantRising(next.Fence(), c.granted())
		c.release()
	}, java, node)
}

func TestAHolderThatCannotRenewIsToldBeforeTheNextStarts(t *testing.T) {
	onEach(t, func(s *scene) {
		via := s.proxy(standing)
		via.harm(renewing, answer(http.StatusUnauthorized, "null"), answer(http.StatusOK, "{}"), answer(http.StatusBadGateway, "<html>"))
		via.harm(renewing, slices.Repeat([]fault{stallBody}, 10)...)
		via.harm(releasing, answer(http.StatusBadGateway, ""))
		c := s.client(via.url)
		c.acquire(shortTTL)

		s.take()
		c.wantLost()
	})
}

func TestAForcedReleaseIsHeardAtTheNextRenewal(t *testing.T) {
	onEach(t, func(s *scene) {
		via := s.proxy(standing)
		c := s.client(via.url)
		c.acquire(shortTTL)
		must.OK(s, s.rival.ForceRelease(s.Context(), s.name))
		c.want("lost")
		must.Omit(s, "the loss", c.do(command{Op: "release"}, "failed lease_lost"), "in time")

		// Or else from the answer to the release.
		c.acquire(600_000)
		must.OK(s, s.rival.ForceRelease(s.Context(), s.name))
		c.do(command{Op: "release"}, "failed lease_lost")
	})
}

func TestALostGrantBlocksTheLockOnlyUntilItExpires(t *testing.T) {
	onEach(t, func(s *scene) {
		via := s.proxy(standing)
		via.harm(acquiring, loseAnswer)
		c := s.client(via.url)

		fence := c.acquire(shortTTL)
		via.await(via.answered, acquiring, 2)
		must.Equal(s, "the holder's fence", s.status().Holders[0].Fence, fence)
		// It has waited for a whole TTL, and has a whole one ahead.
		via.await(via.answered, renewing, 1)
		c.do(command{Op: "check"}, "held true")
		c.release()
	})
}

func TestLostAnswersToRenewalsAndAReleaseCostNothing(t *testing.T) {
	onEach(t, func(s *scene) {
		first, second := s.proxy(standing), s.proxy(standing)
		first.harm(renewing, loseAnswer)
		second.harm(renewing, stallBody)
		first.harm(releasing, loseAnswer)
		c := s.client(first.url, second.url)

		c.acquire(longTTL)
		first.await(first.answered, renewing, 3) // by when the first TTL is over
		c.do(command{Op: "check"}, "held true")
		c.release() // though the second attempt is told that the lease has ended
		second.await(second.begun, releasing, 1)
		s.wantFree()
	})
}

func TestAWaitOutlastsRestartsOfLockd(t *testing.T) {
	onEach(t, func(s *scene) {
		lockd, holder := s.lockd(), s.take()
		c := s.client(urlOf(lockd))
		c.send(command{Op: "acquire", TTL: shortTTL})
		s.awaitWaiters(1)

		_, err := lockd.Stop(s.Context())
		must.OK(s, err)
		s.awaitWaiters(0)
		must.OK(s, lockd.Start(s.Context()))
		s.awaitWaiters(1)

		must.OK(s, lockd.Restart(s.Context()))
		s.release(holder)
		s.wantRising(holder.Fence(), c.granted())
		c.release()

		lockd.Kill()
		c.do(command{Op: "acquire", Wait: noWait}, "failed unavailable", lockd.Addr)
		c.do(command{Op: "acquire", Wait: new(300)}, "failed unavailable", lockd.Addr)
	})
}

func TestAHoldOutlastsARestartOfLockd(t *testing.T) {
	onEach(t, func(s *scene) {
		lockd := s.lockd()
		via := s.proxy(lockd) // to see a renewal fail
		c := s.client(via.url)
		fence := c.acquire(longTTL)

		lockd.Kill()
		via.await(via.failed, renewing, 1)
		must.OK(s, lockd.Start(s.Context()))
		via.await(via.answered, renewing, 3) // by when the first TTL is over

		c.do(command{Op: "check"}, "held true")
		must.Equal(s, "the holder's fence", s.status().Holders[0].Fence, fence)
		c.release()
		s.wantFree()
	})
}

func TestAWaitLeavesAFrozenReplicaAndPassesADeadOne(t *testing.T) {
	onEach(t, func(s *scene) {
		frozen, holder := s.lockd(), s.take()
		c := s.client(urlOf(frozen), "http://"+must.Get(s.cluster.ReserveAddr()), urlOf(standing))
		c.send(command{Op: "acquire", TTL: shortTTL})
		s.awaitWaiters(1)

		must.OK(s, frozen.Freeze())
		s.release(holder)
		s.wantRising(holder.Fence(), c.granted())
		c.release()
	})
}

func TestALongWaitDoesNotDependOnOneRequest(t *testing.T) {
	onEach(t, func(s *scene) {
		via, holder := s.proxy(standing), s.take()
		via.harm(acquiring, timeOut, timeOut)
		c := s.start(s.language.argv...)
		c.do(command{Op: "open", URLs: []string{via.url}, RequestWait: 200}, "opened")
		c.send(command{Op: "acquire"})

		via.await(via.begun, acquiring, 5)
		s.release(holder)
		c.granted()
	}, java, node)
}

func TestWaitingKeepsTheProcessAliveAndHoldingDoesNot(t *testing.T) {
	onEach(t, func(s *scene) {
		via, holder := s.proxy(standing), s.take()
		via.harm(acquiring, timeOut) // so that it has only a pause to keep it alive
		c := s.client(via.url)
		c.send(command{Op: "acquire", TTL: 600_000})
		must.OK(s, c.stdin.Close())

		via.await(via.begun, acquiring, 2)
		s.awaitWaiters(1)
		s.release(holder)
		c.granted()
		c.wantExit()
	}, java, node)
}
