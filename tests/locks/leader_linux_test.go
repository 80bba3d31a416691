package locks

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestLeaderRestartsAfterAnUpgradeHasRemovedItsProgram(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1)[0]
	c := s.command(t, "run", "lead", "--restart", "--lock-ttl", "3s", "--", "sh", "-c", "echo $LOCKD_FENCE; exec sleep 100")
	installed := filepath.Join(t.TempDir(), "lockd")
	must.Exit(t, exec.CommandContext(t.Context(), "cp", c.Path, installed), 0)
	c.Path = installed
	first := c.start().fence()
	must.OK(t, os.Remove(installed))
	s.want(200, "POST /v1/locks/force-release", `{"name":"lead"}`)
	must.Equal(t, "the second term has a higher fence", c.fence() > first, true)
}
