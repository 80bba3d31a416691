package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/inventory/internal/load"
	"github.com/lockstock/lockstock/pkg/serving"
)

const defaultBuyers = 10_000

type loadOptions struct {
	plan   load.Plan
	server serverFlags
	json   bool
}

func loadCommand() *cobra.Command {
	var o loadOptions
	cmd := &cobra.Command{
		Use:   "load --server URL",
		Short: "Run a flash sale against a deployment, and check that nothing is oversold",
		Long: `Run a flash sale against a deployment, and check that nothing is oversold.

It creates products of its own, whose ids begin with "load-", and each buyer orders
one unit. The products and their orders stay in the database. It exits 1 unless the
products' books match what the buyers were told. It allows for what anyone else
does to those products meanwhile, such as restocking or buying them.`,
		Args: serving.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.fillDefaults(cmd.Flags())
			return o.load(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	o.server.add(flags)
	flags.Int64Var(&o.plan.Buyers, "buyers", 0, fmt.Sprintf("how many buyers come (default %d, or no limit with --duration)", defaultBuyers))
	flags.DurationVar(&o.plan.Duration, "duration", 0, "for how long buyers come")
	flags.IntVar(&o.plan.Products, "products", 1, "how many products are on sale")
	flags.Int64Var(&o.plan.Stock, "stock", 0, "`units` of each product (default enough for half the buyers, or for all if they have no limit)")
	flags.Float64Var(&o.plan.Skew, "skew", 0, "product n is chosen in proportion to 1/n^skew; 0 is evenly")
	flags.IntVar(&o.plan.Concurrency, "concurrency", 256, "most buyers at once, each on a connection of its own")
	flags.Float64Var(&o.plan.Rate, "rate", 0, "`buyers` a second, on a fixed schedule (default as fast as they are answered)")
	flags.DurationVar(&o.plan.Patience, "patience", 30*time.Second, "how long a buyer waits and retries before it counts as failed")
	flags.BoolVar(&o.json, "json", false, "print the report as JSON")
	return cmd
}

// fillDefaults sets those that depend on other flags.
func (o *loadOptions) fillDefaults(flags *pflag.FlagSet) {
	p := &o.plan
	if !flags.Changed("buyers") && p.Duration == 0 {
		p.Buyers = defaultBuyers
	}
	if !flags.Changed("stock") {
		p.Stock = load.MaxStock
		if p.Buyers > 0 && p.Products > 0 {
			p.Stock = min(max(p.Buyers/2/int64(p.Products), 1), p.Stock)
		}
	}
}

func (o *loadOptions) load(ctx context.Context, stdout, stderr io.Writer) (err error) {
	o.plan.Servers, o.plan.APIKey = o.server.urls, o.server.apiKey
	if o.plan.TLS, err = o.server.tls.Client(); err != nil {
		return err
	}
	sale, err := load.Prepare(ctx, o.plan)
	if err != nil {
		return err
	}
	stop := showProgress(stderr, sale, o.plan)
	report, err := sale.Run(ctx)
	stop()
	if err != nil {
		return err
	}

	if o.json {
		err = json.NewEncoder(stdout).Encode(report)
	} else {
		_, err = fmt.Fprint(stdout, report)
	}
	if err == nil && report.Verdict != load.Consistent {
		return fmt.Errorf("the verdict is %s", report.Verdict)
	}
	return err
}

// showProgress draws a bar until stop is called, if w is a terminal. It polls, so
// that buyers pay nothing for it.
func showProgress(w io.Writer, sale *load.Sale, plan load.Plan) (stop func()) {
	if !isTerminal(w) {
		return func() {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(20),
		progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	start, quit := time.Now(), make(chan struct{})
	go func() {
		defer close(quit)
		for {
			counts, done := sale.Progress(), 0.0
			if plan.Buyers > 0 {
				done = float64(counts.Total) / float64(plan.Buyers)
			}
			if plan.Duration > 0 {
				done = max(done, time.Since(start).Seconds()/plan.Duration.Seconds())
			}
			bar.Describe(counts.String())
			_ = bar.Set(min(int(done*steps), steps-1)) // a full bar is drawn no more
			select {
			case <-time.After(100 * time.Millisecond):
			case <-quit:
				_ = bar.Clear()
				return
			}
		}
	}()
	return func() {
		quit <- struct{}{}
		<-quit
	}
}
