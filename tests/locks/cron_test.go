package locks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/tests/must"
)

// runOnThreeHosts starts a short job three times at once, then once more, and then by hand.
func runOnThreeHosts(t *testing.T, flagsOf func(host int) []string) {
	t.Helper()
	dir := t.TempDir()
	start := func(host int, flags ...string) *command {
		return prepare(t, dir, slices.Concat([]string{"run", "job", "--owner", fmt.Sprint("host", host)}, flagsOf(host), flags, []string{"--", "echo", "ran"})...).start()
	}
	var hosts []*command
	for host := range 3 {
		hosts = append(hosts, start(host, "--once-per", "50m", "--busy-exit", "0"))
	}
	var output, first string
	for i, host := range hosts {
		if printed := host.wantExit(0); printed == "" {
			must.Contain(t, "why it was skipped", host.stderr.String(), "too soon")
		} else {
			output, first = output+printed, fmt.Sprint("host", i)
		}
	}
	must.Equal(t, "the output of three hosts", output, "ran\n")
	must.Equal(t, "the output of a run by hand", start(3).wantExit(0), "ran\n")
	must.Equal(t, "the output of a late host", start(4, "--once-per", "50m").wantExit(75, first, "began a run", "ago"), "")
}

func TestCronJobRunsOnceOnFileLocks(t *testing.T) {
	t.Parallel()
	runOnThreeHosts(t, func(int) []string { return []string{"--lock-backend", "file"} })
}

func TestPeriodSurvivesAKilledHostAndAKilledLockd(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "2s")[0]
	killed := s.command(t, "run", "job", "--once-per", "50m", "--owner", "ann", "--lock-ttl", "2s", "--", "sh", "-c", forever).start()
	killed.line()
	s.want(201, acquire, `{"names":["other"],"owner":"bob","ttl_ms":600000}`)
	held := s.want(409, acquire, `{"names":["other"],"once_per_ms":1000,"wait_ms":600000}`, `"code":"too_soon"`, `"owner":"bob"`)
	must.Omit(t, "the refusal of a run that is due", held.text, "began_ms_ago")

	killed.signal(syscall.SIGKILL)
	killed.wantExit(-1)
	must.OK(t, s.Restart(t.Context()))
	s.awaitLine("job", 0, 0)
	s.want(409, acquire, `{"names":["job"],"once_per_ms":3000000}`, `"code":"too_soon"`, `"owner":"ann"`, `"began_ms_ago":`)
}

func TestFailedRunUsesUpItsPeriod(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1)[0]
	s.command(t, "run", "shell", "--once-per", "1h", "--busy-exit", "0", "--", "false").start().wantExit(1)
	s.command(t, "run", "shell", "--once-per", "1h", "--", "false").start().wantExit(75, "too soon")

	driver, err := httplock.New(httplock.Config{URLs: []string{"http://" + s.Addr}})
	must.OK(t, err)
	locker := must.CloseLater(t, lock.New(driver, lock.Options{Owner: "ann"}))
	failing := func(_ context.Context, fence lock.Fence) error {
		held := s.want(200, "GET /v1/lock?name=go", "").Holders
		return fmt.Errorf("failed under its own lease: %t", len(held) == 1 && held[0].Fence == fence)
	}
	must.Fail(t, "the first run", locker.OncePer(t.Context(), "go", time.Hour, failing), "under its own lease: true")
	must.Is(t, locker.OncePer(t.Context(), "go", time.Hour, failing), lock.ErrTooSoon, `"ann" began`)
	must.Equal(t, "what is still held", strings.TrimSpace(s.want(200, "GET /v1/locks", "").text), `{"locks":[]}`)
}
