-- The MySQL migration of the same number says what each of these is for.

-- +goose Up
ALTER TABLE orders ADD COLUMN updated_ms INTEGER;
ALTER TABLE claims ADD COLUMN updated_ms INTEGER;
ALTER TABLE bookings ADD COLUMN updated_ms INTEGER;

CREATE TABLE stray_orders (
  created_ms INTEGER NOT NULL,
  order_id   TEXT NOT NULL,
  PRIMARY KEY (created_ms, order_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE erasure_steps (
  id          TEXT NOT NULL PRIMARY KEY,
  user_digest BLOB NOT NULL,
  key_digests BLOB,
  orders      INTEGER NOT NULL,
  claims      INTEGER NOT NULL,
  bookings    INTEGER NOT NULL,
  scanned     BLOB NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX steps_by_user ON erasure_steps (user_digest);
