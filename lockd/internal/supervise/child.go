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

const (
	// windDown is how long the rest of a group may take to follow a child that was
	// interrupted. A script's shell dies at once, while its worker still cleans up.
	windDown = 10 * time.Second

	// poll is for what nothing announces, such as a group becoming empty.
	poll = 5 * time.Millisecond
)

// A Child is a command to run with this process's standard streams.
type Child struct {
	Argv, Env []string
	Watchdog  *Watchdog

	// Signals are passed on to its process group.
	Signals Signals

	// KillAfter is the time from TERM to KILL.
	KillAfter time.Duration
}

// Run runs the child, and returns how it ended. If ctx ends first, Run stops the
// whole process group. An error means that it did not start.
func (c Child) Run(ctx context.Context) (Exit, error) {
	// Suspended, this process would lose the lease while the child ran on, and the
	// child would keep everyone waiting. It inherits the setting.
	signal.Ignore(syscall.SIGTSTP)

	cmd := exec.Command(c.Argv[0], c.Argv[1:]...) //nolint:gosec // Running the user's command is the job.
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Env, os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	runtime.LockOSThread() // for Linux, the parent is the thread
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return Exit{}, err
	}
	g := group(cmd.Process.Pid)
	c.Watchdog.guard(g)

	var term terminal
	defer term.reclaim()
	exited := make(chan syscall.WaitStatus, 1)
	go func() { exited <- await(g, &term) }()

	var status syscall.WaitStatus
	interrupted := false
	for running, lost := true, ctx.Done(); running; {
		select {
		case sig := <-c.Signals:
			interrupted = interrupted || sig != syscall.SIGUSR1 && sig != syscall.SIGUSR2
			g.deliver(number(sig))
		case <-lost:
			g.stop(c.KillAfter)
			lost = nil
		case status = <-exited:
			running = false
		}
	}
	if interrupted || status.Signaled() {
		g.drain(ctx, windDown)
	}
	if ctx.Err() != nil {
		g.stop(c.KillAfter)
	}

	if status.Signaled() {
		return Exit{Status: statusOf(status.Signal()), signal: status.Signal(), hadTerminal: term.lent()}, nil
	}
	return Exit{Status: status.ExitStatus()}, nil
}

// await returns when a group's leader has ended. It lends the terminal if the group
// stops for want of it, which os/exec's Wait would not report.
func await(g group, term *terminal) (status syscall.WaitStatus) {
	for {
		switch _, err := syscall.Wait4(int(g), &status, syscall.WUNTRACED, nil); {
		case err != nil: // for one's own child, only ever an interruption
		case !status.Stopped():
			return status
		case status.StopSignal() == syscall.SIGTTIN, status.StopSignal() == syscall.SIGTTOU:
			term.lend(g)
			g.signal(syscall.SIGCONT)
		}
	}
}

// A group is a process group's id.
type group int

// signal reports whether the group has a member left to take the signal.
func (g group) signal(sig syscall.Signal) bool { return syscall.Kill(-int(g), sig) == nil }

// deliver also wakes the group, since a stopped process would never see the signal.
func (g group) deliver(sig syscall.Signal) {
	g.signal(sig)
	g.signal(syscall.SIGCONT)
}

// stop returns once the group is empty or has been sent KILL.
func (g group) stop(killAfter time.Duration) {
	g.deliver(syscall.SIGTERM)
	g.drain(context.Background(), killAfter)
}

// drain waits for the group to empty, and kills it after limit, unless ctx ends first.
func (g group) drain(ctx context.Context, limit time.Duration) {
	for deadline := time.Now().Add(limit); g.signal(0) && ctx.Err() == nil; time.Sleep(min(poll, time.Until(deadline))) {
		if !time.Now().Before(deadline) {
			g.signal(syscall.SIGKILL)
			return
		}
	}
}
