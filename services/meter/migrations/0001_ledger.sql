-- Times are Unix microseconds. Amounts are decimal text, since SQLite has no exact number.

CREATE TABLE meter_metrics (
    name TEXT PRIMARY KEY,
    -- The time of its creation, so a metric that is made again starts empty.
    id BIGINT NOT NULL UNIQUE,
    -- JSON: everything that an admin sets.
    definition TEXT NOT NULL,
    updated_at BIGINT NOT NULL
);

-- Only users that have terms of their own or grants have a row.
CREATE TABLE meter_accounts (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    -- JSON: the user's own limits, anchor and tier; or `null`.
    terms TEXT NOT NULL,
    granted TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id)
);

-- The quota counters. A prepaid window runs from 0 to 0.
CREATE TABLE meter_balances (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    window_start BIGINT NOT NULL,
    window_end BIGINT NOT NULL,
    used TEXT NOT NULL,
    reserved TEXT NOT NULL,
    -- The thresholds that have fired, separated by spaces.
    alarmed TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id, window_start, window_end)
);

CREATE TABLE meter_events (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    at BIGINT NOT NULL,
    window_start BIGINT NOT NULL,
    window_end BIGINT NOT NULL,
    units TEXT NOT NULL,
    -- For each dimension: U+001E, its name, U+001F, its value.
    dimensions TEXT NOT NULL,
    -- The price of a unit, a space and the currency; or empty.
    price TEXT NOT NULL,
    -- For `max` and `latest`: text that sorts as the events rank, and ends with the units. Otherwise empty.
    rank TEXT NOT NULL,
    voided BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, key)
);

-- Usage in 15-minute buckets. Units are split into three integers, so that both databases can add them exactly.
CREATE TABLE meter_rollups (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    bucket BIGINT NOT NULL,
    dimensions TEXT NOT NULL,
    price TEXT NOT NULL,
    events BIGINT NOT NULL,
    billions BIGINT NOT NULL,
    ones BIGINT NOT NULL,
    billionths BIGINT NOT NULL,
    -- The highest among its events.
    rank TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id, bucket, dimensions, price)
);
CREATE INDEX meter_rollups_by_time ON meter_rollups (metric_id, bucket);

CREATE TABLE meter_reservations (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    -- The idempotency key, or empty.
    key TEXT NOT NULL,
    window_start BIGINT NOT NULL,
    window_end BIGINT NOT NULL,
    units TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    -- 1 reserved, 2 committed, 3 expired.
    status BIGINT NOT NULL,
    PRIMARY KEY (metric_id, id)
);
CREATE UNIQUE INDEX meter_reservations_by_key ON meter_reservations (metric_id, user_id, key) WHERE key <> '';
CREATE INDEX meter_reservations_open ON meter_reservations (expires_at) WHERE status = 1;

CREATE TABLE meter_grants (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    units TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, key)
);

CREATE TABLE meter_alarms (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    threshold TEXT NOT NULL,
    used TEXT NOT NULL,
    level TEXT NOT NULL,
    triggered_at BIGINT NOT NULL,
    -- Orders a user's alarms that fired in one transaction.
    ordinal BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, id)
);
CREATE INDEX meter_alarms_by_time ON meter_alarms (metric_id, triggered_at);

-- Deleted metrics whose rows are still to be removed.
CREATE TABLE meter_purges (
    metric_id BIGINT PRIMARY KEY,
    due_at BIGINT NOT NULL
);

CREATE TABLE meter_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
