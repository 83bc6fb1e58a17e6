-- Every key of the ledger leads with `customer`, a hash of the user id up to its first slash. The earlier tables are set
-- aside here, copied in steps by `store::upgrade`, and then dropped. An earlier release finds none of its columns.
-- Times are Unix microseconds. Amounts are decimal text, since SQLite has no exact number.

DROP INDEX IF EXISTS meter_events_by_time;
DROP INDEX IF EXISTS meter_ranked_events_by_time;
DROP INDEX meter_reservations_by_key;
DROP INDEX meter_reservations_open;
DROP INDEX meter_alarms_by_time;
DROP INDEX meter_statements_by_user;
DROP INDEX meter_statements_by_time;
CREATE INDEX IF NOT EXISTS meter_reservations_by_user_and_time ON meter_reservations (metric_id, user_id, created_at)
    WHERE created_at >= 0;
DROP TABLE meter_rollups;
DROP TABLE meter_purges;
DROP TABLE meter_days;
DROP TABLE meter_days_unfilled;
DROP TABLE meter_billing;
ALTER TABLE meter_metrics RENAME TO meter_old_metrics;
ALTER TABLE meter_accounts RENAME TO meter_old_accounts;
ALTER TABLE meter_balances RENAME TO meter_old_balances;
ALTER TABLE meter_events RENAME TO meter_old_events;
ALTER TABLE meter_reservations RENAME TO meter_old_reservations;
ALTER TABLE meter_grants RENAME TO meter_old_grants;
ALTER TABLE meter_alarms RENAME TO meter_old_alarms;
ALTER TABLE meter_outbox RENAME TO meter_old_outbox;
ALTER TABLE meter_own_prices RENAME TO meter_old_own_prices;
ALTER TABLE meter_payments RENAME TO meter_old_payments;
ALTER TABLE meter_closures RENAME TO meter_old_closures;
ALTER TABLE meter_statements RENAME TO meter_old_statements;
ALTER TABLE meter_billed RENAME TO meter_old_billed;
ALTER TABLE meter_charges RENAME TO meter_old_charges;
ALTER TABLE meter_erasures RENAME TO meter_old_erasures;

-- How far the copy has got. It has no row once that is done.
CREATE TABLE meter_upgrade (
    step BIGINT PRIMARY KEY,
    -- JSON: the key of the step's last row so far; or empty.
    last_key TEXT NOT NULL,
    rows_done BIGINT NOT NULL
);
INSERT INTO meter_upgrade VALUES (0, '', 0);

-- The catalog, which has no customer.

CREATE TABLE meter_metrics (
    -- The time of its creation, so a metric that is made again starts empty.
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    -- JSON: everything that an admin sets, but for prices.
    fields TEXT NOT NULL,
    -- JSON: for a budget, the metrics that feed it or have.
    links TEXT NOT NULL,
    own_prices_version BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    prices_version BIGINT NOT NULL,
    -- JSON.
    prices TEXT NOT NULL
);

-- Deleted metrics whose rows are still to be removed.
CREATE TABLE meter_purges (
    metric_id BIGINT PRIMARY KEY
);

-- Periods that are closed for all users.
CREATE TABLE meter_closes (
    to_at BIGINT PRIMARY KEY,
    from_at BIGINT NOT NULL,
    -- 0 its start was given, 1 it was given and leaves a gap, 2 it was left out.
    start_kind BIGINT NOT NULL,
    -- Until it is finished, it has reached only the payers up to this one.
    last_customer BIGINT NOT NULL,
    last_user_id TEXT NOT NULL,
    finished BIGINT NOT NULL
);

-- The ledger. A row of `meter_customers` is the lock under which all of that customer's rows change.

CREATE TABLE meter_customers (
    customer BIGINT PRIMARY KEY,
    -- The latest end of a period that was closed for one of its users alone; or 0 or less.
    closed_until BIGINT NOT NULL
);

CREATE TABLE meter_accounts (
    customer BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    metric_id BIGINT NOT NULL,
    -- JSON, or empty: the user's own limits, anchor and tier.
    terms TEXT NOT NULL,
    -- JSON, or empty: the totals of its grants.
    grants TEXT NOT NULL,
    -- JSON, or empty: a cache, which can be emptied at any time.
    balance TEXT NOT NULL,
    PRIMARY KEY (customer, user_id, metric_id)
);
-- A query can use a partial index only if it repeats the condition. So no plan that was made while a table was small
-- can choose one of these for a lookup by key, and go on scanning.
CREATE INDEX meter_accounts_by_metric ON meter_accounts (metric_id, user_id) WHERE metric_id > 0;
CREATE INDEX meter_accounts_with_terms ON meter_accounts (metric_id, user_id) WHERE terms <> '';

-- A plain commit is an event under its metric's negated id.
CREATE TABLE meter_events (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    at BIGINT NOT NULL,
    units TEXT NOT NULL,
    -- For each dimension: U+001E, its name, U+001F, its value.
    dimensions TEXT NOT NULL,
    -- On arrival: the price of a unit, a space and the currency; or empty.
    price TEXT NOT NULL,
    -- On arrival: the ids of its metric's budgets, separated by spaces.
    feeds TEXT NOT NULL,
    -- For `max` and `latest`: text that sorts as the events rank, and ends with the units. Otherwise empty.
    ranking TEXT NOT NULL,
    voided BIGINT NOT NULL,
    -- 1 if it allowed overage, plus 2 if its user recorded it and no delegate.
    flags BIGINT NOT NULL,
    PRIMARY KEY (customer, metric_id, user_id, key)
);
-- It has no `key`, so that it is never deeper than the primary key, which PostgreSQL would then prefer to it.
CREATE INDEX meter_events_by_user ON meter_events (customer, metric_id, user_id, at) WHERE at >= 0;
CREATE INDEX meter_events_by_time ON meter_events (metric_id, at, user_id, key) WHERE metric_id > 0;
CREATE INDEX meter_events_by_team ON meter_events (customer, metric_id, at, user_id, key) WHERE user_id LIKE '%/%';

-- Usage by the quarter hour. Units are split into three integers, so that both databases can add them exactly.
CREATE TABLE meter_rollups (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    at BIGINT NOT NULL,
    dimensions TEXT NOT NULL,
    price TEXT NOT NULL,
    feeds TEXT NOT NULL,
    events BIGINT NOT NULL,
    billions BIGINT NOT NULL,
    ones BIGINT NOT NULL,
    billionths BIGINT NOT NULL,
    -- The highest among its events.
    ranking TEXT NOT NULL,
    PRIMARY KEY (customer, metric_id, user_id, at, dimensions, price, feeds)
);
CREATE INDEX meter_rollups_by_time ON meter_rollups (metric_id, at) WHERE metric_id > 0;

-- The same by the day in UTC.
CREATE TABLE meter_days (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    at BIGINT NOT NULL,
    dimensions TEXT NOT NULL,
    price TEXT NOT NULL,
    feeds TEXT NOT NULL,
    events BIGINT NOT NULL,
    billions BIGINT NOT NULL,
    ones BIGINT NOT NULL,
    billionths BIGINT NOT NULL,
    ranking TEXT NOT NULL,
    PRIMARY KEY (customer, metric_id, user_id, at, dimensions, price, feeds)
);
CREATE INDEX meter_days_by_time ON meter_days (metric_id, at) WHERE metric_id > 0;

-- The same for what has arrived or been voided since its time may have been closed: by payer, and by its exact time.
CREATE TABLE meter_late (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    at BIGINT NOT NULL,
    dimensions TEXT NOT NULL,
    price TEXT NOT NULL,
    feeds TEXT NOT NULL,
    events BIGINT NOT NULL,
    billions BIGINT NOT NULL,
    ones BIGINT NOT NULL,
    billionths BIGINT NOT NULL,
    ranking TEXT NOT NULL,
    PRIMARY KEY (customer, user_id, at, metric_id, dimensions, price, feeds)
);

CREATE TABLE meter_reservations (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    id TEXT NOT NULL,
    user_id TEXT NOT NULL,
    -- The idempotency key, or empty.
    key TEXT NOT NULL,
    by_delegate BIGINT NOT NULL,
    units TEXT NOT NULL,
    at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    -- 1 reserved, 2 committed, 3 expired.
    status BIGINT NOT NULL,
    -- JSON: the units that it holds on each metric.
    holding TEXT NOT NULL,
    -- JSON, or empty: the key and the answer of a commit that had a key.
    receipt TEXT NOT NULL,
    PRIMARY KEY (customer, metric_id, id)
);
CREATE INDEX meter_reservations_by_user ON meter_reservations (customer, metric_id, user_id, key) WHERE at >= 0;
CREATE INDEX meter_reservations_open ON meter_reservations (customer, user_id) WHERE status = 1;
CREATE INDEX meter_reservations_by_expiry ON meter_reservations (expires_at) WHERE status < 2;
-- The ids of formats 1 and 2, UUIDs of version 4, do not say whose they are.
CREATE INDEX meter_reservations_by_id ON meter_reservations (id) WHERE substr(id, 19, 1) = '4';

CREATE TABLE meter_grants (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- No later usage has anything to do with it.
    open_until BIGINT NOT NULL,
    -- JSON.
    fields TEXT NOT NULL,
    PRIMARY KEY (customer, metric_id, user_id, key)
);
CREATE INDEX meter_grants_by_user ON meter_grants (customer, metric_id, user_id, created_at DESC, key) WHERE customer >= 0;

-- What an account's grants paid in a span that is frozen.
CREATE TABLE meter_settlements (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    to_at BIGINT NOT NULL,
    -- 0 if the upgrade froze it, and no statement has.
    is_billed BIGINT NOT NULL,
    -- JSON.
    fields TEXT NOT NULL,
    PRIMARY KEY (customer, metric_id, user_id, to_at)
);

CREATE TABLE meter_own_prices (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    version BIGINT NOT NULL,
    -- JSON.
    prices TEXT NOT NULL,
    PRIMARY KEY (customer, metric_id, user_id)
);
CREATE INDEX meter_own_prices_by_metric ON meter_own_prices (metric_id) WHERE metric_id > 0;

CREATE TABLE meter_alarms (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    threshold TEXT NOT NULL,
    used TEXT NOT NULL,
    level TEXT NOT NULL,
    triggered_at BIGINT NOT NULL,
    -- Orders a user's alarms that fired in one transaction.
    ordinal BIGINT NOT NULL,
    window_start BIGINT NOT NULL,
    window_end BIGINT NOT NULL,
    PRIMARY KEY (customer, metric_id, user_id, id)
);
CREATE INDEX meter_alarms_by_user ON meter_alarms (customer, metric_id, user_id, triggered_at DESC, ordinal DESC, id)
    WHERE customer >= 0;
CREATE INDEX meter_alarms_by_time ON meter_alarms (metric_id, triggered_at DESC, ordinal DESC, user_id, id)
    WHERE metric_id > 0;

-- The thresholds that have fired in each window, with the level at which they last did.
CREATE TABLE meter_fired (
    customer BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    window_end BIGINT NOT NULL,
    window_start BIGINT NOT NULL,
    threshold TEXT NOT NULL,
    level TEXT NOT NULL,
    PRIMARY KEY (customer, metric_id, user_id, window_end, window_start, threshold)
);

-- What the webhook has yet to take. Each row is written in its alarm's or statement's own transaction.
CREATE TABLE meter_messages (
    customer BIGINT NOT NULL,
    id TEXT NOT NULL,
    body TEXT NOT NULL,
    -- Or when it was last resent.
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    -- The highest BIGINT once it is given up.
    due_at BIGINT NOT NULL,
    PRIMARY KEY (customer, id)
);
CREATE INDEX meter_messages_by_time ON meter_messages (due_at, created_at);

-- One row: the time before which no replica posts, since the receiver has asked for a pause.
CREATE TABLE meter_webhook (
    paused_until BIGINT PRIMARY KEY
);
INSERT INTO meter_webhook VALUES (0);

-- Billing.

CREATE TABLE meter_payers (
    customer BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    -- JSON: the time that its rows of `meter_periods` cover.
    closed TEXT NOT NULL,
    -- The catalog's, at its last close.
    version BIGINT NOT NULL,
    PRIMARY KEY (customer, user_id)
);

-- A period for all users has no row for a payer that had nothing in it.
CREATE TABLE meter_periods (
    customer BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    to_at BIGINT NOT NULL,
    from_at BIGINT NOT NULL,
    for_all BIGINT NOT NULL,
    -- JSON: the id of its statement in each currency.
    statements TEXT NOT NULL,
    -- JSON: all that statements have said of each metric in it, adjustments included.
    billed TEXT NOT NULL,
    PRIMARY KEY (customer, user_id, to_at)
);
CREATE INDEX meter_periods_by_time ON meter_periods (to_at) WHERE for_all = 0;

CREATE TABLE meter_statements (
    customer BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    to_at BIGINT NOT NULL,
    currency TEXT NOT NULL,
    id TEXT NOT NULL,
    from_at BIGINT NOT NULL,
    for_all BIGINT NOT NULL,
    closed_at BIGINT NOT NULL,
    -- JSON.
    lines TEXT NOT NULL,
    PRIMARY KEY (customer, user_id, to_at, currency)
);
CREATE INDEX meter_statements_by_id ON meter_statements (id);
CREATE INDEX meter_statements_by_user ON meter_statements (customer, user_id, closed_at DESC, currency, id)
    WHERE customer >= 0;
CREATE INDEX meter_statements_by_time ON meter_statements (closed_at DESC, user_id, currency, id, from_at, to_at, for_all)
    WHERE for_all >= 0;

CREATE TABLE meter_charges (
    customer BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    amount TEXT NOT NULL,
    currency TEXT NOT NULL,
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- Empty until it is billed.
    statement_id TEXT NOT NULL,
    PRIMARY KEY (customer, user_id, key)
);
CREATE INDEX meter_charges_by_user ON meter_charges (customer, user_id, created_at DESC, key) WHERE customer >= 0;
CREATE INDEX meter_charges_unbilled ON meter_charges (customer, user_id) WHERE statement_id = '';

-- Erasures that are under way.
CREATE TABLE meter_erasures (
    customer BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    -- Random. It makes the ids of nameless members, and goes with this row, so that none can be traced.
    salt TEXT NOT NULL,
    PRIMARY KEY (customer, user_id)
);

--- PostgreSQL

DROP FUNCTION meter_days_after_insert, meter_days_after_update, meter_days_after_purge;
