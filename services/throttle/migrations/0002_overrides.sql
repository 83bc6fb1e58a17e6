CREATE TABLE throttle_overrides (
    space BIGINT NOT NULL,
    subject TEXT NOT NULL,
    -- Both are null once it is deleted: the row then says when its subjects' limits last changed.
    max_requests BIGINT,
    window_seconds BIGINT,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (space, subject)
);
CREATE INDEX throttle_overrides_by_time ON throttle_overrides (space, changed_at);
