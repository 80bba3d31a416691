package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// patience bounds a start or a stop. It is generous, for busy machines.
const patience = 2 * time.Minute

// A Process is a server with a fixed address, directory and log, which it keeps
// across restarts. It is safe for concurrent use.
type Process struct {
	Addr string // host:port
	Dir  string // its working directory, which holds its data

	name    string
	group   int
	argv    []string
	flags   []string // follow argv, and can be replaced
	env     []string
	prepare func(context.Context) error // fills an empty Dir; may be nil
	probe   func(context.Context) error // returns nil once the server can work

	mu      sync.Mutex // orders starts, freezes and wipes
	current atomic.Pointer[run]
}

// newProcess returns a process that lacks only its command and its probe.
func (c *Cluster) newProcess(name string) (*Process, error) {
	addr, err := c.ReserveAddr()
	if err != nil {
		return nil, err
	}
	dir, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	p := &Process{Addr: addr, Dir: dir, name: name, group: c.reaper.Process.Pid}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, p)
	return p, nil
}

func (p *Process) String() string { return p.name + " at " + p.Addr }

// PID returns the id of the process as it was last started.
func (p *Process) PID() int { return p.current.Load().process.Pid }

// Running reports whether the process has been started and has not ended. It may be frozen.
func (p *Process) Running() bool { return p.current.Load().alive() }

// Start starts a process that has ended, with the data that it left, and waits
// until it is ready. Members that need a quorum start together: see [Group.Start].
func (p *Process) Start(ctx context.Context) error {
	return Group{p}.Start(ctx)
}

// Restart kills the process and starts it again with its data.
func (p *Process) Restart(ctx context.Context) error {
	p.Kill()
	return p.Start(ctx)
}

// RestartEmpty kills the process and starts it again without its data.
func (p *Process) RestartEmpty(ctx context.Context) error {
	if err := p.Wipe(); err != nil {
		return err
	}
	return p.Start(ctx)
}

// Wipe kills the process and deletes its data.
func (p *Process) Wipe() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Kill()
	return errors.Join(os.RemoveAll(p.Dir), os.Mkdir(p.Dir, 0o700))
}

// Kill sends SIGKILL, unless the process has ended, and waits for its end.
func (p *Process) Kill() {
	if r := p.current.Load(); r.alive() {
		r.dismissed.Store(true)
		_ = r.process.Kill() // fails only if it has just ended
		<-r.exited
	}
}

// Stop sends SIGTERM and returns the exit status, which is -1 if the signal
// itself ended the process.
func (p *Process) Stop(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r, err := p.running()
	if err != nil {
		return 0, err
	}
	r.dismissed.Store(true)
	if err := r.process.Signal(syscall.SIGTERM); err != nil {
		return 0, fmt.Errorf("stop %v: %w", p, err)
	}
	select {
	case <-r.exited:
		return r.status.ExitStatus(), nil
	case <-ctx.Done():
		return 0, fmt.Errorf("stop %v: %w\n%s", p, ctx.Err(), p.logTail())
	}
}

// Freeze sends SIGSTOP and waits until every thread has stopped. The kernel
// still accepts connections for a frozen process.
func (p *Process) Freeze() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	r, err := p.running()
	if err != nil || r.frozen.Swap(true) {
		return err
	}
	if err := r.process.Signal(syscall.SIGSTOP); err != nil {
		return fmt.Errorf("freeze %v: %w", p, err)
	}
	if err := r.awaitFrozen(); err != nil {
		return fmt.Errorf("freeze %v: %w", p, err)
	}
	return nil
}

// Thaw lets a frozen process go on.
func (p *Process) Thaw() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	r, err := p.running()
	if err != nil {
		return err
	}
	r.frozen.Store(false)
	return r.process.Signal(syscall.SIGCONT)
}

// Log returns all that the process has written to its standard output and
// error, in all its lives.
func (p *Process) Log() (string, error) {
	log, err := os.ReadFile(p.logPath())
	return string(log), err
}

func (p *Process) logPath() string { return p.Dir + ".log" }

func (p *Process) logTail() string {
	log, err := p.Log()
	if err != nil {
		return fmt.Sprintf("%v has no log: %v", p, err)
	}
	if _, race, found := strings.Cut(log, "WARNING: DATA RACE"); found {
		return fmt.Sprintf("%v found a data race:%s", p, race)
	}
	lines := strings.Split(strings.TrimSpace(log), "\n")
	return fmt.Sprintf("the log of %v ends:\n%s", p, strings.Join(lines[max(0, len(lines)-20):], "\n"))
}

// command returns a command that runs in the process's directory and cannot
// outlive the cluster.
func (p *Process) command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = p.Dir
	cmd.Env = append(os.Environ(), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, p.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.group}
	return cmd
}

// launch starts the process without waiting for it to be ready.
func (p *Process) launch(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current.Load().alive() {
		return errors.New("it is already running")
	}
	if err := p.crash(); err != nil {
		return err
	}
	files, err := os.ReadDir(p.Dir)
	if err == nil && len(files) == 0 && p.prepare != nil {
		err = p.prepare(ctx)
	}
	if err != nil {
		return err
	}
	log, err := os.OpenFile(p.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := p.command(context.WithoutCancel(ctx), slices.Concat(p.argv, p.flags)...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	p.current.Store(watch(cmd.Process))
	return nil
}

// awaitReady probes the process until it is ready, has ended or ctx ends.
func (p *Process) awaitReady(ctx context.Context) error {
	r := p.current.Load()
	for {
		attempt, cancel := context.WithTimeout(ctx, 3*time.Second)
		err := p.probe(attempt)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-r.exited:
			r.dismissed.Store(true)
			return fmt.Errorf("it %s\n%s", r.outcome(), p.logTail())
		case <-ctx.Done():
			return fmt.Errorf("%w (last probe: %w)\n%s", ctx.Err(), err, p.logTail())
		}
	}
}

func (p *Process) running() (*run, error) {
	r := p.current.Load()
	if !r.alive() {
		return nil, fmt.Errorf("%v is not running\n%s", p, p.logTail())
	}
	return r, nil
}

// crash returns an error if the process has ended unasked.
func (p *Process) crash() error {
	r := p.current.Load()
	if r == nil || r.alive() || r.dismissed.Load() {
		return nil
	}
	return fmt.Errorf("%v crashed: it %s\n%s", p, r.outcome(), p.logTail())
}
