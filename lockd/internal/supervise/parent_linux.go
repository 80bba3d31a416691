package supervise

import "golang.org/x/sys/unix"

// dieWithParent covers a watchdog that is killed too.
func dieWithParent() error { return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0) }
