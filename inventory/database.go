package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/spf13/pflag"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/internal/mysqlconn"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

// database is the settings of every command that opens the database.
type database struct {
	driver, dsn, dataDir string
	tls                  tlsconfig.Files
}

func (d *database) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&d.driver, "db-driver", "sqlite", "sqlite, or mysql for MySQL and MariaDB")
	flags.StringVar(&d.dsn, "db-dsn", "", "user:password@tcp(host:3306)/database for mysql; a file for sqlite (default in the data dir)")
	d.tls.AddClientFlags(flags, "db", "MySQL")
	flags.StringVar(&d.dataDir, "data-dir", "./inventory-data", "`directory` for the SQLite database and file locks")
}

// validate returns the TLS for MySQL, if there is any.
func (d *database) validate() (*tls.Config, error) {
	switch {
	case d.driver == "sqlite" && looksLikeMySQL(d.dsn):
		return nil, errors.New("--db-dsn is MySQL's, but --db-driver is sqlite")
	case d.driver == "sqlite" && d.tls != tlsconfig.Files{}:
		return nil, errors.New("--db-driver sqlite takes no --db-tls-ca, --db-tls-cert or --db-tls-key")
	case d.driver == "sqlite":
		return nil, nil
	case d.driver != "mysql":
		return nil, fmt.Errorf("--db-driver %q is not sqlite or mysql", d.driver)
	case d.dsn == "":
		return nil, errors.New("--db-driver mysql needs --db-dsn")
	}
	secure, err := d.tls.Client()
	if err != nil {
		return nil, fmt.Errorf("--db-driver mysql: %w", err)
	}
	return secure, nil
}

func (d *database) open(ctx context.Context) (*store.Store, error) {
	secure, err := d.validate()
	if err != nil {
		return nil, err
	}
	if d.driver == "sqlite" {
		return store.OpenSQLite(ctx, cmp.Or(d.dsn, d.defaultFile()))
	}
	return store.OpenMySQL(ctx, d.dsn, secure)
}

// checks has none for SQLite, all of whose settings the store makes itself.
func (d *database) checks(uses doctor.MySQLUse) ([]doctor.Check, error) {
	secure, err := d.validate()
	if err != nil || d.driver == "sqlite" {
		return nil, err
	}
	server, err := mysqlconn.Parse(d.dsn, secure)
	if err != nil {
		return nil, err
	}
	return []doctor.Check{doctor.MySQL(server, uses)}, nil
}

// await opens the database, and for up to wait tries again while it does not answer.
func (d *database) await(ctx context.Context, wait time.Duration, log *slog.Logger) (*store.Store, error) {
	seldom := rate.Sometimes{Interval: 10 * time.Second}
	for end := time.Now().Add(wait); ; {
		db, err := d.open(ctx)
		if !errors.Is(err, store.ErrUnreachable) || time.Now().After(end) {
			return db, err
		}
		seldom.Do(func() { log.Warn("waiting for the database", "error", err) })
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second / 2):
		}
	}
}

// readReplica is the settings of the MySQL replica that serve may read from.
type readReplica struct {
	dsn    string
	maxLag time.Duration

	server *mysql.Config // set by parse, if there is one
}

func (r *readReplica) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&r.dsn, "db-read-dsn", "", "`DSN` of a MySQL replica that may answer GETs of products, coupons, calendars and lists")
	flags.DurationVar(&r.maxLag, "db-read-max-lag", time.Second, "how far behind that replica may be, before the primary answers instead")
}

func (r *readReplica) parse(primary database) error {
	switch {
	case r.maxLag < 100*time.Millisecond || r.maxLag > 10*time.Minute:
		return fmt.Errorf("--db-read-max-lag %v is not between 100ms and 10m", r.maxLag)
	case r.dsn == "":
		return nil
	case primary.driver == "sqlite":
		return errors.New("--db-driver sqlite takes no --db-read-dsn")
	}
	secure, err := primary.validate()
	if err != nil {
		return err
	}
	if r.server, err = mysqlconn.Parse(r.dsn, secure); err != nil {
		return fmt.Errorf("--db-read-dsn: %w", err)
	}
	return nil
}

func (d *database) defaultFile() string { return filepath.Join(d.dataDir, "inventory.db") }

// looksLikeMySQL catches a forgotten --db-driver, which would otherwise give each
// replica a database of its own, in a file named after the password.
var looksLikeMySQL = regexp.MustCompile(`(^|@)(tcp|unix)\(|@/`).MatchString
