package supervise

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A terminal is this process's controlling terminal. The child's group gets it only
// when it asks, because a pager or the calling script may need it too.
type terminal struct {
	tty    *os.File // once it has been lent
	warned bool
}

func (t *terminal) lent() bool { return t.tty != nil }

// lend makes g the foreground, if this process's group is. If not it pauses, for
// the child will ask again.
func (t *terminal) lend(g group) {
	if tty, err := os.Open("/dev/tty"); err == nil {
		foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
		if err == nil && foreground == syscall.Getpgrp() && setForeground(tty, int(g)) == nil {
			t.tty = tty
			return
		}
		tty.Close()
	}
	if !t.warned {
		t.warned = true
		fmt.Fprintln(os.Stderr, "lockd: the command holds the lock and waits for the terminal; bring this job to the foreground")
	}
	time.Sleep(100 * time.Millisecond)
}

func (t *terminal) reclaim() {
	if t.lent() {
		signal.Ignore(syscall.SIGTTOU)              // which asking from the background would raise
		_ = setForeground(t.tty, syscall.Getpgrp()) // it fails only if the terminal has gone
		t.tty.Close()
	}
}

func setForeground(tty *os.File, pgid int) error {
	return unix.IoctlSetPointerInt(int(tty.Fd()), unix.TIOCSPGRP, pgid)
}
