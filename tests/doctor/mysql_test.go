//go:build !short

package doctor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	notDurable = "mysql_not_durable"
	lossy      = "mysql_lossy_replication"
)

// createShop makes a database, and a user that has only that database's grants.
const createShop = "CREATE DATABASE shop; CREATE USER shop@'127.0.0.1' IDENTIFIED BY '" + secret + "'; GRANT ALL ON shop.* TO shop@'127.0.0.1'"

func onMySQL(s *cluster.SQLServer, login string) []string {
	return []string{"--db-driver", "mysql", "--db-dsn", fmt.Sprintf("%s@tcp(%s)/shop", login, s.Addr), "--lock-backend", "file"}
}

func asRoot(s *cluster.SQLServer) []string { return onMySQL(s, "root") }
func asShop(s *cluster.SQLServer) []string { return onMySQL(s, "shop:"+secret) }

// A fault is a variable with a bad value and a good one, and the finding that the bad one is.
type fault struct{ variable, bad, good, code string }

// tryFaults sets each variable badly, wants a finding that names it, and sets it well again.
func tryFaults(t *testing.T, s *cluster.SQLServer, flags []string, faults ...fault) {
	t.Helper()
	for _, f := range faults {
		must.OK(t, s.Run(t.Context(), "SET GLOBAL "+f.variable+" = "+f.bad))
		inventory.doctor(t, finds(f.code, f.variable), flags...)
		must.OK(t, s.Run(t.Context(), "SET GLOBAL "+f.variable+" = "+f.good))
	}
	inventory.doctor(t, healthy, flags...)
}

var faultsOfAnyServer = []fault{
	{"innodb_flush_log_at_trx_commit", "2", "1", notDurable},
	{"innodb_flush_log_at_trx_commit", "0", "1", notDurable},
	{"sync_binlog", "0", "1", notDurable},
	{"sync_binlog", "100", "1", notDurable},
	{"read_only", "ON", "OFF", "unsupported_store"},
}

func TestMySQLWithAReplica(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	pair, err := c.SemiSyncPair(t.Context())
	must.OK(t, err)
	s := pair.Primary
	run := func(t *testing.T, script string) {
		t.Helper()
		must.OK(t, s.Run(t.Context(), script))
	}
	run(t, createShop)

	t.Run("each setting is judged, with no privilege", func(t *testing.T) {
		tryFaults(t, s, asShop(s), append(faultsOfAnyServer,
			fault{"rpl_semi_sync_source_timeout", "10000", "3600000", lossy},
			fault{"rpl_semi_sync_source_wait_no_replica", "OFF", "ON", lossy},
		)...)
		run(t, "SET GLOBAL rpl_semi_sync_source_wait_point = AFTER_COMMIT")
		inventory.doctor(t, finds(lossy, "AFTER_COMMIT"), asShop(s)...)
		run(t, "SET GLOBAL rpl_semi_sync_source_wait_point = AFTER_SYNC; ALTER INSTANCE DISABLE INNODB REDO_LOG")
		inventory.doctor(t, finds(notDurable, "redo log"), asShop(s)...)
		run(t, "ALTER INSTANCE ENABLE INNODB REDO_LOG")
	})

	t.Run("a server that keeps locks is judged for them, and only once", func(t *testing.T) {
		locks := []string{"--lock-backend", "mysql", "--lock-dsn", fmt.Sprintf("shop:%s@tcp(%s)/shop", secret, s.Addr)}
		both := append(asShop(s), "--lock-backend", "mysql")
		lockd.doctor(t, healthy, locks...)
		run(t, "SET GLOBAL sync_binlog = 0, GLOBAL rpl_semi_sync_source_timeout = 10000, GLOBAL binlog_format = STATEMENT")
		codes := []string{"unsupported_store", notDurable, lossy}
		lockd.doctor(t, diagnosis{findings: codes, says: []string{"binlog_format", "granted twice", "granted again"}}, locks...)
		inventory.doctor(t, diagnosis{findings: codes, says: []string{"sold again", "granted twice"}}, both...)
		run(t, "SET GLOBAL sync_binlog = 1, GLOBAL rpl_semi_sync_source_timeout = 3600000, GLOBAL binlog_format = ROW")
	})

	t.Run("doctor migrates nothing", func(t *testing.T) {
		var tables int
		inventory.doctor(t, healthy, asRoot(s)...)
		must.OK(t, s.Get(t.Context(), "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'shop'", &tables))
		must.Equal(t, "tables in the database", tables, 0)
	})

	t.Run("a refused login is status 2", func(t *testing.T) {
		inventory.doctor(t, diagnosis{unreachable: 1, says: []string{"Access denied"}}, onMySQL(s, "shop:not-"+secret)...)
	})

	t.Run("a strict replica is ready once the finding is cured", func(t *testing.T) {
		run(t, "SET GLOBAL sync_binlog = 0")
		p := serve(t, c, "inventory", strict(asShop(s))...)
		awaitLog(t, p, "a store has a finding", notDurable, s.Addr)
		must.Await(t, "it to serve", func() bool {
			answer, err := shop.Ask(t.Context(), p.Addr, "GET /v1/products", "")
			return err == nil && answer.Status == 200
		})
		if ready(t, p) {
			t.Error("it is ready on a server that is not durable")
		}
		run(t, "SET GLOBAL sync_binlog = 1")
		awaitReady(t, p, true)
		p.Kill()
	})

	t.Run("a primary that has fallen back is lossy, whatever its timeout is now", func(t *testing.T) {
		must.OK(t, pair.Replica.Run(t.Context(), "STOP REPLICA"))
		run(t, "SET GLOBAL rpl_semi_sync_source_timeout = 1; CREATE DATABASE alone; SET GLOBAL rpl_semi_sync_source_timeout = 3600000")
		inventory.doctor(t, finds(lossy, "fallen back"), asShop(s)...)
		must.OK(t, pair.Replica.Run(t.Context(), "START REPLICA"))
	})

	t.Run("an asynchronous replica is lossy, if the login may see it", func(t *testing.T) {
		run(t, "SET GLOBAL rpl_semi_sync_source_enabled = OFF")
		must.Await(t, "the replica to connect", func() bool {
			return s.Get(t.Context(), "SHOW REPLICAS", new(int), new(string), new(int), new(int), new(string)) == nil
		})
		inventory.doctor(t, finds(lossy, "before any of its replicas"), asRoot(s)...)
		inventory.doctor(t, diagnosis{unchecked: []string{lossy}, says: []string{"REPLICATION SLAVE"}}, asShop(s)...)
	})

	t.Run("a server without replicas has no finding", func(t *testing.T) {
		must.OK(t, pair.Promote(t.Context()))
		inventory.doctor(t, healthy, asRoot(pair.Primary)...)
	})
}

func TestGroupReplicationNeedsOnePrimaryThatCatchesUpFirst(t *testing.T) {
	t.Parallel()
	group, err := cluster.ForTest(t).SQLGroup(t.Context(), 1)
	must.OK(t, err)
	s := group.Members[0]
	must.OK(t, s.Run(t.Context(), createShop))
	tryFaults(t, s, asShop(s), fault{"group_replication_consistency", "EVENTUAL", "BEFORE_ON_PRIMARY_FAILOVER", lossy})
	must.OK(t, s.Run(t.Context(), "SELECT group_replication_switch_to_multi_primary_mode()"))
	inventory.doctor(t, finds(lossy, "several primaries"), asShop(s)...)
}

func TestMariaDBWithAReplica(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	s, err := c.SQL(t.Context(), cluster.MariaDB, "--log-bin=log", "--sync-binlog=1", "--server-id=1")
	must.OK(t, err)
	must.OK(t, s.Run(t.Context(), createShop))
	tryFaults(t, s, asShop(s), faultsOfAnyServer...)

	// Debian has no older MariaDB, so this one only says that it is.
	replica, err := c.SQL(t.Context(), cluster.MariaDB, "--server-id=2", "--rpl-semi-sync-slave-enabled", "--version=10.6.4-MariaDB")
	must.OK(t, err)
	host, port, _ := strings.Cut(s.Addr, ":")
	must.OK(t, replica.Run(t.Context(), fmt.Sprintf("CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %s, MASTER_USER = 'root'; START SLAVE", host, port)))
	must.Await(t, "the replica to follow", func() bool { return replica.Run(t.Context(), "USE shop") == nil })
	inventory.doctor(t, finds("unsupported_store", "MariaDB 10.11 or later"), asRoot(replica)...) // and with no binary log, sync_binlog = 0 is none
	inventory.doctor(t, finds(lossy, "before any of its replicas"), asShop(s)...)

	must.OK(t, s.Run(t.Context(), "SET GLOBAL rpl_semi_sync_master_enabled = ON"))
	inventory.doctor(t, finds(lossy, "AFTER_COMMIT", "10000 ms"), asShop(s)...) // its defaults
	must.OK(t, s.Run(t.Context(), "SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC, GLOBAL rpl_semi_sync_master_timeout = 18446744073709551615"))
	tryFaults(t, s, asShop(s), fault{"rpl_semi_sync_master_wait_no_slave", "OFF", "ON", lossy})
}

func TestGaleraMustCatchUpBeforeReadsAndKeepItsQuorum(t *testing.T) {
	t.Parallel()
	s, err := cluster.ForTest(t).Galera(t.Context())
	must.OK(t, err)
	must.OK(t, s.Run(t.Context(), createShop))
	want := func(d diagnosis) {
		t.Helper()
		d.unchecked = []string{lossy} // whether there is one writer
		inventory.doctor(t, d, asShop(s)...)
	}
	want(finds(lossy, "wsrep_sync_wait"))
	must.OK(t, s.Run(t.Context(), "SET GLOBAL wsrep_sync_wait = 1"))
	want(healthy)
	must.OK(t, s.Run(t.Context(), "SET GLOBAL wsrep_provider_options = 'pc.ignore_sb=true'"))
	want(finds(lossy, "pc.ignore_sb"))
}
