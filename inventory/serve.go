package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/inventory/internal/api"
	"github.com/lockstock/lockstock/inventory/internal/api/console"
	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/engine/upkeep"
	"github.com/lockstock/lockstock/pkg/outage"
	"github.com/lockstock/lockstock/pkg/serving"
)

const (
	maxBatch      = 10_000 // keeps a commit well within a lease
	spareRequests = 512    // for reads and running batches, when the queue is full
)

type serveOptions struct {
	database       database
	guarding       guarding
	limits         engine.Limits
	serving        serving.Config
	doctor         doctor.Options
	dbWait         time.Duration
	requestTimeout time.Duration
	holdMax        time.Duration
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API and the console",
		Args:  serving.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return o.serve(cmd.Context(), slog.Default()) },
	}
	o.addFlags(cmd.Flags())
	return cmd
}

func (o *serveOptions) addFlags(flags *pflag.FlagSet) {
	o.database.addFlags(flags)
	o.guarding.addFlags(flags)
	o.serving.AddFlags(flags, "127.0.0.1:8080")
	o.doctor.AddFlags(flags)
	flags.DurationVar(&o.dbWait, "db-wait", 10*time.Minute, "how long to wait at the start for a database that does not answer")
	flags.DurationVar(&o.requestTimeout, "request-timeout", 10*time.Second, "longest wait for an answer")
	flags.DurationVar(&o.holdMax, "hold-max", time.Hour, "longest that an order can hold units, extensions included")
	flags.IntVar(&o.limits.BatchMax, "batch-max", 512, "most commands in one commit; 1 is a transaction per order")
	flags.IntVar(&o.limits.QueueMax, "queue-max", 2048, "most commands waiting; more are answered 503 at once")
}

func (o *serveOptions) validate() error {
	switch {
	case o.requestTimeout <= 0:
		return fmt.Errorf("--request-timeout %v is not positive", o.requestTimeout)
	case o.holdMax < time.Second:
		return fmt.Errorf("--hold-max %v is less than a second", o.holdMax)
	case o.limits.BatchMax < 1 || o.limits.BatchMax > maxBatch:
		return fmt.Errorf("--batch-max %d is not between 1 and %d", o.limits.BatchMax, maxBatch)
	case o.limits.QueueMax < 1:
		return fmt.Errorf("--queue-max %d is not positive", o.limits.QueueMax)
	}
	return nil
}

func (o *serveOptions) serve(ctx context.Context, log *slog.Logger) (err error) {
	checks, err := o.checks()
	if err != nil {
		return err
	}
	ctx, findings := o.doctor.Watch(ctx, checks, log)
	defer func() { err = errors.Join(err, findings.Stop()) }()
	tuneCollector(o.limits.QueueMax)

	method, err := o.guarding.open(o.database, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, method.Close()) }()

	maxRequests := o.limits.QueueMax + spareRequests
	server, err := o.serving.Start(serving.Service{
		Name: "inventory", Grants: api.ParseRole, Log: log, Requests: maxRequests, RequestTimeout: o.requestTimeout,
	})
	if err != nil {
		return err
	}
	defer server.Close()

	log.Info("starting", "db_driver", o.database.driver, "strategy", o.guarding.strategy, "lock_backend", o.guarding.locks.Backend)
	db, err := o.database.await(ctx, o.dbWait, log)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	dbWatch := outage.Start(server.Front, "database", db.Ping)
	defer dbWatch.Stop()
	writer, stop := method.start(db, db.ID(), dbWatch.Up, o.limits, server.Front)
	defer stop()
	defer upkeep.Start(db, writer, server.Metrics, log)()

	return server.Serve(ctx, console.Before(api.Service{
		Front: server.Front, Keys: server.Keys, Engine: writer, Store: db, StoreUp: dbWatch.Up,
		Strategy: method.strategy, Locker: method.locker,
		Timeout: o.requestTimeout, MaxRequests: maxRequests, HoldMax: o.holdMax,
		Ready: findings.Ready(func(ctx context.Context) error { return errors.Join(db.Ping(ctx), method.ready(ctx)) }),
	}.Handler()))
}
