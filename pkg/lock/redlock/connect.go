package redlock

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/lockstock/lockstock/pkg/lock"
)

// newClient returns a client that neither retries nor hides why a server turned it away.
func newClient(opts redis.Options) *redis.Client {
	opts.MaxRetries, opts.DialerRetries = -1, 1
	opts.ContextTimeoutEnabled = true
	opts.DialTimeout, opts.ReadTimeout, opts.WriteTimeout = lock.CallTimeout, lock.CallTimeout, lock.CallTimeout
	opts.PoolSize, opts.MinIdleConns, opts.PipelinePoolSize = 1, 0, -1
	// Nothing here needs RESP3, whose push messages cost a check at every reply.
	opts.Protocol, opts.DisableIdentity = 2, true
	opts.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	if opts.OnConnect == nil {
		// A server that wants a password says so only to a short command. At a claim
		// it hangs up.
		opts.OnConnect = func(ctx context.Context, conn *redis.Conn) error { return conn.Ping(ctx).Err() }
	}
	if opts.TLSConfig != nil && opts.Dialer == nil {
		dial := redis.NewDialer(&opts)
		opts.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dial(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			if err := awaitAcceptance(conn); err != nil {
				_ = conn.Close() // the refusal is the error that matters
				return nil, err
			}
			return conn, nil
		}
	}
	return redis.NewClient(&opts)
}

// awaitAcceptance makes one round trip, whatever the reply. In TLS 1.3 a server refuses
// a client's certificate after the handshake. A write may then fail with a bare reset,
// and only a read tells why.
func awaitAcceptance(conn net.Conn) error {
	if err := conn.SetDeadline(time.Now().Add(lock.CallTimeout)); err != nil {
		return err
	}
	_, writeErr := io.WriteString(conn, "PING\r\n")
	_, readErr := bufio.NewReader(conn).ReadString('\n')
	return cmp.Or(readErr, writeErr, conn.SetDeadline(time.Time{}))
}
