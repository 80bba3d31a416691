// Package supervise runs a command in a process group that can be stopped whole,
// and that does not outlive this process.
//
// A process that leaves the group, as a daemon does, is out of its reach.
package supervise

import (
	"context"
	"errors"
	"fmt"
	"io"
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

// The first arguments with which this program must call [StandIn] and [Watch].
const (
	StandInArg  = "stand-in"
	WatchdogArg = "watchdog"
)

// A Child is a command that is ready to run with this process's standard streams.
// Use it from one goroutine.
type Child struct {
	standIn, watchdog *exec.Cmd
	cue               io.WriteCloser // nil once it is given
}

// Prepare starts the processes that a command needs, and not the command. Call it
// before any long wait, during which an upgrade may remove this program.
func Prepare(argv []string) (*Child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(self); err != nil && runtime.GOOS == "linux" {
		self = "/proc/self/exe" // it has been removed already, since an earlier term
	}
	runtime.LockOSThread() // for Linux, the parent is the thread
	c := new(Child)
	if c.standIn, c.cue, err = startStandIn(self, argv); err != nil {
		return nil, fmt.Errorf("preparing the command: %w", err)
	}
	if c.watchdog, err = startWatchdog(self, c.group()); err != nil {
		dismiss(c.standIn)
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	return c, nil
}

func (c *Child) group() group { return group(c.standIn.Process.Pid) }

// Close ends what Prepare started, and leaves alone what the command left behind.
func (c *Child) Close() {
	dismiss(c.watchdog)
	if c.cue != nil {
		dismiss(c.standIn)
	}
	runtime.UnlockOSThread()
}

func dismiss(cmd *exec.Cmd) {
	_ = errors.Join(cmd.Process.Kill(), cmd.Wait()) // they report that it was killed
}

// Run runs the command with one more variable, NAME=VALUE, passes signals on to its
// process group, and returns how it ended. If ctx ends first, Run sends the group
// TERM, and KILL after killAfter.
func (c *Child) Run(ctx context.Context, variable string, signals Signals, killAfter time.Duration) Exit {
	signal.Ignore(syscall.SIGTSTP) // suspended, this process would lose the lease while the child ran on

	fmt.Fprint(c.cue, variable) // it fails only if the stand-in was killed, which the wait reports
	c.cue.Close()
	c.cue = nil
	g := c.group()

	var term terminal
	defer term.reclaim()
	exited := make(chan syscall.WaitStatus, 1)
	go func() { exited <- await(g, &term) }()

	var status syscall.WaitStatus
	var interrupted, toldToStop bool
	for running, lost := true, ctx.Done(); running; {
		select {
		case sig := <-signals:
			interrupted = interrupted || sig != syscall.SIGUSR1 && sig != syscall.SIGUSR2
			toldToStop = toldToStop || asksToStop(sig)
			g.deliver(number(sig))
		case <-lost:
			g.stop(killAfter)
			lost = nil
		case status = <-exited:
			running = false
		}
	}
	if interrupted || status.Signaled() {
		g.drain(ctx, windDown)
	}
	if ctx.Err() != nil {
		g.stop(killAfter)
	}

	if status.Signaled() {
		return Exit{Status: statusOf(status.Signal()), ToldToStop: toldToStop, signal: status.Signal(), hadTerminal: term.lent()}
	}
	return Exit{Status: status.ExitStatus(), ToldToStop: toldToStop}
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
