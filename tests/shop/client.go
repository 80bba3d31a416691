// Package shop plays the services' callers, for the tests and the demo. It has their one
// [Client] and their one load generator, [Crowd]. It knows only the HTTP APIs.
package shop

import (
	"cmp"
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

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

// patience bounds one call with all its retries.
const patience = 3 * time.Minute

// A Client calls one or more addresses in turn. It is the inventory's own client, and adds
// what that one hides: [Client.Send] makes exactly one attempt, and [Client.Do] counts its
// retries. Both take any text, and so serve for lockd too. It is safe for concurrent use.
type Client struct {
	*inventoryclient.Client
	Transport *http.Transport // may be adjusted before the first call

	addrs  []string
	secret string
	turn   atomic.Uint64
}

// NewClient returns a client for the addresses, each a host:port. It needs at least one.
func NewClient(addrs ...string) *Client { return NewClientAs("", addrs...) }

// NewClientAs is [NewClient] for a caller that shows the secret of an API key.
func NewClientAs(secret string, addrs ...string) *Client {
	c := &Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}, addrs: addrs, secret: secret}
	config := inventoryclient.Config{HTTP: &http.Client{Transport: c.Transport}, APIKey: secret, Timeout: patience}
	for _, addr := range addrs {
		config.URLs = append(config.URLs, "http://"+addr)
	}
	c.Client = must.Get(inventoryclient.New(config))
	return c
}

// Close closes the idle connections.
func (c *Client) Close() { c.Transport.CloseIdleConnections() }

// A Request is one call.
type Request struct {
	Method, Path, Body string
	Key                string // the Idempotency-Key
	Addr               string // if set, it goes there and not to the client's next address
}

// Route returns the request for a route such as "POST /v1/orders".
func Route(route, body string) Request {
	method, path, _ := strings.Cut(route, " ")
	return Request{Method: method, Path: path, Body: body}
}

// An Answer is a response, read to its end.
type Answer struct {
	Status   int
	Code     string // of a problem
	Body     string
	Replayed bool
	Retries  int // that [Client.Do] made to get it

	retryAfter time.Duration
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
// response is lost or a 5xx. A POST without a key is given a new one.
func (c *Client) Do(ctx context.Context, req Request) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if req.Method == http.MethodPost && req.Key == "" {
		req.Key = rand.Text()
	}
	for retries := 0; ; retries++ {
		answer, err := c.Send(ctx, req)
		if err == nil && answer.Status < http.StatusInternalServerError {
			answer.Retries = retries
			return answer, nil
		} else if err == nil {
			err = fmt.Errorf("got %v", answer)
		}
		select {
		case <-time.After(max(answer.retryAfter, 50*time.Millisecond)):
		case <-ctx.Done():
			return Answer{}, fmt.Errorf("%s %s: %w (last attempt: %w)", req.Method, req.Path, ctx.Err(), err)
		}
	}
}

// Ask makes one attempt at a route such as "GET /readyz". It uses a connection of its
// own, because an idle one would not survive a restart of the server.
func Ask(ctx context.Context, addr, route, body string) (Answer, error) {
	c := NewClient(addr)
	c.Transport.DisableKeepAlives = true
	return c.Send(ctx, Route(route, body))
}

// Send makes exactly one attempt. Any response is an answer, even a 5xx.
func (c *Client) Send(ctx context.Context, req Request) (Answer, error) {
	addr := cmp.Or(req.Addr, c.addrs[c.turn.Add(1)%uint64(len(c.addrs))])
	r, err := http.NewRequestWithContext(ctx, req.Method, "http://"+addr+req.Path, strings.NewReader(req.Body))
	if err != nil {
		return Answer{}, err
	}
	if req.Method != http.MethodGet {
		r.Header.Set("Content-Type", "application/json")
	}
	if req.Key != "" {
		r.Header.Set("Idempotency-Key", req.Key)
		r.GetBody = nil // or net/http, seeing the key, would retry by itself, uncounted
	}
	if c.secret != "" {
		r.Header.Set("Authorization", "Bearer "+c.secret)
	}
	res, err := (&http.Client{Transport: c.Transport}).Do(r)
	if err != nil {
		return Answer{}, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return Answer{}, err
	}

	seconds, _ := strconv.Atoi(res.Header.Get("Retry-After")) // a load balancer's 502 has none
	answer := Answer{
		Status: res.StatusCode, Body: string(body),
		Replayed: res.Header.Get("Idempotent-Replayed") == "true", retryAfter: time.Duration(seconds) * time.Second,
	}
	var problem struct{ Code string }
	if res.Header.Get("Content-Type") == "application/problem+json" && json.Unmarshal(body, &problem) == nil {
		answer.Code = problem.Code
	}
	return answer, nil
}
