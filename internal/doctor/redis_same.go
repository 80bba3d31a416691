package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// errNodeDown is the error of a look at two nodes. Each has a check of its own, which
// says why it cannot be reached.
var errNodeDown = errors.New("one of the two did not answer")

// RedisListedTwice returns the finding [RedisSameNode] if it shows in the addresses alone.
func RedisListedTwice(nodes []*redis.Options) error {
	for i, node := range nodes {
		for _, earlier := range nodes[:i] {
			if earlier.Addr == node.Addr {
				return sameNode(earlier, node).Err()
			}
		}
	}
	return nil
}

func sameNode(a, b *redis.Options) Finding {
	return Finding{
		RedisSameNode, fmt.Sprintf("redis at %s and %s", a.Addr, b.Addr),
		"One server is listed twice, and would vote twice. It could then grant a lock that too few of the others know of.",
		"List each server once in --lock-endpoints. Another name or database number does not make another node.",
	}
}

func sameNodeCheck(a, b *redis.Options, namespace string) Check {
	finding := sameNode(a, b)
	return Check{store: finding.Store, every: seldom, look: func(ctx context.Context, n *notes) (err error) {
		same := a.Addr == b.Addr
		if !same {
			same, err = shareSubscribers(ctx, a, b, namespace+":doctor:"+rand.Text())
		}
		switch {
		case same:
			n.findings = append(n.findings, finding)
		case errors.Is(err, errNodeDown):
			return err
		case err != nil:
			n.cannotTell(RedisSameNode, "The login may not use SUBSCRIBE or PUBSUB NUMSUB. Make sure that these are two servers.")
		}
		return nil
	}}
}

// shareSubscribers subscribes to a channel on a, and asks b whether anyone has. Subscribers
// belong to a server, whatever the database, and are not replicated. Comparing the run_id
// in INFO would do less: many logins may not see it, and a proxy may make it up.
func shareSubscribers(ctx context.Context, a, b *redis.Options, channel string) (bool, error) {
	first, second := dialRedis(*a), dialRedis(*b)
	defer first.Close()
	defer second.Close()
	if first.Ping(ctx).Err() != nil || second.Ping(ctx).Err() != nil {
		return false, errNodeDown
	}
	subscription := first.Subscribe(ctx, channel)
	defer subscription.Close()

	var subscribers map[string]int64
	_, err := subscription.Receive(ctx)
	if err == nil {
		subscribers, err = second.PubSubNumSub(ctx, channel).Result()
	}
	if err != nil && !redisRefuses(err) {
		return false, errNodeDown
	}
	return subscribers[channel] > 0, err
}
