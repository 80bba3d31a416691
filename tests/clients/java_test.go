//go:build !short

package clients

import (
	"io"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestJavaInterruptsTheHolderOnLoss(t *testing.T) {
	s := newScene(t, java)
	c := s.client(urlOf(standing))
	c.do(command{Op: "sleep", TTL: shortTTL}, "granted")
	must.OK(t, s.rival.ForceRelease(t.Context(), s.name))
	c.want("interrupted", "LeaseLostException")

	// An interrupt for another reason leaves the block too, which releases the lease.
	c.do(command{Op: "sleep"}, "granted")
	c.do(command{Op: "cancel"}, "interrupted []")
	s.wantFree()
}

func TestJavaClosesOnAnotherThreadThatIsInterrupted(t *testing.T) {
	s := newScene(t, java)
	c := s.client(urlOf(standing))
	c.acquire(600_000)
	c.do(command{Op: "release-interrupted"}, "released, interrupted true")
	s.wantFree()
}

func TestJavaRenewsWhileTheCommonPoolIsFull(t *testing.T) {
	s := newScene(t, java)
	via := s.proxy(standing)
	c := s.client(via.url)
	c.do(command{Op: "fill-common-pool"}, "filled 2")
	c.acquire(shortTTL)
	via.await(via.answered, renewing, 4) // longer than a TTL
	c.release()
}

const offer = "1 left."

// shops returns what starts the example, each time in a new JVM on the same database.
func (s *scene) shops(args ...string) func() *program {
	argv := slices.Concat(javaCommand, []string{"Shop", filepath.Join(s.TempDir(), "shop.db")}, args)
	return func() *program { return s.start(argv...) }
}

func (p *program) pay(outcome string) {
	p.s.Helper()
	_, err := io.WriteString(p.stdin, "\n")
	must.OK(p.s, err)
	p.want(outcome)
}

func TestSynchronizedOversellsAcrossTwoJVMs(t *testing.T) {
	shop := newScene(t, java).shops()
	first := shop()
	first.want(offer)
	second := shop()
	second.want(offer)

	first.pay("Sold.")
	second.pay("Sold.")
}

func TestALeaseAndItsFenceDoNotOversell(t *testing.T) {
	s := newScene(t, java)
	s.name = "shop/kettle"
	lockd := urlOf(s.lockd("--lock-ttl", "3s"))

	// The lease keeps the second buyer out.
	shop := s.shops(lockd)
	first := shop()
	first.want(offer)
	second := shop()
	s.awaitWaiters(1)
	first.pay("Sold.")
	second.want("Sold out.")
	first.wantExit()
	second.wantExit()

	// The first JVM pauses until its lease is gone. Now only the fence is left to stop it.
	shop = s.shops(lockd)
	first = shop()
	first.want(offer)
	first.signal(syscall.SIGSTOP)
	second = shop()
	second.want(offer)
	first.signal(syscall.SIGCONT)
	first.pay("Refunded")
	second.pay("Sold.")
}
