-- The meter writes these tables, and the limiters read them. Times are Unix microseconds.
CREATE TABLE standings_changes (
    seq BIGINT PRIMARY KEY,
    -- A customer's digest, or empty for a package.
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);

CREATE TABLE standings_packages (
    key BIGINT PRIMARY KEY,
    -- Each is empty if the package has none.
    tier TEXT NOT NULL,
    platform_tier TEXT NOT NULL,
    changed_at BIGINT NOT NULL
);

CREATE TABLE standings_customers (
    -- Of its id, so that the row can outlast an erasure.
    digest TEXT PRIMARY KEY,
    -- JSON: whether it is suspended, its package, and those that it is due to be on.
    standing TEXT NOT NULL
);
