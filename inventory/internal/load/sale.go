package load

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/pause"
)

// A Sale is a plan whose products exist. It runs once.
type Sale struct {
	plan     Plan
	client   *inventoryclient.Client
	products []string
	demand   demand
	arrived  atomic.Int64
	tally    *tally
}

// Prepare creates the products, under new ids that begin with "load-".
func Prepare(ctx context.Context, plan Plan) (*Sale, error) {
	if err := plan.validate(); err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: plan.TLS, MaxIdleConnsPerHost: setupConcurrency}
	defer transport.CloseIdleConnections()
	client, err := inventoryclient.New(inventoryclient.Config{
		URLs: plan.Servers, APIKey: plan.APIKey, Timeout: plan.Patience, HTTP: &http.Client{Transport: transport},
	})
	if err != nil {
		return nil, fmt.Errorf("--server or --api-key: %w", err)
	}
	products, err := createProducts(ctx, client, plan.Products, plan.Stock)
	if err != nil {
		return nil, fmt.Errorf("create the products: %w", err)
	}
	return &Sale{
		plan: plan, client: client.Fresh(), products: products,
		demand: newDemand(plan.Products, plan.Skew), tally: newTally(plan.Products),
	}, nil
}

// Progress returns the counts so far. It may be called during [Sale.Run].
func (s *Sale) Progress() Counts { return s.tally.counts() }

// Run sends the buyers, and judges the books. If ctx ends, no more buyers come or
// retry, and the report is of those who did.
func (s *Sale) Run(ctx context.Context) (*Report, error) {
	// The clock starts when all are connected, or short sales would measure handshakes.
	lanes := make([]*lane, s.plan.Concurrency)
	var crowd sync.WaitGroup
	for i := range lanes {
		lanes[i] = newLane(&s.plan, i)
		crowd.Go(lanes[i].connect)
	}
	crowd.Wait()

	start := time.Now()
	for _, l := range lanes {
		crowd.Go(func() { s.send(ctx, l, start) })
	}
	crowd.Wait()
	report := s.tally.report(time.Since(start), s.plan.Duration)
	for _, l := range lanes {
		l.close()
	}

	accounts, err := readAccounts(context.WithoutCancel(ctx), s.client, s.products, s.plan.Stock, s.tally.byProduct)
	if err != nil {
		return nil, fmt.Errorf("read the books after %v: %w", report.Counts, err)
	}
	report.Verdict, report.Findings = judge(s.plan.Stock, s.tally.byProduct, accounts)
	return report, nil
}

// send takes buyers through a lane until no more are due. A buyer's latency counts
// from when it was due, so the time that it waited for a free lane is in it.
func (s *Sale) send(ctx context.Context, l *lane, start time.Time) {
	for {
		due, comes := s.plan.due(s.arrived.Add(1)-1, time.Since(start))
		if !comes || !pause.For(ctx, due-time.Since(start)) {
			return
		}
		product := s.demand.pick()
		result := l.buy(ctx, s.products[product], start.Add(due+s.plan.Patience))
		now := time.Since(start)
		s.tally.add(product, result, now-due, s.plan.within(now))
	}
}
