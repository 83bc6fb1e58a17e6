-- The secret of a link to a customer's page. Such a key always lapses, and is then deleted.
ALTER TABLE auth_keys ADD COLUMN is_link BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX auth_keys_links_by_end ON auth_keys (expires_at) WHERE is_link;
