-- The MySQL migration of the same number says what these are for.

-- +goose Up
CREATE TABLE relay_hub (
  id         INTEGER NOT NULL PRIMARY KEY,
  public_key TEXT NOT NULL,
  address    TEXT NOT NULL
) STRICT;

CREATE TABLE relay_guests (
  public_key TEXT NOT NULL PRIMARY KEY,
  at_ms      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
