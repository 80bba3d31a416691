package main

import (
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// relaxTimers lets the kernel fire this process's timers up to half a millisecond
// late, unless the operator has chosen a slack. The Go runtime's monitor thread
// otherwise wakes every 70 µs through each burst of answers, and takes the processor
// from whoever has the lock. That thread is older than main, and only inherits the
// setting, so the program starts again. If any of this fails, it is merely slower.
func relaxTimers() {
	const kernelDefault, relaxed = 50 * time.Microsecond, 500 * time.Microsecond
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	slack := func() time.Duration {
		ns, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
		return time.Duration(ns)
	}
	self, err := os.Executable()
	if err == nil && slack() == kernelDefault && unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(relaxed), 0, 0, 0) == nil && slack() == relaxed {
		_ = syscall.Exec(self, os.Args, os.Environ()) //nolint:gosec // It is this program.
	}
}
