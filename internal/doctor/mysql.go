package doctor

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const (
	leastMySQL   = "8.0.19"
	leastMariaDB = "10.11"
)

// A MySQLUse is what a server keeps: one of the two, or both.
type MySQLUse int

// The uses.
const (
	ForStock MySQLUse = 1 << iota
	ForLocks
)

// words returns those for the stock, for the locks or for both.
func (u MySQLUse) words(stock, locks string) string {
	return map[MySQLUse]string{ForStock: stock, ForLocks: locks, ForStock | ForLocks: stock + ", and " + locks}[u]
}

// MySQL returns the check of a MySQL or MariaDB. Give it the service's own settings: a
// variable that those set for the session counts as set.
func MySQL(server *mysql.Config, uses MySQLUse) Check {
	return mysqlCheck("mysql", server, uses, func(n *notes, facts mysqlFacts) { n.mysql(facts, uses) })
}

// MySQLReadReplica returns the check of a server that is only read. No promise rests on its
// settings, so it need only answer.
func MySQLReadReplica(server *mysql.Config) Check {
	return mysqlCheck("mysql read replica", server, 0, func(*notes, mysqlFacts) {})
}

func mysqlCheck(name string, server *mysql.Config, uses MySQLUse, judge func(*notes, mysqlFacts)) Check {
	server = server.Clone()
	server.Logger = &mysql.NopLogger{} // the errors are returned too
	return Check{store: name + " at " + server.Addr, every: often, uses: uses, look: func(ctx context.Context, n *notes) error {
		connector, err := mysql.NewConnector(server)
		if err != nil {
			return err
		}
		db := sql.OpenDB(connector)
		defer db.Close()
		facts, err := askMySQL(ctx, db)
		if err == nil {
			judge(n, facts)
		}
		return err
	}}
}

// mysqlFacts are a server's variables and status, by their names in lower case.
type mysqlFacts struct {
	values   map[string]string
	replicas sql.Null[bool] // whether it has any, if the login may know
}

func (f mysqlFacts) on(name string) bool { return f.values[name] == "ON" }

func askMySQL(ctx context.Context, db *sql.DB) (mysqlFacts, error) {
	f := mysqlFacts{values: map[string]string{}}
	if err := db.PingContext(ctx); err != nil {
		return f, err
	}
	// Neither takes a privilege, but a proxy may refuse them.
	for _, statement := range []string{"SHOW GLOBAL STATUS", "SHOW VARIABLES"} {
		if err := f.read(ctx, db, statement); err != nil && !mysqlRefuses(err) {
			return f, err
		}
	}
	var err error
	switch connected, counted := f.values["slaves_connected"]; {
	case f.values["log_bin"] == "OFF": // so there is nothing to replicate from
		f.replicas.Valid = true
	case counted: // MariaDB tells everyone
		f.replicas = sql.Null[bool]{V: connected != "0", Valid: true}
	default:
		f.replicas, err = listsReplicas(ctx, db)
	}
	return f, err
}

func (f mysqlFacts) read(ctx context.Context, db *sql.DB, statement string) error {
	rows, err := db.QueryContext(ctx, statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var name, value sql.NullString
		if err := rows.Scan(&name, &value); err != nil {
			return err
		}
		f.values[strings.ToLower(name.String)] = value.String
	}
	return rows.Err()
}

func listsReplicas(ctx context.Context, db *sql.DB) (sql.Null[bool], error) {
	for _, statement := range []string{"SHOW REPLICAS", "SHOW SLAVE HOSTS"} { // as it was called before 8.0.22
		if found, err := hasRows(ctx, db, statement); !mysqlRefuses(err) {
			return sql.Null[bool]{V: found, Valid: true}, err
		}
	}
	return sql.Null[bool]{}, nil
}

func hasRows(ctx context.Context, db *sql.DB, statement string) (bool, error) {
	rows, err := db.QueryContext(ctx, statement)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	return rows.Next(), rows.Err()
}

// mysqlRefuses reports whether the server answered a statement with an error, unless that
// is about the connection (SQLSTATE class 08), as when it shuts down.
func mysqlRefuses(err error) bool {
	reply, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && string(reply.SQLState[:2]) != "08"
}

func (n *notes) mysql(f mysqlFacts, uses MySQLUse) {
	version := f.values["version"]
	for _, other := range []string{"TiDB", "Vitess"} {
		if strings.Contains(version+f.values["version_comment"], other) {
			n.find(UnsupportedStore,
				fmt.Sprintf("This is %s, not MySQL. Safety rests on how one InnoDB server locks rows, checks constraints and commits, and Lockstock has not been tested on anything else.", other),
				fmt.Sprintf("Use MySQL %s or later, or MariaDB %s or later.", leastMySQL, leastMariaDB))
			return
		}
	}
	if strings.Contains(version, "MariaDB") {
		n.wantVersion("MariaDB", version, leastMariaDB)
	} else {
		n.wantVersion("MySQL", version, leastMySQL)
	}
	if readOnly := f.values["read_only"]; readOnly != "" && readOnly != "OFF" || f.on("innodb_read_only") {
		n.find(UnsupportedStore,
			"This server is read-only, as a replica or a former primary is, so "+uses.words("nothing can be sold on it", "no lock can be granted")+".",
			"Give the DSN the address of the primary. If this is the primary, set read_only to OFF.")
	}
	if uses&ForLocks != 0 && f.on("log_bin") && f.values["binlog_format"] == "STATEMENT" {
		n.find(UnsupportedStore,
			"With binlog_format STATEMENT the server refuses writes at READ COMMITTED, so no lock can be granted.",
			"Set binlog_format to ROW.")
	}
	n.mysqlDurability(f, uses)
	n.mysqlReplication(f, uses)
}

func (n *notes) mysqlDurability(f mysqlFacts, uses MySQLUse) {
	var p problems
	switch flush := f.values["innodb_flush_log_at_trx_commit"]; flush {
	case "1", "3": // MariaDB's 3 flushes more often than 1
	case "":
		n.cannotTell(MySQLNotDurable, "The server does not show InnoDB's settings. Make sure that innodb_flush_log_at_trx_commit and sync_binlog are 1.")
	default:
		p.add("innodb_flush_log_at_trx_commit is "+flush, "Set innodb_flush_log_at_trx_commit to 1.")
	}
	if sync := f.values["sync_binlog"]; f.on("log_bin") && sync != "1" && sync != "" {
		p.add("the binary log is on and sync_binlog is "+sync, "Set sync_binlog to 1.")
	}
	if f.values["innodb_redo_log_enabled"] == "OFF" {
		p.add("InnoDB's redo log is disabled", "Run ALTER INSTANCE ENABLE INNODB REDO_LOG.")
	}
	p.note(n, MySQLNotDurable, "A crash can lose "+uses.words("confirmed orders, whose units are then sold again", "live leases, whose locks are then granted twice"))
}

// problems gathers the causes of one finding, so that all can be cured at one go.
type problems struct{ causes, cures []string }

func (p *problems) add(cause, cure string) {
	p.causes, p.cures = append(p.causes, cause), append(p.cures, cure)
}

func (p *problems) note(n *notes, code Code, risk string) {
	if p.causes != nil {
		n.find(code, risk+": "+strings.Join(p.causes, "; ")+".", strings.Join(p.cures, " "))
	}
}
