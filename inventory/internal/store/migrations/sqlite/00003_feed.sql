-- The MySQL migration of the same number says what each of these is for.

-- +goose Up
ALTER TABLE resources ADD COLUMN shortfall INTEGER NOT NULL DEFAULT 0;
ALTER TABLE resources ADD COLUMN updated_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE resources ADD COLUMN updated_ms INTEGER;
ALTER TABLE resources ADD COLUMN counted_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE resources ADD COLUMN counted_ms INTEGER;

ALTER TABLE ledger ADD COLUMN sold INTEGER;

CREATE TABLE ledger_deltas (
  resource TEXT NOT NULL,
  version  INTEGER NOT NULL,
  units    INTEGER NOT NULL,
  at_ms    INTEGER,
  PRIMARY KEY (resource, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE feed_events (
  id       INTEGER PRIMARY KEY,
  position INTEGER NOT NULL DEFAULT 0,
  mark     INTEGER NOT NULL DEFAULT 0,
  at_ms    INTEGER NOT NULL,
  n        INTEGER NOT NULL,
  body     BLOB
) STRICT;
CREATE INDEX events_by_position ON feed_events (position);
INSERT INTO feed_events (position, mark, at_ms, n) VALUES (1, random() & 0x7fffffffffffffff, 0, 0);

CREATE TABLE feed_turn (id INTEGER PRIMARY KEY, turns INTEGER NOT NULL) STRICT;
INSERT INTO feed_turn VALUES (1, 0);
