//go:build !failpoints

package failpoint

import "github.com/lockstock/lockstock/inventory/internal/stock"

// Reach does nothing in this build.
func Reach(Step, []stock.Resource) {}

// IsSet is false in this build.
func IsSet(Step, []stock.Resource) bool { return false }
