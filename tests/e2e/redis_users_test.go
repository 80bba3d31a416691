//go:build !short

package e2e

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"go.yaml.in/yaml/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// wantNoRuin checks that a login can neither wipe nor reconfigure its server, and that
// it is refused the further commands too.
func wantNoRuin(t *testing.T, addr string, login cluster.Login, further ...string) {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: addr, Username: login.Username, Password: login.Password})
	defer client.Close()
	must.OK(t, client.Info(t.Context()).Err())
	for _, command := range append(further,
		"FLUSHALL", "FLUSHDB", "SWAPDB 0 1", "KEYS *", "CONFIG SET maxmemory 1", "REPLICAOF NO ONE", "ACL SETUSER other", "CLIENT KILL TYPE pubsub",
	) {
		var args []any
		for word := range strings.FieldsSeq(command) {
			args = append(args, word)
		}
		if err := client.Do(t.Context(), args...).Err(); !redis.IsPermissionError(err) {
			t.Errorf("%s as %s: got %v, want NOPERM", command, login.Username, err)
		}
	}

	// Nor through a script, whose error each version words differently.
	const key = "lockstock:shop:preload:kept"
	must.OK(t, client.Set(t.Context(), key, 1, 0).Err())
	flush := redis.NewScript("return redis.call('FLUSHALL')")
	_ = flush.Load(t.Context(), client) // a user without SCRIPT LOAD has EVAL
	if err := flush.Run(t.Context(), client, nil).Err(); err == nil || client.Get(t.Context(), key).Val() != "1" {
		t.Errorf("a script of %s that flushes got %v", login.Username, err)
	}
}

// wantLeaseOutlivesRestart is for a server that might apply its ACL to its own log as it starts.
func wantLeaseOutlivesRestart(t *testing.T, node *cluster.Process, login cluster.Login) {
	t.Helper()
	locker, err := backend.Open(backend.Config{
		Backend: "redis", Endpoints: []string{node.Addr}, Namespace: backend.DefaultNamespace, TTL: lock.MaxTTL,
		Username: login.Username, Password: login.Password,
	})
	must.OK(t, err)
	defer locker.Close()
	grant, err := locker.Grant(t.Context(), lock.Request{Names: []string{"kept"}})
	must.OK(t, err)
	must.OK(t, node.Restart(t.Context()))
	must.Await(t, "the node to be back", func() bool { return locker.Ping(t.Context()) == nil })
	_, err = locker.Renew(t.Context(), grant.ID)
	must.OK(t, err)
}

func TestRedisUsersInTheDocsCanSellAndDoNoMore(t *testing.T) {
	t.Parallel()
	s := &site{Cluster: cluster.ForTest(t)}
	locks := cluster.Login{Username: "locks", Password: secretMark + rand.Text()}
	strategies := cluster.Login{Username: "strategies", Password: secretMark + rand.Text()}
	admin := &redis.Options{Password: rand.Text()}
	flags := []string{"--requirepass", admin.Password}
	for _, login := range []cluster.Login{locks, strategies} {
		user, err := cluster.RedisUser(login.Username, login, backend.DefaultNamespace)
		must.OK(t, err)
		flags = append(flags, user...)
	}
	nodes, err := s.Redis(t.Context(), 1, flags...)
	must.OK(t, err)
	admin.Addr = nodes[0].Addr

	for _, strategy := range []string{"queue", "preload"} {
		s.wantSale(t, append(credentials{Login: locks}.lockFlags("redis", "redis://"+admin.Addr+"/1"),
			"--strategy", strategy, "--redis-url", "redis://strategies:"+strategies.Password+"@"+admin.Addr+"/2"))
	}
	// Preload sells on when Redis refuses it, so the sale alone proves too little.
	client := redis.NewClient(admin)
	defer client.Close()
	refusals, err := client.ACLLog(t.Context(), 100).Result()
	must.OK(t, err)
	for _, r := range refusals {
		if r.Reason != "auth" && !strings.HasPrefix(r.Object, "config") && r.Username != "default" {
			t.Errorf("%s was refused the %s %s", r.Username, r.Reason, r.Object)
		}
	}

	others := []string{"SCRIPT FLUSH", "SCAN 0", "CONFIG GET requirepass", "GET other", "DEL lockstock2:lines", "PUBLISH other news"}
	wantNoRuin(t, admin.Addr, locks, others...)
	wantNoRuin(t, admin.Addr, strategies, append(others, "DEL lockstock:lines")...)
	wantLeaseOutlivesRestart(t, nodes[0], locks)
}

func TestRedisUsersInDeployCannotFlush(t *testing.T) {
	t.Parallel()
	read := func(file string, into any) {
		must.OK(t, yaml.Unmarshal([]byte(must.Read(t, "../../deploy/"+file)), into))
	}
	var compose struct {
		Services map[string]struct{ Command []string }
	}
	var set struct {
		Spec struct {
			Template struct {
				Spec struct{ Containers []struct{ Args []string } }
			}
		}
	}
	read("compose/compose.yaml", &compose)
	read("k8s/overlays/redis/redis.yaml", &set)

	for name, args := range map[string][]string{"compose": compose.Services["redis-1"].Command, "k8s": set.Spec.Template.Spec.Containers[0].Args} {
		t.Run(name, func(t *testing.T) {
			user := slices.Index(args, "--user")
			password := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, ">$") })
			if user < 0 || password < user {
				t.Fatalf("%q define no user with a password", args)
			}
			login := cluster.Login{Password: args[password][1:]}
			nodes, err := cluster.ForTest(t).Redis(t.Context(), 1, args[user:]...)
			must.OK(t, err)
			wantNoRuin(t, nodes[0].Addr, login)
			wantLeaseOutlivesRestart(t, nodes[0], login)

			stranger := redis.NewClient(&redis.Options{Addr: nodes[0].Addr})
			defer stranger.Close()
			if err := stranger.Ping(t.Context()).Err(); !redis.IsAuthError(err) {
				t.Errorf("without the password: got %v, want NOAUTH", err)
			}
		})
	}
}
