package store

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
)

// sessionLimits bound what a frozen replica can hold up: it keeps its row locks
// after its lease has ended, until the server hangs up on it.
var sessionLimits = map[string]string{
	"wait_timeout":             "3",
	"net_read_timeout":         "3",
	"net_write_timeout":        "3",
	"innodb_lock_wait_timeout": "2",
}

var errAccessDenied = &mysql.MySQLError{Number: 1045}

var mysqlDialect = dialect{
	nowMillis:      "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)",
	upsert:         "ON DUPLICATE KEY UPDATE",
	proposed:       "VALUES(%s)", // MariaDB has no row alias
	maxRows:        1000,
	beginWrite:     "BEGIN",
	multiStatement: true,
	maxIdle:        time.Second, // swept once a second, so under wait_timeout
	snapshot:       sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true},
	classify:       classifyMySQL,
}

// OpenMySQL connects to MySQL or MariaDB and migrates the schema. The DSN is in
// go-sql-driver/mysql's form; the settings that the store depends on override it.
// If secure is not nil, every connection uses it and verifies the server's name.
func OpenMySQL(ctx context.Context, dsn string, secure *tls.Config) (*Store, error) {
	cfg, err := mysqlConfig(dsn, secure)
	if err != nil {
		return nil, err
	}
	if err := migrateMySQL(ctx, cfg); err != nil {
		if errors.Is(err, errAccessDenied) { // the server does not say which
			err = fmt.Errorf("%w: the user or password is wrong, or the account requires TLS or a client certificate", err)
		}
		if passing(err) {
			err = fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
		return nil, fmt.Errorf("database %q at %s: %w", cfg.DBName, cfg.Addr, err)
	}

	maps.Copy(cfg.Params, sessionLimits)
	cfg.ReadTimeout, cfg.WriteTimeout = 10*time.Second, 10*time.Second
	reads, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	// COMMIT watches no context, so only this bounds how long a lost reply keeps a
	// batch's locks. It outlasts the wait for a row, and leaves time to try again.
	cfg.ReadTimeout = 4 * time.Second
	cfg.MultiStatements = true
	writes, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	return newStore(mysqlDialect, writes, reads), nil
}

// passing reports whether an error is that of a server that is down, starting or
// full. A refused login or certificate is not: waiting would only hide it.
func passing(err error) bool {
	const tooManyConnections, shuttingDown = 1040, 1053
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number == tooManyConnections || e.Number == shuttingDown
	}
	e, ok := errors.AsType[*net.OpError](err)
	return ok && e.Op == "dial" || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, context.DeadlineExceeded)
}

func mysqlConfig(dsn string, secure *tls.Config) (*mysql.Config, error) {
	cfg, err := mysql.ParseDSN(dsn)
	if err != nil {
		// The driver's message can quote part of a password.
		return nil, errors.New("the DSN is not of the form user:password@tcp(host:3306)/database?option=value")
	}
	if cfg.DBName == "" {
		return nil, errors.New("the DSN names no database: end it with /name")
	}
	if secure != nil {
		if cfg.Net == "unix" || cfg.AllowFallbackToPlaintext || (cfg.TLSConfig != "" && cfg.TLSConfig != "true") {
			return nil, errors.New("TLS files are given, but the DSN names a Unix socket, or allows plain text or an unverified server")
		}
		cfg.TLS = secure // the driver copies it, and takes the server's name from the address
	}
	if cfg.Timeout == 0 {
		cfg.Timeout = 5 * time.Second
	}
	if cfg.Params == nil {
		cfg.Params = map[string]string{}
	}
	maps.Copy(cfg.Params, map[string]string{
		"autocommit": "1",
		"time_zone":  "'+00:00'",
		"sql_mode":   "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'", // the revision check needs NULL refused
	})
	cfg.InterpolateParams = true // one round trip a statement, not three
	cfg.CheckConnLiveness = true
	cfg.RejectReadOnly = true // so that the pool follows a failover
	cfg.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn)
	return cfg, cfg.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin"))
}

// migrateMySQL uses connections of its own, since a migration may be slow.
func migrateMySQL(ctx context.Context, cfg *mysql.Config) error {
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close() // which frees the lock

	greeting, cancel := context.WithTimeout(ctx, 2*cfg.Timeout) // a frozen server still accepts
	defer cancel()
	conn, err := db.Conn(greeting)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Lock names span the server, and have at most 64 characters.
	const lockSchema = "SELECT GET_LOCK(LEFT(CONCAT('migrate ', DATABASE()), 64), ?)"
	var locked sql.Null[bool]
	if err := conn.QueryRowContext(ctx, lockSchema, int(migrationWait.Seconds())).Scan(&locked); err != nil {
		return err
	}
	if !locked.V {
		return fmt.Errorf("another replica has been migrating the schema for %v", migrationWait)
	}
	return migrate(ctx, db, goose.DialectMySQL, "mysql")
}

func classifyMySQL(err error) error {
	const (
		nullInColumn    = 1048
		duplicateEntry  = 1062
		lockWaitTimeout = 1205
		deadlock        = 1213
		recordChanged   = 1020 // MariaDB's snapshot isolation
	)
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		switch e.Number {
		case duplicateEntry:
			return ErrDuplicate
		case nullInColumn, deadlock, recordChanged:
			return ErrConflict
		case lockWaitTimeout:
			return ErrBusy
		}
	}
	return nil
}
