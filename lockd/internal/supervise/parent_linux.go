package supervise

import "syscall"

// dieWithParent covers the moment before the watchdog knows the child, and a
// watchdog that is killed too.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
