package load

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	attemptTimeout = 15 * time.Second // above the service's request timeout
	connectTimeout = 3 * time.Second
	maxAnswerBytes = 1 << 20

	buyerPrefix = "load-" // of a user's id, which tells the sale's orders from anyone else's
)

// A lane carries one buyer at a time, on a connection of its own. It often shares
// cores with the servers, so it uses fasthttp and reuses every buffer.
type lane struct {
	plan    *Plan
	server  int // an index of plan.Servers
	client  *fasthttp.HostClient
	request fasthttp.Request
	answer  fasthttp.Response
	key     [32]byte
	body    []byte
}

func newLane(plan *Plan, n int) *lane {
	l := &lane{plan: plan}
	l.request.Header.SetMethod(http.MethodPost)
	l.request.Header.SetContentType("application/json")
	if plan.APIKey != "" {
		l.request.Header.Set("Authorization", "Bearer "+plan.APIKey)
	}
	l.turnTo(n)
	return l
}

func (l *lane) url(path string) string {
	return strings.TrimSuffix(l.plan.Servers[l.server], "/") + path
}

func (l *lane) turnTo(server int) {
	l.server = server % len(l.plan.Servers)
	l.request.SetRequestURI(l.url("/v1/orders"))
	uri := l.request.URI()
	secure := string(uri.Scheme()) == "https"
	l.client = &fasthttp.HostClient{
		Addr: fasthttp.AddMissingPort(string(uri.Host()), secure), IsTLS: secure, TLSConfig: l.plan.TLS,
		Name: "inventory-load", DialDualStack: true, MaxResponseBodySize: maxAnswerBytes,
		MaxIdemponentCallAttempts: 1, // every retry is ours, and is counted
	}
}

// connect opens the connection. If that fails, the first buyer will find out why.
func (l *lane) connect() {
	var probe fasthttp.Request
	probe.SetRequestURI(l.url("/healthz"))
	_ = l.client.DoTimeout(&probe, &l.answer, connectTimeout)
}

func (l *lane) close() { l.client.CloseIdleConnections() }

// A result is how one buyer fared. It was sold a unit unless it is refused or has a failure.
type result struct {
	refused, unsent bool
	failure         string
	retries         int64
}

// buy orders one unit. Until it has a final answer or the deadline would pass, it
// tries again under the same key, on the next server.
func (l *lane) buy(ctx context.Context, product string, deadline time.Time) (r result) {
	if time.Until(deadline) < l.plan.Patience/2 { // or its timeout would be blamed on the server
		return result{unsent: true, failure: "never sent, because --concurrency buyers were waiting already"}
	}
	l.compose(product)
	for ; ; r.retries++ {
		delay := min(20*time.Millisecond<<min(r.retries, 10), time.Second)
		err := l.client.DoTimeout(&l.request, &l.answer, min(time.Until(deadline), attemptTimeout))
		switch status := l.answer.StatusCode(); {
		case err != nil:
			r.failure = describe(err)
		case status == http.StatusCreated:
			return result{retries: r.retries}
		case status == http.StatusConflict && bytes.Contains(l.answer.Body(), []byte(`"sold_out"`)):
			return result{refused: true, retries: r.retries}
		case status < http.StatusInternalServerError && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
			return result{failure: l.problem(), retries: r.retries}
		default:
			seconds, _ := strconv.Atoi(string(l.answer.Header.Peek("Retry-After"))) // a proxy may send none
			r.failure, delay = l.problem(), max(delay, time.Duration(seconds)*time.Second)
		}
		delay += rand.N(delay / 2) // so that a crowd does not return together
		if delay >= time.Until(deadline) || !pause.For(ctx, delay) {
			return r
		}
		if len(l.plan.Servers) > 1 {
			l.close()
			l.turnTo(l.server + 1)
		}
	}
}

// compose makes the next order. Its key and user are random, as a shop's are: ones
// that rose in order would flatter the database's indexes.
func (l *lane) compose(product string) {
	var random [16]byte
	binary.LittleEndian.PutUint64(random[:], rand.Uint64())
	binary.LittleEndian.PutUint64(random[8:], rand.Uint64())
	hex.Encode(l.key[:], random[:])
	l.request.Header.SetBytesV("Idempotency-Key", l.key[:])

	l.body = append(append(l.body[:0], `{"user_id":"`+buyerPrefix...), l.key[:8]...)
	l.body = append(append(l.body, `","items":[{"product_id":"`...), product...)
	l.body = append(l.body, `","quantity":1}]}`...)
	l.request.SetBodyRaw(l.body)
}

// problem names the last answer by its status and code.
func (l *lane) problem() string {
	var details struct{ Code string }
	_ = json.Unmarshal(l.answer.Body(), &details) // a proxy's own errors are not JSON
	return strings.TrimSpace(fmt.Sprintf("%d %.40s", l.answer.StatusCode(), details.Code))
}

// describe leaves out the addresses, so that like failures are counted together.
func describe(err error) string {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Sprintf("%.100s", err)
}
