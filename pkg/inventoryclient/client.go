// Package inventoryclient calls Lockstock's inventory service.
//
// Every change is sent under an idempotency key, and is sent again under the same
// key, to the next replica, until the answer is not a 5xx. So one call applies its
// change at most once. To keep that across a restart of your own program, give the
// call a key that you can make again, with [WithKey].
//
// Tell errors apart with [errors.Is]. After [ErrOutcomeUnknown], the change may have
// been applied: call again with the key in [UnsettledError].
package inventoryclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/lockstock/lockstock/pkg/pause"
)

const maxAnswerBytes = 64 << 20

// Config says where the service is, and how long to keep trying.
type Config struct {
	URLs []string     // of a load balancer, or of each replica
	HTTP *http.Client // for TLS or tracing; the default is [http.DefaultClient]

	// APIKey is the secret of a key, if the service has keys.
	APIKey string

	// AttemptTimeout bounds one attempt. Keep it above the service's request
	// timeout. The default is 15 s.
	AttemptTimeout time.Duration

	// Timeout bounds a call with all of its attempts. The default is a minute.
	Timeout time.Duration
}

// A Client is safe for concurrent use.
type Client struct {
	cfg   Config
	fresh bool
	turn  atomic.Uint64
}

// New returns a client. It does not connect.
func New(cfg Config) (*Client, error) {
	if len(cfg.URLs) == 0 {
		return nil, errors.New("inventoryclient: no URL given")
	}
	for i, text := range cfg.URLs {
		if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" {
			return nil, fmt.Errorf("inventoryclient: URL number %d is not of the form http://host:port", i+1)
		}
	}
	if strings.ContainsFunc(cfg.APIKey, unicode.IsControl) {
		return nil, errors.New("inventoryclient: the API key has a control character, such as a line break")
	}
	// Following a redirect turns a POST into a GET, whose answer would pass for success.
	direct := *cmp.Or(cfg.HTTP, http.DefaultClient)
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	cfg.HTTP = &direct
	cfg.AttemptTimeout, cfg.Timeout = cmp.Or(cfg.AttemptTimeout, 15*time.Second), cmp.Or(cfg.Timeout, time.Minute)
	return &Client{cfg: cfg}, nil
}

// Fresh returns a client whose reads see every change that was answered before they began. Other
// reads may come from a database replica that is a little behind, if the service has one. It
// shares c's connections, and is cheap enough to make for one call.
func (c *Client) Fresh() *Client {
	fresh := &Client{cfg: c.cfg, fresh: true}
	fresh.turn.Store(c.turn.Add(1))
	return fresh
}

// An Option adjusts one change.
type Option func(*request)

// WithKey sends a change under this idempotency key, in place of a new one. The
// service remembers its answer, a refusal included, for at least 24 hours.
func WithKey(key string) Option { return func(r *request) { r.key = key } }

type request struct {
	method, path, key string
	body              []byte

	// wait is how long the service may keep the first attempt waiting. A retry does not wait, so
	// that it fits in the time that is left, and passes a proxy that cut the first one off.
	wait time.Duration

	// turn, if set, chooses the replica to try first, and is left at the one that answered.
	turn *uint64
}

func path(parts ...string) string {
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return "/v1/" + strings.Join(parts, "/")
}

func get[T any](ctx context.Context, c *Client, path string) (*T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, path: path})
}

func change[T, Body any](ctx context.Context, c *Client, method, path string, body Body, opts []Option) (*T, error) {
	req := request{method: method, path: path}
	for _, opt := range opts {
		opt(&req)
	}
	req.key = cmp.Or(req.key, rand.Text())
	if strings.ContainsFunc(req.key, unicode.IsControl) {
		return nil, fmt.Errorf("%w: the idempotency key %q has a control character", ErrInvalid, req.key)
	}
	var err error
	if req.body, err = json.Marshal(body); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return call[T](ctx, c, req)
}

func post[T, Body any](ctx context.Context, c *Client, path string, body Body, opts []Option) (*T, error) {
	return change[T](ctx, c, http.MethodPost, path, body, opts)
}

func call[T any](ctx context.Context, c *Client, req request) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Timeout+req.wait)
	defer cancel()
	failure := &UnsettledError{Key: req.key}
	if req.turn == nil {
		req.turn = new(c.turn.Add(1))
	}
	for n := 0; ctx.Err() == nil; n++ {
		body, err := c.attempt(ctx, c.cfg.URLs[*req.turn%uint64(len(c.cfg.URLs))], req)
		if err == nil {
			out := new(T)
			if err = json.Unmarshal(body, out); err == nil {
				return out, nil
			}
		}
		answer, answered := errors.AsType[*Error](err)
		if answered && answer.final() {
			if failure.MayHaveApplied && !answer.coversEarlierAttempts() {
				failure.Last, failure.Stopped = answer, errTurnedAway
				return nil, failure
			}
			return nil, answer
		}
		failure.Last = err
		failure.MayHaveApplied = failure.MayHaveApplied || req.key != "" && !harmless(err)
		*req.turn++
		req.wait = 0

		delay := min(20*time.Millisecond<<min(n, 10), time.Second)
		if answered {
			delay = max(delay, answer.retryAfter)
		}
		pause.For(ctx, delay+mathrand.N(delay/2)) // so that a crowd does not return together
	}
	failure.Stopped = ctx.Err()
	return nil, failure
}

// harmless reports whether an attempt that failed certainly applied nothing.
func harmless(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial" || errors.Is(err, ErrBusy) || errors.Is(err, ErrUnavailable)
}

var quoteKey = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (c *Client) attempt(ctx context.Context, base string, req request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.AttemptTimeout+req.wait)
	defer cancel()
	if req.wait > 0 {
		req.path += fmt.Sprint("&wait_ms=", req.wait.Milliseconds())
	}
	r, err := http.NewRequestWithContext(ctx, req.method, strings.TrimSuffix(base, "/")+req.path, bytes.NewReader(req.body))
	if err != nil {
		return nil, err
	}
	if c.cfg.APIKey != "" {
		r.Header.Set("Authorization", "Bearer "+c.cfg.APIKey)
	}
	if c.fresh && req.method == http.MethodGet {
		r.Header.Set("Cache-Control", "no-cache")
	}
	if req.key != "" {
		r.GetBody = nil // or net/http would retry by itself, and hide an attempt that may have applied
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("Idempotency-Key", `"`+quoteKey.Replace(req.key)+`"`)
	}
	res, err := c.cfg.HTTP.Do(r)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxAnswerBytes))
	if err != nil || res.StatusCode < http.StatusMultipleChoices {
		return body, err
	}

	answer := &Error{Detail: http.StatusText(res.StatusCode), body: body}
	if to := res.Header.Get("Location"); to != "" {
		answer.Detail = fmt.Sprintf("redirected to %q; give the client that URL", to)
	}
	_ = json.Unmarshal(body, answer)                          // a load balancer's own errors are not JSON
	seconds, _ := strconv.Atoi(res.Header.Get("Retry-After")) // and do not have this
	answer.Status, answer.retryAfter = res.StatusCode, time.Duration(seconds)*time.Second
	return nil, answer
}
