package cluster

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"
)

// The settings and statements of a semi-synchronous pair. A test checks that the
// recipe in docs/reliability.md has them word for word.
var (
	replicationSettings = []string{"gtid_mode=ON", "enforce_gtid_consistency=ON"}
	semiSyncSettings    = []string{
		"plugin_load_add=semisync_source.so",
		"plugin_load_add=semisync_replica.so",
		"rpl_semi_sync_source_timeout=4294967295",
		"rpl_semi_sync_replica_enabled=ON",
	}
)

const (
	refuseWrites = "SET PERSIST super_read_only = ON;"

	follow = `CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s,
  SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', SOURCE_SSL = 1, SOURCE_AUTO_POSITION = 1;
START REPLICA;`

	awaitReplica   = "SET PERSIST rpl_semi_sync_source_enabled = ON;"
	awaitNoReplica = "SET PERSIST rpl_semi_sync_source_enabled = OFF;"

	promote = `STOP REPLICA IO_THREAD;
SELECT received_transaction_set INTO @received FROM performance_schema.replication_connection_status;
SELECT WAIT_FOR_EXECUTED_GTID_SET(@received);
STOP REPLICA;
RESET REPLICA ALL;
SET PERSIST super_read_only = OFF, read_only = OFF;`
)

// A SQLPair is a MySQL primary and its read-only replica.
type SQLPair struct {
	Primary, Replica *SQLServer

	semiSync bool
	lastID   int
}

// AsyncPair starts a pair whose primary confirms commits that its replica may lack.
func (c *Cluster) AsyncPair(ctx context.Context) (*SQLPair, error) { return c.pair(ctx, false) }

// SemiSyncPair starts a pair whose primary lets nobody see a commit until its replica
// has received it, however long that takes.
func (c *Cluster) SemiSyncPair(ctx context.Context) (*SQLPair, error) { return c.pair(ctx, true) }

func (c *Cluster) pair(ctx context.Context, semiSync bool) (*SQLPair, error) {
	var settings []string
	if semiSync {
		settings = semiSyncSettings
	}
	servers, err := c.replicable(ctx, 2, settings)
	if err != nil {
		return nil, err
	}
	p := &SQLPair{Primary: servers[0], Replica: servers[1], semiSync: semiSync, lastID: len(servers)}
	return p, p.Attach(ctx)
}

// Attach makes the replica follow the primary, and waits until it has caught up. It
// must have no transaction that the primary lacks.
func (p *SQLPair) Attach(ctx context.Context) error {
	if p.semiSync {
		if err := p.Replica.Run(ctx, awaitNoReplica); err != nil {
			return err
		}
	}
	if err := p.Replica.Run(ctx, refuseWrites+fmt.Sprintf(follow, loopback, p.Primary.port(), "root", "")); err != nil {
		return err
	}
	var executed string
	if err := p.Primary.Get(ctx, "SELECT @@gtid_executed", &executed); err != nil {
		return err
	}
	err := p.Replica.await(ctx, fmt.Sprintf(`SELECT service_state = 'ON' AND GTID_SUBSET('%s', @@gtid_executed)
		FROM performance_schema.replication_connection_status`, executed))
	if err == nil {
		err = p.Primary.await(ctx, "SELECT COUNT(*) > 0 FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'")
	}
	if err != nil || !p.semiSync {
		return err
	}
	return p.Primary.Run(ctx, awaitReplica)
}

// Demote makes the primary read-only. Its connections stay open.
func (p *SQLPair) Demote(ctx context.Context) error { return p.Primary.Run(ctx, refuseWrites) }

// Promote is for when the primary is dead or demoted. The replica applies all that it
// has received, and the two change places. The new primary is alone until [SQLPair.Attach].
func (p *SQLPair) Promote(ctx context.Context) error {
	if err := p.Replica.Run(ctx, promote); err != nil {
		return err
	}
	p.Primary, p.Replica = p.Replica, p.Primary
	return nil
}

// Rebuild starts the replica again empty, ready for [SQLPair.Attach]. It gets a new id,
// or it would skip whatever it once wrote itself.
func (p *SQLPair) Rebuild(ctx context.Context) error {
	p.lastID++
	p.Replica.SetFlags(fmt.Sprintf("--server_id=%d", p.lastID))
	return p.Replica.RestartEmpty(ctx)
}

// A SQLGroup is MySQL's Group Replication, with one writer.
type SQLGroup struct{ Members []*SQLServer }

// SQLGroup starts a group of n, whose first member is the writer.
func (c *Cluster) SQLGroup(ctx context.Context, n int) (*SQLGroup, error) {
	members, err := c.replicable(ctx, n, []string{
		"plugin_load_add=group_replication.so",
		"group_replication_group_name=10c4570c-0000-4000-8000-000000000001", // any UUID: members meet only their seeds
		"group_replication_start_on_boot=OFF",
		"group_replication_consistency=BEFORE_ON_PRIMARY_FAILOVER",
		"group_replication_member_expel_timeout=0",
		// Members then talk through their SQL ports. XCom's own would listen on every interface.
		"group_replication_communication_stack=MYSQL",
		"group_replication_ssl_mode=REQUIRED",
		"group_replication_recovery_use_ssl=ON",
	})
	if err != nil {
		return nil, err
	}
	g := &SQLGroup{members}
	if err := members[0].Run(ctx, "SET GLOBAL group_replication_bootstrap_group = ON"); err != nil {
		return nil, err
	}
	for _, m := range members {
		if err := g.Join(ctx, m); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// Join brings a member that has just started into the group, and waits until it has caught up.
func (g *SQLGroup) Join(ctx context.Context, member *SQLServer) error {
	var seeds []string
	for _, m := range g.Members {
		seeds = append(seeds, m.Addr)
	}
	err := member.Run(ctx, fmt.Sprintf(`
		SET GLOBAL group_replication_local_address = '%s', GLOBAL group_replication_group_seeds = '%s';
		START GROUP_REPLICATION USER = 'root';
		SET GLOBAL group_replication_bootstrap_group = OFF`, member.Addr, strings.Join(seeds, ",")))
	if err != nil {
		return err
	}
	return member.await(ctx, `SELECT member_state = 'ONLINE' AND (member_role = 'SECONDARY' OR NOT @@super_read_only)
		FROM performance_schema.replication_group_members WHERE member_id = @@server_uuid`)
}

// Writer waits until a running member takes writes, and returns it.
func (g *SQLGroup) Writer(ctx context.Context) (writer *SQLServer, err error) {
	err = poll(ctx, "a writer in the group", func(ctx context.Context) (writable bool, err error) {
		for _, writer = range g.Members {
			if writer.Running() {
				if err = writer.Get(ctx, "SELECT NOT @@super_read_only", &writable); writable || err != nil {
					break
				}
			}
		}
		return writable, err
	})
	return writer, err
}

// Appoint makes a member the writer. The old one stays in the group, with its connections open.
func (*SQLGroup) Appoint(ctx context.Context, member *SQLServer) error {
	return member.Run(ctx, "SELECT group_replication_set_as_primary(@@server_uuid)")
}

// replicable starts n servers at once, each with an id of its own.
func (c *Cluster) replicable(ctx context.Context, n int, settings []string) ([]*SQLServer, error) {
	servers := make([]*SQLServer, n)
	group, ctx := errgroup.WithContext(ctx)
	for i := range servers {
		flags := []string{fmt.Sprintf("--server_id=%d", i+1), "--report_host=" + loopback}
		for _, setting := range slices.Concat(replicationSettings, settings) {
			flags = append(flags, "--"+setting)
		}
		group.Go(func() (err error) {
			servers[i], err = c.SQL(ctx, MySQL, flags...)
			return err
		})
	}
	return servers, group.Wait()
}

// Run runs statements, with semicolons between them, in one session of root's.
func (s *SQLServer) Run(ctx context.Context, script string) error {
	return s.session(ctx, script, func(ctx context.Context, db *sql.DB) error {
		_, err := db.ExecContext(ctx, script)
		return err
	})
}

// Get reads the one row of a query, as root.
func (s *SQLServer) Get(ctx context.Context, query string, columns ...any) error {
	return s.session(ctx, query, func(ctx context.Context, db *sql.DB) error {
		return db.QueryRowContext(ctx, query).Scan(columns...)
	})
}

func (s *SQLServer) session(ctx context.Context, statement string, use func(context.Context, *sql.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	config := s.config("")
	config.MultiStatements = true
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	if err := errors.Join(use(ctx, db), db.Close()); err != nil {
		return fmt.Errorf("%q on %v: %w", statement, s, err)
	}
	return nil
}

// await waits until a query answers true.
func (s *SQLServer) await(ctx context.Context, query string) error {
	err := poll(ctx, query, func(ctx context.Context) (ok bool, err error) {
		err = s.Get(ctx, query, &ok)
		return ok, err
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, s.logTail())
	}
	return nil
}

func poll(ctx context.Context, what string, holds func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if ok, err := holds(ctx); ok || err != nil {
			return err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		}
	}
}
