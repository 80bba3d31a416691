//go:build !short

package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

var sqlServers cluster.SharedSQL

func TestMain(m *testing.M) { cluster.Main(m, sqlServers.Join) }

// onSQL returns a plan that has no lock store.
func onSQL(t *testing.T, flavor cluster.Flavor) stack.Plan {
	t.Helper()
	return stack.Plan{SQL: sqlServers.Server(t, flavor), Strategy: "conditional"}
}

// token is the password, the path and the query of every receiver's URL.
const token = "hunter2"

// Besides a status, a receiver can answer with this, which keeps the request until its sender leaves.
const silence = 0

type event struct {
	ID, Type, Subject string
	Data              json.RawMessage
}

type message struct {
	ID       string
	Events   []event
	Accepted bool
}

// A receiver is an endpoint. A message that it cannot verify fails the test.
type receiver struct {
	origin, url, secret string
	answer              atomic.Int32

	mu       sync.Mutex
	messages []message // in order of arrival
}

func newSecret() string { return "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text())) }

func newReceiver(t *testing.T, answer int32) *receiver {
	r := &receiver{secret: newSecret()}
	r.answer.Store(answer)
	verifier := must.Get(standardwebhooks.NewWebhook(r.secret))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // the sender was killed
		}
		m := message{ID: req.Header.Get(standardwebhooks.HeaderWebhookID)}
		if err := errors.Join(verifier.Verify(body, req.Header), json.Unmarshal(body, &m)); err != nil || len(m.Events) == 0 {
			t.Errorf("a bad message: %v\n%s", err, body)
		}
		status := r.record(m)
		if status == silence {
			<-req.Context().Done()
			return
		}
		http.Error(w, req.RequestURI, status)
	}))
	t.Cleanup(server.Close)
	r.origin = server.URL
	r.url = fmt.Sprintf("http://shop:%[1]s@%[2]s/%[1]s?token=%[1]s", token, server.Listener.Addr())
	return r
}

func (r *receiver) record(m message) (status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	status = int(r.answer.Load())
	m.Accepted = status == http.StatusOK
	r.messages = append(r.messages, m)
	return status
}

func (r *receiver) received() []message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.messages)
}

func (r *receiver) awaitMessages(t *testing.T, n int) {
	t.Helper()
	must.Await(t, fmt.Sprint(n, " messages"), func() bool { return len(r.received()) >= n })
}

// accepted returns the events as a receiver should keep them: it passes over a message whose id it knows.
func (r *receiver) accepted() (events []event) {
	seen := map[string]bool{}
	for _, m := range r.received() {
		if m.Accepted && !seen[m.ID] {
			seen[m.ID], events = true, append(events, m.Events...)
		}
	}
	return events
}

// awaitEvents waits for the last of the events, and checks that exactly those came, in order.
func (r *receiver) awaitEvents(t *testing.T, want []event) {
	t.Helper()
	last := want[len(want)-1].ID
	must.Await(t, "the event "+last, func() bool { return slices.ContainsFunc(r.accepted(), func(e event) bool { return e.ID == last }) })
	must.Match(t, "the events received", r.accepted(), want)
}

func (r *receiver) flags() []string {
	return []string{"--webhook-url", r.url, "--webhook-secret", r.secret}
}

// A deployment has a product, so its feed has an event.
type deployment struct {
	*stack.Stack
	t *testing.T
}

func deploy(t *testing.T, p stack.Plan) deployment {
	t.Helper()
	d := deployment{stack.ForTest(t, p), t}
	must.OK(t, d.Client.CreateProduct(t.Context(), "kettle", 1_000_000))
	return d
}

// addReplica starts another replica, with flags of its own.
func (d deployment) addReplica(flags ...string) *cluster.Process {
	d.t.Helper()
	plan := d.Plan
	plan.Flags = flags
	replicas, err := cluster.ForTest(d.t).Inventory(d.t.Context(), 1, append(plan.ServeFlags(), "--data-dir", d.Dir)...)
	must.OK(d.t, err)
	return replicas[0]
}

func stop(t *testing.T, replica *cluster.Process) {
	t.Helper()
	code, err := replica.Stop(t.Context())
	must.OK(t, err)
	must.Equal(t, "the exit status", code, 0)
}

func (d deployment) sell(orders int) {
	d.t.Helper()
	must.OK(d.t, shop.Crowd(d.t.Context(), 16, shop.Buyers(orders, shop.One("kettle")), func(ctx context.Context, items []shop.Item) error {
		answer, err := d.Client.Buy(ctx, rand.Text(), items...)
		if err != nil {
			return err
		}
		return answer.Decode(http.StatusCreated, &struct{}{})
	}))
}

func get(t *testing.T, addr, path string) shop.Answer {
	t.Helper()
	answer, err := shop.Ask(t.Context(), addr, "GET "+path, "")
	must.OK(t, err)
	return answer
}

// feed returns the events that are kept, which in these tests are fewer than a page.
func (d deployment) feed(query string) []event {
	d.t.Helper()
	var page struct{ Events []event }
	must.OK(d.t, get(d.t, d.Addrs[0], "/v1/events?limit=1000&"+query).Decode(http.StatusOK, &page))
	return page.Events
}

type status struct {
	Name, Origin, Cursor string
	Active               bool
	Failures, Gaps       int
	LagEvents            int     `json:"lag_events"`
	LagSeconds           float64 `json:"lag_seconds"`
	LastError            string  `json:"last_error"`
	MissedEvents         int     `json:"missed_events"`
}

// awaitStatus returns what a replica says of a receiver, once that meets a condition.
func (r *receiver) awaitStatus(t *testing.T, replica *cluster.Process, ready func(status) bool) (found status) {
	t.Helper()
	must.Eventually(t, func() error {
		var list struct{ Webhooks []status }
		answer := get(t, replica.Addr, "/v1/webhooks")
		must.OK(t, answer.Decode(http.StatusOK, &list))
		i := slices.IndexFunc(list.Webhooks, func(s status) bool { return s.Origin == r.origin && ready(s) })
		if i < 0 {
			return fmt.Errorf("gave up waiting for a status of %s in %s", r.origin, answer.Body)
		}
		found = list.Webhooks[i]
		return nil
	})
	return found
}

func caughtUp(s status) bool { return s.LagEvents == 0 && s.Failures == 0 }

// awaitMetric waits until a replica exports a series with a value above zero.
func awaitMetric(t *testing.T, replica *cluster.Process, series string) {
	t.Helper()
	must.Await(t, series, func() bool {
		_, value, found := strings.Cut(get(t, replica.Addr, "/metrics").Body, "\n"+series+" ")
		return found && !strings.HasPrefix(value, "0\n")
	})
}
