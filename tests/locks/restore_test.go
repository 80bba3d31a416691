package locks

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

// nextFence takes a lock and gives it back.
func (s *server) nextFence() int64 {
	s.tb.Helper()
	lease := s.want(201, acquire, `{"names":["next"]}`)
	s.want(204, release(lease), "")
	return lease.Fence
}

func TestRestoredStoreStartsAboveAFence(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--shutdown-delay", "0s")[0]
	data, backup := filepath.Join(s.Dir, "lockd-data"), t.TempDir()
	restore := func(flags ...string) {
		must.OK(t, s.Wipe())
		must.OK(t, os.CopyFS(data, os.DirFS(backup)))
		s.SetFlags(flags...)
		must.OK(t, s.Start(t.Context()))
	}

	kept := s.want(201, acquire, `{"names":["kept"],"ttl_ms":600000}`)
	_, err := s.Stop(t.Context())
	must.OK(t, err)
	must.OK(t, os.CopyFS(backup, os.DirFS(data)))
	must.OK(t, s.Start(t.Context()))
	s.nextFence()
	highest := s.nextFence()

	restore()
	if fence := s.nextFence(); fence >= highest {
		t.Fatalf("a plain restore gave fence %d after %d, so the rest shows nothing", fence, highest)
	}

	restore("--fence-above", fmt.Sprint(highest))
	waiter := s.queue(t.Context(), `{"names":["kept"],"wait_ms":60000}`)
	s.awaitLine("kept", 1, 1)
	s.want(200, renew(kept), "")
	s.want(204, release(kept), "")
	if a := <-waiter; a.Status != 201 || a.Fence <= highest {
		t.Errorf("after fence %d came %+v", highest, a)
	}
}

func TestFenceAboveOnlyEverRaisesFences(t *testing.T) {
	t.Parallel()
	const most = 9_000_000_000_000_000
	ofRedis := time.Now().UnixMicro()
	s := startLockd(t, 1, "--fence-above", fmt.Sprint(ofRedis))[0]

	// The first kill comes before any write that could carry the raise.
	last := ofRedis
	for _, floor := range []int64{0, ofRedis, 7, most, most} {
		s.SetFlags("--fence-above", fmt.Sprint(floor))
		must.OK(t, s.Restart(t.Context()))
		fence := s.nextFence()
		if want := max(last, floor) + 1; fence != want {
			t.Fatalf("above %d, the fence is %d, want %d", floor, fence, want)
		}
		last = fence + 1 // a release takes a revision too
	}
}
