// Command bench measures every strategy and lock backend on real servers, and
// rewrites the figures in docs/performance.md, which also has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
)

// A section is a part of the page. Each is measured on new servers.
type section struct {
	name    string
	measure func(context.Context, *rig) (figures, error)
}

// figures are a section's Markdown, and the chart that it shows, if any.
type figures struct {
	text  string
	chart chart
}

// A chart is a file beside the page.
type chart struct{ file, svg string }

var sections = []section{
	{"strategies", measureStrategies},
	{"replicas", measureReplicas},
	{"targets", measureTargets},
	{"growth", measureGrowth},
	{"locks", measureLocks},
	{"mysql", measureMySQLLocks},
	{"feed", measureFeed},
	{"counts", measureCounts},
}

type options struct {
	page     page
	duration time.Duration
	rounds   int
	orders   int
	products int
}

// closeRounds are for targets, which can turn on a difference smaller than the noise.
func (o options) closeRounds() int { return 2*o.rounds - 1 }

func main() {
	var o options
	only := flag.String("only", "", "the `sections` to measure, with commas between: strategies, replicas, targets, growth, locks, mysql, feed, counts (default all)")
	flag.StringVar((*string)(&o.page), "page", "docs/performance.md", "the `file` to rewrite; the charts go beside it")
	flag.DurationVar(&o.duration, "duration", 1500*time.Millisecond, "of one measurement")
	flag.IntVar(&o.rounds, "rounds", 3, "measurements behind a median; targets get twice as many, less one")
	flag.IntVar(&o.orders, "orders", 1_000_000, "stored in the larger of growth's databases")
	flag.IntVar(&o.products, "products", 100_000, "that are counted during a sale")
	flag.Parse()
	log.SetFlags(log.Ltime)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run goes on after a section has failed, and leaves that one's figures as they were.
func run(ctx context.Context, o options, only string) error {
	if o.duration <= 0 || o.rounds < 1 || o.orders < 1000 || o.products < 1000 {
		return errors.New("-duration and -rounds must be positive, and -orders and -products at least 1000")
	}
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	for _, s := range chosen {
		if _, _, err := o.page.around(s.name); err != nil {
			return err
		}
	}
	var errs []error
	for _, s := range chosen {
		if err := s.run(ctx, o); ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			log.Printf("%s failed", s.name)
			errs = append(errs, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	return errors.Join(errs...)
}

func choose(only string) (chosen []section, err error) {
	if only == "" {
		return sections, nil
	}
	for name := range strings.SplitSeq(only, ",") {
		i := slices.IndexFunc(sections, func(s section) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("-only: there is no section %q", name)
		}
		chosen = append(chosen, sections[i])
	}
	return chosen, nil
}

func (s section) run(ctx context.Context, o options) error {
	log.Printf("measuring %s", s.name)
	c, err := cluster.New()
	if err != nil {
		return err
	}
	r := newRig(c, o)
	machine, machineErr := describeMachine(ctx, c)
	f, err := s.measure(ctx, r)
	if err := errors.Join(machineErr, err, c.Close()); err != nil {
		return err
	}
	f.text += fmt.Sprintf("\n`make bench ONLY=%s`, %s; %s.\n", s.name, machine, r.versionList())
	fmt.Printf("\n%s\n", f.text)
	return o.page.write(s.name, f)
}
