package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// sqlFileFlags say where a server keeps its files, and must come first.
func (p *Process) sqlFileFlags(data string) []string {
	// A starting MariaDB deletes the temporary tables of any other in its tmpdir.
	flags := []string{"--no-defaults", "--datadir=" + data, "--tmpdir=" + p.Dir}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return flags
}

// blankSQLData returns a data directory for a new server to copy. To make one takes seconds
// and the tests start dozens of servers, so the cache has one for each build of a server.
func (p *Process) blankSQLData(ctx context.Context, flavor Flavor, server string) (string, error) {
	build, err := os.Stat(server)
	if err != nil {
		return "", err
	}
	return keep(fmt.Sprintf("blank-%s-%d-%d", flavor, build.Size(), build.ModTime().Unix()), func(data string) error {
		if flavor == MariaDB {
			return p.initializeMariaDB(ctx, data)
		}
		return p.initializeMySQL(ctx, server, data)
	})
}

func (p *Process) initializeMySQL(ctx context.Context, server, data string) error {
	argv := slices.Concat([]string{server}, p.sqlFileFlags(data), []string{"--initialize-insecure"})
	if _, err := output(p.command(ctx, argv...)); err != nil {
		return err
	}
	return os.Remove(filepath.Join(data, "auto.cnf")) // so that each copy makes its own UUID, which replication needs
}

func (p *Process) initializeMariaDB(ctx context.Context, data string) error {
	installer, err := exec.LookPath("mariadb-install-db")
	if err != nil {
		return errors.Join(err, mariadbServer.missing())
	}
	options := []string{"--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"}
	_, err = output(p.command(ctx, slices.Concat([]string{installer}, p.sqlFileFlags(data), options)...))
	return err
}
