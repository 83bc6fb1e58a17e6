-- As in 0003, each column has a default, and the tables come in the order in which a transaction first touches them.

-- JSON: the budgets that it feeds, and whether its accounts share a lock with others.
ALTER TABLE meter_metrics ADD COLUMN links TEXT NOT NULL DEFAULT '';

-- JSON: how a wallet paid for it; or empty.
ALTER TABLE meter_events ADD COLUMN funding TEXT NOT NULL DEFAULT '';

-- JSON: its dimensions, its rows under other metrics, and the credit that it has set aside; or empty.
ALTER TABLE meter_reservations ADD COLUMN spread TEXT NOT NULL DEFAULT '';

-- JSON: its times and priority, what it has paid, and what holds have set aside; or empty.
ALTER TABLE meter_grants ADD COLUMN details TEXT NOT NULL DEFAULT '';
-- After this no decision needs it.
ALTER TABLE meter_grants ADD COLUMN open_until BIGINT NOT NULL DEFAULT 9223372036854775807;

-- JSON: what grants have paid in the window; or empty.
ALTER TABLE meter_balances ADD COLUMN credit TEXT NOT NULL DEFAULT '';

-- JSON: the prices that one user has been given.
CREATE TABLE meter_own_prices (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    history TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id)
);

-- What the grants of `payer` have paid for a user's usage of one moment. It is split as in the rollups.
CREATE TABLE meter_payments (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    at BIGINT NOT NULL,
    payer TEXT NOT NULL,
    billions BIGINT NOT NULL,
    ones BIGINT NOT NULL,
    billionths BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, at, payer)
);

-- Periods that are closed: for one user, or with an empty user_id for all.
CREATE TABLE meter_closures (
    user_id TEXT NOT NULL,
    from_at BIGINT NOT NULL,
    to_at BIGINT NOT NULL,
    -- Until it is finished, one for all users has reached only the ids below this.
    resume_at TEXT NOT NULL,
    finished BIGINT NOT NULL,
    PRIMARY KEY (user_id, from_at)
);

CREATE TABLE meter_statements (
    id TEXT PRIMARY KEY,
    user_id TEXT NOT NULL,
    from_at BIGINT NOT NULL,
    to_at BIGINT NOT NULL,
    currency TEXT NOT NULL,
    closed_at BIGINT NOT NULL,
    -- JSON.
    lines TEXT NOT NULL
);
CREATE INDEX meter_statements_by_user ON meter_statements (user_id, closed_at);
CREATE INDEX meter_statements_by_time ON meter_statements (closed_at);

-- All that a user's statements have said of one metric in one period, adjustments included.
CREATE TABLE meter_billed (
    user_id TEXT NOT NULL,
    from_at BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    currency TEXT NOT NULL,
    to_at BIGINT NOT NULL,
    units TEXT NOT NULL,
    amount TEXT NOT NULL,
    -- That period's own statement, or empty.
    statement_id TEXT NOT NULL,
    PRIMARY KEY (user_id, from_at, metric_id, currency)
);

CREATE TABLE meter_charges (
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    amount TEXT NOT NULL,
    currency TEXT NOT NULL,
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- Empty until it is billed.
    statement_id TEXT NOT NULL,
    PRIMARY KEY (user_id, key)
);

-- Erasures that are under way. Their users, and those users' teams, get no adjustments meanwhile.
CREATE TABLE meter_erasures (
    user_id TEXT PRIMARY KEY,
    -- JSON: the adjustments that the team's root was due when it began.
    pending TEXT NOT NULL
);

-- One row. Whatever closes a period or erases a user locks it, and an erasure raises it.
CREATE TABLE meter_billing (
    erasures BIGINT NOT NULL
);
INSERT INTO meter_billing VALUES (0);
