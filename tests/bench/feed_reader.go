package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/tests/shop"
)

const (
	fullPage = 1000

	// readerWait is the reader's long poll. Only after one that found nothing does it notice that a sale is over.
	readerWait = 200 * time.Millisecond
)

// An event is what the benchmarks read of one.
type event struct {
	Type string    `json:"type"`
	Time time.Time `json:"time"`
}

// delays are the milliseconds from the time of each order's event until a reader had it.
type delays []float64

func (d delays) percentile(p float64) float64 {
	return slices.Sorted(slices.Values(d))[int(math.Ceil(p/100*float64(len(d))))-1]
}

func (d delays) String() string {
	return fmt.Sprintf("p50 %s ms, p99 %s ms, of %s events", number(d.percentile(50)), number(d.percentile(99)), number(float64(len(d))))
}

// sellFollowed is [deployment.sell] with a reader on one replica. It fails unless that gets an event for each order.
func (d *deployment) sellFollowed(ctx context.Context, s sale, addr string) (sold report, late delays, err error) {
	client := shop.NewClient(addr)
	defer client.Close()
	q := shop.FeedQuery{After: "latest", Limit: fullPage}
	if _, q.After, err = shop.ReadFeed[event](ctx, client, q); err != nil {
		return sold, nil, err
	}
	q.Wait = readerWait

	both, ctx := errgroup.WithContext(ctx)
	selling, stop := context.WithCancel(ctx)
	defer stop()
	both.Go(func() (err error) {
		defer stop()
		sold, err = d.sell(ctx, s)
		return err
	})
	both.Go(func() (err error) {
		for {
			over := selling.Err() != nil
			var events []event
			if events, q.After, err = shop.ReadFeed[event](ctx, client, q); err != nil || over && len(events) == 0 {
				return err
			}
			for _, e := range events {
				if e.Type == "order.confirmed" {
					late = append(late, milliseconds(time.Since(e.Time)))
				}
			}
		}
	})
	if err := both.Wait(); err != nil {
		return sold, nil, err
	}
	if len(late) == 0 || len(late) < sold.Sold || len(late) > sold.Sold+sold.Failed {
		return sold, nil, fmt.Errorf("the reader got %d events for %d orders", len(late), sold.Sold)
	}
	log.Printf("%-32s %v", "its reader", late)
	return sold, late, nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
