package webhook

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/pause"
)

var (
	lagMetric = prometheus.NewDesc("inventory_webhook_lag_seconds",
		"The age of the oldest event that the endpoint has yet to accept.", []string{"webhook"}, nil)
	gapsMetric = prometheus.NewDesc("inventory_webhook_gaps_total",
		"How often events were pruned before the endpoint had accepted them.", []string{"webhook"}, nil)
)

// A collector exports what the database last said of this replica's endpoints, whichever replica
// sends to them. So an alert outlives a sender, and ends when its endpoint is removed.
type collector struct {
	endpoints []*Endpoint
	latest    atomic.Pointer[[]Status]
}

// follow reads in the background, so that a scrape never waits for the database.
func (c *collector) follow(ctx context.Context, db *store.Store) {
	for ctx.Err() == nil {
		reading, cancel := context.WithTimeout(ctx, storeTimeout)
		if statuses, err := List(reading, db); err == nil { // the senders log the database's failures
			c.latest.Store(&statuses)
		}
		cancel()
		pause.For(ctx, watchPeriod)
	}
}

func (*collector) Describe(descs chan<- *prometheus.Desc) {
	descs <- lagMetric
	descs <- gapsMetric
}

func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	latest := c.latest.Load()
	if latest == nil {
		return
	}
	for _, s := range *latest {
		if slices.ContainsFunc(c.endpoints, func(e *Endpoint) bool { return e.name == s.Name }) {
			metrics <- prometheus.MustNewConstMetric(lagMetric, prometheus.GaugeValue, s.LagSeconds, s.Name)
			metrics <- prometheus.MustNewConstMetric(gapsMetric, prometheus.CounterValue, float64(s.Gaps), s.Name)
		}
	}
}
