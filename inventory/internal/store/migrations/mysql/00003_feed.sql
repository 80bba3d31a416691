-- Nothing here stops sales: the columns are instant, and the tables are new. The first release
-- leaves all of them alone.

-- +goose Up

-- updated_ms is the time of updated_version, so it is known to be out of date if the first
-- release has written since. counted_version and counted_ms are the point of the latest count.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'resources' AND column_name = 'shortfall'),
  'DO 0',
  'ALTER TABLE resources ADD COLUMN shortfall BIGINT NOT NULL DEFAULT 0,
     ADD COLUMN updated_version BIGINT NOT NULL DEFAULT 0, ADD COLUMN updated_ms BIGINT,
     ADD COLUMN counted_version BIGINT NOT NULL DEFAULT 0, ADD COLUMN counted_ms BIGINT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- The resource's sold units after the row's last entry. It is NULL if the first release wrote the row.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'ledger' AND column_name = 'sold'),
  'DO 0',
  'ALTER TABLE ledger ADD COLUMN sold BIGINT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- The adjustments of a product that were deltas and not counts. at_ms is NULL unless the caller dated one.
CREATE TABLE IF NOT EXISTS ledger_deltas (
  resource VARBINARY(528) NOT NULL,
  version  BIGINT NOT NULL,
  units    BIGINT NOT NULL,
  at_ms    BIGINT,
  PRIMARY KEY (resource, version)
) ENGINE = InnoDB;

-- A row has n events of one commit, packed. Its position is that of the last of them
-- in the feed, or 0 until it is numbered. The row with the lowest position has none.
CREATE TABLE IF NOT EXISTS feed_events (
  id       BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  position BIGINT NOT NULL DEFAULT 0,
  mark     BIGINT NOT NULL DEFAULT 0,
  at_ms    BIGINT NOT NULL,
  n        BIGINT NOT NULL,
  body     MEDIUMBLOB NOT NULL,
  KEY events_by_position (position)
) ENGINE = InnoDB;
INSERT INTO feed_events (position, mark, at_ms, n, body)
  SELECT 1, CONV(LEFT(SHA2(CONCAT(UUID(), RAND()), 256), 15), 16, 10), 0, 0, '' FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM feed_events);

-- One row, which the replica that numbers events locks.
CREATE TABLE IF NOT EXISTS feed_turn (
  id    INT NOT NULL PRIMARY KEY,
  turns BIGINT NOT NULL
) ENGINE = InnoDB;
REPLACE INTO feed_turn VALUES (1, 0);
