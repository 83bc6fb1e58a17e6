-- Each column has a default, so no table is rewritten and the release before can go on writing.

ALTER TABLE platform_limiter_rules ADD COLUMN always_applies BOOLEAN NOT NULL DEFAULT FALSE;

-- JSON: which of its pattern's buckets each custom limit has. It is apart from the limits, since the release before
-- refuses a field there that it does not know.
ALTER TABLE platform_limiter_users ADD COLUMN custom_buckets TEXT NOT NULL DEFAULT '[]';
