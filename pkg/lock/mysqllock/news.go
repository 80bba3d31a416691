package mysqllock

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/lockstock/lockstock/internal/mysqlconn"
	"github.com/lockstock/lockstock/pkg/lock"
)

var (
	errReadOnly    = errors.New("the server is read-only, as a replica or a former primary is")
	errNoNamespace = errors.New("the namespace has no row")
)

// news is a namespace at one moment, with the tickets that had changed since some revision.
type news struct {
	since    revision
	revision revision
	swept    revision
	now      micros
	changes  []change

	written revision // by the connection's last transaction
}

// A change is a ticket's row.
type change struct {
	digest   digest
	fence    lock.Fence
	revision revision
	ended    bool
	ends     micros
	ttl      micros
	ticket   string // empty unless it joined since that revision
}

// complete reports whether no change is missing, because its row was swept or the
// database has gone back in time.
func (n news) complete() bool { return n.since == 0 || n.swept <= n.since && n.since <= n.revision }

// fetch runs the script, and in the same request reads the news since a revision. That is
// one statement, so it sees each transaction whole or not at all.
func (s *script) fetch(ctx context.Context, conn *sql.Conn, since revision) (news, error) {
	s.add(`SELECT n.revision, n.swept, `+clock+`, IFNULL(@revision, 0), `+mysqlconn.ReadOnly+`,
			t.digest, t.fence, t.revision, t.ended, t.ends_us, t.ttl_us, IF(t.fence > ?, t.ticket, NULL)
		FROM lockstock_namespaces n
		LEFT JOIN lockstock_tickets t FORCE INDEX (changes) ON t.namespace = ? AND t.revision > ?
		WHERE n.namespace = ?`, since, s.namespace, since, s.namespace)
	rows, err := conn.QueryContext(ctx, s.text(), s.args...)
	if err != nil {
		return news{}, err
	}
	defer rows.Close()

	n := news{since: since}
	for rows.Next() {
		if err := n.scan(rows); err != nil {
			return news{}, err
		}
	}
	if n.now == 0 {
		return news{}, cmp.Or(rows.Err(), errNoNamespace)
	}
	return n, rows.Err()
}

func (n *news) scan(rows *sql.Rows) error {
	var (
		readOnly                  bool
		key, ticket               sql.RawBytes
		fence, changed, ends, ttl sql.NullInt64
		ended                     sql.NullBool
	)
	err := rows.Scan(&n.revision, &n.swept, &n.now, &n.written, &readOnly, &key, &fence, &changed, &ended, &ends, &ttl, &ticket)
	switch {
	case err != nil:
		return err
	case readOnly: // a fail-over moves an address, and not the connections that are open
		return errReadOnly
	case len(key) == len(digest{}):
		n.changes = append(n.changes, change{
			digest: digest(key), fence: lock.Fence(fence.Int64), revision: revision(changed.Int64),
			ended: ended.Bool, ends: micros(ends.Int64), ttl: micros(ttl.Int64), ticket: string(ticket),
		})
	}
	return nil
}
