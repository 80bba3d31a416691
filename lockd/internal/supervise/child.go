// Package supervise runs a command in a process group that can be stopped whole,
// and that does not outlive this process.
//
// A process that leaves the group, as a daemon does, is out of its reach.
package supervise

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// A Child is a command to run with this process's standard streams.
type Child struct {
	Argv, Env []string

	// Signals are passed on to its process group.
	Signals Signals

	// KillAfter is the time from TERM to KILL.
	KillAfter time.Duration

	// Watchdog is the argument that makes this program call [Watch].
	Watchdog string
}

// Run runs the child and returns its exit status as a shell would. If ctx ends
// first, Run stops the whole process group. An error means that it did not start.
func (c Child) Run(ctx context.Context) (status int, err error) {
	dog, err := startWatchdog(c.Watchdog)
	if err != nil {
		return 0, err
	}
	defer dog.dismiss()

	// Suspended, this process would lose the lease while the child ran on, and the
	// child would keep everyone waiting. It inherits the setting.
	signal.Ignore(syscall.SIGTSTP)

	cmd := exec.Command(c.Argv[0], c.Argv[1:]...) //nolint:gosec // Running the user's command is the job.
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Env, os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Foreground: canLendTerminal()}
	dieWithParent(cmd.SysProcAttr)
	runtime.LockOSThread() // for Linux, the parent is the thread
	defer runtime.UnlockOSThread()
	if cmd.SysProcAttr.Foreground {
		defer reclaimTerminal()
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	g := group(cmd.Process.Pid)
	dog.guard(g)

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState says how it ended
		close(exited)
	}()
	for lost := ctx.Done(); ; {
		select {
		case sig := <-c.Signals:
			g.signal(number(sig))
		case <-lost:
			g.stop(c.KillAfter)
			lost = nil
		case <-exited:
			if lost != nil && ctx.Err() != nil { // it may have left others behind
				g.stop(c.KillAfter)
			}
			return exitStatus(cmd.ProcessState), nil
		}
	}
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return StatusOf(status.Signal())
	}
	return state.ExitCode()
}

// A group is a process group's id.
type group int

// signal reports whether the group has a member left to take the signal.
func (g group) signal(sig syscall.Signal) bool { return syscall.Kill(-int(g), sig) == nil }

// stop returns once the group is empty or has been sent KILL.
func (g group) stop(killAfter time.Duration) {
	g.signal(syscall.SIGTERM)
	g.signal(syscall.SIGCONT) // a stopped process would never see the TERM
	// Nothing announces that a group is empty.
	for deadline := time.Now().Add(killAfter); g.signal(0); time.Sleep(min(5*time.Millisecond, time.Until(deadline))) {
		if !time.Now().Before(deadline) {
			g.signal(syscall.SIGKILL)
			return
		}
	}
}
