//go:build unix

package serving

import (
	"math"
	"syscall"
)

// maxFiles is how many file descriptors the process may have.
func maxFiles() int64 {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // fails only for an unknown resource
	return int64(min(limit.Cur, math.MaxInt32))
}
