-- The MySQL migration of the same number says what each of these is for.

-- +goose Up
ALTER TABLE resources ADD COLUMN newer_settings TEXT;
