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
  resource     TEXT NOT NULL,
  version      INTEGER NOT NULL,
  kind         TEXT NOT NULL,
  stock_change INTEGER NOT NULL,
  held_change  INTEGER NOT NULL,
  sold_change  INTEGER NOT NULL,
  stock        INTEGER NOT NULL,
  order_id     TEXT,
  reason       TEXT,
  at_ms        INTEGER NOT NULL,
  fence        INTEGER NOT NULL,
  PRIMARY KEY (resource, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE orders (
  id         TEXT NOT NULL PRIMARY KEY,
  status     TEXT NOT NULL,
  user_id    TEXT,
  reference  TEXT,
  items      TEXT NOT NULL,
  created_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX orders_by_user ON orders (user_id) WHERE user_id IS NOT NULL;
CREATE INDEX orders_by_reference ON orders (reference) WHERE reference IS NOT NULL;

CREATE TABLE answers (
  key_digest  BLOB NOT NULL PRIMARY KEY,
  fingerprint BLOB NOT NULL,
  outcome     TEXT NOT NULL,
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
