-- Nothing here stops sales: the columns are instant. The first release leaves them alone.

-- +goose Up

-- A JSON object of the settings that the first release does not know, and would drop from settings.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'resources' AND column_name = 'newer_settings'),
  'DO 0',
  'ALTER TABLE resources ADD COLUMN newer_settings MEDIUMTEXT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- When the first hold of a basket was placed, in a hold that replaced another under --hold-max-per-basket.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'held_since_ms'),
  'DO 0',
  'ALTER TABLE orders ADD COLUMN held_since_ms BIGINT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

-- Whether revoking the claim put its unit back in stock.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'claims' AND column_name = 'restocked'),
  'DO 0',
  'ALTER TABLE claims ADD COLUMN restocked BOOLEAN NOT NULL DEFAULT FALSE, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
