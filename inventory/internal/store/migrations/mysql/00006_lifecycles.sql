-- Nothing here stops sales: the columns are instant. The first release leaves them alone.

-- +goose Up

-- A JSON object of the settings that the first release does not know, and would drop from settings.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'resources' AND column_name = 'newer_settings'),
  'DO 0',
  'ALTER TABLE resources ADD COLUMN newer_settings MEDIUMTEXT, ALGORITHM = INSTANT');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
