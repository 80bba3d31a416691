-- +goose Up

-- A row is how far one endpoint has come in the feed, and the lease of the replica that sends to it.
-- It has no secret, and of the URL only the scheme and the host.
CREATE TABLE IF NOT EXISTS feed_webhooks (
  name       VARBINARY(64) NOT NULL PRIMARY KEY,
  origin     BLOB NOT NULL,
  revision   BIGINT NOT NULL DEFAULT 0,
  lease_ms   BIGINT NOT NULL,
  position   BIGINT NOT NULL,
  mark       BIGINT NOT NULL,
  pending    BIGINT NOT NULL DEFAULT 0,
  failures   BIGINT NOT NULL DEFAULT 0,
  last_error BLOB,
  error_ms   BIGINT,
  gaps       BIGINT NOT NULL DEFAULT 0,
  missed     BIGINT NOT NULL DEFAULT 0,
  gap_ms     BIGINT
) ENGINE = InnoDB;
