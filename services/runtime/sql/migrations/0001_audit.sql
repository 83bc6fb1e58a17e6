-- Every service writes here, in the transaction that makes the change. An empty text stands for none.
CREATE TABLE audit_entries (
    -- Unix microseconds.
    at BIGINT NOT NULL,
    -- A UUID of version 7, which orders one process's entries of the same instant.
    nonce TEXT NOT NULL,
    who TEXT NOT NULL,
    key_id TEXT NOT NULL,
    what TEXT NOT NULL,
    id TEXT NOT NULL,
    -- The user whose erasure blanks it, with `id`, `before` and `after`.
    user_id TEXT NOT NULL,
    -- For a plan, the only one who may see `before` and `after`.
    owner TEXT,
    -- JSON.
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    is_abridged BOOLEAN NOT NULL,
    PRIMARY KEY (at, nonce)
);
CREATE INDEX audit_entries_by_who ON audit_entries (who, at);
CREATE INDEX audit_entries_by_what ON audit_entries (what, at);
CREATE INDEX audit_entries_by_id ON audit_entries (id, at);
CREATE INDEX audit_entries_by_user ON audit_entries (user_id, at);
