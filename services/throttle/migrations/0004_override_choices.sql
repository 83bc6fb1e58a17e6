-- JSON: an override's tier, or all of its limits. It is null for a plain token bucket. The older columns always hold the
-- first limit's numbers, which is what release 0.1.0 enforces.
ALTER TABLE throttle_overrides ADD COLUMN choice TEXT;
