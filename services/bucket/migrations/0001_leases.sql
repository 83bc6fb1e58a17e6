-- The one process that may keep a service's buckets in its own memory.
CREATE TABLE bucket_leases (
    service TEXT PRIMARY KEY,
    -- Random, and new at each start.
    holder BIGINT NOT NULL,
    -- Unix microseconds.
    renewed_at BIGINT NOT NULL
);
