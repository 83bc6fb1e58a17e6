CREATE TABLE auth_keys (
    id TEXT PRIMARY KEY,
    -- The SHA-256 of the secret, in hexadecimal.
    digest TEXT NOT NULL,
    hint TEXT NOT NULL,
    name TEXT NOT NULL,
    sub TEXT NOT NULL,
    -- Whose plans it has. Empty for none.
    owner TEXT NOT NULL,
    -- With spaces between them.
    scopes TEXT NOT NULL,
    -- The number in snug.keys.v1.Access.
    access INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    parent_id TEXT,
    -- Times are Unix microseconds.
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_used_at BIGINT,
    revoked_at BIGINT,
    -- When it was made or revoked. Replicas read the rows that are later than the last that they have.
    changed_at BIGINT NOT NULL
);
CREATE INDEX auth_keys_by_maker ON auth_keys (created_by);
CREATE INDEX auth_keys_by_parent ON auth_keys (parent_id);
CREATE INDEX auth_keys_by_change ON auth_keys (changed_at);

CREATE TABLE auth_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
