package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Report is the result of a sale.
type Report struct {
	Counts
	Retries  int64            `json:"retries"`
	Failures map[string]int64 `json:"failures"` // by what the last attempt met

	Seconds           float64 `json:"seconds"`
	OrdersPerSecond   float64 `json:"orders_per_second"` // sales alone
	RefusalsPerSecond float64 `json:"refusals_per_second"`
	Latency           Latency `json:"latency_ms"`

	Verdict  Verdict  `json:"verdict"`
	Findings []string `json:"findings"`
}

// Latency is of all buyers, from when each was due to the end of its last attempt,
// in milliseconds.
type Latency struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"`
	Max  float64 `json:"max"`
}

var meanings = map[Verdict]string{
	Consistent:   "nothing was oversold, and the books match what buyers were told",
	Oversold:     "more was sold than there was",
	Inconsistent: "the books do not match what buyers were told",
	Inconclusive: "no buyer had an answer",
}

// String returns the report as a table.
func (r *Report) String() string {
	var table strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&table, "%-9s%s\n", name, fmt.Sprintf(format, args...))
	}
	row("Total", "%9d  buyers in %.2f s", r.Total, r.Seconds)
	row("Sold", "%9d  %.0f orders a second", r.Sold, r.OrdersPerSecond)
	row("Refused", "%9d  %.0f a second, as sold out", r.Refused, r.RefusalsPerSecond)
	row("Failed", "%9d", r.Failed)
	for _, cause := range slices.Sorted(maps.Keys(r.Failures)) {
		row("", "%9d  %s", r.Failures[cause], cause)
	}
	row("Retries", "%9d", r.Retries)
	l := r.Latency
	row("Latency", "p50 %.1f ms, p90 %.1f, p99 %.1f, p99.9 %.1f, max %.1f", l.P50, l.P90, l.P99, l.P999, l.Max)
	row("Verdict", "%s: %s", r.Verdict, meanings[r.Verdict])
	for _, finding := range r.Findings {
		row("", "%s", finding)
	}
	return table.String()
}
