-- Alarms that the webhook has yet to take. Each row is written in its alarm's own transaction.
CREATE TABLE meter_outbox (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX meter_outbox_by_time ON meter_outbox (due_at);
