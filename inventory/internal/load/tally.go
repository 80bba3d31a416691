package load

import (
	"fmt"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const maxCauses = 10 // of failure, that are told apart

// Counts sort buyers by what they were told.
type Counts struct {
	Total   int64 `json:"total"`
	Sold    int64 `json:"sold"`
	Refused int64 `json:"refused"` // as sold out
	Failed  int64 `json:"failed"`  // told neither, and so may have bought
}

func (c Counts) String() string {
	return fmt.Sprintf("%d sold, %d refused, %d failed", c.Sold, c.Refused, c.Failed)
}

func (c *Counts) add(r result) {
	c.Total++
	switch {
	case r.failure != "":
		c.Failed++
	case r.refused:
		c.Refused++
	default:
		c.Sold++
	}
}

// A tally is safe for concurrent use. Its size does not grow with the buyers.
type tally struct {
	mu        sync.Mutex
	all       Counts
	inTime    Counts // answered before the sale's duration was over
	byProduct []Counts
	retries   int64
	failures  map[string]int64
	latency   *hdrhistogram.Histogram // in microseconds
}

func newTally(products int) *tally {
	return &tally{
		byProduct: make([]Counts, products), failures: map[string]int64{},
		latency: hdrhistogram.New(1, maxPatience.Microseconds(), 3),
	}
}

func (t *tally) add(product int, r result, took time.Duration, inTime bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.all.add(r)
	if !r.unsent { // who cannot have bought
		t.byProduct[product].add(r)
	}
	if inTime {
		t.inTime.add(r)
	}
	t.retries += r.retries
	if cause := r.failure; cause != "" {
		if t.failures[cause] == 0 && len(t.failures) >= maxCauses {
			cause = "other causes"
		}
		t.failures[cause]++
	}
	_ = t.latency.RecordValue(min(took, maxPatience).Microseconds()) // fails only out of range
}

func (t *tally) counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.all
}

// report leaves the time after a sale's duration out of the rates: few buyers are
// left by then, and one who retries would dilute them.
func (t *tally) report(took, duration time.Duration) *Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	window := took
	if duration > 0 {
		window = min(took, duration)
	}
	ms := func(percentile float64) float64 { return float64(t.latency.ValueAtPercentile(percentile)) / 1000 }
	return &Report{
		Counts: t.all, Retries: t.retries, Failures: t.failures, Seconds: took.Seconds(),
		OrdersPerSecond:   float64(t.inTime.Sold) / window.Seconds(),
		RefusalsPerSecond: float64(t.inTime.Refused) / window.Seconds(),
		Latency:           Latency{P50: ms(50), P90: ms(90), P99: ms(99), P999: ms(99.9), Max: ms(100)},
	}
}
