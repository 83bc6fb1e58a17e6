-- What is sent with the key spends no platform budget.
ALTER TABLE auth_keys ADD COLUMN bypass BOOLEAN NOT NULL DEFAULT FALSE;

-- Each order of the list, for an admin and for one maker.
CREATE INDEX auth_keys_by_age ON auth_keys (created_at);
CREATE INDEX auth_keys_by_name ON auth_keys (name, created_at);
CREATE INDEX auth_keys_by_use ON auth_keys ((COALESCE(last_used_at, 0)), created_at);
DROP INDEX auth_keys_by_maker;
CREATE INDEX auth_keys_by_maker_and_age ON auth_keys (created_by, created_at);
CREATE INDEX auth_keys_by_maker_and_name ON auth_keys (created_by, name, created_at);
CREATE INDEX auth_keys_by_maker_and_use ON auth_keys (created_by, (COALESCE(last_used_at, 0)), created_at);
