//go:build !short

package monitoring

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

const (
	apiKey, idempotencyKey = "the-secret-of-the-shop", "the-key-of-basket-"
	callersSpan            = "00f067aa0ba902b7"

	newKettles = `{"id": "kettle", "name": "Kettle", "stock": 100}`
	oneKettle  = `{"items": [{"product_id": "kettle", "quantity": 1}]}`
)

// A traced service keeps its spans until it is stopped, unless its variables say otherwise.
type traced struct {
	*cluster.Process
	t *testing.T
}

func startTraced(t *testing.T, c *cluster.Cluster, endpoint string, variables []string, name string, flags ...string) traced {
	t.Helper()
	var env []string
	for _, inherited := range os.Environ() { // which could name the developer's own collector
		if key, _, _ := strings.Cut(inherited, "="); strings.HasPrefix(key, "OTEL_") {
			env = append(env, key+"=")
		}
	}
	addr := must.Get(c.ReserveAddr())
	p, err := c.Prepare(cluster.Command{
		Addr: addr,
		Argv: append([]string{name, "serve", "--listen", addr, "--shutdown-delay=0", "--api-keys", "shop " + apiKey + " admin"}, flags...),
		Env:  slices.Concat(env, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint, "OTEL_BSP_SCHEDULE_DELAY=600000"}, variables),
		Probe: func(ctx context.Context) error {
			answer, err := shop.Ask(ctx, addr, "GET /readyz", "")
			if err != nil {
				return err
			}
			return answer.Decode(http.StatusOK, new(struct{}))
		},
	})
	must.OK(t, err)
	must.OK(t, p.Start(t.Context()))
	return traced{p, t}
}

// call makes a request in a new trace. Any goroutine can make it.
func (s traced) call(status int, route, body string) (traceID, answer string) {
	s.t.Helper()
	traceID = hex.EncodeToString([]byte(rand.Text()[:16]))
	method, path, _ := strings.Cut(route, " ")
	req := must.Get(http.NewRequestWithContext(s.t.Context(), method, "http://"+s.Addr+path, strings.NewReader(body)))
	req.Close, req.Header = true, http.Header{
		"Content-Type": {"application/json"}, "Authorization": {"Bearer " + apiKey}, "Idempotency-Key": {idempotencyKey + traceID},
		"Traceparent": {"00-" + traceID + "-" + callersSpan + "-01"}, "Tracestate": {"shop=1"},
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Error(err)
		return traceID, ""
	}
	defer res.Body.Close()
	answer = string(must.Get(io.ReadAll(res.Body)))
	must.Equal(s.t, route+" "+answer, res.StatusCode, status)
	return traceID, answer
}

func (s traced) awaitMetric(line string) {
	s.t.Helper()
	must.Await(s.t, line, func() bool {
		return strings.Contains(must.Get(shop.Ask(s.t.Context(), s.Addr, "GET /metrics", "")).Body, "\n"+line+"\n")
	})
}

// stop returns the log, which must be JSON throughout.
func (s traced) stop() (log string) {
	s.t.Helper()
	status, err := s.Stop(s.t.Context())
	must.OK(s.t, err)
	must.Equal(s.t, "the exit status", status, 0)
	log = must.Get(s.Log())
	for line := range strings.Lines(log) {
		must.Equal(s.t, "it is JSON: "+line, json.Valid([]byte(line)), true)
	}
	return log
}

// wantTrace returns the spans under the caller's, which must have the names.
func (c *collector) wantTrace(t *testing.T, traceID string, names ...string) []span {
	t.Helper()
	var got []string
	all := c.under(traceID, callersSpan)
	for _, s := range all {
		got = append(got, s.GetName())
		must.Equal(t, "the tracestate of "+s.GetName(), s.GetTraceState(), "shop=1")
	}
	if !slices.Equal(got, names) {
		t.Fatalf("got the spans %q, want %q", got, names)
	}
	return all
}

func (s span) wantDuring(t *testing.T, moment time.Time) {
	t.Helper()
	if at := uint64(moment.UnixNano()); at < s.GetStartTimeUnixNano() || at > s.GetEndTimeUnixNano() {
		t.Errorf("%v does not span the time %d", s, at)
	}
}

func wantLogged(t *testing.T, log, message, traceID string) {
	t.Helper()
	if !slices.ContainsFunc(strings.Split(log, "\n"), func(line string) bool {
		return must.HasAll(line, `"msg":"`+message+`"`, `"trace_id":"`+traceID+`"`)
	}) {
		t.Errorf("no line %q has the trace %s in:\n%s", message, traceID, log)
	}
}

func TestEachOrderOfABatchShowsItsWaitsAndItsCommit(t *testing.T) {
	t.Parallel()
	collector, c := newCollector(t), cluster.ForTest(t)
	redis := must.Get(c.Redis(t.Context(), 1))[0].Addr
	inventory := startTraced(t, c, collector.url, nil, "inventory", append(stack.LockFlags("redis", redis), "--request-timeout=1m")...)
	inventory.call(http.StatusCreated, "POST /v1/products", newKettles)

	locker := must.CloseLater(t, must.Get(stack.OpenLocker("redis", time.Minute, redis)))
	stocktake, err := locker.Acquire(t.Context(), "product/kettle")
	must.OK(t, err)
	var buyers sync.WaitGroup
	orders := make([]string, 3)
	for i := range orders {
		buyers.Go(func() { orders[i], _ = inventory.call(http.StatusCreated, "POST /v1/orders", oneKettle) })
	}
	inventory.awaitMetric("inventory_queue_depth 3")
	must.Await(t, "the batch to stand in line", func() bool {
		return len(must.Get(locker.List(t.Context(), "product/kettle"))[0].Waiters) > 0
	})
	blocked := time.Now()
	must.OK(t, stocktake.Release(t.Context()))
	buyers.Wait()

	log := inventory.stop()
	for _, order := range orders {
		spans := collector.wantTrace(t, order, "POST /v1/orders", "queue wait", "lock wait", "load", "commit")
		must.Equal(t, "the service", spans[0].service, "inventory")
		must.Equal(t, "the status", valueOf(spans[0].GetAttributes(), "http.response.status_code").GetIntValue(), http.StatusCreated)
		spans[2].wantDuring(t, blocked)
		must.Equal(t, "the size of the batch", valueOf(spans[4].GetAttributes(), "lockstock.batch.size").GetIntValue(), 3)
		wantLogged(t, log, "request", order)
	}
	collector.wantNone(t, apiKey, idempotencyKey, "/readyz", "/metrics")
}

func TestAnOrdersTraceFollowsItToTheQueuesWorker(t *testing.T) {
	t.Parallel()
	collector, c := newCollector(t), cluster.ForTest(t)
	plan := stack.Plan{Strategy: "queue", RedisAddr: must.Get(c.Redis(t.Context(), 1))[0].Addr, Flags: []string{"--data-dir", must.Get(c.TempDir())}}
	worker := startTraced(t, c, collector.url, []string{"OTEL_SERVICE_NAME=worker"}, "inventory", plan.ServeFlags()...)
	worker.call(http.StatusCreated, "POST /v1/products", newKettles) // so it has been elected
	sender := startTraced(t, c, collector.url, []string{"OTEL_SERVICE_NAME=sender"}, "inventory", plan.ServeFlags()...)
	order, _ := sender.call(http.StatusCreated, "POST /v1/orders", oneKettle)
	sender.stop()
	worker.stop()

	spans := collector.wantTrace(t, order, "POST /v1/orders", "send to worker", "run as worker", "queue wait", "lock wait", "load", "commit")
	must.Equal(t, "who sent it", spans[1].service, "sender")
	must.Equal(t, "who committed it", spans[6].service, "worker")
}

func TestAnAcquireShowsItsWaitAndNoSpanHasTheLeasesID(t *testing.T) {
	t.Parallel()
	collector := newCollector(t)
	lockd := startTraced(t, cluster.ForTest(t), collector.url, []string{"OTEL_EXPORTER_OTLP_PROTOCOL=grpc"}, "lockd")
	type lease struct {
		ID    string
		Fence int64
	}
	acquire := func() (traceID string, l lease) {
		traceID, answer := lockd.call(http.StatusCreated, "POST /v1/leases", `{"names": ["report"], "wait_ms": 60000, "ttl_ms": 600000}`)
		must.Equal(t, "decoding a lease", json.Unmarshal([]byte(answer), &l), nil)
		return traceID, l
	}
	_, first := acquire()
	var waiter sync.WaitGroup
	var waited string
	var second lease
	waiter.Go(func() { waited, second = acquire() })
	lockd.awaitMetric("lockd_waiters 1")
	blocked := time.Now()
	renewed, _ := lockd.call(http.StatusOK, "POST /v1/leases/"+first.ID+"/renew", "")
	released, _ := lockd.call(http.StatusNoContent, "DELETE /v1/leases/"+first.ID, "")
	waiter.Wait()
	lockd.call(http.StatusGone, "DELETE /v1/leases/"+first.ID, "")
	lockd.call(http.StatusMethodNotAllowed, "GET /v1/leases/"+second.ID, "")
	lockd.call(http.StatusNotFound, "POST /v1/leases/"+second.ID+"/misspelt", "")

	log := lockd.stop()
	wait := collector.wantTrace(t, waited, "POST /v1/leases", "lock wait")[1]
	wait.wantDuring(t, blocked)
	must.Equal(t, "the service", wait.service, "lockd")
	must.Equal(t, "the fence", valueOf(wait.GetAttributes(), "lockstock.lock.fence").GetIntValue(), second.Fence)
	must.Contain(t, "the names", valueOf(wait.GetAttributes(), "lockstock.lock.names").String(), "report")
	collector.wantTrace(t, renewed, "POST /v1/leases/:id/renew")
	collector.wantTrace(t, released, "DELETE /v1/leases/:id")
	collector.wantNone(t, first.ID, second.ID, apiKey)
	wantLogged(t, log, "lease granted", waited)
	wantLogged(t, log, "lease released", released)
}

// The collector never answers, and an export has no time limit. So whatever waited for one would never end.
func TestASilentCollectorHoldsUpNoOrderAndNoShutdown(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			silent := must.CloseLater(t, must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")))
			inventory := startTraced(t, cluster.ForTest(t), fmt.Sprint("http://", silent.Addr()), []string{
				"OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol, "OTEL_BSP_MAX_QUEUE_SIZE=2", "OTEL_BSP_EXPORT_TIMEOUT=0", "OTEL_EXPORTER_OTLP_TIMEOUT=0",
			}, "inventory")
			inventory.call(http.StatusCreated, "POST /v1/products", newKettles)
			for range 5 {
				inventory.call(http.StatusCreated, "POST /v1/orders", oneKettle)
			}
			must.Contain(t, "the log", inventory.stop(), "the last spans were not exported")
		})
	}
}

func TestTracesThatAreOffOpenNoConnection(t *testing.T) {
	t.Parallel()
	for variable, says := range map[string][]string{
		"OTEL_SDK_DISABLED=true":                nil,
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/json": {"traces are off", "OTEL_EXPORTER_OTLP_PROTOCOL is not one of http/protobuf, grpc", `"variables":["OTEL_LOGS_EXPORTER"]`},
	} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			collector := newCollector(t)
			lockd := startTraced(t, cluster.ForTest(t), collector.url, []string{variable, "OTEL_LOGS_EXPORTER=otlp"}, "lockd", "--lock-backend=memory")
			lockd.call(http.StatusCreated, "POST /v1/leases", `{"names": ["report"]}`)
			log := lockd.stop()
			must.Contain(t, "the log", log, says...)
			must.Omit(t, "the log", log, "trace_id")
			must.Equal(t, "connections to the collector", collector.connections.Load(), 0)
		})
	}
}
