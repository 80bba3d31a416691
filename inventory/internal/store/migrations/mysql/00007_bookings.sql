-- Nothing here stops sales: the columns are instant. The first release leaves them alone.

-- +goose Up

-- outcome is NULL until a booking is completed, and its live_key is NULL from then on.
-- review_actors is a JSON array with the API key's name for each review, or NULL if none has one.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'bookings' AND column_name = 'outcome'),
  'DO 0',
  'ALTER TABLE bookings ADD COLUMN outcome VARBINARY(16), ADD COLUMN review_actors TEXT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
