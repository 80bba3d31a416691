// Package shop plays the inventory's customers, for the tests and the demo. It
// knows only the HTTP API, and shares no code with the service.
package shop

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// patience bounds one call with all its retries.
const patience = 3 * time.Minute

// A Client calls one or more addresses in turn. It is safe for concurrent use.
type Client struct {
	addrs []string
	turn  atomic.Uint64
	http  http.Client
}

// NewClient returns a client for the addresses, each a host:port.
func NewClient(addrs ...string) *Client {
	return &Client{addrs: addrs, http: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}}
}

// Close closes the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// A Request is one call. Its Key is the Idempotency-Key, and a POST without one
// is given a new one.
type Request struct {
	Method, Path, Key, Body string
}

// An Answer is the first response to a request that was not a 5xx.
type Answer struct {
	Status   int
	Code     string // of a problem
	Body     string
	Replayed bool
	Retries  int
}

func (a Answer) String() string { return fmt.Sprintf("%d %.500s", a.Status, strings.TrimSpace(a.Body)) }

// Decode parses the body into v, if the answer has the status.
func (a Answer) Decode(status int, v any) error {
	if a.Status != status {
		return fmt.Errorf("got %v, want %d", a, status)
	}
	return json.Unmarshal([]byte(a.Body), v)
}

// Do sends a request, and sends it again under the same key for as long as the
// response is lost or a 5xx.
func (c *Client) Do(ctx context.Context, req Request) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if req.Method == http.MethodPost && req.Key == "" {
		req.Key = rand.Text()
	}
	for retries := 0; ; retries++ {
		answer, retryAfter, err := c.attempt(ctx, req)
		if err == nil {
			answer.Retries = retries
			return answer, nil
		}
		select {
		case <-time.After(max(retryAfter, 50*time.Millisecond)):
		case <-ctx.Done():
			return Answer{}, fmt.Errorf("%s %s: %w (last attempt: %w)", req.Method, req.Path, ctx.Err(), err)
		}
	}
}

func (c *Client) attempt(ctx context.Context, req Request) (_ Answer, retryAfter time.Duration, _ error) {
	addr := c.addrs[c.turn.Add(1)%uint64(len(c.addrs))]
	r, err := http.NewRequestWithContext(ctx, req.Method, "http://"+addr+req.Path, strings.NewReader(req.Body))
	if err != nil {
		return Answer{}, 0, err
	}
	r.GetBody = nil // or net/http would retry by itself, uncounted
	if req.Method != http.MethodGet {
		r.Header.Set("Content-Type", "application/json")
	}
	if req.Key != "" {
		r.Header.Set("Idempotency-Key", req.Key)
	}
	res, err := c.http.Do(r)
	if err != nil {
		return Answer{}, 0, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return Answer{}, 0, err
	}

	answer := Answer{Status: res.StatusCode, Body: string(body), Replayed: res.Header.Get("Idempotent-Replayed") == "true"}
	if res.StatusCode >= http.StatusInternalServerError {
		seconds, _ := strconv.Atoi(res.Header.Get("Retry-After")) // a load balancer's 502 has none
		return Answer{}, time.Duration(seconds) * time.Second, fmt.Errorf("got %v", answer)
	}
	var problem struct{ Code string }
	if res.Header.Get("Content-Type") == "application/problem+json" && json.Unmarshal(body, &problem) == nil {
		answer.Code = problem.Code
	}
	return answer, 0, nil
}
