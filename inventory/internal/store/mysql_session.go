package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
)

// sessions makes connections, and does for each what the DSN's parameters cannot.
type sessions struct {
	driver.Connector
	maxPacket *atomic.Int64 // as the latest connection found it
}

// A session is what the store uses of the driver's connection.
type session interface {
	driver.ExecerContext
	driver.QueryerContext
}

func (s sessions) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx, conn.(session)); err != nil { //nolint:errcheck // Every connection of the driver is one.
		return nil, errors.Join(fmt.Errorf("setting up a session: %w", err), conn.Close())
	}
	return conn, nil
}

func (s sessions) prepare(ctx context.Context, conn session) error {
	// At READ UNCOMMITTED a batch could be decided on counts that are then rolled back, and
	// at SERIALIZABLE reads would lock. MySQL and MariaDB name the variable differently.
	if _, err := conn.ExecContext(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", nil); err != nil {
		return err
	}
	rows, err := conn.QueryContext(ctx, "SELECT @@max_allowed_packet", nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	if err := rows.Next(row); err != nil {
		return err
	}
	var bytes sql.NullInt64
	if err := bytes.Scan(row[0]); err != nil {
		return err
	}
	s.maxPacket.Store(bytes.Int64)
	return nil
}
