-- Each column has a default, so no table is rewritten and the release before can go on writing. The tables come in the
-- order in which a ledger's transaction first touches them, so that the two cannot wait for each other.

ALTER TABLE meter_events ADD COLUMN allow_overage BIGINT NOT NULL DEFAULT 0;

ALTER TABLE meter_reservations ADD COLUMN by_delegate BIGINT NOT NULL DEFAULT 0;
-- What its commit counted against the quota and no event holds; empty if that is not known.
ALTER TABLE meter_reservations ADD COLUMN unrecorded TEXT NOT NULL DEFAULT '';
-- JSON: the key and the answer of a commit that had a key; or empty.
ALTER TABLE meter_reservations ADD COLUMN receipt TEXT NOT NULL DEFAULT '';

-- 0 not yet compared with the account's other windows, 1 current, 2 retired by one that overlaps it, 3 stale.
ALTER TABLE meter_balances ADD COLUMN state BIGINT NOT NULL DEFAULT 0;

ALTER TABLE meter_alarms ADD COLUMN window_start BIGINT NOT NULL DEFAULT 0;
ALTER TABLE meter_alarms ADD COLUMN window_end BIGINT NOT NULL DEFAULT 0;

-- JSON: the changes of its price. It is apart from the definition, which the release before rewrites whole.
ALTER TABLE meter_metrics ADD COLUMN price_history TEXT NOT NULL DEFAULT '{"first":"","changes":[]}';
