-- +goose Up

-- At most one row: the replica that the others pass their commands to.
CREATE TABLE IF NOT EXISTS relay_hub (
  id         INT NOT NULL PRIMARY KEY,
  public_key VARBINARY(64) NOT NULL,
  address    VARBINARY(300) NOT NULL
) ENGINE = InnoDB;

-- The replicas that have lately asked to connect to it. Neither table has a secret.
CREATE TABLE IF NOT EXISTS relay_guests (
  public_key VARBINARY(64) NOT NULL PRIMARY KEY,
  at_ms      BIGINT NOT NULL
) ENGINE = InnoDB;
