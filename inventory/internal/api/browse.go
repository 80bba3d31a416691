package api

import (
	"context"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lockstock/lockstock/inventory/internal/store"
)

// browse serves a GET that the read replica may answer.
func browse[In, Out any](s *server, op huma.Operation, read func(context.Context, store.Browser, *In) (Out, error)) {
	op.Parameters = append(op.Parameters, &huma.Param{
		Name: "Cache-Control", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "With no-cache, the answer comes from the primary database, and never from a read replica that is a little behind.",
	})
	if s.Replica != nil {
		op.Middlewares = append(op.Middlewares, noteNoCache)
	}
	query(s, op, func(ctx context.Context, in *In) (out Out, err error) {
		onReplica := func(ctx context.Context, db store.Browser) error {
			out, err = read(ctx, db, in)
			return err
		}
		if s.Replica != nil && ctx.Value(noCache{}) == nil && s.Replica.Try(ctx, onReplica) {
			s.reads.replica.Inc()
			return out, nil
		}
		s.reads.primary.Inc()
		return read(ctx, s.Store, in)
	})
}

// noCache is a key in the context of a request that wants the present state.
type noCache struct{}

func noteNoCache(ctx huma.Context, next func(huma.Context)) {
	ctx.EachHeader(func(name, value string) {
		if name == "Cache-Control" && strings.Contains(strings.ToLower(value), "no-cache") {
			ctx = huma.WithValue(ctx, noCache{}, true)
		}
	})
	next(ctx)
}

// readCounters count the GETs of [browse], by who answered.
type readCounters struct{ primary, replica prometheus.Counter }

func measureReads(metrics prometheus.Registerer, replica *store.Replica) readCounters {
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "inventory_db_read_lag_seconds", Help: "How far behind the read replica may be, or 0 if there is none.",
	}, func() float64 {
		if replica == nil {
			return 0
		}
		return replica.Lag().Seconds()
	})
	reads := promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "inventory_db_reads_total", Help: "GETs that a read replica may answer, by the server that did.",
	}, []string{"server"})
	return readCounters{primary: reads.WithLabelValues("primary"), replica: reads.WithLabelValues("replica")}
}
