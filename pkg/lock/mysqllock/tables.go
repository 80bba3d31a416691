package mysqllock

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/internal/mysqlconn"
	"github.com/lockstock/lockstock/pkg/lock"
)

// Text is stored as bytes, since every collation takes some different names for equal.
const createTables = `
CREATE TABLE IF NOT EXISTS lockstock_namespaces (
	namespace VARBINARY(1024) NOT NULL PRIMARY KEY,
	revision  BIGINT NOT NULL CHECK (revision < 9007199254740992),
	swept     BIGINT NOT NULL COMMENT 'tickets that ended up to this revision are deleted'
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS lockstock_tickets (
	namespace VARBINARY(1024) NOT NULL,
	digest    BINARY(16) NOT NULL COMMENT 'of the lease id',
	fence     BIGINT NOT NULL,
	revision  BIGINT NOT NULL COMMENT 'of the last change',
	ended     BOOL NOT NULL,
	ends_us   BIGINT NOT NULL COMMENT 'when it expires, or when it ended',
	ttl_us    BIGINT NOT NULL,
	ticket    MEDIUMBLOB NOT NULL,
	PRIMARY KEY (namespace, digest),
	KEY changes (namespace, revision)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS lockstock_runs (
	namespace VARBINARY(1024) NOT NULL,
	name      VARBINARY(1024) NOT NULL,
	owner     VARBINARY(1024) NOT NULL,
	began_us  BIGINT NOT NULL,
	ends_us   BIGINT NOT NULL,
	PRIMARY KEY (namespace, name),
	KEY ends (namespace, ends_us)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC`

// noSuchTable is the number of the server's error.
const noSuchTable = 1146

// clock reads the database's clock as [micros], whatever its time zone.
const clock = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"

// micros are a TTL, or a time since 1970 on the database's clock.
type micros int64

func inMicros(d time.Duration) micros { return micros((d + time.Microsecond - 1) / time.Microsecond) }

func (m micros) duration() time.Duration { return time.Duration(m) * time.Microsecond }

// A revision orders the transactions of a namespace.
type revision int64

// A digest is the key of a ticket's row.
type digest [16]byte

func digestOf(id lock.LeaseID) digest {
	hash := sha256.Sum256([]byte(id))
	return digest(hash[:])
}

// openPool returns a pool of one connection, which is not made until it is needed.
func openPool(cfg *mysql.Config) (*sql.DB, error) {
	cfg = cfg.Clone()
	if err := mysqlconn.Configure(cfg); err != nil {
		return nil, err
	}
	mysqlconn.LimitSessions(cfg)
	cfg.MultiStatements = true
	cfg.Logger = &mysql.NopLogger{} // the errors are returned too
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(readCommitted{connector})
	pool.SetMaxOpenConns(1)
	pool.SetConnMaxIdleTime(mysqlconn.MaxIdle)
	return pool, nil
}

// readCommitted makes sessions that see no change before its commit, and that lock no gaps
// between rows, in which one namespace would wait for another.
type readCommitted struct{ driver.Connector }

func (r readCommitted) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := r.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	session := conn.(driver.ExecerContext) //nolint:errcheck // Every connection of the driver is one.
	if _, err := session.ExecContext(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
