package supervise

import (
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// canLendTerminal reports whether the child's group should take the terminal, as
// it must to read from it. In a pipeline it should not: a pager may need it.
func canLendTerminal() bool {
	foreground, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	if err != nil || foreground != syscall.Getpgrp() {
		return false
	}
	out, err := os.Stdout.Stat()
	return err == nil && out.Mode()&fs.ModeNamedPipe == 0
}

func reclaimTerminal() {
	signal.Ignore(syscall.SIGTTOU) // which asking from the background would raise
	// It fails only if the terminal has gone.
	_ = unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, syscall.Getpgrp())
}
