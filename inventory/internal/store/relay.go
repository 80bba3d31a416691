package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// guestTime is how long a replica has to connect after [Store.AddGuest].
const guestTime = time.Minute

// A Hub is the replica that the others pass their commands to.
type Hub struct{ PublicKey, Address string }

// Hub returns the zero Hub if there has never been one.
func (s *Store) Hub(ctx context.Context) (h Hub, _ error) {
	err := s.writer.QueryRowContext(ctx, "SELECT public_key, address FROM relay_hub WHERE id = 1").Scan(&h.PublicKey, &h.Address)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return h, err
}

// ReplaceHub does nothing if another replica has replaced that hub first.
func (s *Store) ReplaceHub(ctx context.Context, old, next Hub) (err error) {
	if old == (Hub{}) {
		insert := "INSERT INTO relay_hub (id, public_key, address) VALUES (1, ?, ?) " + s.upsert + " id = id" //nolint:gosec // The dialect's own text.
		_, err = s.writer.ExecContext(ctx, insert, next.PublicKey, next.Address)
	} else {
		_, err = s.writer.ExecContext(ctx, "UPDATE relay_hub SET public_key = ?, address = ? WHERE id = 1 AND public_key = ?", next.PublicKey, next.Address, old.PublicKey)
	}
	return err
}

// AddGuest lets the owner of a key connect to the hub. So that takes the right to write to
// this database, and a copy of it, or a user who can only read it, is not enough.
func (s *Store) AddGuest(ctx context.Context, publicKey string) error {
	_, err := s.writer.ExecContext(ctx, "REPLACE INTO relay_guests (public_key, at_ms) VALUES (?, "+s.nowMillis+")", publicKey) //nolint:gosec // The dialect's own text.
	if err == nil {
		_, err = s.writer.ExecContext(ctx, "DELETE FROM relay_guests WHERE at_ms < "+s.nowMillis+" - ?", guestTime.Milliseconds()) //nolint:gosec // The same.
	}
	return err
}

// IsGuest reports whether a key has lately been given to [Store.AddGuest].
func (s *Store) IsGuest(ctx context.Context, publicKey string) (is bool, _ error) {
	query := "SELECT COUNT(*) FROM relay_guests WHERE public_key = ? AND at_ms >= " + s.nowMillis + " - ?"
	err := s.reader.QueryRowContext(ctx, query, publicKey, guestTime.Milliseconds()).Scan(&is)
	return is, err
}
