//go:build !short

package doctor

import (
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

// startRedis starts nodes that are set well, but for the flags.
func startRedis(t *testing.T, c *cluster.Cluster, n int, flags ...string) cluster.Group {
	t.Helper()
	nodes, err := c.Redis(t.Context(), n, append([]string{"--appendfsync", "always"}, flags...)...)
	must.OK(t, err)
	return nodes
}

func tell(t *testing.T, node *cluster.Process, command ...any) any {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: node.Addr, Protocol: 2})
	defer client.Close()
	reply, err := client.Do(t.Context(), command...).Result()
	must.OK(t, err)
	return reply
}

// alias returns another spelling of a node's address.
func alias(node *cluster.Process) string {
	host, port, _ := strings.Cut(node.Addr, ":")
	return net.JoinHostPort("::ffff:"+host, port)
}

func startReplicated(t *testing.T, c *cluster.Cluster) (primary, replica *cluster.Process) {
	t.Helper()
	primary = startRedis(t, c, 1, "--repl-diskless-sync-delay", "0")[0]
	host, port, _ := strings.Cut(primary.Addr, ":")
	replica = startRedis(t, c, 1, "--replicaof", host, port)[0]
	must.Await(t, "the replica to connect", func() bool {
		info, _ := tell(t, replica, "INFO").(string)
		return must.HasAll(info, "master_link_status:up", "aof_enabled:1")
	})
	return primary, replica
}

func TestWellSetRedisNodesHaveNoFindingAndAreNotChanged(t *testing.T) {
	t.Parallel()
	nodes := startRedis(t, cluster.ForTest(t), 3, "--maxmemory", "128mb")
	for _, p := range programs {
		p.doctor(t, healthy, stack.LockFlags("redis", nodes.Addrs()...)...)
	}
	for _, node := range nodes {
		info, _ := tell(t, node, "INFO").(string)
		must.Contain(t, node.String()+", unchanged", info, "rdb_changes_since_last_save:0\r", "number_of_cached_scripts:0\r")
	}
}

func TestEachSettingOfALockNodeIsJudged(t *testing.T) {
	t.Parallel()
	const (
		noConfig = "--user default on nopass ~* &* +@all -config "
		noInfo   = "--user default on nopass ~* &* +@all -@dangerous "
		cache    = "--maxmemory 64mb --maxmemory-policy allkeys-lru --appendonly no"
	)
	both := []string{"redis_evicts", "redis_not_durable"}
	for flags, want := range map[string]diagnosis{
		"--maxmemory 64mb --maxmemory-policy allkeys-lru":  finds("redis_evicts", "allkeys-lru", "noeviction"),
		"--maxmemory 64mb --maxmemory-policy volatile-ttl": finds("redis_evicts", "volatile-ttl"),
		"--maxmemory-policy allkeys-lru":                   healthy, // without a limit
		"--appendonly no":                                  finds("redis_not_durable", "appendonly"),
		"--appendfsync everysec":                           finds("redis_not_durable", "everysec"),
		"--no-appendfsync-on-rewrite yes":                  finds("redis_not_durable", "no-appendfsync-on-rewrite"),
		"--rename-command EVALSHA hidden":                  finds("unsupported_store", "EVALSHA"),
		cache:                                              {findings: both},

		"--rename-command CONFIG hidden":    {unchecked: []string{"redis_not_durable"}},
		noConfig + "--appendfsync everysec": {unchecked: []string{"redis_not_durable"}},
		noConfig + cache:                    {findings: both}, // INFO tells
		"--rename-command INFO i " + cache:  {findings: both, unchecked: []string{"redis_replicated"}},
		noInfo + cache:                      {unchecked: []string{"redis_replicated", "redis_evicts", "redis_not_durable"}},
	} {
		t.Run(flags, func(t *testing.T) {
			node := startRedis(t, cluster.ForTest(t), 1, strings.Fields(flags)...)[0]
			lockd.doctor(t, want, stack.LockFlags("redis", node.Addr)...)
		})
	}
}

func TestAFindingIsPrintedAsTheManualShows(t *testing.T) {
	t.Parallel()
	nodes := startRedis(t, cluster.ForTest(t), 3)
	tell(t, nodes[1], "CONFIG", "SET", "appendfsync", "everysec")
	flags := stack.LockFlags("redis", nodes.Addrs()...)
	page := must.Read(t, "../../docs/doctor.md")
	shown := regexp.MustCompile("(?s)\\$ lockd doctor.*?\n(.+?)```").FindStringSubmatch(page)[1]
	for _, p := range programs {
		p.run(t, append([]string{"doctor"}, flags...)...).want(t, 1, strings.ReplaceAll(shown, "redis-2:6379", nodes[1].Addr))
	}

	// One that is down does not hide what the others show.
	nodes[2].Kill()
	lockd.doctor(t, diagnosis{findings: []string{"redis_not_durable"}, unchecked: []string{"redis_same_node", "redis_same_node"}, unreachable: 1}, flags...)
}

func TestBothSidesOfAReplicatedRedisAreFindings(t *testing.T) {
	t.Parallel()
	primary, replica := startReplicated(t, cluster.ForTest(t))
	inventory.doctor(t, finds("redis_replicated", "has replicas"), stack.LockFlags("redis", primary.Addr)...)
	lockd.doctor(t, finds("redis_replicated", "is a replica"), stack.LockFlags("redis", replica.Addr)...)
	// They are two servers all the same.
	lockd.doctor(t, diagnosis{findings: []string{"redis_replicated", "redis_replicated"}}, stack.LockFlags("redis", primary.Addr, replica.Addr)...)
}

func TestTheRedisOfAStrategyOnlyHasToWork(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	primary, replica := startReplicated(t, c)
	for name, value := range map[string]string{"appendonly": "no", "maxmemory": "64mb", "maxmemory-policy": "allkeys-lru"} {
		tell(t, primary, "CONFIG", "SET", name, value)
	}
	sentinel, err := c.Sentinel(t.Context())
	must.OK(t, err)
	inventory.doctor(t, healthy, "--strategy", "queue", "--redis-url", "redis://"+primary.Addr)
	inventory.doctor(t, finds("unsupported_store", "replica"), "--strategy", "queue", "--redis-url", "redis://"+replica.Addr)
	inventory.doctor(t, finds("unsupported_store", "Sentinel"), "--strategy", "preload", "--redis-url", "redis://"+sentinel.Addr+"/2")
}

func TestOneRedisUnderTwoNamesIsAFinding(t *testing.T) {
	t.Parallel()
	nodes := startRedis(t, cluster.ForTest(t), 2)
	a, b := nodes[0], nodes[1]
	same := finds("redis_same_node", a.Addr)
	lockd.doctor(t, same, stack.LockFlags("redis", a.Addr, b.Addr, alias(a))...)
	inventory.doctor(t, same, stack.LockFlags("redis", "redis://"+a.Addr+"/0", "redis://"+a.Addr+"/1", b.Addr)...)
	inventory.doctor(t, same, stack.LockFlags("redis", "redis://"+a.Addr+"/0", "redis://"+alias(a)+"/1", b.Addr)...)

	// It takes neither INFO nor CONFIG to tell.
	hidden := slices.Repeat([]string{"redis_replicated", "redis_evicts", "redis_not_durable"}, 2)
	tell(t, a, "ACL", "SETUSER", "locks", "on", ">"+secret, "~lockstock*", "&lockstock*", "+@all", "-@dangerous")
	flags := append(stack.LockFlags("redis", a.Addr, alias(a)), "--lock-username", "locks", "--lock-password", secret)
	lockd.doctor(t, diagnosis{findings: same.findings, unchecked: hidden}, flags...)
	tell(t, a, "ACL", "SETUSER", "locks", "-pubsub")
	lockd.doctor(t, diagnosis{unchecked: append(hidden, "redis_same_node")}, flags...)
}

func TestSentinelAndClusterAreNamedInPlaceOfTheirRawErrors(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	sentinel, err := c.Sentinel(t.Context())
	must.OK(t, err)
	member, err := c.RedisClusterNode(t.Context())
	must.OK(t, err)
	for kind, server := range map[string]*cluster.Process{"Redis Sentinel": sentinel, "Redis Cluster": member} {
		flags := stack.LockFlags("redis", server.Addr)
		inventory.doctor(t, finds("unsupported_store", kind), flags...)
		lockd.run(t, append([]string{"ls"}, flags...)...).want(t, 1, "unsupported_store", kind)
		lockd.run(t, slices.Concat([]string{"run", "job"}, flags, []string{"--", "true"})...).want(t, 125, "unsupported_store", kind)
		replica := serve(t, c, "lockd", flags...)
		awaitLog(t, replica, "a store has a finding", "unsupported_store", kind)
		awaitLog(t, replica, "a store is down", kind)
	}

	// A node that has every slot does work, and so is not shut out.
	slots := []any{"CLUSTER", "ADDSLOTS"}
	for slot := range 16384 {
		slots = append(slots, slot)
	}
	tell(t, member, slots...)
	must.Await(t, "a lock on a cluster of one shard", func() bool {
		return lockd.run(t, slices.Concat([]string{"run", "job"}, stack.LockFlags("redis", member.Addr), []string{"--", "true"})...).status == 0
	})
}

func TestARefusedRedisLoginIsStatus2(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	node := startRedis(t, c, 1, "--requirepass", secret)[0]
	lockd.doctor(t, healthy, stack.LockFlags("redis", "redis://:"+secret+"@"+node.Addr+"/3")...)
	lockd.doctor(t, diagnosis{unreachable: 1, says: []string{"NOAUTH"}}, stack.LockFlags("redis", node.Addr)...)
	lockd.doctor(t, diagnosis{unreachable: 1, says: []string{"WRONGPASS"}}, stack.LockFlags("redis", "redis://:not-"+secret+"@"+node.Addr)...)
	lockd.doctor(t, diagnosis{unreachable: 1, says: []string{"DB index"}}, stack.LockFlags("redis", "redis://:"+secret+"@"+node.Addr+"/99")...)

	// This one quotes the command that it does not know, with the password.
	node = startRedis(t, c, 1, "--rename-command", "AUTH", "a", "--rename-command", "HELLO", "h")[0]
	lockd.doctor(t, diagnosis{unreachable: 1, says: []string{"unknown command"}}, stack.LockFlags("redis", "redis://:"+secret+"@"+node.Addr)...)
}
