package etcdlock

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/pause"
)

var errNoAnswer = errors.New("no answer")

// reconnect replaces gRPC's default, which backs off for up to two minutes.
var reconnect = grpc.WithConnectParams(grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: retryPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
	MinConnectTimeout: lock.CallTimeout,
})

// A member is one etcd server, with a client of its own.
type member struct {
	endpoint string

	mu     sync.Mutex
	client *clientv3.Client // set once, and so before any good answer
	err    error            // why there is no client yet
}

// An answer is how a member responded to a probe.
type answer struct {
	member *member
	term   uint64
	err    error
}

// run owns the member's client until ctx ends. Making one can fail for a while,
// if cfg has it check etcd's version.
func (m *member) run(ctx context.Context, cfg clientv3.Config) {
	cfg.Context, cfg.Endpoints, cfg.AutoSyncInterval = ctx, []string{m.endpoint}, 0
	cfg.DialTimeout = cmp.Or(cfg.DialTimeout, lock.CallTimeout)
	options := []grpc.DialOption{reconnect}
	if cfg.Username != "" && cfg.Password != "" && cfg.Token == "" {
		options = append(options, withLogin(cfg.Username, cfg.Password)...)
		cfg.Username, cfg.Password = "", ""
	}
	cfg.DialOptions = slices.Concat(options, cfg.DialOptions)
	if cfg.Logger == nil && cfg.LogConfig == nil {
		cfg.Logger = zap.NewNop()
	}
	for again := true; again; again = pause.For(ctx, time.Second) {
		client, err := clientv3.New(cfg)
		m.mu.Lock()
		m.client, m.err = client, err
		m.mu.Unlock()
		if err == nil {
			<-ctx.Done()
			_ = client.Close() // it reports only that ctx has ended
			return
		}
	}
}

// probe makes a linearizable read, which only a member with a quorum can answer.
func (m *member) probe(ctx context.Context, key string) answer {
	m.mu.Lock()
	client, err := m.client, m.err
	m.mu.Unlock()
	if client == nil {
		return answer{member: m, err: cmp.Or(err, errNoAnswer)}
	}
	// The bare call does not wait for a connection, and says why there is none.
	res, err := pb.NewKVClient(client.ActiveConnection()).Range(ctx, &pb.RangeRequest{Key: []byte(key)})
	return answer{member: m, term: res.GetHeader().GetRaftTerm(), err: err}
}
