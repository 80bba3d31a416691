package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/internal/tracing/export"
	"github.com/lockstock/lockstock/lockd/internal/api"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/pkg/outage"
	"github.com/lockstock/lockstock/pkg/serving"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

// spareRequests let holders renew and release when the line is full.
const spareRequests = 1024

type serveOptions struct {
	store
	embedded       embeddedEtcd
	serving        serving.Config
	doctor         doctor.Options
	requestTimeout time.Duration
	maxWaiters     int
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API",
		Args:  serving.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			backend.SetLogger(log)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends the process at once
			return o.serve(ctx, log)
		},
	}
	o.addFlags(cmd.Flags())
	return cmd
}

func (o *serveOptions) addFlags(flags *pflag.FlagSet) {
	o.store.addFlags(flags, embedded+", an etcd of its own")
	o.embedded.addFlags(flags)
	o.serving.AddFlags(flags, defaultAddress)
	o.doctor.AddFlags(flags)
	flags.DurationVar(&o.requestTimeout, "request-timeout", 5*time.Second, "longest wait for an answer, on top of wait_ms")
	flags.IntVar(&o.maxWaiters, "max-waiters", 4096, "most requests waiting in line; more are answered 503 at once")
}

func (o *serveOptions) validate() error {
	remote := len(o.locks.Endpoints) > 0 || o.locks.Username+o.locks.Password != "" || o.locks.TLS != tlsconfig.Files{}
	switch {
	case o.requestTimeout <= 0:
		return fmt.Errorf("--request-timeout %v is not positive", o.requestTimeout)
	case o.maxWaiters < 1:
		return fmt.Errorf("--max-waiters %d is not positive", o.maxWaiters)
	case o.locks.Backend == "zookeeper":
		return errors.New("--lock-backend zookeeper cannot be served, because its leases die with the process that acquired them; give it to run, ls or release")
	case o.locks.Backend == "lockd":
		return errors.New("--lock-backend lockd is for clients; serve needs a store")
	case o.locks.Backend == embedded && o.locks.DSN != "":
		return errors.New("--lock-dsn needs --lock-backend mysql")
	case o.locks.Backend == embedded && remote:
		return errors.New("--lock-endpoints, a login or --lock-tls-… needs --lock-backend redis or etcd")
	}
	return o.embedded.validate(o.locks.Backend)
}

func (o *serveOptions) serve(ctx context.Context, log *slog.Logger) (err error) {
	o.serving.ReloadFiles(map[string]*tlsconfig.Files{"lock-tls": &o.locks.TLS})
	checks, err := o.checks()
	if err != nil {
		return err
	}
	tracer, flushSpans := export.Start(ctx, "lockd", log)
	defer flushSpans()
	ctx, findings := o.doctor.Watch(ctx, checks, log)
	defer func() { err = errors.Join(err, findings.Stop()) }()

	server, err := o.serving.Start(serving.Service{
		Name: "lockd", Grants: api.ParsePrefix, Log: log, Tracer: tracer, Requests: o.maxWaiters + spareRequests, RequestTimeout: o.requestTimeout,
	})
	if err != nil {
		return err
	}
	defer server.Close()

	log.Info("starting", "lock_backend", o.locks.Backend)
	if o.locks.Backend == embedded {
		etcd, startErr := o.embedded.start(ctx, o.dataDir)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, etcd.Close()) }()
		o.locks.Backend, o.locks.Endpoints = "etcd", []string{etcd.Endpoint()}
	}
	locker, err := o.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, locker.Close()) }()
	defer outage.Start(server.Front, "lock store", locker.Ping).Stop()

	service := api.Service{
		Front: server.Front, Keys: server.Keyring, Locker: locker, Ready: findings.Ready(locker.Ping),
		Timeout: o.requestTimeout, MaxWaiters: o.maxWaiters,
	}
	return server.Serve(ctx, service.Handler(server.Closing))
}
