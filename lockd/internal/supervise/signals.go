package supervise

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Signals are those that would have ended this process.
type Signals <-chan os.Signal

// CatchSignals starts catching them. It leaves alone any that the process was
// started ignoring, as by nohup, so that a child ignores them too.
func CatchSignals() Signals {
	caught := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) {
			signal.Notify(caught, sig)
		}
	}
	return caught
}

// asksToStop is false for HUP, USR1 and USR2, which a server takes to mean such things as "reload".
func asksToStop(sig os.Signal) bool {
	return sig == syscall.SIGINT || sig == syscall.SIGQUIT || sig == syscall.SIGTERM
}

// Interrupt returns a context that the next signal ends or, for a standby, the next that
// asks it to stop. Calling the function stops that, and returns the signal that came, or zero.
func (s Signals) Interrupt(ctx context.Context, standby bool) (context.Context, func() syscall.Signal) {
	ctx, cancel := context.WithCancel(ctx)
	came := make(chan syscall.Signal, 1)
	go func() {
		defer close(came)
		for ctx.Err() == nil {
			select {
			case sig := <-s:
				if !standby || asksToStop(sig) {
					came <- number(sig)
					cancel()
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() syscall.Signal {
		cancel()
		return <-came
	}
}

func number(sig os.Signal) syscall.Signal {
	n, _ := sig.(syscall.Signal) // on Unix, every signal is one
	return n
}
