-- How far a metric's events are sealed, and how far dropped. Both are 0 until it has `retain_days`.
ALTER TABLE meter_metrics ADD COLUMN sealed_until BIGINT NOT NULL DEFAULT 0;
ALTER TABLE meter_metrics ADD COLUMN dropped_until BIGINT NOT NULL DEFAULT 0;

-- What is dropped besides events, in the order of `meter_events_by_time`.
CREATE INDEX meter_commits_by_time ON meter_events (metric_id, at, user_id, key) WHERE metric_id < 0;
CREATE INDEX meter_reservations_ended ON meter_reservations (metric_id, at, user_id, key) WHERE status > 1;
