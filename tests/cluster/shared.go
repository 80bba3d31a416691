package cluster

import (
	"context"
	"sync"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

// SharedSQL is one server of each flavor for all the tests of a package. Each starts when
// it is first asked for, so a narrow run pays only for what it uses.
//
//	var servers cluster.SharedSQL
//
//	func TestMain(m *testing.M) { cluster.Main(m, servers.Join) }
type SharedSQL struct {
	Flags []string // as for [Cluster.SQL]

	start map[Flavor]func() (*SQLServer, error)
}

// Join gives the servers the cluster that they will run in. It suits [Main].
func (s *SharedSQL) Join(c *Cluster) error {
	s.start = map[Flavor]func() (*SQLServer, error){}
	for _, flavor := range []Flavor{MySQL, MariaDB} {
		s.start[flavor] = sync.OnceValues(func() (*SQLServer, error) { return c.SQL(context.Background(), flavor, s.Flags...) })
	}
	return nil
}

// Server returns the running server of a flavor.
func (s *SharedSQL) Server(tb testing.TB, flavor Flavor) *SQLServer {
	tb.Helper()
	flavor, err := flavor.resolve()
	must.OK(tb, err)
	server, err := s.start[flavor]()
	must.OK(tb, err)
	return server
}
