//go:build failpoints

package failpoint

import (
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var traps = os.Getenv("LOCKSTOCK_FAILPOINTS")

// Reach stops this process, as SIGSTOP does, if a trap is set for the step and one
// of the resources. A trap is a file in the directory $LOCKSTOCK_FAILPOINTS, such
// as "loaded.product%2F42". The one replica that springs it adds ".<pid>" to its name.
func Reach(step Step, resources []stock.Resource) {
	for _, r := range resources {
		if trap := trapFor(step, r); traps != "" && os.Rename(trap, fmt.Sprintf("%s.%d", trap, os.Getpid())) == nil {
			stop()
		}
	}
}

// IsSet reports whether [Reach] would find a trap.
func IsSet(step Step, resources []stock.Resource) bool {
	return traps != "" && slices.ContainsFunc(resources, func(r stock.Resource) bool {
		_, err := os.Stat(trapFor(step, r))
		return err == nil
	})
}

func trapFor(step Step, r stock.Resource) string {
	return filepath.Join(traps, string(step)+"."+url.PathEscape(string(r)))
}

// stop waits for SIGCONT, because a thread can run on after it has sent SIGSTOP.
func stop() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(os.Getpid(), syscall.SIGSTOP); err != nil {
		panic(err)
	}
	<-continued
}
