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
	"github.com/lockstock/lockstock/internal/tracing/export"
	"github.com/lockstock/lockstock/inventory/internal/api"
	"github.com/lockstock/lockstock/inventory/internal/api/console"
	"github.com/lockstock/lockstock/inventory/internal/engine/upkeep"
	"github.com/lockstock/lockstock/inventory/internal/feed"
	"github.com/lockstock/lockstock/inventory/internal/feed/webhook"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/strategy"
	"github.com/lockstock/lockstock/pkg/serving"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

const (
	maxBatch      = 10_000 // keeps a commit well within a lease
	spareRequests = 512    // for reads and running batches, when the queue is full
	maxParked     = 16_384 // connections, which take up to 5 KiB each
)

type serveOptions struct {
	database         database
	readReplica      readReplica
	strategy         strategyFlags
	serving          serving.Config
	doctor           doctor.Options
	webhooks         webhookFlags
	dbWait           time.Duration
	requestTimeout   time.Duration
	holdMax          time.Duration
	holdMaxPerBasket bool
	eventsKeep       time.Duration

	chosen strategy.Strategy // set by checks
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
	o.readReplica.addFlags(flags)
	o.strategy.addFlags(flags)
	o.serving.AddFlags(flags, "127.0.0.1:8080")
	o.doctor.AddFlags(flags)
	o.webhooks.addFlags(flags)
	flags.DurationVar(&o.dbWait, "db-wait", 10*time.Minute, "how long to wait at the start for a database that does not answer")
	flags.DurationVar(&o.requestTimeout, "request-timeout", 10*time.Second, "longest wait for an answer")
	flags.DurationVar(&o.holdMax, "hold-max", time.Hour, "longest that an order can hold units, extensions included")
	flags.BoolVar(&o.holdMaxPerBasket, "hold-max-per-basket", false, "count --hold-max from a basket's first hold, so that replacing a hold does not start it again")
	flags.DurationVar(&o.eventsKeep, "events-keep", 720*time.Hour, "how long the feed keeps an event")
}

func (o *serveOptions) validate() error {
	switch limits := o.strategy.Limits; {
	case o.requestTimeout <= 0:
		return fmt.Errorf("--request-timeout %v is not positive", o.requestTimeout)
	case o.holdMax < time.Second:
		return fmt.Errorf("--hold-max %v is less than a second", o.holdMax)
	case o.eventsKeep < time.Second:
		return fmt.Errorf("--events-keep %v is less than a second", o.eventsKeep)
	case limits.BatchMax < 1 || limits.BatchMax > maxBatch:
		return fmt.Errorf("--batch-max %d is not between 1 and %d", limits.BatchMax, maxBatch)
	case limits.QueueMax < 1:
		return fmt.Errorf("--queue-max %d is not positive", limits.QueueMax)
	}
	return errors.Join(o.webhooks.validate(), o.readReplica.parse(o.database))
}

func (o *serveOptions) serve(ctx context.Context, log *slog.Logger) (err error) {
	o.serving.ReloadFiles(map[string]*tlsconfig.Files{"lock-tls": &o.strategy.Locks.TLS, "db-tls": &o.database.tls})
	checks, err := o.checks()
	if err != nil {
		return err
	}
	tracer, flushSpans := export.Start(ctx, "inventory", log)
	defer flushSpans()
	ctx, findings := o.doctor.Watch(ctx, checks, log)
	defer func() { err = errors.Join(err, findings.Stop()) }()
	tuneCollector(o.strategy.Limits.QueueMax)

	parts, err := o.chosen.Open(o.strategy.Settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()

	maxRequests := o.strategy.Limits.QueueMax + spareRequests
	server, err := o.serving.Start(serving.Service{
		Name: "inventory", Grants: api.ParseRole, Log: log, Tracer: tracer,
		Requests: maxRequests, Parked: maxParked, RequestTimeout: o.requestTimeout,
	})
	if err != nil {
		return err
	}
	defer server.Close()

	log.Info("starting", "db_driver", o.database.driver, "strategy", o.chosen.Name, "lock_backend", o.strategy.Locks.Backend)
	db, err := o.database.await(ctx, o.dbWait, log)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var replica *store.Replica
	if o.readReplica.server != nil {
		if replica, err = db.OpenReplica(o.readReplica.server, o.readReplica.maxLag, log); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, replica.Close()) }()
	}

	writer := parts.Start(server.Front, db)
	defer parts.Stop()
	defer upkeep.Start(db, writer, o.eventsKeep, server.Metrics, log)()
	events := feed.New(db)
	defer webhook.Start(o.webhooks.endpoints, db, events, server.Metrics, log)()

	return server.Serve(ctx, console.Before(api.Service{
		Front: server.Front, Keys: server.Keyring, Engine: writer, Store: db, Replica: replica, StoreUp: parts.DatabaseUp,
		Feed: events, Closing: server.Closing, Strategy: o.chosen.Name, Locker: parts.Locker,
		Timeout: o.requestTimeout, MaxRequests: maxRequests, HoldMax: o.holdMax, HoldMaxPerBasket: o.holdMaxPerBasket,
		Ready: findings.Ready(parts.Ready),
	}.Handler()))
}
