package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
)

const leastRedis = "6.2" // every Valkey says 7.2 or more

// RedisLocks returns the checks of the nodes that keep a namespace's locks.
func RedisLocks(nodes []*redis.Options, namespace string) []Check {
	var servers, pairs []Check
	listed := map[string]bool{}
	for i, node := range nodes {
		if !listed[node.Addr] {
			servers = append(servers, redisCheck(node, (*notes).lockNode))
		}
		listed[node.Addr] = true
		for _, earlier := range nodes[:i] {
			pairs = append(pairs, sameNodeCheck(earlier, node, namespace))
		}
	}
	return append(servers, pairs...)
}

// RedisFront returns the check of the Redis that stands in front of the inventory's
// engine. No promise rests on what that keeps, so it may evict, forget and fail over.
// It only has to work.
func RedisFront(server *redis.Options) Check {
	return redisCheck(server, func(n *notes, facts redisFacts) {
		if facts.replica() {
			n.find(UnsupportedStore,
				"The Redis at --redis-url is a replica, and the strategies queue and preload have to write to it.",
				"Give --redis-url the address of the primary.")
		}
	})
}

func redisStore(server *redis.Options) string { return "redis at " + server.Addr }

// redisCheck has judge look at a server that is of a kind that can work.
func redisCheck(server *redis.Options, judge func(*notes, redisFacts)) Check {
	return Check{store: redisStore(server), every: often, look: func(ctx context.Context, n *notes) error {
		client := dialRedis(*server)
		defer client.Close()
		facts, err := askRedis(ctx, client)
		if err != nil {
			return withoutArguments(err)
		}
		if n.redisMode(facts.mode()); n.findings != nil {
			return nil
		}
		n.wantVersion("Redis", cmp.Or(facts["redis_version"], facts["version"]), leastRedis)
		judge(n, facts)
		return withoutArguments(n.tryRedis(ctx, client, server.DB))
	}}
}

// UnsupportedRedis returns a finding if conn leads to a Sentinel or a node of a Cluster.
// It is for explaining failures, so a server that does not say is taken to be neither.
func UnsupportedRedis(ctx context.Context, conn *redis.Conn, server *redis.Options) *Finding {
	facts, n := redisFacts{}, notes{store: redisStore(server)}
	facts.addHello(conn.Do(ctx, "HELLO", 2))
	if n.redisMode(facts.mode()); n.findings == nil {
		return nil
	}
	return &n.findings[0]
}

func (n *notes) redisMode(mode string) {
	const cure = "Use plain Redis servers: for locks, one node or three independent ones. If you cannot run those, keep the locks in etcd."
	switch mode {
	case "sentinel":
		n.find(UnsupportedStore,
			"This is a Redis Sentinel, which stores no data. Lockstock does not follow it to its primary, because a fail-over can lose a lease and grant the lock twice.", cure)
	case "cluster":
		n.find(UnsupportedStore,
			"This is a node of a Redis Cluster. Lockstock's scripts use keys from many hash slots, which a cluster spreads over its nodes, so calls fail.", cure)
	}
}

// tryRedis tries what Lockstock cannot do without. The hash is that of no script, so
// nothing runs and nothing is cached.
func (n *notes) tryRedis(ctx context.Context, client *redis.Client, database int) error {
	switch err := client.EvalSha(ctx, strings.Repeat("0", 40), nil).Err(); {
	case redis.HasErrorPrefix(err, "unknown command"):
		n.find(UnsupportedStore,
			"This server has no EVALSHA command, and Lockstock does its work in Lua scripts.",
			"Use a Redis or Valkey that runs scripts, and remove any rename-command for EVALSHA, EVAL and SCRIPT.")
	case redis.HasErrorPrefix(err, "NOPERM"):
		n.cannotTell(UnsupportedStore, "The login may not run scripts. The one that serve uses needs EVALSHA and SCRIPT LOAD.")
	}
	if database == 0 {
		return nil
	}
	return client.Do(ctx, "SELECT", database).Err()
}

func (n *notes) lockNode(facts redisFacts) {
	n.redisReplication(facts)
	n.redisEviction(facts)
	n.redisDurability(facts)
}

func (n *notes) redisReplication(facts redisFacts) {
	const cure = "Give the locks nodes of their own, with no replication: one, or three independent ones to survive the loss of one. "
	switch replicas := facts["connected_slaves"]; {
	case facts.replica():
		n.find(RedisReplicated,
			"This node is a replica. It refuses writes, and once promoted it can lack a lease that its primary granted, and grant that lock to a second holder.",
			cure+"REPLICAOF NO ONE detaches this one.")
	case replicas == "":
		n.cannotTell(RedisReplicated, "The server does not show INFO to this login. Make sure that the node has no replicas.")
	case replicas != "0":
		n.find(RedisReplicated,
			"This node has replicas. It confirms a lease before they have it, so after a fail-over the same lock can be granted to a second holder.",
			cure+"REPLICAOF NO ONE on each replica detaches it.")
	}
}

func (n *notes) redisEviction(facts redisFacts) {
	switch limit, policy := facts["maxmemory"], cmp.Or(facts["maxmemory_policy"], facts["maxmemory-policy"]); {
	case limit == "0" || policy == "noeviction":
	case limit == "" || policy == "":
		n.cannotTell(RedisEvicts, "The server shows its memory settings in neither INFO nor CONFIG GET. Make sure that maxmemory-policy is noeviction.")
	default:
		n.find(RedisEvicts,
			fmt.Sprintf("This node has a memory limit and the policy %s. When it is full it can delete a live lease, and grant that lock to a second holder.", policy),
			"Set maxmemory-policy to noeviction. If the node is also a cache, give the locks a node of their own.")
	}
}

func (n *notes) redisDurability(facts redisFacts) {
	const risk = ", so after a crash it can have forgotten a live lease, and grant that lock to a second holder."
	switch fsync := facts["appendfsync"]; {
	case facts["aof_enabled"] == "0" || facts["appendonly"] == "no":
		n.find(RedisNotDurable, "This node keeps no append-only file"+risk, "Set appendonly to yes and appendfsync to always.")
	case fsync == "":
		n.cannotTell(RedisNotDurable, "The server does not show CONFIG GET to this login. Make sure that appendonly is yes and appendfsync is always.")
	case fsync != "always":
		n.find(RedisNotDurable, "With appendfsync "+fsync+", this node confirms a lease before it is on disk"+risk, "Set appendfsync to always.")
	case facts["no-appendfsync-on-rewrite"] == "yes":
		n.find(RedisNotDurable, "This node stops flushing to disk while it saves or rewrites its files"+risk, "Set no-appendfsync-on-rewrite to no.")
	}
}
