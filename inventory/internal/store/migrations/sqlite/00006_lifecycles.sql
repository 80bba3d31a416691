-- The MySQL migration of the same number says what each of these is for.

-- +goose Up
ALTER TABLE resources ADD COLUMN newer_settings TEXT;
ALTER TABLE orders ADD COLUMN held_since_ms INTEGER;
ALTER TABLE claims ADD COLUMN restocked INTEGER NOT NULL DEFAULT 0;
