-- The primary key has the list's third order.
CREATE INDEX throttle_plans_by_age ON throttle_plans (owner, created_at, id);
CREATE INDEX throttle_plans_by_update ON throttle_plans (owner, updated_at, id);
