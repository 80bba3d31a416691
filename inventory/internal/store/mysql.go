package store

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
)

// sessionLimits bound how long a session stays on the server after we have given up on it.
var sessionLimits = map[string]string{
	// A frozen replica keeps its row locks after its lease has ended, until the server
	// hangs up on it.
	"wait_timeout":      "3",
	"net_read_timeout":  "3",
	"net_write_timeout": "3",

	// A session that waits for a row, or for a backup's lock on whole tables, does not
	// notice that its client has left. The second wait is a year by default.
	"innodb_lock_wait_timeout": "2",
	"lock_wait_timeout":        "2",
}

func mysqlDialect(maxPacket *atomic.Int64) dialect {
	return dialect{
		nowMillis:      "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)",
		upsert:         "ON DUPLICATE KEY UPDATE",
		proposed:       "VALUES(%s)", // MariaDB has no row alias
		useIndex:       "FORCE INDEX (%s)",
		readOnly:       "CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only", // MariaDB 12 answers in words
		probe:          "UPDATE probe SET writes = writes + 1 WHERE id = 1",
		beginWrite:     "BEGIN",
		multiStatement: true,
		maxRows:        1000,
		maxBytes:       func() int { return int(maxPacket.Load()) },
		maxIdle:        time.Second, // swept once a second, so under wait_timeout

		// A fail-over moves an address, and not the connections that are open. One that
		// only reads would never learn that its server has been demoted.
		maxLife: 2 * time.Second,

		snapshot: sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true},
		classify: classifyMySQL,
	}
}

// OpenMySQL connects to MySQL or MariaDB and migrates the schema. The DSN is in
// go-sql-driver/mysql's form; the settings that the store depends on override it.
// If secure is not nil, every connection uses it and verifies the server's name.
func OpenMySQL(ctx context.Context, dsn string, secure *tls.Config) (*Store, error) {
	cfg, err := MySQLConfig(dsn, secure)
	if err != nil {
		return nil, err
	}
	s, err := openMySQL(ctx, cfg)
	if err == nil {
		return s, nil
	}
	if mysqlNumber(err) == accessDenied { // the server does not say which
		err = fmt.Errorf("%w: the user or password is wrong, or the account requires TLS or a client certificate", err)
	}
	if passing(err) {
		err = fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return nil, fmt.Errorf("database %q at %s: %w", cfg.DBName, cfg.Addr, err)
}

func openMySQL(ctx context.Context, cfg *mysql.Config) (*Store, error) {
	if err := migrateMySQL(ctx, cfg.Clone()); err != nil {
		return nil, err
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
	maxPacket := new(atomic.Int64)
	s := newStore(mysqlDialect(maxPacket), sessions{writes, maxPacket}, sessions{reads, maxPacket})
	if err := s.identify(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// MySQLConfig returns how [OpenMySQL] connects.
func MySQLConfig(dsn string, secure *tls.Config) (*mysql.Config, error) {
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
		"autocommit":       "1",
		"completion_type":  "'NO_CHAIN'", // or COMMIT would begin a transaction, whose reads go stale
		"time_zone":        "'+00:00'",
		"sql_mode":         "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'", // the revision check needs NULL refused
		"sql_select_limit": "18446744073709551615",                       // none
		"unique_checks":    "1",
	})
	cfg.MaxAllowedPacket = 1 << 30 // the protocol's own limit; the store keeps to the server's
	cfg.InterpolateParams = true   // one round trip a statement, not three
	cfg.CheckConnLiveness = true
	cfg.RejectReadOnly = true // so that a write leaves a demoted server at once
	cfg.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn)
	return cfg, cfg.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin"))
}
