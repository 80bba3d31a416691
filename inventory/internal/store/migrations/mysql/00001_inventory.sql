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

CREATE TABLE IF NOT EXISTS ledger (
  resource     VARBINARY(528) NOT NULL,
  version      BIGINT NOT NULL,
  kind         VARBINARY(16) NOT NULL,
  stock_change BIGINT NOT NULL,
  held_change  BIGINT NOT NULL,
  sold_change  BIGINT NOT NULL,
  stock        BIGINT NOT NULL,
  order_id     VARBINARY(36),
  reason       VARCHAR(1000),
  at_ms        BIGINT NOT NULL,
  fence        BIGINT NOT NULL,
  PRIMARY KEY (resource, version)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS orders (
  id         VARBINARY(36) NOT NULL PRIMARY KEY,
  status     VARBINARY(16) NOT NULL,
  user_id    VARBINARY(512),
  reference  VARBINARY(512),
  items      MEDIUMTEXT NOT NULL,
  created_ms BIGINT NOT NULL,
  KEY orders_by_user (user_id),
  KEY orders_by_reference (reference)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS answers (
  key_digest  BINARY(16) NOT NULL PRIMARY KEY,
  fingerprint BINARY(16) NOT NULL,
  outcome     MEDIUMTEXT NOT NULL,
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
