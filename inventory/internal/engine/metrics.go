package engine

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lockstock/lockstock/inventory/internal/store"
)

// seconds are the buckets that the HTTP metrics have too: 0.5 ms to 16 s.
var seconds = prometheus.ExponentialBuckets(0.0005, 2, 16)

type metrics struct {
	lockWait, lockHold, batchSize                   prometheus.Observer
	lostLeases, refusedFences, takeovers, conflicts prometheus.Counter
}

func newMetrics(registry prometheus.Registerer, queueDepth func() float64) metrics {
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	histogram := func(name, help string, buckets []float64) prometheus.Observer {
		return with.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "inventory_queue_depth", Help: "Commands that wait for a batch."}, queueDepth)
	return metrics{
		lockWait:      histogram("inventory_lock_wait_seconds", "Time that a batch stood in line for its locks, whether or not it got them.", seconds),
		lockHold:      histogram("inventory_lock_hold_seconds", "Time from getting a batch's locks to releasing them.", seconds),
		batchSize:     histogram("inventory_batch_size", "Commands in a batch.", prometheus.ExponentialBuckets(1, 2, 11)),
		lostLeases:    counter("inventory_leases_lost_total", "Batches whose lease ended before they did."),
		refusedFences: counter("inventory_fences_refused_total", "Commits that were refused because a successor had written."),
		takeovers:     counter("inventory_takeovers_total", "Commits that lowered a fence from another life of the lock store."),
		conflicts:     counter("inventory_conflicts_total", "Commits that were refused because a revision had changed or a resource had appeared."),
	}
}

func (m metrics) countRefused(err error) {
	switch {
	case errors.Is(err, store.ErrFenced):
		m.refusedFences.Inc()
	case errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrDuplicate): // which is mostly a retry
		m.conflicts.Inc()
	}
}

func (e *Engine) queueDepth() float64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	return float64(e.scheduler.Len())
}
