package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/lockd/internal/supervise"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/pkg/pause"
)

// The statuses that run has besides its command's. The last three are those of
// env(1) and timeout(1).
const (
	exitBusy          = 75 // EX_TEMPFAIL
	exitLost          = 76
	exitFailed        = 125
	exitNotExecutable = 126
	exitNotFound      = 127
)

// outagePause is the time between tries at a store that is unavailable.
const outagePause = 250 * time.Millisecond

type runOptions struct {
	client
	owner     string
	wait      time.Duration
	noWait    bool
	shared    bool
	permits   int
	oncePer   time.Duration
	busyExit  uint8
	restart   bool
	killAfter time.Duration
}

func runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run NAME... -- COMMAND [ARG...]",
		Short: "Run a command while holding a lock",
		Long: `Wait in line for the locks, and run a command while holding them.

The command gets the lease's fence as LOCKD_FENCE, and this program's signals and
standard streams. If the lease is lost, the command's whole process group is sent
TERM and then KILL. If lockd restarts during the wait, it is asked again.

The exit status is the command's, or
  75   the lock was busy or it was too soon, so the command did not run (see --busy-exit)
  76   the lease was lost while it ran
  125  a flag was wrong or the lock store was unavailable, so it did not run
  126  it could not be started
  127  it was not found`,
		Example: `  lockd run product/42 --wait 30s -- ./stocktake.sh
  lockd run jobs/hourly --once-per 50m --busy-exit 0 -- ./report.sh
  lockd run scheduler --restart --owner 10.0.0.7:8080 -- ./scheduler`,
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 1 || dash == len(args) {
				return errors.New("usage: lockd run NAME -- COMMAND")
			}
			req, err := o.request(args[:dash], cmd.Flags())
			if err != nil {
				return err
			}
			return o.run(cmd.Context(), req, args[dash:])
		},
	}
	flags := cmd.Flags()
	o.addFlags(flags)
	flags.StringVar(&o.owner, "owner", "", "label that others see (default host:pid)")
	flags.DurationVar(&o.wait, "wait", 0, "longest wait in line (default no limit)")
	flags.BoolVar(&o.noWait, "no-wait", false, "do not queue: exit 75 if the lock is busy")
	flags.BoolVar(&o.shared, "shared", false, "share the lock with other --shared holders")
	flags.IntVar(&o.permits, "permits", 0, "take one permit of a semaphore of this `size`")
	flags.DurationVar(&o.oncePer, "once-per", 0, "skip the command if a run of this name began less than this `period` ago, or is still going; a day is 24h")
	flags.Uint8Var(&o.busyExit, "busy-exit", exitBusy, "exit `status`, from 0 to 255, when the lock is busy or the run is skipped")
	flags.BoolVar(&o.restart, "restart", false, "after a lost lease, queue again and start the command again")
	flags.DurationVar(&o.killAfter, "kill-after", 0, "time from TERM to KILL when the lease is lost (default a twentieth of the TTL, which is before it can expire)")
	return cmd
}

func (o *runOptions) request(names []string, flags *pflag.FlagSet) (lock.Request, error) {
	bounded, once := flags.Changed("wait"), flags.Changed("once-per")
	req := lock.Request{Names: names, Owner: o.owner, Permits: o.permits, OncePer: o.oncePer, Wait: lock.Forever}
	if o.shared {
		req.Mode = lock.Shared
	}
	switch {
	case o.killAfter < 0:
		return req, fmt.Errorf("--kill-after %v is negative", o.killAfter)
	case o.noWait && bounded:
		return req, errors.New("give either --wait or --no-wait")
	case once && (bounded || o.restart):
		return req, errors.New("--once-per never queues, so it takes no --wait or --restart")
	case once:
		return req, lock.CheckPeriod(o.oncePer)
	case o.noWait:
		req.Wait = 0
	case bounded:
		req.Wait = o.wait
	}
	return req, nil
}

func (o *runOptions) run(ctx context.Context, req lock.Request, argv []string) error {
	if _, err := exec.LookPath(argv[0]); err != nil { // before waiting, perhaps for hours
		return notStarted(err)
	}
	locker, err := o.open()
	if err != nil {
		return err
	}
	defer locker.Close()

	signals := supervise.CatchSignals()
	for {
		exit, err := o.runOnce(ctx, locker, req, argv, signals)
		if !o.restart || !errors.Is(err, lock.ErrLost) || exit.ToldToStop {
			return &exitError{Exit: exit, cause: err}
		}
		fmt.Fprintf(os.Stderr, "lockd: %v; queueing again\n", err)
	}
}

// runOnce runs the command under one lease. It returns how to exit, and what to say.
func (o *runOptions) runOnce(ctx context.Context, locker *lock.Locker, req lock.Request, argv []string, signals supervise.Signals) (supervise.Exit, error) {
	failed := supervise.Exit{Status: exitFailed}
	child, err := supervise.Prepare(argv)
	if err != nil {
		return failed, err
	}
	defer child.Close()

	waiting, interruption := signals.Interrupt(ctx, o.restart)
	lease, err := o.acquire(waiting, locker, req)
	switch sig := interruption(); {
	case sig != 0:
		return supervise.Signalled(sig), nil
	case errors.Is(err, lock.ErrHeld), errors.Is(err, lock.ErrTooSoon):
		return supervise.Exit{Status: int(o.busyExit)}, err
	case err != nil:
		return failed, err
	case lease.Context().Err() != nil:
		return failed, context.Cause(lease.Context())
	}

	killAfter := cmp.Or(o.killAfter, lease.TTL()/20) // half of the margin that a lease leaves
	exit := child.Run(lease.Context(), fmt.Sprint("LOCKD_FENCE=", lease.Fence()), signals, killAfter)
	switch released := lease.Release(ctx); {
	case errors.Is(released, lock.ErrLost):
		return supervise.Exit{Status: exitLost, ToldToStop: exit.ToldToStop}, released
	case released != nil:
		return exit, fmt.Errorf("the lock stays held until its TTL passes: %w", released)
	}
	return exit, nil
}

// acquire waits in line. With --restart and no limit, it also waits out any outage, for
// an outage is just when a standby is needed.
func (o *runOptions) acquire(ctx context.Context, locker *lock.Locker, req lock.Request) (*lock.Lease, error) {
	notice := retryNotice()
	for {
		lease, err := locker.AcquireRequest(httplock.OnRetry(ctx, notice), req)
		if !o.restart || req.Wait != lock.Forever || !errors.Is(err, lock.ErrUnavailable) {
			return lease, err
		}
		notice(err)
		pause.For(ctx, outagePause)
	}
}

// retryNotice says why the wait goes on, seldom enough for a log that nobody trims.
func retryNotice() func(error) {
	var said time.Time
	return func(cause error) {
		if time.Since(said) >= time.Minute {
			said = time.Now()
			fmt.Fprintf(os.Stderr, "lockd: %v; asking again\n", cause)
		}
	}
}

func notStarted(err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitWith(exitNotFound, err)
	}
	return exitWith(exitNotExecutable, err)
}
