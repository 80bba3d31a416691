// Package embedetcd runs a durable single-node etcd inside the process.
//
// It opens no network port. Clients reach it through a Unix socket in a directory
// that only this user can enter.
package embedetcd

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const startTimeout = time.Minute

// A Server is a running etcd.
type Server struct {
	etcd      *embed.Etcd
	owner     *flock.Flock
	socketDir string
}

// Start starts an etcd that keeps its data in dir, and waits until it is ready.
func Start(ctx context.Context, dir string) (*Server, error) { return StartAbove(ctx, dir, 0) }

// StartAbove is [Start] for an etcd whose every new write must have a revision above
// floor, as after its directory was restored from a backup. The raise is durable,
// and keeps all keys and leases. An etcd that has reached floor is left as it is.
func StartAbove(ctx context.Context, dir string, floor int64) (*Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// etcd itself would wait for ever on a directory that is in use.
	s := &Server{owner: flock.New(filepath.Join(dir, "owner"))}
	if free, err := s.owner.TryLock(); !free {
		return nil, errors.Join(fmt.Errorf("%s is in use by another process", dir), err)
	}
	if err := s.start(ctx, dir, floor); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the embedded etcd in %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, dir string, floor int64) (err error) {
	// Not in dir, because a socket's path has at most about 100 bytes.
	if s.socketDir, err = os.MkdirTemp("", "etcd"); err != nil {
		return err
	}
	// Only a running etcd knows its revision, for it first has to replay its log.
	if err := s.run(ctx, dir); err != nil || s.etcd.Server.KV().Rev() >= floor {
		return err
	}
	s.markCompacted(floor)
	s.etcd.Close()
	return s.run(ctx, dir)
}

// markCompacted records a compaction up to a revision that lies ahead. At its next
// start etcd carries that out, and counts on from there. etcdutl's --mark-compacted
// leaves the same record.
func (s *Server) markCompacted(revision int64) {
	store := s.etcd.Server.Backend()
	tx := store.BatchTx()
	tx.LockOutsideApply()
	mvcc.UnsafeSetScheduledCompact(tx, revision)
	tx.Unlock()
	store.ForceCommit()
}

// run starts etcd, and waits until it is ready.
func (s *Server) run(ctx context.Context, dir string) (err error) {
	cfg := embed.NewConfig()
	cfg.Dir = filepath.Join(dir, "etcd")
	cfg.ListenClientUrls, cfg.ListenPeerUrls = []url.URL{s.socket()}, nil
	cfg.EnableGRPCGateway = false
	cfg.AutoCompactionMode, cfg.AutoCompactionRetention = embed.CompactorModePeriodic, "1m"
	// With no peers to wait for, ticks can be short, which lowers the least TTL to 1 s.
	cfg.TickMs, cfg.ElectionMs = 50, 250
	cfg.ZapLoggerBuilder = embed.NewZapLoggerBuilder(logger())
	if s.etcd, err = embed.StartEtcd(cfg); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	select {
	case <-s.etcd.Server.ReadyNotify():
		return nil
	case <-ctx.Done():
		s.etcd.Server.Stop() // or Close would wait for it to be ready
		return ctx.Err()
	}
}

// logger shows only what stops etcd. Its other troubles reach clients as errors.
func logger() *zap.Logger {
	encoder := zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), zap.DPanicLevel))
}

func (s *Server) socket() url.URL {
	return url.URL{Scheme: "unix", Path: filepath.Join(s.socketDir, "socket")}
}

// Endpoint returns the URL that clients connect to.
func (s *Server) Endpoint() string { return "unix://" + s.socket().Path }

// Close stops the server. Its data stays.
func (s *Server) Close() error {
	if s.etcd != nil {
		s.etcd.Close()
	}
	return errors.Join(os.RemoveAll(s.socketDir), s.owner.Close())
}
