package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/lockstock/lockstock/tests/shop"
)

const (
	fewEvents = 30_000 // in the smaller feed

	usualPage  = 100
	pagesTimed = 100 // of each feed, in a round
)

// measurePages times pages from all parts of two feeds, of which one has ten times the events.
func (f *feedResults) measurePages(ctx context.Context, r *rig, small, large *deployment) error {
	var times [2][]float64
	var measurements []func() error
	for i, feed := range []struct {
		*deployment
		events int
	}{{small, fewEvents}, {large, 10 * fewEvents}} {
		client := shop.NewClient(feed.replicas[0].Addr)
		defer client.Close()
		cursors, err := fillFeed(ctx, client, feed.events)
		if err != nil {
			return err
		}
		measurements = append(measurements, func() error {
			for n := range pagesTimed {
				began := time.Now()
				events, _, err := shop.ReadFeed[event](ctx, client, shop.FeedQuery{After: cursors[n*len(cursors)/pagesTimed], Limit: usualPage})
				if err != nil {
					return err
				} else if len(events) != usualPage {
					return fmt.Errorf("a page has %d events, not %d", len(events), usualPage)
				}
				times[i] = append(times[i], milliseconds(time.Since(began)))
			}
			return nil
		})
	}
	if err := alternate(r.closeRounds(), measurements...); err != nil {
		return err
	}
	f.small, f.large = median(times[0]), median(times[1])
	return nil
}

// fillFeed stores events, as deliveries of one unit, and returns a cursor before each thousand.
func fillFeed(ctx context.Context, client *shop.Client, events int) (cursors []string, _ error) {
	log.Printf("storing %s events", number(float64(events)))
	if err := client.CreateProduct(ctx, "delivered", 0); err != nil {
		return nil, err
	}
	deliveries := adjustments{Lines: slices.Repeat([]adjustment{{ProductID: "delivered", Delta: 1}}, mostLines)}
	for range events / mostLines {
		_, cursor, err := shop.ReadFeed[event](ctx, client, shop.FeedQuery{After: "latest", Limit: 1})
		if err != nil {
			return nil, err
		}
		cursors = append(cursors, cursor)
		if refused, err := deliveries.send(ctx, client); err != nil {
			return nil, err
		} else if refused > 0 {
			return nil, fmt.Errorf("%d deliveries were refused", refused)
		}
	}
	return cursors, nil
}
