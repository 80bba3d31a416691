// Package pause is a sleep that a context can end.
package pause

import (
	"context"
	"time"
)

// For waits for d, and reports whether ctx lasted. With no time to wait it costs no timer.
func For(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
