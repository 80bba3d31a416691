package supervise

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// An Exit is how a process ended.
type Exit struct {
	Status int // as a shell would give it

	ToldToStop bool // whether INT, QUIT or TERM was passed on to it

	signal      syscall.Signal
	hadTerminal bool
}

// Signalled returns the exit of a process that a signal ended.
func Signalled(sig syscall.Signal) Exit { return Exit{Status: statusOf(sig), signal: sig} }

func statusOf(sig syscall.Signal) int { return 128 + int(sig) }

// Repeat ends this process in the same way. A shell stops its script at Ctrl-C only
// if it got the signal too, and if its command died of it rather than exited.
func (e Exit) Repeat() {
	if e.signal == syscall.SIGINT {
		target := os.Getpid()
		if e.hadTerminal {
			target = -syscall.Getpgrp()
		}
		signal.Reset(syscall.SIGINT)
		if syscall.Kill(target, syscall.SIGINT) == nil {
			time.Sleep(time.Second) // another thread may be the one to take it
		}
	}
	os.Exit(e.Status)
}
