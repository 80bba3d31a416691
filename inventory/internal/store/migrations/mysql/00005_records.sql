-- Nothing here stops sales: the columns are instant, and the tables are new. The first release
-- leaves all of them alone.

-- +goose Up

-- A record's updated_ms is NULL until it changes.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'updated_ms'),
  'DO 0',
  'ALTER TABLE orders ADD COLUMN updated_ms BIGINT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'claims' AND column_name = 'updated_ms'),
  'DO 0',
  'ALTER TABLE claims ADD COLUMN updated_ms BIGINT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'bookings' AND column_name = 'updated_ms'),
  'DO 0',
  'ALTER TABLE bookings ADD COLUMN updated_ms BIGINT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- The orders whose ids tell a time that is far from their created_ms. It is empty while the clocks agree.
CREATE TABLE IF NOT EXISTS stray_orders (
  created_ms BIGINT NOT NULL,
  order_id   VARBINARY(36) NOT NULL,
  PRIMARY KEY (created_ms, order_id)
) ENGINE = InnoDB;

-- The steps of erasures that are not finished. key_digests has 16 bytes for each unique key that
-- the step erased. scanned is the key_digest up to which the answers have been redacted.
CREATE TABLE IF NOT EXISTS erasure_steps (
  id          VARBINARY(36) NOT NULL PRIMARY KEY,
  user_digest BINARY(16) NOT NULL,
  key_digests BLOB,
  orders      BIGINT NOT NULL,
  claims      BIGINT NOT NULL,
  bookings    BIGINT NOT NULL,
  scanned     BINARY(16) NOT NULL,
  KEY steps_by_user (user_digest)
) ENGINE = InnoDB;
