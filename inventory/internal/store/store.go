// Package store keeps the inventory in MySQL, MariaDB or SQLite. [Store.Load]
// and [Store.Commit] are the write path; the rest only reads, and takes no lock.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
)

var (
	// ErrNotFound means that there is no such row.
	ErrNotFound = errors.New("not found")

	// ErrUnreachable means that the server could not be opened, but may be later.
	ErrUnreachable = errors.New("does not answer")

	// ErrConflict means that another commit came between the load and this one,
	// which applied nothing. Load and decide again.
	ErrConflict = errors.New("changed since it was loaded")

	// ErrDuplicate is the [ErrConflict] of a unique key that is taken.
	ErrDuplicate = fmt.Errorf("%w: a key is taken", ErrConflict)

	// ErrFenced means that a resource has accepted a higher fence.
	ErrFenced = errors.New("a higher fence has been accepted")

	// ErrBusy means that someone else's open transaction is in the way. Nothing
	// was applied.
	ErrBusy = errors.New("blocked by another transaction")

	// ErrCommitUnknown means that COMMIT was sent and no success came back. It
	// may have applied, or may be about to.
	ErrCommitUnknown = errors.New("the commit was not acknowledged")
)

// A Store is a migrated database. It is safe for concurrent use.
type Store struct {
	// The write path has connections of its own. It holds locks while it waits for
	// one, so slow reads must not be able to take them all. Pings have theirs, so
	// that a busy database is not taken for a dead one.
	writer, reader, pinger *sql.DB

	auditing chan struct{} // one at a time, or audits would take the readers'
	dialect
}

const maxConnections = 16 // in each pool

func newStore(d dialect, writes, reads driver.Connector) *Store {
	pool := func(connector driver.Connector) *sql.DB {
		db := sql.OpenDB(connector)
		db.SetMaxOpenConns(maxConnections)
		db.SetMaxIdleConns(maxConnections)
		db.SetConnMaxIdleTime(d.maxIdle)
		return db
	}
	return &Store{writer: pool(writes), reader: pool(reads), pinger: pool(reads), auditing: make(chan struct{}, 1), dialect: d}
}

// A dialect is all that differs between the databases once they are open.
type dialect struct {
	nowMillis string // an expression for the database's time

	// upsert follows INSERT … VALUES to update the row that is already
	// there, and proposed is a format that names a column of the new row.
	upsert, proposed string

	beginWrite     string
	multiStatement bool // one round trip can carry several

	maxRows  int               // in one round trip
	maxIdle  time.Duration     // for a connection
	snapshot sql.TxOptions     // for a read that sees one moment
	classify func(error) error // returns ErrConflict, ErrDuplicate, ErrBusy or nil
}

// ID returns the random name that the database was given when it was made.
func (s *Store) ID(ctx context.Context) (id string, err error) {
	if err := s.reader.QueryRowContext(ctx, "SELECT id FROM identity").Scan(&id); err != nil {
		return "", fmt.Errorf("reading the database's identity: %w", err)
	}
	return id, nil
}

// Ping returns nil if the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.pinger.PingContext(ctx) }

// Close closes the database.
func (s *Store) Close() error {
	return errors.Join(s.writer.Close(), s.reader.Close(), s.pinger.Close())
}

const migrationWait = 10 * time.Minute

//go:embed migrations
var migrations embed.FS

// migrate brings the schema up to date. The caller keeps other replicas out.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, dir string) error {
	files, err := fs.Sub(migrations, "migrations/"+dir)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName("schema_migrations"))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the schema: %w", err)
	}
	return nil
}
