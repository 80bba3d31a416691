package store

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/internal/mysqlconn"
)

const mysqlNow = "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)"

func mysqlDialect(maxPacket *atomic.Int64) dialect {
	return dialect{
		nowMillis:      mysqlNow,
		upsert:         "ON DUPLICATE KEY UPDATE",
		proposed:       "VALUES(%s)", // MariaDB has no row alias
		useIndex:       "FORCE INDEX (%s)",
		byKey:          "FORCE INDEX (PRIMARY)",
		readOnly:       mysqlconn.ReadOnly,
		probe:          "UPDATE probe SET writes = writes + 1 WHERE id = 1",
		beginWrite:     "START TRANSACTION READ WRITE", // which a read-only server refuses
		multiStatement: true,
		maxRows:        1000,
		maxBytes:       func() int { return int(maxPacket.Load()) },
		maxIdle:        mysqlconn.MaxIdle,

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
	cfg, err := mysqlconn.Parse(dsn, secure)
	if err != nil {
		return nil, err
	}
	s, err := openMySQL(ctx, cfg)
	if err == nil {
		return s, nil
	}
	if mysqlconn.Number(err) == accessDenied { // the server does not say which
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

	mysqlconn.LimitSessions(cfg)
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
