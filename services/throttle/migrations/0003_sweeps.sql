-- Buckets to keep for longer, since an override has lengthened their window. These are not in throttle_sweeps, because
-- release 0.1.0 would take a row there to mean the whole plan.
CREATE TABLE throttle_subject_sweeps (
    queued_at BIGINT PRIMARY KEY,
    space BIGINT NOT NULL,
    -- As the override has it.
    subject TEXT NOT NULL,
    keep_seconds BIGINT NOT NULL
);

-- One row: when a replica may next begin a sweep.
CREATE TABLE throttle_sweeper (
    free_at BIGINT PRIMARY KEY
);
INSERT INTO throttle_sweeper VALUES (0);
