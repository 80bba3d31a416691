//go:build !short

package overload

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A load is orders for one product, each sent once, and how long their answers took.
type load struct {
	url    string
	client http.Client

	mu         sync.Mutex
	sold, shed []time.Duration
	failed     []error
}

func newLoad(b *testing.B, addr string) *load {
	l := &load{url: "http://" + addr + "/v1/orders"}
	l.client = http.Client{Timeout: 3 * requestTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 1 << 16}}
	b.Cleanup(l.client.CloseIdleConnections)
	return l
}

// atRate sends orders on a schedule, however slowly they are answered.
func (l *load) atRate(perSecond float64, d time.Duration) {
	var buyers sync.WaitGroup
	start := time.Now()
	for i := range int(perSecond * d.Seconds()) {
		time.Sleep(time.Until(start.Add(time.Duration(float64(i) / perSecond * float64(time.Second)))))
		buyers.Go(func() { l.order() })
	}
	buyers.Wait()
}

// inCrowd has each buyer order again when it is answered, or when Retry-After says.
// The buyers arrive over the first second.
func (l *load) inCrowd(buyers int, d time.Duration) {
	var crowd sync.WaitGroup
	end := time.Now().Add(d)
	for i := range buyers {
		crowd.Go(func() {
			time.Sleep(time.Second * time.Duration(i) / time.Duration(buyers))
			for time.Now().Before(end) {
				if !l.order() {
					time.Sleep(time.Second)
				}
			}
		})
	}
	crowd.Wait()
}

func (l *load) order() (sold bool) {
	start := time.Now()
	status, err := l.post()
	took := time.Since(start)

	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err != nil:
		l.failed = append(l.failed, err)
	case status == http.StatusCreated:
		l.sold = append(l.sold, took)
	case status == http.StatusServiceUnavailable:
		l.shed = append(l.shed, took)
	default:
		l.failed = append(l.failed, fmt.Errorf("status %d", status))
	}
	return status == http.StatusCreated
}

func (l *load) post() (status int, err error) {
	res, err := l.client.Post(l.url, "application/json", strings.NewReader(`{"items":[{"product_id":"`+product+`","quantity":1}]}`))
	if err != nil {
		return 0, err
	}
	defer res.Body.Close()
	_, err = io.Copy(io.Discard, res.Body)
	return res.StatusCode, err
}

func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)*p/100]
}
