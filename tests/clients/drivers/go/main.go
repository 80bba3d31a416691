// Command go drives the Go client, as package clients describes.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

type command struct {
	Op, Key, CA, Cert, File string
	CertKey                 string `json:"cert_key"`
	URLs, Names             []string
	Mode                    lock.Mode
	Permits, Workers, Times int
	TTL                     millis  `json:"ttl_ms"`
	Wait                    *millis `json:"wait_ms"`
	Period                  millis  `json:"period_ms"`
}

type millis int64

func (m millis) duration() time.Duration { return time.Duration(m) * time.Millisecond }

type driver struct {
	locker *lock.Locker
	cancel context.CancelFunc
	lease  atomic.Pointer[lock.Lease]
}

func main() {
	var d driver
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var c command
		if err := in.Decode(&c); err != nil {
			log.Fatal(err)
		}
		d.obey(context.Background(), c)
	}
}

func (d *driver) obey(ctx context.Context, c command) {
	switch c.Op {
	case "open":
		report("opened", d.open(c))
	case "acquire":
		ctx, d.cancel = context.WithCancel(ctx)
		go d.acquire(ctx, d.locker, c)
	case "cancel":
		d.cancel()
	case "check":
		fmt.Println("held", d.lease.Load().Context().Err() == nil)
	case "release":
		report("released", d.lease.Load().Release(ctx))
	case "once":
		d.once(ctx, c)
	case "append":
		var workers sync.WaitGroup
		for range c.Workers {
			workers.Go(func() {
				for range c.Times {
					if err := d.append(ctx, c); err != nil {
						log.Fatal(err)
					}
				}
			})
		}
		workers.Wait()
		fmt.Println("appended")
	default:
		log.Fatalf("unknown op %q", c.Op)
	}
}

func (d *driver) open(c command) error {
	secure, err := (&tlsconfig.Files{CA: c.CA, Cert: c.Cert, Key: c.CertKey}).Client()
	if err != nil {
		return err
	}
	client, err := httplock.New(httplock.Config{URLs: c.URLs, APIKey: c.Key, TLS: secure})
	if err == nil {
		d.locker = lock.New(client, lock.Options{})
	}
	return err
}

func (d *driver) acquire(ctx context.Context, locker *lock.Locker, c command) {
	req := lock.Request{Names: c.Names, TTL: c.TTL.duration(), Wait: lock.Forever, Mode: c.Mode, Permits: c.Permits}
	if c.Wait != nil {
		req.Wait = c.Wait.duration()
	}
	lease, err := locker.AcquireRequest(ctx, req)
	if err != nil {
		report("", err)
		return
	}
	d.lease.Store(lease)
	fmt.Println("granted", lease.Fence())
	if <-lease.Context().Done(); errors.Is(context.Cause(lease.Context()), lock.ErrLost) {
		fmt.Println("lost")
	}
}

func (d *driver) once(ctx context.Context, c command) {
	var ran lock.Fence
	err := d.locker.OncePer(ctx, c.Names[0], c.Period.duration(), func(_ context.Context, fence lock.Fence) error {
		ran = fence
		return nil
	})
	switch skip, skipped := errors.AsType[*lock.TooSoonError](err); {
	case skipped && skip.Held:
		fmt.Println("skipped", skip.Owner, "held")
	case skipped:
		fmt.Println("skipped", skip.Owner, skip.Ago.Milliseconds())
	default:
		report(fmt.Sprint("ran ", ran), err)
	}
}

func (d *driver) append(ctx context.Context, c command) error {
	lease, err := d.locker.Acquire(ctx, c.Names...)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(c.File)
	time.Sleep(time.Millisecond)
	return errors.Join(err, os.WriteFile(c.File, fmt.Appendln(text, lease.Fence()), 0o600), lease.Release(ctx))
}

var codes = map[string]error{
	"lock_held": lock.ErrHeld, "lease_lost": lock.ErrLost, "unavailable": lock.ErrUnavailable,
	"invalid": lock.ErrInvalid, "permits_mismatch": lock.ErrPermitsMismatch,
}

func report(success string, err error) {
	code := "other"
	for name, kind := range codes {
		if errors.Is(err, kind) {
			code = name
		}
	}
	switch {
	case err == nil:
		fmt.Println(success)
	case errors.Is(err, context.Canceled):
		fmt.Println("cancelled")
	default:
		fmt.Printf("failed %s: %v\n", code, err)
	}
}
