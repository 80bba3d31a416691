package cluster

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
)

// A run is one life of a Process.
type run struct {
	process   *os.Process
	frozen    atomic.Bool
	dismissed atomic.Bool   // its end was asked for, or has been reported
	froze     chan struct{} // gets a value once all its threads have stopped
	exited    chan struct{}
	status    syscall.WaitStatus // set before exited is closed
}

// watch follows a child with wait4, because os.Process.Wait does not tell when
// a SIGSTOP has taken effect.
func watch(child *os.Process) *run {
	r := &run{process: child, froze: make(chan struct{}, 1), exited: make(chan struct{})}
	go func() {
		defer close(r.exited)
		for {
			_, err := syscall.Wait4(child.Pid, &r.status, syscall.WUNTRACED, nil)
			if errors.Is(err, syscall.EINTR) {
				continue
			}
			if err != nil || r.status.Exited() || r.status.Signaled() {
				return
			}
			select {
			case r.froze <- struct{}{}:
			default:
			}
		}
	}()
	return r
}

// alive is false for the nil run of a process that was never started.
func (r *run) alive() bool {
	if r == nil {
		return false
	}
	select {
	case <-r.exited:
		return false
	default:
		return true
	}
}

func (r *run) awaitFrozen() error {
	select {
	case <-r.froze:
		return nil
	case <-r.exited:
		return os.ErrProcessDone
	}
}

func (r *run) outcome() string {
	if r.status.Signaled() {
		return fmt.Sprintf("ended on the signal %q", r.status.Signal())
	}
	return fmt.Sprintf("exited with status %d", r.status.ExitStatus())
}
