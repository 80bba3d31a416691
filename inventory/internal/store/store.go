// Package store keeps the inventory in MySQL, MariaDB or SQLite. [Store.Load]
// and [Store.Commit] are the write path; the rest only reads, and takes no lock.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"time"
)

// A Store is a migrated database. It is safe for concurrent use.
type Store struct {
	// The write path has connections of its own. It holds locks while it waits for
	// one, so slow reads must not be able to take them all. Pings have theirs, so
	// that a busy database is not taken for a dead one.
	writer, readers, pinger *sql.DB

	reader querier // readers, or in a view of a [Replica] one connection to that

	id       string
	auditing chan struct{} // one at a time, or audits would take the readers'
	doubts   doubts
	last     atomic.Pointer[lastWrite]
	dialect
}

const maxConnections = 16 // in each pool

func newStore(d dialect, writes, reads driver.Connector) *Store {
	readers := d.pool(reads)
	return &Store{
		writer: d.pool(writes), readers: readers, reader: readers, pinger: d.pool(reads), dialect: d,
		auditing: make(chan struct{}, 1), doubts: doubts{probing: make(chan struct{}, 1)},
	}
}

// A dialect is all that differs between the databases once they are open.
type dialect struct {
	nowMillis string // an expression for the database's time

	// upsert follows INSERT … VALUES to update the row that is already
	// there, and proposed is a format that names a column of the new row.
	upsert, proposed string

	useIndex string // a format that follows a table, and makes a query use the index that it names
	byKey    string // follows a table, and keeps an UPDATE from scanning it, which would lock all its rows

	readOnly string // an expression for whether the server refuses writes
	probe    string // a statement that fails if a sale could not be written

	beginWrite     string
	multiStatement bool // one round trip can carry several

	maxRows  int        // in one round trip
	maxBytes func() int // in one round trip

	maxIdle, maxLife time.Duration // of a connection; zero is no limit

	snapshot sql.TxOptions     // for a read that sees one moment
	classify func(error) error // returns one of this package's errors, or nil
}

func (d *dialect) pool(connector driver.Connector) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxIdleTime(d.maxIdle)
	db.SetConnMaxLifetime(d.maxLife)
	return db
}

// identify reads what [Store.ID] returns.
func (s *Store) identify(ctx context.Context) error {
	return s.reader.QueryRowContext(ctx, "SELECT id FROM identity").Scan(&s.id)
}

// ID returns the random name that the database was given when it was made.
func (s *Store) ID() string { return s.id }

// Close closes the database.
func (s *Store) Close() error {
	return errors.Join(s.writer.Close(), s.readers.Close(), s.pinger.Close())
}
