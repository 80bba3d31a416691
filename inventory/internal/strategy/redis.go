package strategy

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const redisTimeout = 2 * time.Second

// redisOptions reads --redis-url. Its error never quotes the URL, which can hold a password.
func redisOptions(address string) (*redis.Options, error) {
	opts, err := redis.ParseURL(address)
	// A stray / or # can turn the start of a password into the host, which is logged.
	if u, _ := url.Parse(address); err != nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("--redis-url is not of the form redis://user:password@host:6379/0, with the password percent-encoded")
	}
	// A script that was sent twice would count twice.
	opts.MaxRetries, opts.DialerRetries = -1, 1
	opts.ContextTimeoutEnabled = true
	opts.DialTimeout, opts.ReadTimeout, opts.WriteTimeout = redisTimeout, redisTimeout, redisTimeout
	opts.PoolSize = 8 // more than can be in use at once
	opts.Protocol, opts.DisableIdentity = 2, true
	opts.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	// A server that wants a password says so only to a short command. At a long one it hangs up.
	opts.OnConnect = func(ctx context.Context, conn *redis.Conn) error { return conn.Ping(ctx).Err() }
	return opts, nil
}
