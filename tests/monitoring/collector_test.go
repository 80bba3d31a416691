//go:build !short

package monitoring

import (
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	spans "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/lockstock/lockstock/tests/must"
)

// A collector receives OTLP on loopback, over HTTP and gRPC alike.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	url         string
	connections atomic.Int64

	mu    sync.Mutex
	spans []span
	bytes strings.Builder // all that it was sent
}

type span struct {
	*spans.Span
	service string
}

func newCollector(t *testing.T) *collector {
	c, overGRPC := new(collector), grpc.NewServer()
	otlp.RegisterTraceServiceServer(overGRPC, c)
	routes := http.NewServeMux()
	routes.Handle("POST /"+otlp.TraceService_ServiceDesc.ServiceName+"/", overGRPC)
	routes.HandleFunc("POST /v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		var request otlp.ExportTraceServiceRequest
		body, err := io.ReadAll(r.Body)
		must.Equal(t, "reading an export", cmp.Or(err, proto.Unmarshal(body, &request)), nil)
		c.keep(&request)
	})
	server := httptest.NewUnstartedServer(routes)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			c.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *collector) Export(_ context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.keep(request)
	return new(otlp.ExportTraceServiceResponse), nil
}

func (c *collector) keep(request *otlp.ExportTraceServiceRequest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes.Write(must.Get(proto.Marshal(request)))
	for _, resource := range request.GetResourceSpans() {
		service := valueOf(resource.GetResource().GetAttributes(), "service.name").GetStringValue()
		for _, scope := range resource.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.spans = append(c.spans, span{s, service})
			}
		}
	}
}

func valueOf(attributes []*common.KeyValue, key string) *common.AnyValue {
	for _, a := range attributes {
		if a.GetKey() == key {
			return a.GetValue()
		}
	}
	return nil
}

// under returns the descendants of a span, each before its own, and otherwise in order of time.
func (c *collector) under(traceID, spanID string) (descendants []span) {
	c.mu.Lock()
	children := slices.DeleteFunc(slices.Clone(c.spans), func(s span) bool {
		return hex.EncodeToString(s.GetTraceId()) != traceID || hex.EncodeToString(s.GetParentSpanId()) != spanID
	})
	c.mu.Unlock()
	slices.SortStableFunc(children, func(a, b span) int { return cmp.Compare(a.GetStartTimeUnixNano(), b.GetStartTimeUnixNano()) })
	for _, child := range children {
		descendants = append(append(descendants, child), c.under(traceID, hex.EncodeToString(child.GetSpanId()))...)
	}
	return descendants
}

func (c *collector) wantNone(t *testing.T, secrets ...string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range secrets {
		must.Omit(t, "what the collector got", c.bytes.String(), secret)
	}
}
