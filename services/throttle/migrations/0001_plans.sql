CREATE TABLE throttle_plans (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    -- Names the plan's keys in the bucket store. It is new at each creation.
    space BIGINT NOT NULL UNIQUE,
    -- Signs consume tokens.
    secret TEXT NOT NULL,
    -- JSON: everything that the owner sets.
    definition TEXT NOT NULL,
    -- Times are Unix microseconds.
    limits_since BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (owner, id)
);

-- Work left to do on a plan's keys: keep them for `keep_seconds`, or delete them if that is null.
CREATE TABLE throttle_sweeps (
    queued_at BIGINT PRIMARY KEY,
    space BIGINT NOT NULL,
    keep_seconds BIGINT,
    due_at BIGINT NOT NULL
);

CREATE TABLE throttle_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
