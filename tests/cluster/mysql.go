package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/tests/must"
)

// A Flavor is a server that speaks MySQL's protocol.
type Flavor string

// The flavors, in order of preference.
const (
	MySQL   Flavor = "mysql"
	MariaDB Flavor = "mariadb"

	// Preferred stands for the first that is installed.
	Preferred Flavor = ""
)

// Flavors lists the installed flavors, the preferred one first. It is an error
// if there is none.
func Flavors() ([]Flavor, error) {
	var present []Flavor
	var missing []error
	for _, flavor := range []Flavor{MySQL, MariaDB} {
		if _, err := flavor.program().find(); err != nil {
			missing = append(missing, err)
		} else {
			present = append(present, flavor)
		}
	}
	if present == nil {
		return nil, fmt.Errorf("one of two databases is needed:\n%w", errors.Join(missing...))
	}
	return present, nil
}

// EachFlavor runs a subtest for each installed flavor.
func EachFlavor(t *testing.T, test func(*testing.T, Flavor)) {
	flavors, err := Flavors()
	must.OK(t, err)
	for _, flavor := range flavors {
		t.Run(string(flavor), func(t *testing.T) { test(t, flavor) })
	}
}

// resolve returns the flavor that f is or stands for.
func (f Flavor) resolve() (Flavor, error) {
	if f != Preferred {
		return f, nil
	}
	flavors, err := Flavors()
	if err != nil {
		return f, err
	}
	return flavors[0], nil
}

func (f Flavor) program() program {
	if f == MariaDB {
		return mariadbServer
	}
	return mysqlServer
}

// A SQLServer is a MySQL or MariaDB whose root has no password. It takes seconds
// to start, so tests share one and take a database each.
type SQLServer struct {
	*Process
	databases atomic.Int64
}

// SQL starts a server with its default durability. The flags override the
// defaults.
func (c *Cluster) SQL(ctx context.Context, flavor Flavor, flags ...string) (*SQLServer, error) {
	flavor, err := flavor.resolve()
	if err != nil {
		return nil, err
	}
	server, err := flavor.program().find()
	if err != nil {
		return nil, err
	}
	p, err := c.newProcess(string(flavor))
	if err != nil {
		return nil, err
	}
	data := filepath.Join(p.Dir, "data")
	serve := []string{
		"--bind-address=" + loopback, "--port=" + p.port(), "--socket=socket", // relative, as a socket's path must be short
		"--max-connections=1000", "--performance-schema=OFF",
	}
	if flavor == MySQL {
		serve = append(serve, "--mysqlx=OFF")
	}

	s := &SQLServer{Process: p}
	p.argv = slices.Concat([]string{server}, p.sqlFileFlags(data), serve, flags)
	p.prepare = func(ctx context.Context) error {
		blank, err := p.blankSQLData(ctx, flavor, server)
		if err != nil {
			return err
		}
		return os.CopyFS(data, os.DirFS(blank))
	}
	p.probe = func(ctx context.Context) error { return s.Run(ctx, "DO 1") }
	return s, p.Start(ctx)
}

// NewDatabase creates an empty database and returns its DSN, which has no
// parameters.
func (s *SQLServer) NewDatabase(ctx context.Context) (string, error) {
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	if err := s.Run(ctx, "CREATE DATABASE "+name); err != nil {
		return "", err
	}
	return s.config(name).FormatDSN(), nil
}

func (s *SQLServer) config(database string) *mysql.Config {
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName = "root", "tcp", s.Addr, database
	config.Logger = &mysql.NopLogger{} // the errors are returned too
	return config
}
