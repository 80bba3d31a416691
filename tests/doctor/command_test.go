package doctor

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func TestDoctorTakesEveryFlagOfServe(t *testing.T) {
	t.Parallel()
	flag := regexp.MustCompile(`(?m)^      --[a-z-]+`)
	for name, p := range programs {
		served := flag.FindAllString(p.run(t, "serve", "--help").stdout, -1)
		taken := flag.FindAllString(p.run(t, "doctor", "--help").stdout, -1)
		taken = slices.DeleteFunc(taken, func(f string) bool { return strings.HasSuffix(f, "--json") })
		if !slices.Equal(served, taken) || len(served) == 0 {
			t.Errorf("%s: serve takes %q, and doctor %q", name, served, taken)
		}
	}
}

func TestStoresOnTheLocalDiskHaveNoFindingAndAreNotCreated(t *testing.T) {
	t.Parallel()
	inventory.doctor(t, healthy)
	lockd.doctor(t, healthy)
	lockd.doctor(t, healthy, "--lock-backend", "file")
}

func TestABadFlagDoesNotPassForAFinding(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		p.run(t, "doctor", "--no-such-flag").want(t, 2, "--no-such-flag")
		p.run(t, "doctor", "--lock-backend", "redis").want(t, 2, "needs --lock-endpoints")
	}
	inventory.run(t, "doctor", "--db-driver", "mysql", "--lock-backend", "file", "--db-dsn", "shop:"+secret).want(t, 2, "DSN is not of the form")
}

func TestAStoreThatCannotBeReachedIsStatus2(t *testing.T) {
	t.Parallel()
	nobody, err := cluster.ForTest(t).ReserveAddr()
	must.OK(t, err)
	down := diagnosis{unreachable: 1, says: []string{nobody}}
	for _, backend := range []string{"redis", "etcd", "zookeeper"} {
		inventory.doctor(t, down, "--lock-backend", backend, "--lock-endpoints", nobody)
	}
	inventory.doctor(t, down, "--strategy", "queue", "--redis-url", "redis://:"+secret+"@"+nobody)
	inventory.doctor(t, down, "--db-driver", "mysql", "--db-dsn", "shop:"+secret+"@tcp("+nobody+")/shop", "--lock-backend", "file")

	// It ignores what the strategy does not use, as serve does.
	inventory.doctor(t, healthy, "--strategy", "optimistic", "--lock-backend", "redis", "--lock-endpoints", nobody, "--redis-url", "redis://"+nobody)
}
