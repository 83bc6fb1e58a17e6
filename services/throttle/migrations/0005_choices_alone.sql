-- An override is its `choice` alone, which is null once it is deleted.

-- The numbers held where there was no choice, or where the row had changed since the time that ends its choice.
-- A deleted row has none, which makes the whole text null.
UPDATE throttle_overrides
SET choice = '{"format":2,"choice":{"limits":[{"max":' || max_requests || ',"window":' || window_seconds || '}]}}'
WHERE choice IS NULL OR choice NOT LIKE ('%"changed_at":' || changed_at || '}');

ALTER TABLE throttle_overrides DROP COLUMN max_requests;
ALTER TABLE throttle_overrides DROP COLUMN window_seconds;
