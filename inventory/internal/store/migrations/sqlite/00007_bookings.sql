-- The MySQL migration of the same number says what each of these is for.

-- +goose Up
ALTER TABLE bookings ADD COLUMN outcome TEXT;
ALTER TABLE bookings ADD COLUMN review_actors TEXT;
