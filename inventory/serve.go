package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/inventory/internal/api"
	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/guard"
	"github.com/lockstock/lockstock/inventory/internal/upkeep"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock/backend"
)

// maxBatch keeps a commit well within a lease.
const maxBatch = 10_000

type serveOptions struct {
	database
	locks          backend.Config
	limits         engine.Limits
	listen         string
	noAuth         bool
	requestTimeout time.Duration
	holdMax        time.Duration
	strategy       string
	allowUnsafe    bool
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return o.serve(cmd.Context(), slog.Default()) },
	}
	flags := cmd.Flags()
	o.addFlags(flags)
	o.locks.AddFlags(flags, 3*time.Second, "file, with SQLite")
	flags.StringVar(&o.listen, "listen", "127.0.0.1:8080", "`address` to serve on")
	flags.BoolVar(&o.noAuth, "no-auth", false, "answer everyone, even beyond loopback")
	flags.DurationVar(&o.requestTimeout, "request-timeout", 10*time.Second, "longest wait for an answer")
	flags.DurationVar(&o.holdMax, "hold-max", time.Hour, "longest that an order can hold units, extensions included")
	flags.StringVar(&o.strategy, "strategy", "lock", "lock, or unsafe-local or unsafe-none, which oversell")
	flags.BoolVar(&o.allowUnsafe, "allow-unsafe", false, "allow a strategy that oversells")
	flags.IntVar(&o.limits.BatchMax, "batch-max", 512, "most commands in one commit; 1 is a transaction per order")
	flags.IntVar(&o.limits.QueueMax, "queue-max", 4096, "most commands waiting; more are answered 503 at once")
	return cmd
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
	if err := o.validate(); err != nil {
		return err
	}
	strategy, err := o.openStrategy(log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, strategy.Close()) }()

	db, err := o.open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	writer := engine.New(db, strategy, o.limits, log)
	defer writer.Close()
	defer upkeep.Start(db, writer, log)()

	listener, err := httpapi.Listen(ctx, o.listen, o.noAuth)
	if err != nil {
		return err
	}
	service := api.Service{
		Engine: writer, Store: db, Log: log, Timeout: o.requestTimeout, HoldMax: o.holdMax,
		Ready: func(ctx context.Context) error { return errors.Join(db.Ping(ctx), strategy.Ping(ctx)) },
	}
	log.Info("starting", "db_driver", o.driver, "strategy", o.strategy, "lock_backend", o.locks.Backend)
	return httpapi.Serve(ctx, listener, service.Handler(), o.requestTimeout+time.Second, log)
}

func (o *serveOptions) openStrategy(log *slog.Logger) (guard.Strategy, error) {
	var unsafe func() guard.Strategy
	switch o.strategy {
	case "lock":
		return o.openLocks()
	case "unsafe-local":
		unsafe = guard.UnsafeLocal
	case "unsafe-none":
		unsafe = guard.UnsafeNone
	default:
		return guard.Strategy{}, fmt.Errorf("--strategy %q is not lock, unsafe-local or unsafe-none", o.strategy)
	}
	if !o.allowUnsafe {
		return guard.Strategy{}, fmt.Errorf("--strategy %s oversells, and starts only with --allow-unsafe", o.strategy)
	}
	log.Warn("this strategy oversells", "strategy", o.strategy)
	return unsafe(), nil
}

func (o *serveOptions) openLocks() (guard.Strategy, error) {
	if o.locks.Backend == "" {
		if o.driver == "mysql" {
			// Replicas on several hosts would not see each other's file locks.
			return guard.Strategy{}, errors.New("--db-driver mysql needs --lock-backend, such as redis or etcd")
		}
		o.locks.Backend = "file"
	}
	o.locks.Dir = filepath.Join(o.dataDir, "locks")
	locker, err := backend.Open(o.locks)
	if err != nil {
		return guard.Strategy{}, err
	}
	return guard.Lock(locker), nil
}
