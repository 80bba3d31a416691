package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// dialRedis returns a client that tries once. It stays in database 0, because a Sentinel
// or a Cluster has no other, and would fail before it could say what it is.
func dialRedis(server redis.Options) *redis.Client {
	return redis.NewClient(&redis.Options{
		Network: server.Network, Addr: server.Addr, Username: server.Username, Password: server.Password, TLSConfig: server.TLSConfig,
		MaxRetries: -1, DialerRetries: 1, PoolSize: 1, ContextTimeoutEnabled: true, Protocol: 2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
}

// redisFacts are what a server says of itself, under its own names. Managed servers and
// ACLs often withhold CONFIG and sometimes INFO, and no ACL can withhold HELLO, so the
// same fact is taken from whichever has it.
type redisFacts map[string]string

func askRedis(ctx context.Context, client *redis.Client) (redisFacts, error) {
	// A replica that has lost its primary can refuse PING, and still answer the rest.
	if err := client.Ping(ctx).Err(); err != nil && !redis.IsMasterDownError(err) {
		return nil, err
	}
	pipe := client.Pipeline()
	hello, info := pipe.Do(ctx, "HELLO", 2), pipe.Info(ctx)
	memory, persistence := pipe.ConfigGet(ctx, "maxmemory*"), pipe.ConfigGet(ctx, "*append*")
	cmds, _ := pipe.Exec(ctx) // each has its own error
	for _, cmd := range cmds {
		if err := cmd.Err(); err != nil && !redisRefuses(err) {
			return nil, err
		}
	}

	facts := redisFacts{}
	facts.addHello(hello)
	for line := range strings.Lines(info.Val()) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		facts[name] = value
	}
	maps.Copy(facts, memory.Val())
	maps.Copy(facts, persistence.Val())
	return facts, nil
}

func (f redisFacts) addHello(hello *redis.Cmd) {
	fields, _ := hello.Slice() // none if it was refused
	for i := 0; i+1 < len(fields); i += 2 {
		f[fmt.Sprint(fields[i])] = fmt.Sprint(fields[i+1])
	}
}

func (f redisFacts) mode() string  { return cmp.Or(f["mode"], f["redis_mode"]) }
func (f redisFacts) replica() bool { return f["role"] != "" && f["role"] != "master" }

// redisRefuses reports whether the server lacks a command or keeps it from this login, as
// opposed to being unable to answer just now.
func redisRefuses(err error) bool {
	reply, ok := errors.AsType[redis.Error](err)
	return ok && (strings.HasPrefix(reply.Error(), "ERR") || strings.HasPrefix(reply.Error(), "NOPERM"))
}

// withoutArguments cuts an error short where Redis would quote a command that it does not
// know, which for AUTH means the password.
func withoutArguments(err error) error {
	if text, _, quotes := strings.Cut(fmt.Sprint(err), ", with args"); quotes {
		return errors.New(text)
	}
	return err
}
