// Package mysqlconn is how the inventory's store and the lock driver both connect to MySQL
// or MariaDB. No error shows a password.
package mysqlconn

import (
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Parse reads a DSN in go-sql-driver/mysql's form, and applies [Configure]. If secure is not
// nil, every connection uses it and verifies the server's name.
func Parse(dsn string, secure *tls.Config) (*mysql.Config, error) {
	cfg, err := mysql.ParseDSN(dsn)
	if err != nil || cfg.User == "mysql" && strings.HasPrefix(cfg.Passwd, "//") { // which is how mysql://… parses
		// The driver's message can quote part of a password.
		return nil, errors.New("the DSN is not of the form user:password@tcp(host:3306)/database?option=value")
	}
	if secure != nil {
		if cfg.Net == "unix" || cfg.AllowFallbackToPlaintext || (cfg.TLSConfig != "" && cfg.TLSConfig != "true") {
			return nil, errors.New("TLS files are given, but the DSN names a Unix socket, or allows plain text or an unverified server")
		}
		cfg.TLS = secure // the driver copies it, and takes the server's name from the address
	}
	return cfg, Configure(cfg)
}

// Configure overrides the settings that Lockstock depends on.
func Configure(cfg *mysql.Config) error {
	if cfg.DBName == "" {
		return errors.New("the DSN names no database: end it with /name")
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
	cfg.MaxAllowedPacket = 1 << 30 // the protocol's own limit; callers keep to the server's
	cfg.InterpolateParams = true   // one round trip a statement, not three
	cfg.CheckConnLiveness = true
	cfg.RejectReadOnly = true // so that a write leaves a demoted server at once
	cfg.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn)
	return cfg.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin"))
}

// LimitSessions bounds how long a session stays on the server after we have given up on it.
// It follows [Configure]. A pool of such sessions must close those that are idle for [MaxIdle].
func LimitSessions(cfg *mysql.Config) {
	maps.Copy(cfg.Params, map[string]string{
		// A frozen client keeps its row locks until the server hangs up on it.
		"wait_timeout":      "3",
		"net_read_timeout":  "3",
		"net_write_timeout": "3",

		// A session that waits for a row, or for a backup's lock on whole tables, does not
		// notice that its client has left. The second wait is a year by default.
		"innodb_lock_wait_timeout": "2",
		"lock_wait_timeout":        "2",
	})
}

// MaxIdle is under wait_timeout, although a pool is swept only once a second.
const MaxIdle = time.Second

// ReadOnly is SQL for whether the server is a replica, or a primary that was demoted.
const ReadOnly = "CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only" // MariaDB 12 answers in words

// Discard closes a connection, instead of returning it to its pool.
func Discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// Number returns the number of a server's error, and zero for any other.
func Number(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}
