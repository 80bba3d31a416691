package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var sqliteDialect = dialect{
	nowMillis:  "CAST(ROUND(unixepoch('subsec') * 1000) AS INTEGER)",
	upsert:     "ON CONFLICT DO UPDATE SET",
	proposed:   "excluded.%s",
	useIndex:   "INDEXED BY %s",
	readOnly:   "FALSE",
	probe:      "UPDATE probe SET padding = randomblob(65536)", // a smaller write can fit where a sale does not
	beginWrite: "BEGIN IMMEDIATE",
	maxRows:    32, // the driver binds parameters in quadratic time
	maxBytes:   func() int { return math.MaxInt },
	snapshot:   sql.TxOptions{ReadOnly: true},
	classify:   classifySQLite,
}

// OpenSQLite opens or creates a database file and migrates the schema. The DSN is
// a path or a "file:" URI; the settings that the store depends on override it.
// Any number of processes on one host can share the file.
func OpenSQLite(ctx context.Context, dsn string) (*Store, error) {
	file, err := sqliteURI(dsn)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o750); err != nil {
		return nil, err
	}
	connector, err := sqlite.NewConnector(file.String())
	if err != nil {
		return nil, err
	}
	s := newStore(sqliteDialect, connector, connector)
	if err = migrateSQLite(ctx, s.writer, file.Path); err == nil {
		err = s.identify(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("database %s: %w", file.Path, err), s.Close())
	}
	return s, nil
}

func sqliteURI(dsn string) (*url.URL, error) {
	path, options := dsn, url.Values{}
	if strings.HasPrefix(dsn, "file:") {
		uri, err := url.Parse(dsn)
		if err != nil {
			return nil, err
		}
		relative, err := url.PathUnescape(uri.Opaque)
		if err != nil {
			return nil, err
		}
		path, options = uri.Path+relative, uri.Query()
	}
	if path == "" || path == ":memory:" || options.Get("mode") == "memory" {
		return nil, errors.New("the SQLite database must be a file")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options["_pragma"] = []string{"busy_timeout(2000)", "journal_mode(WAL)", "synchronous(FULL)"}
	options.Set("_txlock", "immediate")
	return &url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}, nil
}

// migrateSQLite also makes the first connection under its lock, because the
// switch to WAL fails, and does not wait, when two processes try it at once.
func migrateSQLite(ctx context.Context, db *sql.DB, path string) error {
	waiting, cancel := context.WithTimeout(ctx, migrationWait)
	defer cancel()
	schema := flock.New(path + "-migrate")
	if _, err := schema.TryLockContext(waiting, 20*time.Millisecond); err != nil {
		return fmt.Errorf("locking the schema: %w", err)
	}
	defer schema.Close()
	return migrate(ctx, db, goose.DialectSQLite3, "sqlite")
}

func classifySQLite(err error) error {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return nil
	}
	switch code := e.Code(); {
	case code == sqlite3.SQLITE_CONSTRAINT_NOTNULL && strings.Contains(e.Error(), "resources.revision"):
		return ErrConflict
	case code == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY, code == sqlite3.SQLITE_CONSTRAINT_UNIQUE:
		return ErrDuplicate
	case code&0xff == sqlite3.SQLITE_CONSTRAINT: // the low byte is the kind, whatever the detail
		return ErrRejected
	case code&0xff == sqlite3.SQLITE_BUSY:
		return ErrBusy
	case code == sqlite3.SQLITE_FULL, code == sqlite3.SQLITE_IOERR_WRITE: // which is how a quota shows
		return ErrDiskFull
	}
	return nil
}
