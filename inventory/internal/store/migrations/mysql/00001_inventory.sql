-- MySQL commits each CREATE on its own, so a start that died half way must be
-- able to run them all again.
--
-- Ids are VARBINARY, four bytes a character, so that they compare as bytes.
-- Times are milliseconds since 1970 by the database's clock.

-- +goose Up
CREATE TABLE IF NOT EXISTS resources (
  name       VARBINARY(528) NOT NULL PRIMARY KEY,
  revision   BIGINT NOT NULL,
  fence      BIGINT NOT NULL,
  version    BIGINT NOT NULL,
  stock      BIGINT NOT NULL,
  held       BIGINT NOT NULL,
  sold       BIGINT NOT NULL,
  settings   MEDIUMTEXT NOT NULL,
  created_ms BIGINT NOT NULL,
  CONSTRAINT counts_are_not_negative CHECK (stock >= 0 AND held >= 0 AND sold >= 0)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A row has the entries of one commit, from its version on. Each is a JSON array:
-- kind, the changes to stock, held and sold, the stock after, record id, reason.
CREATE TABLE IF NOT EXISTS ledger (
  resource VARBINARY(528) NOT NULL,
  version  BIGINT NOT NULL,
  at_ms    BIGINT NOT NULL,
  entries  MEDIUMTEXT NOT NULL,
  fence    BIGINT NOT NULL,
  PRIMARY KEY (resource, version)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS orders (
  id         VARBINARY(36) NOT NULL PRIMARY KEY,
  status     VARBINARY(16) NOT NULL,
  user_id    VARBINARY(512),
  reference  VARBINARY(512),
  items      MEDIUMTEXT NOT NULL,
  claim_id   VARBINARY(36),
  coupon_id  VARBINARY(512),
  created_ms BIGINT NOT NULL,
  expires_ms BIGINT,
  KEY orders_by_user (user_id),
  KEY orders_by_reference (reference)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Held orders only, so that other sales pay for no index on expiry.
CREATE TABLE IF NOT EXISTS holds (
  order_id   VARBINARY(36) NOT NULL PRIMARY KEY,
  expires_ms BIGINT NOT NULL,
  resources  MEDIUMTEXT NOT NULL,
  KEY holds_by_expiry (expires_ms)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS claims (
  id         VARBINARY(36) NOT NULL PRIMARY KEY,
  coupon_id  VARBINARY(512) NOT NULL,
  user_id    VARBINARY(512) NOT NULL,
  status     VARBINARY(16) NOT NULL,
  order_id   VARBINARY(36),
  created_ms BIGINT NOT NULL,
  KEY claims_by_user (user_id, coupon_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS bookings (
  id            VARBINARY(36) NOT NULL PRIMARY KEY,
  calendar_id   VARBINARY(512) NOT NULL,
  user_id       VARBINARY(512) NOT NULL,
  day           VARBINARY(10) NOT NULL,
  slot_id       VARBINARY(512) NOT NULL,
  status        VARBINARY(16) NOT NULL,
  unique_key    VARBINARY(512),
  details       MEDIUMTEXT,
  review_stages BIGINT NOT NULL,
  reviews       MEDIUMTEXT NOT NULL,
  capacity      BIGINT NOT NULL,
  created_ms    BIGINT NOT NULL,
  live_key      VARBINARY(512), -- unique_key, while pending or approved
  UNIQUE KEY one_live_booking_a_key (live_key, calendar_id),
  KEY bookings_by_slot (calendar_id, day, slot_id, status),
  KEY bookings_by_status (calendar_id, status),
  KEY bookings_by_user (user_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS answers (
  key_digest  BINARY(16) NOT NULL PRIMARY KEY,
  fingerprint BINARY(16) NOT NULL,
  sold_id     VARBINARY(36), -- the order, if the answer is a sale
  outcome     MEDIUMTEXT,    -- otherwise
  created_ms  BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS takeovers (
  resource      VARBINARY(528) NOT NULL,
  revision      BIGINT NOT NULL,
  after_version BIGINT NOT NULL,
  old_fence     BIGINT NOT NULL,
  new_fence     BIGINT NOT NULL,
  at_ms         BIGINT NOT NULL,
  PRIMARY KEY (resource, revision)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- One row, which tells this database from others that use the same Redis.
CREATE TABLE IF NOT EXISTS identity (
  id VARBINARY(16) NOT NULL PRIMARY KEY
) ENGINE = InnoDB;
INSERT INTO identity SELECT LEFT(SHA2(CONCAT(UUID(), RAND()), 256), 16) FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM identity);
