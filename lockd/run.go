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

	"github.com/lockstock/lockstock/lockd/internal/supervise"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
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

type runOptions struct {
	client
	owner     string
	wait      time.Duration
	noWait    bool
	shared    bool
	permits   int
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
  75   the lock was busy, so the command did not run
  76   the lease was lost while it ran
  125  a flag was wrong or the lock store was unavailable, so it did not run
  126  it could not be started
  127  it was not found`,
		Example: "  lockd run backup --no-wait -- ./backup.sh\n  lockd run product/42 --wait 30s -- ./stocktake.sh",
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 1 || dash == len(args) {
				return errors.New("usage: lockd run NAME -- COMMAND")
			}
			req, err := o.request(args[:dash], cmd.Flags().Changed("wait"))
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
	flags.DurationVar(&o.killAfter, "kill-after", 0, "time from TERM to KILL when the lease is lost (default a twentieth of the TTL, which is before it can expire)")
	return cmd
}

func (o *runOptions) request(names []string, bounded bool) (lock.Request, error) {
	req := lock.Request{Names: names, Owner: o.owner, Permits: o.permits, Wait: lock.Forever}
	if o.shared {
		req.Mode = lock.Shared
	}
	switch {
	case o.killAfter < 0:
		return req, fmt.Errorf("--kill-after %v is negative", o.killAfter)
	case o.noWait && bounded:
		return req, errors.New("give either --wait or --no-wait")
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

	child, err := supervise.Prepare(argv)
	if err != nil {
		return err
	}
	defer child.Close()

	signals := supervise.CatchSignals()
	waiting, interruption := signals.Interrupt(ctx)
	lease, err := locker.AcquireRequest(httplock.OnRetry(waiting, retryNotice()), req)
	switch sig := interruption(); {
	case sig != 0:
		return &exitError{Exit: supervise.Signalled(sig)}
	case errors.Is(err, lock.ErrHeld):
		return exitWith(exitBusy, err)
	case err != nil:
		return err
	case lease.Context().Err() != nil:
		return context.Cause(lease.Context())
	}

	killAfter := cmp.Or(o.killAfter, lease.TTL()/20) // half of the margin that a lease leaves
	exit := child.Run(lease.Context(), fmt.Sprint("LOCKD_FENCE=", lease.Fence()), signals, killAfter)
	switch released := lease.Release(ctx); {
	case errors.Is(released, lock.ErrLost):
		return exitWith(exitLost, released)
	case released != nil:
		return &exitError{Exit: exit, cause: fmt.Errorf("the lock stays held until its TTL passes: %w", released)}
	}
	return &exitError{Exit: exit}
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

// runHelpers are the processes that run starts beside itself.
func runHelpers() []*cobra.Command {
	helper := func(name string, args cobra.PositionalArgs, run func([]string) error) *cobra.Command {
		return &cobra.Command{
			Use: name, Args: args, Hidden: true, DisableFlagParsing: true,
			PersistentPreRun: func(*cobra.Command, []string) {}, // no setting may stop it
			RunE:             func(_ *cobra.Command, args []string) error { return run(args) },
		}
	}
	return []*cobra.Command{
		helper(supervise.WatchdogArg, cobra.ExactArgs(1), func(args []string) error { return supervise.Watch(args[0], os.Stdin) }),
		helper(supervise.StandInArg, cobra.MinimumNArgs(2), func(args []string) error {
			if err := supervise.StandIn(args); err != nil {
				return notStarted(err)
			}
			return nil
		}),
	}
}
