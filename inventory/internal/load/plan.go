// Package load sends a crowd of buyers to a running inventory, on products of
// its own, and then checks what they were told against the products' books.
package load

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// MaxStock is the most that the service lets a product have.
	MaxStock = 1_000_000_000_000

	maxProducts    = 100_000
	maxConcurrency = 50_000
	minRate        = 0.001
	maxPatience    = time.Hour
)

// A Plan describes a sale. Each buyer orders one unit of one product. Errors name a
// field by its flag.
type Plan struct {
	Servers []string
	APIKey  string
	TLS     *tls.Config

	Products int
	Stock    int64   // of each product
	Skew     float64 // product n is chosen in proportion to 1/n^Skew

	// Buyers stop coming when either is reached. Zero is no limit.
	Buyers   int64
	Duration time.Duration

	Concurrency int
	Rate        float64       // buyers a second; at zero, each comes when another is answered
	Patience    time.Duration // of one buyer, from when it was due
}

func (p Plan) validate() error {
	switch {
	case len(p.Servers) == 0:
		return errors.New("--server is missing: give the URL of a load balancer, or of each replica")
	case p.Products < 1 || p.Products > maxProducts:
		return fmt.Errorf("--products %d is not between 1 and %d", p.Products, maxProducts)
	case p.Buyers < 0:
		return fmt.Errorf("--buyers %d is negative", p.Buyers)
	case p.Duration < 0:
		return fmt.Errorf("--duration %v is negative", p.Duration)
	case p.Buyers == 0 && p.Duration == 0:
		return errors.New("the sale would never end: give --buyers or --duration")
	case p.Stock < 0 || p.Stock > MaxStock:
		return fmt.Errorf("--stock %d is not between 0 and %d", p.Stock, int64(MaxStock))
	case p.Skew < 0 || math.IsNaN(p.Skew):
		return fmt.Errorf("--skew %v is not 0 or more", p.Skew)
	case p.Concurrency < 1 || p.Concurrency > maxConcurrency:
		return fmt.Errorf("--concurrency %d is not between 1 and %d", p.Concurrency, maxConcurrency)
	case p.Rate != 0 && p.Rate < minRate || math.IsNaN(p.Rate) || math.IsInf(p.Rate, 0):
		return fmt.Errorf("--rate %v is not 0, or a number from %v up", p.Rate, minRate)
	case p.Patience <= 0 || p.Patience > maxPatience:
		return fmt.Errorf("--patience %v is not above 0 and at most %v", p.Patience, maxPatience)
	}
	return nil
}

// due returns when buyer n, counted from 0, comes, or false if it does not. Both
// times are since the start.
func (p Plan) due(n int64, now time.Duration) (time.Duration, bool) {
	if p.Rate > 0 {
		now = time.Duration(float64(n) * float64(time.Second) / p.Rate)
	}
	return now, (p.Buyers == 0 || n < p.Buyers) && p.within(now)
}

func (p Plan) within(t time.Duration) bool { return p.Duration == 0 || t < p.Duration }

// demand is the running sum of the products' weights. [rand.Zipf] has no exponent
// of 1 or less, which is where shops are.
type demand []float64

func newDemand(products int, skew float64) demand {
	d, sum := make(demand, products), 0.0
	for i := range d {
		sum += math.Pow(float64(i+1), -skew)
		d[i] = sum
	}
	return d
}

func (d demand) pick() int {
	i, _ := slices.BinarySearch(d, rand.Float64()*d[len(d)-1])
	return i
}
