package doctor

import (
	"context"
	"strings"

	"github.com/lockstock/lockstock/pkg/lock/httplock"
)

// Lockd returns the check of a lockd that keeps another service's locks. Only the lockd
// can log in to the store behind it.
func Lockd(replicas httplock.Config) Check {
	return Check{store: "lockd at " + strings.Join(replicas.URLs, ", "), every: seldom, look: func(ctx context.Context, n *notes) error {
		driver, err := httplock.New(replicas)
		if err != nil {
			return err
		}
		defer driver.Close()
		n.cannotTell("", "The store behind a lockd cannot be seen from here. Run lockd doctor with that lockd's settings.")
		return driver.Ping(ctx)
	}}
}
