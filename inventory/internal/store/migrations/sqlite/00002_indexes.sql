-- The MySQL migration of the same number says what each of these is for.

-- +goose Up
ALTER TABLE resources ADD COLUMN indexed_version INTEGER NOT NULL DEFAULT 0;

CREATE TABLE user_orders (
  product_id TEXT NOT NULL,
  buyer_id   TEXT NOT NULL,
  order_id   TEXT NOT NULL,
  PRIMARY KEY (product_id, buyer_id, order_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE slot_counts (
  calendar_id TEXT NOT NULL,
  day         TEXT NOT NULL,
  slot_id     TEXT NOT NULL,
  taken       INTEGER NOT NULL,
  PRIMARY KEY (calendar_id, day, slot_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE probe (padding BLOB) STRICT;
INSERT INTO probe VALUES (NULL);

-- SQLite keeps writers out while it builds an index. Leaving out the confirmed orders, which
-- are most of them, makes that one quick scan.
CREATE INDEX orders_in_status ON orders (status) WHERE status <> 'confirmed';

CREATE INDEX claims_in_status ON claims (status);
CREATE INDEX claims_by_coupon ON claims (coupon_id);

CREATE INDEX bookings_in_status ON bookings (status);
CREATE INDEX bookings_by_calendar ON bookings (calendar_id);
CREATE INDEX bookings_by_day ON bookings (day);
CREATE INDEX bookings_for_limit ON bookings (calendar_id, user_id, status, day);
