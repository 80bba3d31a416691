-- The MySQL migration of the same number says what this is for.

-- +goose Up
CREATE TABLE feed_webhooks (
  name       TEXT NOT NULL PRIMARY KEY,
  origin     TEXT NOT NULL,
  revision   INTEGER NOT NULL DEFAULT 0,
  lease_ms   INTEGER NOT NULL,
  position   INTEGER NOT NULL,
  mark       INTEGER NOT NULL,
  pending    INTEGER NOT NULL DEFAULT 0,
  failures   INTEGER NOT NULL DEFAULT 0,
  last_error TEXT,
  error_ms   INTEGER,
  gaps       INTEGER NOT NULL DEFAULT 0,
  missed     INTEGER NOT NULL DEFAULT 0,
  gap_ms     INTEGER
) STRICT, WITHOUT ROWID;
