-- Part of the catalog. A deleted package keeps its row, for the cycles that were on it.
CREATE TABLE meter_packages (
    -- The time of its creation.
    key BIGINT PRIMARY KEY,
    -- JSON, with all of its versions.
    fields TEXT NOT NULL
);

-- One for each customer: each user id with no slash that has an account, details or a subscription.
CREATE TABLE meter_profiles (
    customer BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    -- JSON, or empty: its name, email and metadata.
    details TEXT NOT NULL DEFAULT '',
    suspended BIGINT NOT NULL DEFAULT 0,
    -- JSON: what it has been on, and how far that has been billed. Both are empty until it subscribes.
    history TEXT NOT NULL DEFAULT '',
    progress TEXT NOT NULL DEFAULT '',
    -- Between spaces, the key of each package that it was on, or due to be on, when the row was written.
    packages TEXT NOT NULL DEFAULT '',
    -- The end of the next period to close, and of the next cycle whose turn may bring a change to announce; or 0.
    ends_at BIGINT NOT NULL DEFAULT 0,
    turns_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (customer, user_id)
);
CREATE INDEX meter_profiles_by_id ON meter_profiles (user_id) WHERE customer >= 0;
CREATE INDEX meter_profiles_by_end ON meter_profiles (ends_at) WHERE ends_at > 0;
CREATE INDEX meter_profiles_by_turn ON meter_profiles (turns_at) WHERE turns_at > 0;
INSERT INTO meter_profiles (customer, user_id)
SELECT DISTINCT customer, user_id FROM meter_accounts WHERE user_id NOT LIKE '%/%';

-- It rises whenever one of its users is suspended, resumed or changes its subscription, and is 0 until then.
ALTER TABLE meter_customers ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
-- Set by an erasure, which removes the history that says so.
ALTER TABLE meter_payers ADD COLUMN has_had_trial BIGINT NOT NULL DEFAULT 0;
ALTER TABLE meter_closes ADD COLUMN zone TEXT NOT NULL DEFAULT 'UTC';

-- A change of subscription makes a statement at the very time when a cycle can end, so the key is now the number.
DROP INDEX meter_statements_by_id;
DROP INDEX meter_statements_by_user;
DROP INDEX meter_statements_by_time;
ALTER TABLE meter_statements RENAME TO meter_unnumbered;
CREATE TABLE meter_statements (
    customer BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    id TEXT NOT NULL,
    from_at BIGINT NOT NULL,
    to_at BIGINT NOT NULL,
    zone TEXT NOT NULL,
    currency TEXT NOT NULL,
    -- What made it: 0 a close for its user, 1 a close for all, 2 its subscription. So too in `meter_periods`.
    for_all BIGINT NOT NULL,
    closed_at BIGINT NOT NULL,
    -- JSON.
    lines TEXT NOT NULL,
    -- JSON, or empty while it is open.
    payment TEXT NOT NULL,
    PRIMARY KEY (customer, user_id, number)
);
INSERT INTO meter_statements
SELECT customer, user_id, row_number() OVER (PARTITION BY customer, user_id ORDER BY closed_at, to_at, currency),
    id, from_at, to_at, 'UTC', currency, for_all, closed_at, lines, ''
FROM meter_unnumbered;
DROP TABLE meter_unnumbered;
-- An id follows from the period, so this would refuse a second copy even if the lock had failed.
CREATE UNIQUE INDEX meter_statements_by_id ON meter_statements (id, customer);
CREATE INDEX meter_statements_by_user ON meter_statements (customer, user_id, closed_at DESC, currency, id)
    WHERE customer >= 0;
CREATE INDEX meter_statements_by_time ON meter_statements (closed_at DESC, user_id, currency, id, from_at, to_at, for_all)
    WHERE for_all >= 0;
