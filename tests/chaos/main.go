// Chaos breaks a real deployment in one way after another, and checks what its
// clients saw. Run it with `make chaos`.
//
// A round starts traffic, catches the replica that holds the busiest lock, strikes,
// heals, and gives the history to package check. Besides a broken promise, a fault
// that missed or traffic that was thin fails it. Controls are rounds on designs that
// are known to be wrong, and fail unless they are caught.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/lockstock/lockstock/pkg/lock/backend"
)

type options struct {
	seed      uint64
	duration  time.Duration
	faults    string
	released  bool
	artifacts string
}

func main() {
	var o options
	flag.Uint64Var(&o.seed, "seed", 1+rand.Uint64N(1_000_000), "repeats the order of faults, their steps and the calls")
	flag.DurationVar(&o.duration, "duration", 0, "keep making passes, each with the next seed, for this long")
	flag.StringVar(&o.faults, "faults", "", "run only the rounds whose name, such as etcd/upgrade, matches this `regexp`")
	flag.BoolVar(&o.released, "released", false, "run the released inventory instead of today's, to see which rounds it fails")
	flag.StringVar(&o.artifacts, "artifacts", "chaos-failures", "`directory` for the histories, logs and timelines of failed rounds")
	flag.Parse()
	backend.SetLogger(slog.New(slog.DiscardHandler)) // or the table would be full of failed dials

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

// run makes one whole pass, and goes on until the duration is over.
func (o options) run(ctx context.Context, out io.Writer) (err error) {
	pick, err := regexp.Compile(o.faults)
	if err != nil {
		return fmt.Errorf("-faults: %w", err)
	}
	picked := scenarios(pick)
	if len(picked) == 0 {
		return fmt.Errorf("-faults %q matches none of %v", o.faults, scenarios(regexp.MustCompile("")))
	}
	if o.released {
		for i := range picked {
			picked[i].setup.Released = true
		}
	}
	r, t, began := &runner{timed: true, artifacts: o.artifacts}, &table{out: out}, time.Now()
	defer func() { err = errors.Join(err, r.close()) }()

	more := func() bool { return t.rounds < len(picked) || time.Since(began) < o.duration }
	for seed := o.seed; more(); seed++ {
		t.header(seed)
		for order := schedule(picked, seed); len(order) > 0 && more(); order = order[1:] {
			res, err := r.run(ctx, order[0], seed)
			if err != nil {
				return fmt.Errorf("%v: %w", order[0], err)
			}
			t.add(res)
		}
	}
	t.footer(time.Since(began))
	if t.failed > 0 {
		return errors.New("some rounds failed: repeat one with its SEED= and FAULTS=name")
	}
	return nil
}
