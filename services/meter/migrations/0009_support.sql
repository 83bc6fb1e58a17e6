-- One row for each minute in which a user was refused for one cause. It is kept for 35 days.
CREATE TABLE meter_refusals (
    customer BIGINT NOT NULL,
    -- The start of the minute.
    at BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    -- A name, or empty.
    metric TEXT NOT NULL,
    -- Whose limit it was. Both are empty for a suspension.
    blocking_metric TEXT NOT NULL,
    blocking_user_id TEXT NOT NULL,
    refused BIGINT NOT NULL,
    -- Billionths, with leading zeros so that the texts sort as the numbers do.
    largest TEXT NOT NULL,
    PRIMARY KEY (customer, at, user_id, metric, blocking_metric, blocking_user_id)
);
CREATE INDEX meter_refusals_by_time ON meter_refusals (at) WHERE refused > 0;

-- Whom statements are from. It has one row, or none.
CREATE TABLE meter_sender (
    id BIGINT PRIMARY KEY,
    -- JSON.
    fields TEXT NOT NULL
);

-- The id of the package that its user was on as its period ended, or empty.
ALTER TABLE meter_statements ADD COLUMN package TEXT NOT NULL DEFAULT '';
-- The month in which its period ends, in its own zone, as in 202604.
ALTER TABLE meter_statements ADD COLUMN month BIGINT NOT NULL DEFAULT 0;

-- By this, each replica keeps its copy of the customers' names up to date.
ALTER TABLE meter_profiles ADD COLUMN changed_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX meter_profiles_by_change ON meter_profiles (changed_at) WHERE changed_at > 0;

--- PostgreSQL
UPDATE meter_statements SET month = (
    100 * extract(year FROM to_timestamp(greatest(from_at, to_at - 1) / 1000000) AT TIME ZONE zone)
    + extract(month FROM to_timestamp(greatest(from_at, to_at - 1) / 1000000) AT TIME ZONE zone)
);
--- SQLite
-- It knows no zones, and midnight is nowhere more than 12 hours after UTC's.
UPDATE meter_statements SET month = CAST(
    strftime('%Y%m', max(from_at, to_at - 1 - (zone <> 'UTC') * 43200000000) / 1000000, 'unixepoch') AS INTEGER
);
