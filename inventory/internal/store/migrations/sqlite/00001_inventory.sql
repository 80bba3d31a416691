-- Times are milliseconds since 1970.

-- +goose Up
CREATE TABLE resources (
  name       TEXT NOT NULL PRIMARY KEY,
  revision   INTEGER NOT NULL,
  fence      INTEGER NOT NULL,
  version    INTEGER NOT NULL,
  stock      INTEGER NOT NULL,
  held       INTEGER NOT NULL,
  sold       INTEGER NOT NULL,
  settings   TEXT NOT NULL,
  created_ms INTEGER NOT NULL,
  CONSTRAINT counts_are_not_negative CHECK (stock >= 0 AND held >= 0 AND sold >= 0)
) STRICT, WITHOUT ROWID;

CREATE TABLE ledger (
  resource TEXT NOT NULL,
  version  INTEGER NOT NULL,
  at_ms    INTEGER NOT NULL,
  entries  TEXT NOT NULL,
  fence    INTEGER NOT NULL,
  PRIMARY KEY (resource, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE orders (
  id         TEXT NOT NULL PRIMARY KEY,
  status     TEXT NOT NULL,
  user_id    TEXT,
  reference  TEXT,
  items      TEXT NOT NULL,
  claim_id   TEXT,
  coupon_id  TEXT,
  created_ms INTEGER NOT NULL,
  expires_ms INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX orders_by_user ON orders (user_id) WHERE user_id IS NOT NULL;
CREATE INDEX orders_by_reference ON orders (reference) WHERE reference IS NOT NULL;

-- Held orders only, so that other sales pay for no index on expiry.
CREATE TABLE holds (
  order_id   TEXT NOT NULL PRIMARY KEY,
  expires_ms INTEGER NOT NULL,
  resources  TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX holds_by_expiry ON holds (expires_ms);

CREATE TABLE claims (
  id         TEXT NOT NULL PRIMARY KEY,
  coupon_id  TEXT NOT NULL,
  user_id    TEXT NOT NULL,
  status     TEXT NOT NULL,
  order_id   TEXT,
  created_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX claims_by_user ON claims (user_id, coupon_id);

CREATE TABLE bookings (
  id            TEXT NOT NULL PRIMARY KEY,
  calendar_id   TEXT NOT NULL,
  user_id       TEXT NOT NULL,
  day           TEXT NOT NULL,
  slot_id       TEXT NOT NULL,
  status        TEXT NOT NULL,
  unique_key    TEXT,
  details       TEXT,
  review_stages INTEGER NOT NULL,
  reviews       TEXT NOT NULL,
  capacity      INTEGER NOT NULL,
  created_ms    INTEGER NOT NULL,
  live_key      TEXT -- unique_key, while pending or approved
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX one_live_booking_a_key ON bookings (live_key, calendar_id);
CREATE INDEX bookings_by_slot ON bookings (calendar_id, day, slot_id, status);
CREATE INDEX bookings_by_status ON bookings (calendar_id, status);
CREATE INDEX bookings_by_user ON bookings (user_id);

CREATE TABLE answers (
  key_digest  BLOB NOT NULL PRIMARY KEY,
  fingerprint BLOB NOT NULL,
  sold_id     TEXT, -- the order, if the answer is a sale
  outcome     TEXT, -- otherwise
  created_ms  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE takeovers (
  resource      TEXT NOT NULL,
  revision      INTEGER NOT NULL,
  after_version INTEGER NOT NULL,
  old_fence     INTEGER NOT NULL,
  new_fence     INTEGER NOT NULL,
  at_ms         INTEGER NOT NULL,
  PRIMARY KEY (resource, revision)
) STRICT, WITHOUT ROWID;

CREATE TABLE identity (id TEXT NOT NULL PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO identity VALUES (lower(hex(randomblob(8))));
