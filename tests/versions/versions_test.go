//go:build versions && !short

package versions

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// A kind is servers that can stand in for each other.
type kind struct {
	variable string   // tells tests/cluster which to start
	suites   []string // each is arguments of go test
}

var (
	redis = kind{cluster.RedisVariable, []string{
		"./pkg/lock/redlock ./inventory/internal/strategy/queue ./inventory/internal/strategy/preload",
		"./tests/e2e -run ^TestSecureRedis$|^TestRedisUsers",
	}}
	mysql = kind{cluster.MySQLVariable, []string{
		"./inventory/internal/store ./pkg/sqlfence -skip /^(sqlite|mariadb)$",
		"./pkg/lock/mysqllock -skip ^TestLeasesAndFencesSurviveAFailOver$|./^mariadb$", // the pair needs 8.4
		"./tests/e2e -run ^(TestSecureMySQL|TestReplicasStartedAtOnceMigrateSafely)$/^mysql$",
	}}
)

func TestSuitesPassOn(t *testing.T) {
	for _, server := range []struct {
		kind
		name, version, pkg, binary string
	}{
		{redis, "Redis", "6.2.5", "redis-server", "redis-server"},
		{redis, "Redis", "8.8", "redis-server", "redis-server"},
		{redis, "Valkey", "9.0", "valkey-server", "valkey-server"},
		{redis, "Valkey", "9.1", "valkey-server", "valkey-server"},
		{mysql, "MySQL", "8.0.19", "mysql-server", "mysqld"},
		{mysql, "MySQL", "9.6", "mysql-server", "mysqld"},
	} {
		t.Run(server.name+" "+server.version, func(t *testing.T) {
			wantDocumented(t, server.name, server.version)
			path, err := cluster.FromConda(server.pkg, server.version, server.binary, t.Output())
			must.OK(t, err)
			for _, suite := range server.suites {
				cmd := exec.CommandContext(t.Context(), "go", append([]string{"test", "-count=1", "-p=1", "-vet=off"}, strings.Fields(suite)...)...)
				cmd.Dir, cmd.Env = "../..", append(os.Environ(), server.variable+"="+path)
				if output, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(output), "no tests to run") {
					t.Errorf("%s=%s %v: %v\n%s", server.variable, path, cmd, err, output)
				}
			}
		})
	}
}

func wantDocumented(t *testing.T, store, version string) {
	t.Helper()
	page := must.Read(t, "../../docs/stores.md")
	_, row, _ := strings.Cut(page, "\n| "+store+" ")
	if row, _, _ = strings.Cut(row, "\n"); !strings.Contains(row, "| "+version+" |") {
		t.Errorf("docs/stores.md does not give %s as a version of %s", version, store)
	}
}
