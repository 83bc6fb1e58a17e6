-- The rollups, summed by the day in UTC. Triggers keep them, so they follow what the release before writes too.
CREATE TABLE meter_days (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    bucket BIGINT NOT NULL,
    dimensions TEXT NOT NULL,
    price TEXT NOT NULL,
    events BIGINT NOT NULL,
    billions BIGINT NOT NULL,
    ones BIGINT NOT NULL,
    billionths BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, bucket, dimensions, price)
);
CREATE INDEX meter_days_by_time ON meter_days (metric_id, bucket);

-- Metrics that are older than the triggers, each with the user and day from which its days are still to be summed.
CREATE TABLE meter_days_unfilled (
    metric_id BIGINT PRIMARY KEY,
    user_id TEXT NOT NULL,
    bucket BIGINT NOT NULL
);

--- PostgreSQL

CREATE FUNCTION meter_days_after_insert() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO meter_days
    SELECT metric_id, user_id, bucket - bucket % 86400000000, dimensions, price,
        sum(events), sum(billions), sum(ones), sum(billionths)
    FROM added GROUP BY 1, 2, 3, 4, 5
    ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET
        events = meter_days.events + excluded.events, billions = meter_days.billions + excluded.billions,
        ones = meter_days.ones + excluded.ones, billionths = meter_days.billionths + excluded.billionths;
    RETURN NULL;
END $$;

CREATE FUNCTION meter_days_after_update() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO meter_days
    SELECT metric_id, user_id, bucket - bucket % 86400000000, dimensions, price,
        sum(sign * events), sum(sign * billions), sum(sign * ones), sum(sign * billionths)
    FROM (SELECT 1 AS sign, * FROM added UNION ALL SELECT -1, * FROM removed) changes GROUP BY 1, 2, 3, 4, 5
    ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET
        events = meter_days.events + excluded.events, billions = meter_days.billions + excluded.billions,
        ones = meter_days.ones + excluded.ones, billionths = meter_days.billionths + excluded.billionths;
    RETURN NULL;
END $$;

-- The release before purges a deleted metric's rows, and knows nothing of these.
CREATE FUNCTION meter_days_after_purge() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM meter_days WHERE metric_id = old.metric_id;
    RETURN NULL;
END $$;

CREATE TRIGGER meter_days_after_purge AFTER DELETE ON meter_purges FOR EACH ROW EXECUTE FUNCTION meter_days_after_purge();
CREATE TRIGGER meter_days_after_insert AFTER INSERT ON meter_rollups REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION meter_days_after_insert();
CREATE TRIGGER meter_days_after_update AFTER UPDATE ON meter_rollups REFERENCING NEW TABLE AS added OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION meter_days_after_update();
INSERT INTO meter_days_unfilled SELECT id, '', 0 FROM meter_metrics;

--- SQLite

CREATE TRIGGER meter_days_after_insert AFTER INSERT ON meter_rollups BEGIN
    INSERT INTO meter_days VALUES (new.metric_id, new.user_id, new.bucket - new.bucket % 86400000000, new.dimensions,
        new.price, new.events, new.billions, new.ones, new.billionths)
    ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET
        events = meter_days.events + excluded.events, billions = meter_days.billions + excluded.billions,
        ones = meter_days.ones + excluded.ones, billionths = meter_days.billionths + excluded.billionths;
END;

CREATE TRIGGER meter_days_after_update AFTER UPDATE ON meter_rollups BEGIN
    INSERT INTO meter_days VALUES (new.metric_id, new.user_id, new.bucket - new.bucket % 86400000000, new.dimensions,
        new.price, new.events - old.events, new.billions - old.billions, new.ones - old.ones, new.billionths - old.billionths)
    ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET
        events = meter_days.events + excluded.events, billions = meter_days.billions + excluded.billions,
        ones = meter_days.ones + excluded.ones, billionths = meter_days.billionths + excluded.billionths;
END;

INSERT INTO meter_days_unfilled SELECT id, '', 0 FROM meter_metrics;
