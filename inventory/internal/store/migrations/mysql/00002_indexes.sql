-- Nothing here stops sales: the column is instant and the indexes are built online. An
-- ALTER has no IF NOT EXISTS in MySQL, so each is skipped if an interrupted run made it.

-- +goose Up

-- The version up to which user_orders or slot_counts covers the resource. A replica that
-- keeps neither raises version and leaves this behind.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'resources' AND column_name = 'indexed_version'),
  'DO 0',
  'ALTER TABLE resources ADD COLUMN indexed_version BIGINT NOT NULL DEFAULT 0, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- Each user's live orders of each product that has a per-user limit.
CREATE TABLE IF NOT EXISTS user_orders (
  product_id VARBINARY(512) NOT NULL,
  buyer_id   VARBINARY(512) NOT NULL, -- the order's user_id
  order_id   VARBINARY(36) NOT NULL,
  PRIMARY KEY (product_id, buyer_id, order_id)
) ENGINE = InnoDB;

-- The live bookings of a slot on a day. A slot that has no row is counted in bookings.
CREATE TABLE IF NOT EXISTS slot_counts (
  calendar_id VARBINARY(512) NOT NULL,
  day         VARBINARY(10) NOT NULL,
  slot_id     VARBINARY(512) NOT NULL,
  taken       BIGINT NOT NULL,
  PRIMARY KEY (calendar_id, day, slot_id)
) ENGINE = InnoDB;

-- One row, which is written to learn whether the database takes writes again.
CREATE TABLE IF NOT EXISTS probe (
  id     INT NOT NULL PRIMARY KEY,
  writes BIGINT NOT NULL
) ENGINE = InnoDB;
REPLACE INTO probe VALUES (1, 0);

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND index_name = 'orders_in_status'),
  'DO 0',
  'ALTER TABLE orders ADD KEY orders_in_status (status), ALGORITHM = INPLACE, LOCK = NONE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'claims' AND index_name = 'claims_in_status'),
  'DO 0',
  'ALTER TABLE claims ADD KEY claims_in_status (status), ADD KEY claims_by_coupon (coupon_id), ALGORITHM = INPLACE, LOCK = NONE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'bookings' AND index_name = 'bookings_in_status'),
  'DO 0',
  'ALTER TABLE bookings ADD KEY bookings_in_status (status), ADD KEY bookings_by_calendar (calendar_id), ADD KEY bookings_by_day (day),
     ADD KEY bookings_for_limit (calendar_id, user_id, status, day), ALGORITHM = INPLACE, LOCK = NONE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
