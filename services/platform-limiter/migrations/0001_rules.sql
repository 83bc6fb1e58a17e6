-- Tiers, module rules and endpoint rules, and one row for the default tier.
CREATE TABLE platform_limiter_rules (
    kind TEXT NOT NULL,
    -- A tier's or module's name, or an endpoint rule's UUID.
    id TEXT NOT NULL,
    -- The same name, or the endpoint's pattern.
    name TEXT NOT NULL,
    -- Null for the default tier until an admin stores one.
    max_requests BIGINT,
    window_seconds BIGINT,
    -- Times are Unix microseconds.
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (kind, id)
);

CREATE TABLE platform_limiter_users (
    principal_id TEXT PRIMARY KEY,
    tier TEXT,
    bypass BOOLEAN NOT NULL,
    -- JSON: a list of patterns and limits.
    custom_limits TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX platform_limiter_users_by_tier ON platform_limiter_users (tier);

CREATE TABLE platform_limiter_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
