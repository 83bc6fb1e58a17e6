-- A key whose access is 4, `none`, is a customer's. There can be millions, so no process reads them all.
DROP INDEX auth_keys_by_change;
CREATE INDEX auth_keys_by_change ON auth_keys (changed_at) WHERE access <> 4;
CREATE INDEX auth_keys_by_revocation ON auth_keys (changed_at) WHERE access = 4 AND revoked_at IS NOT NULL;
CREATE INDEX auth_keys_by_digest ON auth_keys (digest) WHERE access = 4;
CREATE INDEX auth_keys_by_sub ON auth_keys (sub, created_at);
-- Only these can have made others, and only those can be left to revoke.
CREATE INDEX auth_keys_makers_by_parent ON auth_keys (parent_id) WHERE access <> 4;
CREATE INDEX auth_keys_live_by_parent ON auth_keys (parent_id) WHERE access = 4 AND revoked_at IS NULL;
