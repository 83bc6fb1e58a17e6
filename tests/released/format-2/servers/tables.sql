CREATE FUNCTION public.meter_days_after_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    INSERT INTO meter_days
    SELECT metric_id, user_id, bucket - bucket % 86400000000, dimensions, price,
        sum(events), sum(billions), sum(ones), sum(billionths)
    FROM added GROUP BY 1, 2, 3, 4, 5
    ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET
        events = meter_days.events + excluded.events, billions = meter_days.billions + excluded.billions,
        ones = meter_days.ones + excluded.ones, billionths = meter_days.billionths + excluded.billionths;
    RETURN NULL;
END $$;
CREATE FUNCTION public.meter_days_after_purge() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    DELETE FROM meter_days WHERE metric_id = old.metric_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.meter_days_after_update() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    INSERT INTO meter_days
    SELECT metric_id, user_id, bucket - bucket % 86400000000, dimensions, price,
        sum(sign * events), sum(sign * billions), sum(sign * ones), sum(sign * billionths)
    FROM (SELECT 1 AS sign, * FROM added UNION ALL SELECT -1, * FROM removed) changes GROUP BY 1, 2, 3, 4, 5
    ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET
        events = meter_days.events + excluded.events, billions = meter_days.billions + excluded.billions,
        ones = meter_days.ones + excluded.ones, billionths = meter_days.billionths + excluded.billionths;
    RETURN NULL;
END $$;
CREATE TABLE public.auth_changes (
    seq bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL
);
CREATE TABLE public.auth_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    hint text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    sub text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    scopes text NOT NULL COLLATE pg_catalog."C",
    access integer NOT NULL,
    created_by text NOT NULL COLLATE pg_catalog."C",
    parent_id text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    expires_at bigint,
    last_used_at bigint,
    revoked_at bigint,
    changed_at bigint NOT NULL
);
CREATE TABLE public.auth_migrations (
    version character varying NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE public.meter_accounts (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    terms text NOT NULL COLLATE pg_catalog."C",
    granted text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_alarms (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    threshold text NOT NULL COLLATE pg_catalog."C",
    used text NOT NULL COLLATE pg_catalog."C",
    level text NOT NULL COLLATE pg_catalog."C",
    triggered_at bigint NOT NULL,
    ordinal bigint NOT NULL,
    window_start bigint DEFAULT 0 NOT NULL,
    window_end bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.meter_balances (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    window_start bigint NOT NULL,
    window_end bigint NOT NULL,
    used text NOT NULL COLLATE pg_catalog."C",
    reserved text NOT NULL COLLATE pg_catalog."C",
    alarmed text NOT NULL COLLATE pg_catalog."C",
    state bigint DEFAULT 0 NOT NULL,
    credit text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_billed (
    user_id text NOT NULL COLLATE pg_catalog."C",
    from_at bigint NOT NULL,
    metric_id bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    to_at bigint NOT NULL,
    units text NOT NULL COLLATE pg_catalog."C",
    amount text NOT NULL COLLATE pg_catalog."C",
    statement_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_billing (
    erasures bigint NOT NULL
);
CREATE TABLE public.meter_changes (
    seq bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL
);
CREATE TABLE public.meter_charges (
    user_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    amount text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    description text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    statement_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_closures (
    user_id text NOT NULL COLLATE pg_catalog."C",
    from_at bigint NOT NULL,
    to_at bigint NOT NULL,
    resume_at text NOT NULL COLLATE pg_catalog."C",
    finished bigint NOT NULL
);
CREATE TABLE public.meter_days (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    bucket bigint NOT NULL,
    dimensions text NOT NULL COLLATE pg_catalog."C",
    price text NOT NULL COLLATE pg_catalog."C",
    events bigint NOT NULL,
    billions bigint NOT NULL,
    ones bigint NOT NULL,
    billionths bigint NOT NULL
);
CREATE TABLE public.meter_days_unfilled (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    bucket bigint NOT NULL
);
CREATE TABLE public.meter_erasures (
    user_id text NOT NULL COLLATE pg_catalog."C",
    pending text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_events (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    window_start bigint NOT NULL,
    window_end bigint NOT NULL,
    units text NOT NULL COLLATE pg_catalog."C",
    dimensions text NOT NULL COLLATE pg_catalog."C",
    price text NOT NULL COLLATE pg_catalog."C",
    rank text NOT NULL COLLATE pg_catalog."C",
    voided bigint NOT NULL,
    allow_overage bigint DEFAULT 0 NOT NULL,
    funding text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_grants (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    units text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    details text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    open_until bigint DEFAULT '9223372036854775807'::bigint NOT NULL
);
CREATE TABLE public.meter_metrics (
    name text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    definition text NOT NULL COLLATE pg_catalog."C",
    updated_at bigint NOT NULL,
    price_history text DEFAULT '{"first":"","changes":[]}'::text NOT NULL COLLATE pg_catalog."C",
    links text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_migrations (
    version character varying NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE public.meter_outbox (
    id text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    attempts bigint NOT NULL,
    due_at bigint NOT NULL
);
CREATE TABLE public.meter_own_prices (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    history text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_payments (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    payer text NOT NULL COLLATE pg_catalog."C",
    billions bigint NOT NULL,
    ones bigint NOT NULL,
    billionths bigint NOT NULL
);
CREATE TABLE public.meter_purges (
    metric_id bigint NOT NULL,
    due_at bigint NOT NULL
);
CREATE TABLE public.meter_reservations (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    window_start bigint NOT NULL,
    window_end bigint NOT NULL,
    units text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    status bigint NOT NULL,
    by_delegate bigint DEFAULT 0 NOT NULL,
    unrecorded text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    receipt text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    spread text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_rollups (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    bucket bigint NOT NULL,
    dimensions text NOT NULL COLLATE pg_catalog."C",
    price text NOT NULL COLLATE pg_catalog."C",
    events bigint NOT NULL,
    billions bigint NOT NULL,
    ones bigint NOT NULL,
    billionths bigint NOT NULL,
    rank text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_statements (
    id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    from_at bigint NOT NULL,
    to_at bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    closed_at bigint NOT NULL,
    lines text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.platform_limiter_changes (
    seq bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL
);
CREATE TABLE public.platform_limiter_migrations (
    version character varying NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE public.platform_limiter_rules (
    kind text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    max_requests bigint,
    window_seconds bigint,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    always_applies boolean DEFAULT false NOT NULL
);
CREATE TABLE public.platform_limiter_users (
    principal_id text NOT NULL COLLATE pg_catalog."C",
    tier text COLLATE pg_catalog."C",
    bypass boolean NOT NULL,
    custom_limits text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    custom_buckets text DEFAULT '[]'::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.throttle_changes (
    seq bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL
);
CREATE TABLE public.throttle_migrations (
    version character varying NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE public.throttle_overrides (
    space bigint NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    max_requests bigint,
    window_seconds bigint,
    changed_at bigint NOT NULL,
    choice text COLLATE pg_catalog."C"
);
CREATE TABLE public.throttle_plans (
    owner text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    space bigint NOT NULL,
    secret text NOT NULL COLLATE pg_catalog."C",
    definition text NOT NULL COLLATE pg_catalog."C",
    limits_since bigint NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE TABLE public.throttle_subject_sweeps (
    queued_at bigint NOT NULL,
    space bigint NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    keep_seconds bigint NOT NULL
);
CREATE TABLE public.throttle_sweeper (
    free_at bigint NOT NULL
);
CREATE TABLE public.throttle_sweeps (
    queued_at bigint NOT NULL,
    space bigint NOT NULL,
    keep_seconds bigint,
    due_at bigint NOT NULL
);
INSERT INTO public.auth_changes VALUES (1, '1773144002069686', 1773144002069686);
INSERT INTO public.auth_changes VALUES (2, '1773144002094566', 1773144002094566);
INSERT INTO public.auth_changes VALUES (3, '1773144002122120', 1773144002122120);
INSERT INTO public.auth_changes VALUES (4, '1773144002148154', 1773144002148154);
INSERT INTO public.auth_keys VALUES ('b795a1b9-2e7b-42d1-84a7-c3f4de2cd69f', '55244e7c524774e47e344b1b044003c3ccf5f14bccae9e905095a2e0a94b2de4', 'snug_...5830', 'backend', 'owner', 'owner', 'meter:delegate', 2, 'owner', NULL, 1773144002069686, 7258118400000000, NULL, NULL, 1773144002069686);
INSERT INTO public.auth_keys VALUES ('cfcda672-c9f3-48e0-91a9-8e3fce04c848', 'f614d784b6d930f22687063b913e7d98ea17b2fa74a806ca9a8ee99cdefb1ce8', 'snug_...a393', 'customer', 'acme', '', '', 1, 'owner', NULL, 1773144002094566, NULL, NULL, NULL, 1773144002094566);
INSERT INTO public.auth_keys VALUES ('7d8ab9f0-0365-43f1-a822-26b23a8fdb8f', '6a2cf957b746927fe5e6ea917b9d465fcca562a1bc8bbc72e4399a81b13a1b2c', 'snug_...3de1', 'revoked', 'owner', 'owner', '', 3, 'owner', NULL, 1773144002122120, NULL, NULL, 1773144002148154, 1773144002148154);
INSERT INTO public.auth_migrations VALUES ('0001_keys', 1768046400);
INSERT INTO public.meter_accounts VALUES (1768046401148716, 'acme/bo', '{"limits":{"soft":"inherited","hard":{"of":"45"}},"anchor":null,"tier":null}', '0');
INSERT INTO public.meter_accounts VALUES (1768046401187153, 'hooli', 'null', '116');
INSERT INTO public.meter_accounts VALUES (1768046401148716, 'stark', 'null', '30');
INSERT INTO public.meter_accounts VALUES (1768046401148716, 'umbrella', 'null', '4');
INSERT INTO public.meter_accounts VALUES (1768046401148716, 'globex', 'null', '4');
INSERT INTO public.meter_accounts VALUES (1768046401404163, 'ada', 'null', '70');
INSERT INTO public.meter_accounts VALUES (1768046401148716, 'acme', 'null', '2142');
INSERT INTO public.meter_accounts VALUES (1773144000687539, 'bob', '{"limits":{"soft":"inherited","hard":"inherited"},"anchor":1769851800000000,"tier":"pro"}', '0');
INSERT INTO public.meter_accounts VALUES (1773144000687539, 'zoe', '{"limits":{"soft":"unlimited","hard":{"of":"250.5"}},"anchor":null,"tier":null}', '0');
INSERT INTO public.meter_accounts VALUES (1773144000724187, 'alice', 'null', '100.5');
INSERT INTO public.meter_alarms VALUES (1768046401148716, 'globex', 'alarm_191694c7-4ec3-458f-9acd-5abe9a90f530', 'percent_80', '60', '40', 1768046401967638, 0, 1767225600000000, 1769904000000000);
INSERT INTO public.meter_alarms VALUES (1768046401148716, 'globex', 'alarm_5296444f-1e7e-4ba9-b5b4-8bb15a1a6ad7', 'hard_limit', '60', '50', 1768046401967638, 1, 1767225600000000, 1769904000000000);
INSERT INTO public.meter_alarms VALUES (1773144000687539, 'alice', 'alarm_6a532178-0111-4bd8-b14f-ee3a793ed781', 'soft_limit', '600.000000001', '500', 1773144001030663, 0, 1772319600000000, 1774994400000000);
INSERT INTO public.meter_alarms VALUES (1773144000687539, 'alice', 'alarm_e976bb61-6943-4f76-a9f1-0c53476877a9', 'percent_90', '900.000000001', '900', 1773144001132140, 0, 1772319600000000, 1774994400000000);
INSERT INTO public.meter_alarms VALUES (1773144000687539, 'alice', 'alarm_8b0d8139-78e3-4415-afe8-5132e89ce6b8', 'hard_limit', '900.000000001', '1000', 1773144001132140, 1, 1772319600000000, 1774994400000000);
INSERT INTO public.meter_alarms VALUES (1773144000687539, 'zoe', 'alarm_23bfb617-ccb2-435e-a10d-3c26f88e3eaf', 'percent_90', '260', '225.45', 1773144001132140, 0, 1772319600000000, 1774994400000000);
INSERT INTO public.meter_alarms VALUES (1773144000687539, 'zoe', 'alarm_0232b781-ab39-4ed3-a947-fb26f1c28935', 'hard_limit', '260', '250.5', 1773144001132140, 1, 1772319600000000, 1774994400000000);
INSERT INTO public.meter_alarms VALUES (1773144000724187, 'alice', 'alarm_fe76ea1a-a459-43a9-9cbd-106685c359df', 'soft_limit', '25.25', '20', 1773144001179885, 0, 0, 0);
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme', 1767225600000000, 1769904000000000, '3400', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme/lab', 1767225600000000, 1769904000000000, '400', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme/lab/ada', 1767225600000000, 1769904000000000, '400', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'acme', 1767225600000000, 1769904000000000, '5', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme/bo', 1767225600000000, 1769904000000000, '1000', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401266617, 'initech', 1767225600000000, 1769904000000000, '185', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'globex', 1767225600000000, 1769904000000000, '30', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'globex', 1767225600000000, 1769904000000000, '60', '0', 'percent_80 percent_80=40 hard_limit hard_limit=50', 1, '{"paid":"4","overage":"6","overage_at":1767945600000000,"payer":"top-up","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[{"number":0,"spot":{"user":"globex","at":1767945600000000},"units":"56","covered":"4","sealed":false}]}}');
INSERT INTO public.meter_balances VALUES (1768046401404163, 'ada', 1767225600000000, 1769904000000000, '130', '0', '', 1, '{"paid":"30","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":2,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1768046401331455, 'initech', 1767225600000000, 1769904000000000, '100', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401533125, 'initech', 1767225600000000, 1769904000000000, '1000', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'umbrella/alice', 1767225600000000, 1769904000000000, '3', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401287267, 'initech', 1767225600000000, 1769904000000000, '141', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1770033600750745, 'initech', 1767225600000000, 1769904000000000, '10', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401097586, 'acme', 1769904000000000, 1772323200000000, '18', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401097586, 'acme/bo', 1769904000000000, 1772323200000000, '18', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401404163, 'ada', 1769904000000000, 1772323200000000, '110', '0', '', 1, '{"paid":"10","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1768046401122761, 'hooli', 1769904000000000, 1772323200000000, '20', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401122761, 'hooli/gavin', 1769904000000000, 1772323200000000, '20', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401287267, 'initech', 1769904000000000, 1772323200000000, '200', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'umbrella', 1767225600000000, 1769904000000000, '6', '0', '', 3, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'stark', 1767225600000000, 1769904000000000, '3', '0', '', 1, '{"paid":"3","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'stark/tony', 1767225600000000, 1769904000000000, '3', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'stark', 1767225600000000, 1769904000000000, '1000', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'stark/tony', 1767225600000000, 1769904000000000, '1000', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'stark', 1767225600000000, 1769904000000000, '1', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'stark/tony', 1767225600000000, 1769904000000000, '1', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401266617, 'initech', 1769904000000000, 1772323200000000, '110', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401097586, 'acme', 1767225600000000, 1769904000000000, '6', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401097586, 'acme/lab', 1767225600000000, 1769904000000000, '6', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401097586, 'acme/lab/ada', 1767225600000000, 1769904000000000, '6', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1770033600750745, 'initech', 1769904000000000, 1772323200000000, '110', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme/lab', 1767225600000000, 1769904000000000, '9', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme/lab/ada', 1767225600000000, 1769904000000000, '9', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401462762, 'initech', 1769922000000000, 1772341200000000, '17', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'umbrella/alice', 1767225600000000, 1769904000000000, '2', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'umbrella', 1769904000000000, 1772323200000000, '1', '0', '', 3, '');
INSERT INTO public.meter_balances VALUES (1768046401424995, 'initech', 0, 0, '27.4625', '0.3', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401187153, 'hooli', 0, 0, '35.25', '9', '', 1, '{"paid":"35.25","overage":"0","overage_at":0,"payer":"second","payer_ends_at":null,"turn":3,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1768046401187153, 'hooli/gavin', 0, 0, '35', '9', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401501430, 'initech', 0, 0, '1854', '5', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme', 1769904000000000, 1772323200000000, '8', '0', '', 1, '{"paid":"8","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme/bo', 1769904000000000, 1772323200000000, '5', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme', 1769904000000000, 1772323200000000, '200', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme/lab', 1769904000000000, 1772323200000000, '200', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme/lab/ada', 1769904000000000, 1772323200000000, '200', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme/lab', 1769904000000000, 1772323200000000, '3', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme/lab/ada', 1769904000000000, 1772323200000000, '3', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'umbrella/alice', 1769904000000000, 1772323200000000, '1', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'umbrella/alice', 1769904000000000, 1772323200000000, '1.5', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401122761, 'hooli', 1767225600000000, 1769904000000000, '15', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401122761, 'hooli/richard', 1767225600000000, 1769904000000000, '0', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401307914, 'initech', 1769904000000000, 1772323200000000, '400', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401331455, 'initech', 1769904000000000, 1772323200000000, '7', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401533125, 'initech', 1769904000000000, 1772323200000000, '7', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'acme/bo', 1767225600000000, 1769904000000000, '5', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme', 1767225600000000, 1769904000000000, '24', '0', '', 1, '{"paid":"21","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":4,"owed":{"mark":1,"runs":[{"number":0,"spot":{"user":"acme/lab/ada","at":1769680800000000},"units":"3","covered":"0","sealed":false}]}}');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme/bo', 1767225600000000, 1769904000000000, '13', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401307914, 'initech', 1767225600000000, 1769904000000000, '1113', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401462762, 'initech', 1767243600000000, 1769922000000000, '10.4625', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401187153, 'hooli/richard', 0, 0, '0', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1770033600687938, 'initech', 0, 0, '6', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401307914, 'wayne', 1767225600000000, 1769904000000000, '80', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401122761, 'hooli/gavin', 1767225600000000, 1769904000000000, '15', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401424995, 'wayne', 0, 0, '1', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401462762, 'wayne', 1767243600000000, 1769922000000000, '1', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401501430, 'wayne', 0, 0, '80', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'umbrella', 1767225600000000, 1769904000000000, '9', '0', '', 3, '{"paid":"4","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'umbrella', 1769904000000000, 1772323200000000, '1.5', '0', '', 3, '{"paid":"0","overage":"0","overage_at":0,"payer":null,"payer_ends_at":null,"turn":0,"owed":{"mark":0,"runs":[{"number":0,"spot":{"user":"umbrella/alice","at":1770804000000000},"units":"1.5","covered":"0","sealed":false}]}}');
INSERT INTO public.meter_balances VALUES (1773144000687539, 'alice', 1769900400000000, 1772319600000000, '40', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1773144000687539, 'alice', 1772319600000000, 1774994400000000, '900.000000001', '0', 'percent_90 percent_90=900 soft_limit soft_limit=500 hard_limit hard_limit=1000', 1, '');
INSERT INTO public.meter_balances VALUES (1773144000687539, 'zoe', 1772319600000000, 1774994400000000, '260', '0', 'percent_90 percent_90=225.45 hard_limit hard_limit=250.5', 1, '{"paid":"0","overage":"9.5","overage_at":1772496000000000,"payer":null,"payer_ends_at":null,"turn":0,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1773144000754782, 'alice', 1772323200000000, 1775001600000000, '2', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1773144000783769, 'alice', 1772409600000000, 1772496000000000, '999999999999999.999999999', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1773144000867724, 'left-behind', 1772323200000000, 1775001600000000, '1', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401287267, 'newcomer', 1767225600000000, 1769904000000000, '20', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401424995, 'newcomer', 0, 0, '1', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401462762, 'newcomer', 1767243600000000, 1769922000000000, '1', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401501430, 'newcomer', 0, 0, '20', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme', 1772323200000000, 1775001600000000, '3000', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401018707, 'acme/bo', 1772323200000000, 1775001600000000, '3000', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme', 1772323200000000, 1775001600000000, '3', '0', '', 1, '{"paid":"3","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'acme/bo', 1772323200000000, 1775001600000000, '3', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401266617, 'initech', 1772323200000000, 1775001600000000, '120', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1770033600750745, 'initech', 1772323200000000, 1775001600000000, '120', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401122761, 'hooli', 1772323200000000, 1775001600000000, '0.25', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1773144000687539, 'bob', 1772271000000000, 1774945800000000, '450', '0', '', 1, '');
INSERT INTO public.meter_balances VALUES (1773144000724187, 'alice', 0, 0, '35.25', '12', 'soft_limit soft_limit=20', 1, '{"paid":"25.25","overage":"0","overage_at":0,"payer":"g1","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO public.meter_balances VALUES (1768046401122761, 'hooli', 4102444800000000, 4105123200000000, '0', '9', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401122761, 'hooli/gavin', 4102444800000000, 4105123200000000, '0', '9', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'stark', 4102444800000000, 4105123200000000, '0', '3', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401051547, 'stark/tony', 4102444800000000, 4105123200000000, '0', '3', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'stark', 4102444800000000, 4105123200000000, '0', '6', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401148716, 'stark/tony', 4102444800000000, 4105123200000000, '0', '6', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401404163, 'ada', 4102444800000000, 4105123200000000, '0', '105', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401287267, 'initech', 4102444800000000, 4105123200000000, '0', '5', '', 1, '');
INSERT INTO public.meter_balances VALUES (1768046401462762, 'initech', 4099784400000000, 4102462800000000, '0', '0.3', '', 1, '');
INSERT INTO public.meter_balances VALUES (1773144000724187, 'bob', 0, 0, '0', '8', '', 1, '');
INSERT INTO public.meter_billed VALUES ('acme', 1767225600000000, 1768046401018707, 'USD', 1769904000000000, '3400', '11', 'stmt_bfdb2c28-dfef-4f66-94c9-b19651d49ce6');
INSERT INTO public.meter_billed VALUES ('acme', 1767225600000000, 1768046401051547, 'USD', 1769904000000000, '4', '8', 'stmt_bfdb2c28-dfef-4f66-94c9-b19651d49ce6');
INSERT INTO public.meter_billed VALUES ('acme', 1767225600000000, 1768046401097586, 'USD', 1769904000000000, '6', '3', 'stmt_bfdb2c28-dfef-4f66-94c9-b19651d49ce6');
INSERT INTO public.meter_billed VALUES ('acme', 1767225600000000, 1768046401148716, 'USD', 1769904000000000, '19', '-19', 'stmt_bfdb2c28-dfef-4f66-94c9-b19651d49ce6');
INSERT INTO public.meter_billed VALUES ('ada', 1767225600000000, 1768046401404163, 'USD', 1769904000000000, '130', '5.2', 'stmt_64444499-a874-429f-b819-34372fb5f128');
INSERT INTO public.meter_billed VALUES ('globex', 1767225600000000, 1768046401051547, 'USD', 1769904000000000, '30', '60', 'stmt_2d1df9cb-e9ab-4abd-8c1d-89238fef8ec5');
INSERT INTO public.meter_billed VALUES ('globex', 1767225600000000, 1768046401148716, 'USD', 1769904000000000, '4', '-4', 'stmt_2d1df9cb-e9ab-4abd-8c1d-89238fef8ec5');
INSERT INTO public.meter_billed VALUES ('hooli', 1767225600000000, 1768046401122761, 'USD', 1769904000000000, '17', '17', 'stmt_dabdcf67-5712-4aeb-82ea-17c0e388359d');
INSERT INTO public.meter_billed VALUES ('hooli', 1767225600000000, 1768046401187153, 'USD', 1769904000000000, '17', '-17', 'stmt_dabdcf67-5712-4aeb-82ea-17c0e388359d');
INSERT INTO public.meter_billed VALUES ('initech', 1767225600000000, 1768046401287267, 'USD', 1769904000000000, '101', '5.05', 'stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6');
INSERT INTO public.meter_billed VALUES ('initech', 1767225600000000, 1768046401307914, 'USD', 1769904000000000, '1033', '2.41', 'stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6');
INSERT INTO public.meter_billed VALUES ('initech', 1767225600000000, 1768046401374017, 'JPY', 1769904000000000, '3', '3600', 'stmt_8f0061ef-adec-4ba4-9daa-00b7ee3a09e5');
INSERT INTO public.meter_billed VALUES ('stark', 1767225600000000, 1768046401018707, 'USD', 1769904000000000, '1000', '1', 'stmt_83f791c6-c21e-4a58-8b6e-cee4f723fa50');
INSERT INTO public.meter_billed VALUES ('stark', 1767225600000000, 1768046401051547, 'USD', 1769904000000000, '1', '2', 'stmt_83f791c6-c21e-4a58-8b6e-cee4f723fa50');
INSERT INTO public.meter_billed VALUES ('stark', 1767225600000000, 1768046401148716, 'USD', 1769904000000000, '3', '-3', 'stmt_83f791c6-c21e-4a58-8b6e-cee4f723fa50');
INSERT INTO public.meter_billed VALUES ('wayne', 1767225600000000, 1768046401307914, 'USD', 1769904000000000, '10', '0.13', 'stmt_bc3a8e46-0e87-4286-8720-8031deeba5c3');
INSERT INTO public.meter_billed VALUES ('umbrella', 1767225600000000, 1768046401051547, 'USD', 1769904000000000, '2', '3', 'stmt_a5c2f365-a63a-4740-9c1b-0d95e6b9ba83');
INSERT INTO public.meter_billed VALUES ('umbrella', 1767225600000000, 1768046401148716, 'USD', 1769904000000000, '3', '-3', 'stmt_a5c2f365-a63a-4740-9c1b-0d95e6b9ba83');
INSERT INTO public.meter_billed VALUES ('initech', 1769904000000000, 1768046401266617, 'USD', 1772323200000000, '90', '90', 'stmt_cc997893-0904-4c29-9e62-334bf0ebdbb7');
INSERT INTO public.meter_billed VALUES ('initech', 1769904000000000, 1768046401287267, 'USD', 1772323200000000, '250', '15', 'stmt_cc997893-0904-4c29-9e62-334bf0ebdbb7');
INSERT INTO public.meter_billed VALUES ('initech', 1769904000000000, 1768046401307914, 'USD', 1772323200000000, '400', '5', 'stmt_cc997893-0904-4c29-9e62-334bf0ebdbb7');
INSERT INTO public.meter_billed VALUES ('initech', 1769904000000000, 1768046401331455, 'USD', 1772323200000000, '7', '7', 'stmt_cc997893-0904-4c29-9e62-334bf0ebdbb7');
INSERT INTO public.meter_billed VALUES ('initech', 1767225600000000, 1768046401266617, 'USD', 1769904000000000, '185', '140.5', 'stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6');
INSERT INTO public.meter_billed VALUES ('initech', 1767225600000000, 1768046401331455, 'USD', 1769904000000000, '100', '100', 'stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6');
INSERT INTO public.meter_billing VALUES (2);
INSERT INTO public.meter_changes VALUES (1, 'llm', 1768046401018707);
INSERT INTO public.meter_changes VALUES (2, 'images', 1768046401051547);
INSERT INTO public.meter_changes VALUES (3, 'audio', 1768046401097586);
INSERT INTO public.meter_changes VALUES (4, 'gpu', 1768046401122761);
INSERT INTO public.meter_changes VALUES (5, 'llm', 1768046401148716);
INSERT INTO public.meter_changes VALUES (6, 'images', 1768046401148716);
INSERT INTO public.meter_changes VALUES (7, 'audio', 1768046401148716);
INSERT INTO public.meter_changes VALUES (8, 'spend', 1768046401148716);
INSERT INTO public.meter_changes VALUES (9, 'gpu', 1768046401187153);
INSERT INTO public.meter_changes VALUES (10, 'balance', 1768046401187153);
INSERT INTO public.meter_changes VALUES (11, 'storage', 1768046401266617);
INSERT INTO public.meter_changes VALUES (12, 'sms', 1768046401287267);
INSERT INTO public.meter_changes VALUES (13, 'mail', 1768046401307914);
INSERT INTO public.meter_changes VALUES (14, 'scans', 1768046401331455);
INSERT INTO public.meter_changes VALUES (15, 'desks', 1768046401374017);
INSERT INTO public.meter_changes VALUES (16, 'renders', 1768046401404163);
INSERT INTO public.meter_changes VALUES (17, 'sms', 1768046401424995);
INSERT INTO public.meter_changes VALUES (18, 'mail', 1768046401424995);
INSERT INTO public.meter_changes VALUES (19, 'comms', 1768046401424995);
INSERT INTO public.meter_changes VALUES (20, 'sms', 1768046401462762);
INSERT INTO public.meter_changes VALUES (21, 'mail', 1768046401462762);
INSERT INTO public.meter_changes VALUES (22, 'comms.monthly', 1768046401462762);
INSERT INTO public.meter_changes VALUES (23, 'sms', 1768046401501430);
INSERT INTO public.meter_changes VALUES (24, 'mail', 1768046401501430);
INSERT INTO public.meter_changes VALUES (25, 'messages', 1768046401501430);
INSERT INTO public.meter_changes VALUES (26, 'scans', 1768046401533125);
INSERT INTO public.meter_changes VALUES (27, 'scans.cost', 1768046401533125);
INSERT INTO public.meter_changes VALUES (28, 'sms', 1768046401582448);
INSERT INTO public.meter_changes VALUES (29, 'mail', 1770033600687938);
INSERT INTO public.meter_changes VALUES (30, 'mail.late', 1770033600687938);
INSERT INTO public.meter_changes VALUES (31, 'storage', 1770033600750745);
INSERT INTO public.meter_changes VALUES (32, 'storage.late', 1770033600750745);
INSERT INTO public.meter_changes VALUES (33, 'audio', 1770033601079478);
INSERT INTO public.meter_changes VALUES (34, 'llm', 1770033601079478);
INSERT INTO public.meter_changes VALUES (35, 'images', 1770033601079478);
INSERT INTO public.meter_changes VALUES (36, 'spend', 1770033601079478);
INSERT INTO public.meter_changes VALUES (37, 'scans', 1770033601202680);
INSERT INTO public.meter_changes VALUES (38, 'tokens', 1773144000687539);
INSERT INTO public.meter_changes VALUES (39, 'credits', 1773144000724187);
INSERT INTO public.meter_changes VALUES (40, 'calls', 1773144000754782);
INSERT INTO public.meter_changes VALUES (41, 'bytes', 1773144000783769);
INSERT INTO public.meter_changes VALUES (42, 'peak', 1773144000801240);
INSERT INTO public.meter_changes VALUES (43, 'seats', 1773144000817973);
INSERT INTO public.meter_changes VALUES (44, 'visitors', 1773144000847436);
INSERT INTO public.meter_changes VALUES (45, 'gone', 1773144000867724);
INSERT INTO public.meter_changes VALUES (46, 'tokens', 1773144001102954);
INSERT INTO public.meter_changes VALUES (47, 'scans', 1773144001825667);
INSERT INTO public.meter_changes VALUES (48, 'gone', 1773230400505216);
INSERT INTO public.meter_charges VALUES ('initech', 'setup', '25', 'USD', 'Set-up', 1768046402337310, 'stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6');
INSERT INTO public.meter_charges VALUES ('initech', 'outage', '-2.5', 'USD', 'Outage', 1772452800681613, 'stmt_cc997893-0904-4c29-9e62-334bf0ebdbb7');
INSERT INTO public.meter_charges VALUES ('initech', 'support', '40', 'USD', 'Support', 1773144001847245, '');
INSERT INTO public.meter_charges VALUES ('acme', 'goodwill', '-1.25', 'EUR', 'Goodwill', 1773144001867543, '');
INSERT INTO public.meter_closures VALUES ('', 1767225600000000, 1769904000000000, '', 1);
INSERT INTO public.meter_closures VALUES ('initech', 1769904000000000, 1772323200000000, '', 1);
INSERT INTO public.meter_days VALUES (1768046401018707, 'acme/lab/ada', 1767571200000000, 'kindoutputmodellarge', '0.015 USD', 1, 0, 400, 0);
INSERT INTO public.meter_days VALUES (1768046401018707, 'acme', 1767657600000000, '', '0.001 USD', 1, 0, 2000, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme/lab/ada', 1767571200000000, 'metricllm', '', 1, 0, 6, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme', 1767657600000000, 'metricllm', '', 1, 0, 2, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme/bo', 1767657600000000, 'metricllm', '', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1768046401018707, 'acme/bo', 1767657600000000, 'modellarge', '0.003 USD', 1, 0, 1000, 0);
INSERT INTO public.meter_days VALUES (1768046401187153, 'hooli/gavin', 1767830400000000, 'metricgpu', '', 1, 0, 12, 0);
INSERT INTO public.meter_days VALUES (1768046401122761, 'hooli/gavin', 1767830400000000, '', '1 USD', 1, 0, 12, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'globex', 1767916800000000, 'metricimages', '', 1, 0, 60, 0);
INSERT INTO public.meter_days VALUES (1768046401051547, 'globex', 1767916800000000, '', '2 USD', 1, 0, 30, 0);
INSERT INTO public.meter_days VALUES (1768046401404163, 'ada', 1767916800000000, '', '0.04 USD', 1, 0, 130, 0);
INSERT INTO public.meter_days VALUES (1768046401266617, 'initech', 1767484800000000, '', '1 USD', 1, 0, 150, 0);
INSERT INTO public.meter_days VALUES (1768046401266617, 'initech', 1767484800000000, 'classcold', '0.2 USD', 1, 0, 25, 0);
INSERT INTO public.meter_days VALUES (1768046401501430, 'initech', 1767744000000000, 'metricsms', '', 1, 0, 101, 0);
INSERT INTO public.meter_days VALUES (1768046401462762, 'initech', 1767744000000000, 'metricsms', '', 1, 0, 5, 50000000);
INSERT INTO public.meter_days VALUES (1768046401374017, 'initech', 1767571200000000, '', '1200 JPY', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1768046401533125, 'initech', 1767571200000000, 'metricscans', '', 1, 0, 1000, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'initech', 1767744000000000, 'metricsms', '', 1, 0, 5, 50000000);
INSERT INTO public.meter_days VALUES (1768046401287267, 'initech', 1767744000000000, '', '0.05 USD', 1, 0, 101, 0);
INSERT INTO public.meter_days VALUES (1768046401331455, 'initech', 1767571200000000, '', '10 USD', 1, 0, 100, 0);
INSERT INTO public.meter_days VALUES (1768046401018707, 'stark/tony', 1768003200000000, '', '0.001 USD', 1, 0, 1000, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'stark/tony', 1768003200000000, 'metricllm', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1768046401051547, 'stark/tony', 1768003200000000, '', '2 USD', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'stark/tony', 1768003200000000, 'metricimages', '', 1, 0, 2, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme/bo', 1769558400000000, 'metricimages', '', 1, 0, 8, 0);
INSERT INTO public.meter_days VALUES (1768046401051547, 'acme/bo', 1769558400000000, '', '2 USD', 1, 0, 4, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme/lab/ada', 1769644800000000, 'metricaudio', '', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1768046401097586, 'acme/lab/ada', 1769644800000000, '', '0.5 USD', 1, 0, 6, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'umbrella/alice', 1768435200000000, 'metricimages', '', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1768046401051547, 'umbrella/alice', 1768435200000000, '', '2 USD', 1, 0, 2, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'initech', 1768953600000000, 'metricmail', '', 1, 0, 0, 412500000);
INSERT INTO public.meter_days VALUES (1768046401462762, 'initech', 1768867200000000, 'metricmail', '', 1, 0, 2, 0);
INSERT INTO public.meter_days VALUES (1768046401501430, 'initech', 1768867200000000, 'metricmail', '', 1, 0, 1000, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'initech', 1768867200000000, 'metricmail', '', 1, 0, 2, 0);
INSERT INTO public.meter_days VALUES (1768046401462762, 'initech', 1768953600000000, 'metricmail', '', 1, 0, 0, 412500000);
INSERT INTO public.meter_days VALUES (1768046401307914, 'initech', 1768867200000000, 'kindbulk', '0.0125 USD', 1, 0, 1000, 0);
INSERT INTO public.meter_days VALUES (1768046401501430, 'initech', 1768953600000000, 'metricmail', '', 1, 0, 33, 0);
INSERT INTO public.meter_days VALUES (1768046401307914, 'initech', 1768953600000000, '', '0.0125 USD', 1, 0, 33, 0);
INSERT INTO public.meter_days VALUES (1768046401018707, 'acme/lab/ada', 1769904000000000, 'kindoutputmodellarge', '0.015 USD', 1, 0, 200, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme/lab/ada', 1769904000000000, 'metricllm', '', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme/bo', 1769990400000000, 'metricaudio', '', 1, 0, 5, 0);
INSERT INTO public.meter_days VALUES (1768046401097586, 'acme/bo', 1769990400000000, '', '0.5 USD', 1, 0, 10, 0);
INSERT INTO public.meter_days VALUES (1770033600750745, 'initech', 1769817600000000, 'metricstorage', '', 1, 0, 10, 0);
INSERT INTO public.meter_days VALUES (1768046401266617, 'initech', 1769817600000000, '', '1 USD', 1, 0, 10, 0);
INSERT INTO public.meter_days VALUES (1768046401404163, 'ada', 1770595200000000, '', '0.04 USD', 1, 0, 110, 0);
INSERT INTO public.meter_days VALUES (1768046401097586, 'acme/bo', 1770681600000000, '', '0.5 USD', 1, 0, 8, 0);
INSERT INTO public.meter_days VALUES (1768046401051547, 'umbrella/alice', 1770768000000000, '', '2 USD', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1768046401187153, 'hooli/gavin', 1770854400000000, 'metricgpu', '', 1, 0, 20, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'umbrella/alice', 1770768000000000, 'metricimages', '', 1, 0, 1, 500000000);
INSERT INTO public.meter_days VALUES (1768046401122761, 'hooli/gavin', 1770854400000000, '', '1 USD', 1, 0, 20, 0);
INSERT INTO public.meter_days VALUES (1768046401266617, 'initech', 1770163200000000, '', '1 USD', 1, 0, 90, 0);
INSERT INTO public.meter_days VALUES (1768046401462762, 'initech', 1770422400000000, 'metricsms', '', 1, 0, 12, 0);
INSERT INTO public.meter_days VALUES (1770033600687938, 'initech', 1771545600000000, 'metricmail', '', 1, 0, 5, 0);
INSERT INTO public.meter_days VALUES (1768046401331455, 'initech', 1770249600000000, '', '1 USD', 1, 0, 7, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'initech', 1771545600000000, 'metricmail', '', 1, 0, 5, 0);
INSERT INTO public.meter_days VALUES (1768046401287267, 'initech', 1770422400000000, '', '0.06 USD', 1, 0, 200, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'initech', 1770422400000000, 'metricsms', '', 1, 0, 12, 0);
INSERT INTO public.meter_days VALUES (1768046401501430, 'initech', 1770422400000000, 'metricsms', '', 1, 0, 200, 0);
INSERT INTO public.meter_days VALUES (1770033600750745, 'initech', 1770163200000000, 'metricstorage', '', 1, 0, 90, 0);
INSERT INTO public.meter_days VALUES (1768046401307914, 'initech', 1771545600000000, '', '0.0125 USD', 1, 0, 400, 0);
INSERT INTO public.meter_days VALUES (1768046401462762, 'initech', 1771545600000000, 'metricmail', '', 1, 0, 5, 0);
INSERT INTO public.meter_days VALUES (1768046401533125, 'initech', 1770249600000000, 'metricscans', '', 1, 0, 7, 0);
INSERT INTO public.meter_days VALUES (1768046401501430, 'initech', 1771545600000000, 'metricmail', '', 1, 0, 400, 0);
INSERT INTO public.meter_days VALUES (1773144000687539, 'alice', 1771545600000000, '', '0.000002000000000001 EUR', 1, 0, 40, 0);
INSERT INTO public.meter_days VALUES (1773144000687539, 'bob', 1772668800000000, 'modelsmall', '0.000002000000000001 EUR', 1, 0, 400, 0);
INSERT INTO public.meter_days VALUES (1773144000687539, 'alice', 1772409600000000, 'modelsmall', '0.000002000000000001 EUR', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1773144000687539, 'alice', 1772409600000000, 'modellargeregionZürich', '0.000002000000000001 EUR', 2, 0, 900, 1);
INSERT INTO public.meter_days VALUES (1768046401501430, 'initech', 1770508800000000, 'metricsms', '', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'initech', 1770508800000000, 'metricsms', '', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401187153, 'hooli/richard', 1769731200000000, 'metricgpu', '', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401122761, 'hooli/richard', 1769731200000000, '', '1 USD', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'wayne', 1768953600000000, 'metricmail', '', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401501430, 'wayne', 1768953600000000, 'metricmail', '', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401462762, 'wayne', 1768953600000000, 'metricmail', '', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1773144000687539, 'zoe', 1772496000000000, '', '0.000002000000000001 EUR', 1, 0, 260, 0);
INSERT INTO public.meter_days VALUES (1773144000783769, 'alice', 1772409600000000, '', '', 1, 999999, 999999999, 999999999);
INSERT INTO public.meter_days VALUES (1773144000754782, 'alice', 1772496000000000, '', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1773144000754782, 'alice', 1772409600000000, '', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1773144000724187, 'alice', 1773100800000000, '', '0.01 USD', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1768046401307914, 'initech', 1769731200000000, '', '0.0125 USD', 1, 0, 80, 0);
INSERT INTO public.meter_days VALUES (1768046401122761, 'hooli/gavin', 1769817600000000, '', '1 USD', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1768046401187153, 'hooli/gavin', 1769817600000000, 'metricgpu', '', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1770033600687938, 'initech', 1769731200000000, 'metricmail', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1768046401501430, 'initech', 1769731200000000, 'metricmail', '', 1, 0, 80, 0);
INSERT INTO public.meter_days VALUES (1768046401462762, 'initech', 1769731200000000, 'metricmail', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'initech', 1769731200000000, 'metricmail', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1770033600750745, 'initech', 1772150400000000, 'metricstorage', '', 1, 0, 20, 0);
INSERT INTO public.meter_days VALUES (1768046401266617, 'initech', 1772150400000000, '', '1 USD', 1, 0, 20, 0);
INSERT INTO public.meter_days VALUES (1773144000867724, 'left-behind', 1773100800000000, '', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1773144000724187, 'alice', 1772409600000000, '', '0.01 USD', 1, 0, 25, 250000000);
INSERT INTO public.meter_days VALUES (1773144000817973, 'alice', 1772409600000000, '', '', 2, 0, 11, 0);
INSERT INTO public.meter_days VALUES (1773144000801240, 'alice', 1772409600000000, '', '', 2, 0, 19, 500000000);
INSERT INTO public.meter_days VALUES (1768046401018707, 'acme/bo', 1772582400000000, '', '0.001 USD', 1, 0, 3000, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme/bo', 1772582400000000, 'metricllm', '', 1, 0, 3, 0);
INSERT INTO public.meter_days VALUES (1773144000847436, 'alice', 1772496000000000, 'visitorv1', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1773144000847436, 'alice', 1772409600000000, 'visitorv1', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1773144000847436, 'alice', 1772496000000000, 'visitorv2', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1773144000687539, 'bob', 1773100800000000, 'modellarge', '0.000003 EUR', 1, 0, 20, 0);
INSERT INTO public.meter_days VALUES (1768046401287267, 'newcomer', 1768435200000000, '', '0.05 USD', 1, 0, 20, 0);
INSERT INTO public.meter_days VALUES (1768046401424995, 'newcomer', 1768435200000000, 'metricsms', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1768046401462762, 'newcomer', 1768435200000000, 'metricsms', '', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1768046401501430, 'newcomer', 1768435200000000, 'metricsms', '', 1, 0, 20, 0);
INSERT INTO public.meter_days VALUES (1768046401148716, 'acme/bo', 1769731200000000, 'metricimages', '', 1, 0, 2, 0);
INSERT INTO public.meter_days VALUES (1768046401051547, 'acme/bo', 1769731200000000, '', '2 USD', 1, 0, 1, 0);
INSERT INTO public.meter_days VALUES (1768046401462762, 'initech', 1770508800000000, 'metricsms', '', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401287267, 'initech', 1770508800000000, '', '0.06 USD', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401307914, 'wayne', 1768953600000000, '', '0.0125 USD', 0, 0, 0, 0);
INSERT INTO public.meter_days VALUES (1768046401122761, 'hooli', 1772582400000000, '', '1 USD', 1, 0, 0, 250000000);
INSERT INTO public.meter_days VALUES (1768046401187153, 'hooli', 1772582400000000, 'metricgpu', '', 1, 0, 0, 250000000);
INSERT INTO public.meter_days VALUES (1768046401266617, 'initech', 1772496000000000, '', '1 USD', 1, 0, 120, 0);
INSERT INTO public.meter_days VALUES (1770033600750745, 'initech', 1772496000000000, 'metricstorage', '', 1, 0, 120, 0);
INSERT INTO public.meter_events VALUES (1768046401018707, 'acme', 'a3', 1767694800000000, 1767225600000000, 1769904000000000, '2000', '', '0.001 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401018707, 'acme/lab/ada', 'a1', 1767607200000000, 1767225600000000, 1769904000000000, '400', 'kindoutputmodellarge', '0.015 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme', '1768046401018707:a3', 1767694800000000, 1767225600000000, 1769904000000000, '2', 'metricllm', '', '', 0, 0, '{"paid":"2","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme/lab/ada', '1768046401018707:a1', 1767607200000000, 1767225600000000, 1769904000000000, '6', 'metricllm', '', '', 0, 0, '{"paid":"6","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401018707, 'acme/bo', 'a2', 1767693600000000, 1767225600000000, 1769904000000000, '1000', 'modellarge', '0.003 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme/bo', '1768046401018707:a2', 1767693600000000, 1767225600000000, 1769904000000000, '3', 'metricllm', '', '', 0, 0, '{"paid":"3","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401122761, 'hooli/gavin', 'h1', 1767862800000000, 1767225600000000, 1769904000000000, '12', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401187153, 'hooli/gavin', '1768046401122761:h1', 1767862800000000, 0, 0, '12', 'metricgpu', '', '', 0, 0, '{"paid":"12","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401051547, 'globex', 'g1', 1767945600000000, 1767225600000000, 1769904000000000, '30', '', '2 USD', '', 0, 1, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'globex', '1768046401051547:g1', 1767945600000000, 1767225600000000, 1769904000000000, '60', 'metricimages', '', '', 0, 1, '');
INSERT INTO public.meter_events VALUES (1768046401404163, 'ada', 'r1', 1767960000000000, 1767225600000000, 1769904000000000, '130', '', '0.04 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401266617, 'initech', 's1', 1767484800000000, 1767225600000000, 1769904000000000, '150', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401266617, 'initech', 's2', 1767484800000000, 1767225600000000, 1769904000000000, '25', 'classcold', '0.2 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401331455, 'initech', 'c1', 1767571200000000, 1767225600000000, 1769904000000000, '100', '', '10 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401533125, 'initech', '1768046401331455:c1', 1767571200000000, 1767225600000000, 1769904000000000, '1000', 'metricscans', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401374017, 'initech', 'd1', 1767571200000000, 1767225600000000, 1769904000000000, '3', '', '1200 JPY', '0017675712000000000017680464021152990000000000000003000000000', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401287267, 'initech', 'm1', 1767744000000000, 1767225600000000, 1769904000000000, '101', '', '0.05 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'initech', '1768046401287267:m1', 1767744000000000, 0, 0, '5.05', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'initech', '1768046401287267:m1', 1767744000000000, 1767243600000000, 1769922000000000, '5.05', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'initech', '1768046401287267:m1', 1767744000000000, 0, 0, '101', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'stark/tony', '1768046401018707:rsv_0439d4da-816e-42d2-897b-31ec2924be4a:0', 1768046402284022, 1767225600000000, 1769904000000000, '1', 'metricllm', '', '', 0, 0, '{"paid":"1","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401148716, 'stark/tony', '1768046401051547:rsv_0439d4da-816e-42d2-897b-31ec2924be4a:1', 1768046402284022, 1767225600000000, 1769904000000000, '2', 'metricimages', '', '', 0, 0, '{"paid":"2","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401018707, 'stark/tony', 'rsv_0439d4da-816e-42d2-897b-31ec2924be4a:0', 1768046402284022, 1767225600000000, 1769904000000000, '1000', '', '0.001 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401051547, 'stark/tony', 'rsv_0439d4da-816e-42d2-897b-31ec2924be4a:1', 1768046402284022, 1767225600000000, 1769904000000000, '1', '', '2 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401051547, 'acme/bo', 'a4', 1769594400000000, 1767225600000000, 1769904000000000, '4', '', '2 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme/bo', '1768046401051547:a4', 1769594400000000, 1767225600000000, 1769904000000000, '8', 'metricimages', '', '', 0, 0, '{"paid":"8","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401097586, 'acme/lab/ada', 'a5', 1769680800000000, 1767225600000000, 1769904000000000, '6', '', '0.5 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme/lab/ada', '1768046401097586:a5', 1769680800000000, 1767225600000000, 1769904000000000, '3', 'metricaudio', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401051547, 'umbrella/alice', 'u1', 1768471200000000, 1767225600000000, 1769904000000000, '2', '', '2 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'umbrella/alice', '1768046401051547:u1', 1768471200000000, 1767225600000000, 1769904000000000, '3', 'metricimages', '', '', 0, 0, '{"paid":"3","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401307914, 'initech', 'm2', 1768867200000000, 1767225600000000, 1769904000000000, '1000', 'kindbulk', '0.0125 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401307914, 'initech', 'm3', 1768953600000000, 1767225600000000, 1769904000000000, '33', '', '0.0125 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'initech', '1768046401307914:m2', 1768867200000000, 0, 0, '2', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'initech', '1768046401307914:m3', 1768953600000000, 0, 0, '0.4125', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'initech', '1768046401307914:m2', 1768867200000000, 1767243600000000, 1769922000000000, '2', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'initech', '1768046401307914:m3', 1768953600000000, 1767243600000000, 1769922000000000, '0.4125', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'initech', '1768046401307914:m2', 1768867200000000, 0, 0, '1000', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'initech', '1768046401307914:m3', 1768953600000000, 0, 0, '33', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401097586, 'acme/bo', 'a6', 1770030000000000, 1769904000000000, 1772323200000000, '10', '', '0.5 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme/bo', '1768046401097586:a6', 1770030000000000, 1769904000000000, 1772323200000000, '5', 'metricaudio', '', '', 0, 0, '{"paid":"5","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401018707, 'acme/lab/ada', 'a7', 1769940000000000, 1769904000000000, 1772323200000000, '200', 'kindoutputmodellarge', '0.015 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme/lab/ada', '1768046401018707:a7', 1769940000000000, 1769904000000000, 1772323200000000, '3', 'metricllm', '', '', 0, 0, '{"paid":"3","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401266617, 'initech', 's3', 1769900400000000, 1767225600000000, 1769904000000000, '10', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1770033600750745, 'initech', '1768046401266617:s3', 1769900400000000, 1767225600000000, 1769904000000000, '10', 'metricstorage', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401097586, 'acme/bo', 'a8', 1770717600000000, 1769904000000000, 1772323200000000, '8', '', '0.5 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401404163, 'ada', 'r2', 1770638400000000, 1769904000000000, 1772323200000000, '110', '', '0.04 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401122761, 'hooli/gavin', 'h3', 1770886800000000, 1769904000000000, 1772323200000000, '20', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401187153, 'hooli/gavin', '1768046401122761:h3', 1770886800000000, 0, 0, '20', 'metricgpu', '', '', 0, 0, '{"paid":"20","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401051547, 'umbrella/alice', 'u3', 1770804000000000, 1769904000000000, 1772323200000000, '1', '', '2 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'umbrella/alice', '1768046401051547:u3', 1770804000000000, 1769904000000000, 1772323200000000, '1.5', 'metricimages', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401266617, 'initech', 's4', 1770163200000000, 1769904000000000, 1772323200000000, '90', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401122761, 'hooli/richard', 'h2', 1769763600000000, 1767225600000000, 1769904000000000, '5', '', '1 USD', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1768046401187153, 'hooli/richard', '1768046401122761:h2', 1769763600000000, 0, 0, '5', 'metricgpu', '', '', 1, 0, '{"paid":"5","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401307914, 'wayne', 'm1', 1768953600000000, 1767225600000000, 1769904000000000, '10', '', '0.0125 USD', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'wayne', '1768046401307914:m1', 1768953600000000, 0, 0, '0.125', 'metricmail', '', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1770033600750745, 'initech', '1768046401266617:s4', 1770163200000000, 1769904000000000, 1772323200000000, '90', 'metricstorage', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401287267, 'initech', 'm4', 1770422400000000, 1769904000000000, 1772323200000000, '200', '', '0.06 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'initech', '1768046401287267:m4', 1770422400000000, 0, 0, '12', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'initech', '1768046401307914:m6', 1771545600000000, 0, 0, '5', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'initech', '1768046401287267:m4', 1770422400000000, 1769922000000000, 1772341200000000, '12', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'initech', '1768046401307914:m6', 1771545600000000, 1769922000000000, 1772341200000000, '5', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'initech', '1768046401287267:m4', 1770422400000000, 0, 0, '200', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'initech', '1768046401307914:m6', 1771545600000000, 0, 0, '400', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401307914, 'initech', 'm6', 1771545600000000, 1769904000000000, 1772323200000000, '400', '', '0.0125 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1770033600687938, 'initech', '1768046401307914:m6', 1771545600000000, 0, 0, '5', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401331455, 'initech', 'c2', 1770249600000000, 1769904000000000, 1772323200000000, '7', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401533125, 'initech', '1768046401331455:c2', 1770249600000000, 1769904000000000, 1772323200000000, '7', 'metricscans', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000687539, 'alice', 'e1', 1772446020123456, 1772319600000000, 1774994400000000, '600.000000001', 'modellargeregionZürich', '0.000002000000000001 EUR', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000687539, 'alice', 'february', 1771574400000000, 1769900400000000, 1772319600000000, '40', '', '0.000002000000000001 EUR', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000687539, 'bob', 'e1', 1772668800000000, 1772271000000000, 1774945800000000, '400', 'modelsmall', '0.000002000000000001 EUR', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000687539, 'alice', 'voided', 1772446080000000, 1772319600000000, 1774994400000000, '77', 'modelsmall', '0.000002000000000001 EUR', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1773144000687539, 'alice', 'e2', 1772446140000000, 1772319600000000, 1774994400000000, '300', 'modellargeregionZürich', '0.000002000000000001 EUR', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000687539, 'zoe', 'overage', 1772496000000000, 1772319600000000, 1774994400000000, '260', '', '0.000002000000000001 EUR', '', 0, 1, '');
INSERT INTO public.meter_events VALUES (1773144000754782, 'alice', 'e1', 1772445600000000, 1772323200000000, 1775001600000000, '1', '', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000754782, 'alice', 'e2', 1772532000000000, 1772323200000000, 1775001600000000, '1', '', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000783769, 'alice', 'e1', 1772445600000000, 1772409600000000, 1772496000000000, '999999999999999.999999999', '', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000724187, 'alice', 'e1', 1772445600000000, 0, 0, '25.25', '', '0.01 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000867724, 'left-behind', 'e1', 1773144001172135, 1772323200000000, 1775001600000000, '1', '', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000801240, 'alice', 'e1', 1772445600000000, 1772323200000000, 1775001600000000, '10.5', '', '', '0000000000000010500000000', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000801240, 'alice', 'e2', 1772445660000000, 1772323200000000, 1775001600000000, '9', '', '', '0000000000000009000000000', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000817973, 'alice', 'e1', 1772445900000000, 1772323200000000, 1775001600000000, '4', '', '', '0017724459000000000017731440012138000000000000000004000000000', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000817973, 'alice', 'e2', 1772445660000000, 1772323200000000, 1775001600000000, '7', '', '', '0017724456600000000017731440012138010000000000000007000000000', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000847436, 'alice', 'e1', 1772445600000000, 1772323200000000, 1775001600000000, '1', 'visitorv1', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000847436, 'alice', 'e2', 1772532000000000, 1772323200000000, 1775001600000000, '1', 'visitorv1', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000847436, 'alice', 'e3', 1772532000000000, 1772323200000000, 1775001600000000, '1', 'visitorv2', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000687539, 'bob', 'rsv_ff111bbb-0756-45e8-9e7d-63f4b42af52f', 1773144001338118, 1772271000000000, 1774945800000000, '20', 'modellarge', '0.000003 EUR', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1773144000724187, 'alice', 'rsv_5574a07a-36a4-467b-9e74-03b393d5ed9d', 1773144001496882, 0, 0, '3', '', '0.01 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401051547, 'acme/bo', 'a9', 1769767200000000, 1767225600000000, 1769904000000000, '1', '', '2 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme/bo', '1768046401051547:a9', 1769767200000000, 1767225600000000, 1769904000000000, '2', 'metricimages', '', '', 0, 0, '{"paid":"2","mark":1}');
INSERT INTO public.meter_events VALUES (1768046401287267, 'newcomer', 'm1', 1768435200000000, 1767225600000000, 1769904000000000, '20', '', '0.05 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'newcomer', '1768046401287267:m1', 1768435200000000, 0, 0, '1', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'newcomer', '1768046401287267:m1', 1768435200000000, 1767243600000000, 1769922000000000, '1', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'newcomer', '1768046401287267:m1', 1768435200000000, 0, 0, '20', 'metricsms', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401266617, 'initech', 's5', 1772150400000000, 1769904000000000, 1772323200000000, '20', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1770033600750745, 'initech', '1768046401266617:s5', 1772150400000000, 1769904000000000, 1772323200000000, '20', 'metricstorage', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401307914, 'initech', 'm7', 1769731200000000, 1767225600000000, 1769904000000000, '80', '', '0.0125 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'initech', '1768046401307914:m7', 1769731200000000, 0, 0, '1', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'initech', '1768046401307914:m7', 1769731200000000, 1767243600000000, 1769922000000000, '1', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'initech', '1768046401307914:m7', 1769731200000000, 0, 0, '80', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1770033600687938, 'initech', '1768046401307914:m7', 1769731200000000, 0, 0, '1', 'metricmail', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401122761, 'hooli/gavin', 'h4', 1769850000000000, 1767225600000000, 1769904000000000, '3', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401187153, 'hooli/gavin', '1768046401122761:h4', 1769850000000000, 0, 0, '3', 'metricgpu', '', '', 0, 0, '{"paid":"3","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401287267, 'initech', 'm5', 1770508800000000, 1769904000000000, 1772323200000000, '50', '', '0.06 USD', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1768046401424995, 'initech', '1768046401287267:m5', 1770508800000000, 0, 0, '3', 'metricsms', '', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'initech', '1768046401287267:m5', 1770508800000000, 1769922000000000, 1772341200000000, '3', 'metricsms', '', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'initech', '1768046401287267:m5', 1770508800000000, 0, 0, '50', 'metricsms', '', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1768046401462762, 'wayne', '1768046401307914:m1', 1768953600000000, 1767243600000000, 1769922000000000, '0.125', 'metricmail', '', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1768046401501430, 'wayne', '1768046401307914:m1', 1768953600000000, 0, 0, '10', 'metricmail', '', '', 1, 0, '');
INSERT INTO public.meter_events VALUES (1768046401018707, 'acme/bo', 'a10', 1772618400000000, 1772323200000000, 1775001600000000, '3000', '', '0.001 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401148716, 'acme/bo', '1768046401018707:a10', 1772618400000000, 1772323200000000, 1775001600000000, '3', 'metricllm', '', '', 0, 0, '{"paid":"3","mark":0}');
INSERT INTO public.meter_events VALUES (1768046401266617, 'initech', 's6', 1772496000000000, 1772323200000000, 1775001600000000, '120', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1770033600750745, 'initech', '1768046401266617:s6', 1772496000000000, 1772323200000000, 1775001600000000, '120', 'metricstorage', '', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401122761, 'hooli', 'h5', 1772614800000000, 1772323200000000, 1775001600000000, '0.25', '', '1 USD', '', 0, 0, '');
INSERT INTO public.meter_events VALUES (1768046401187153, 'hooli', '1768046401122761:h5', 1772614800000000, 0, 0, '0.25', 'metricgpu', '', '', 0, 0, '{"paid":"0.25","mark":0}');
INSERT INTO public.meter_grants VALUES (1768046401148716, 'acme', 'pending', '7', 1768046401696787, '{"effective_at":4133980800000000,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[],"aside":{}}', 9223372036854775807);
INSERT INTO public.meter_grants VALUES (1768046401148716, 'acme', 'promo', '5', 1768046401607562, '{"effective_at":null,"expires_at":null,"priority":10,"description":"Sign-up","voided":false,"ordinal":0,"draws":[{"at":1767607200000000,"turn":1,"units":"5"}],"aside":{}}', 0);
INSERT INTO public.meter_grants VALUES (1768046401148716, 'acme', 'trial', '10', 1768046401637573, '{"effective_at":null,"expires_at":1768867200000000,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767607200000000,"turn":2,"units":"6"}],"aside":{}}', 1768867200000000);
INSERT INTO public.meter_grants VALUES (1768046401187153, 'hooli', 'first', '10', 1768046401782062, '{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767862800000000,"turn":1,"units":"10"}],"aside":{}}', 0);
INSERT INTO public.meter_grants VALUES (1768046401187153, 'hooli', 'lapsing', '6', 1768046401810365, '{"effective_at":null,"expires_at":1769299200000000,"priority":70,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767862800000000,"turn":2,"units":"2"}],"aside":{}}', 1769299200000000);
INSERT INTO public.meter_grants VALUES (1768046401148716, 'globex', 'top-up', '4', 1768046402008078, '{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1768046402008078,"turn":1,"units":"4"}],"aside":{}}', 0);
INSERT INTO public.meter_grants VALUES (1768046401404163, 'ada', 'trial', '20', 1768046402038233, '{"effective_at":null,"expires_at":1769817600000000,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767960000000000,"turn":1,"units":"20"}],"aside":{}}', 0);
INSERT INTO public.meter_grants VALUES (1768046401148716, 'acme', 'refunded', '20', 1768046401672713, '{"effective_at":null,"expires_at":null,"priority":60,"description":"","voided":true,"ordinal":0,"draws":[{"at":1769594400000000,"turn":3,"units":"8"}],"aside":{}}', 0);
INSERT INTO public.meter_grants VALUES (1768046401148716, 'umbrella', 'order', '4', 1768046401939002, '{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1768471200000000,"turn":1,"units":"4"}],"aside":{}}', 0);
INSERT INTO public.meter_grants VALUES (1768046401148716, 'acme', 'typo', '2000', 1770033600976874, '{"effective_at":null,"expires_at":null,"priority":90,"description":"","voided":true,"ordinal":0,"draws":[],"aside":{}}', 0);
INSERT INTO public.meter_grants VALUES (1773144000724187, 'alice', 'g2', '0.5', 1773144000990348, '', 9223372036854775807);
INSERT INTO public.meter_grants VALUES (1768046401148716, 'acme', 'order', '100', 1770033600954801, '{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1770030000000000,"turn":1,"units":"8"},{"at":1769767200000000,"turn":4,"units":"2"},{"at":1772618400000000,"turn":1,"units":"3"}],"aside":{}}', 9223372036854775807);
INSERT INTO public.meter_grants VALUES (1773144000724187, 'alice', 'g1', '100', 1773144000958816, '{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1772445600000000,"turn":1,"units":"25.25"}],"aside":{"4102444800000000":"12"}}', 9223372036854775807);
INSERT INTO public.meter_grants VALUES (1768046401187153, 'hooli', 'second', '100', 1768046401839130, '{"effective_at":null,"expires_at":null,"priority":80,"description":"","voided":false,"ordinal":0,"draws":[{"at":1769763600000000,"turn":3,"units":"23.25"}],"aside":{"4102444800000000":"9"}}', 9223372036854775807);
INSERT INTO public.meter_grants VALUES (1768046401148716, 'stark', 'order', '30', 1768046401914111, '{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1768046402284022,"turn":1,"units":"3"}],"aside":{"4102444800000000":"6"}}', 9223372036854775807);
INSERT INTO public.meter_grants VALUES (1768046401404163, 'ada', 'order', '50', 1768046402061943, '{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767960000000000,"turn":2,"units":"10"},{"at":1770638400000000,"turn":1,"units":"10"}],"aside":{"4102444800000000":"5"}}', 9223372036854775807);
INSERT INTO public.meter_metrics VALUES ('scans', 1768046401331455, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":"2 USD"}', 1773144001825667, '{"opening":{"currency":"USD","rate":{"per_unit":"10"}},"versions":[{"from":1767225600000000,"tariff":{"currency":"USD","rate":{"per_unit":"1"}}},{"from":1769904000000000,"tariff":{"currency":"USD","rate":{"per_unit":"2"}}}],"stored_until":1770033601202680,"price":"2 USD"}', '{"budgets":[1768046401533125],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('gpu', 1768046401122761, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":true,"price":"1 USD"}', 1768046401187153, '{"opening":{"currency":"USD","rate":{"per_unit":"1"}},"versions":[],"stored_until":null,"price":"1 USD"}', '{"budgets":[1768046401187153],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('balance', 1768046401187153, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":null,"hard":null},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["gpu"],"measure":{"wallet":"USD"}},"nested":true,"price":""}', 1768046401187153, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '{"budgets":[],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('desks', 1768046401374017, '{"description":"","unit":"","aggregation":"latest","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}', 1768046401374017, '{"opening":{"currency":"JPY","rate":{"per_unit":"1200"}},"versions":[],"stored_until":null,"price":""}', '');
INSERT INTO public.meter_metrics VALUES ('renders', 1768046401404163, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"100"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":"0.04 USD"}', 1768046401404163, '{"opening":{"currency":"USD","rate":{"per_unit":"0.04"}},"versions":[],"stored_until":null,"price":"0.04 USD"}', '');
INSERT INTO public.meter_metrics VALUES ('sms', 1768046401287267, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":"0.05 USD"}', 1768046401582448, '{"opening":{"currency":"USD","rate":{"per_unit":"0.05"}},"versions":[{"from":1769904000000000,"tariff":{"currency":"USD","rate":{"per_unit":"0.06"}}}],"stored_until":1769904000000000,"price":"0.05 USD"}', '{"budgets":[1768046401424995,1768046401462762,1768046401501430],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('mail', 1768046401307914, '{"description":"","unit":"","aggregation":"sum","dimensions":["kind"],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":"0.0125 USD"}', 1770033600687938, '{"opening":{"currency":"USD","rate":{"per_unit":"0.0125"}},"versions":[],"stored_until":null,"price":"0.0125 USD"}', '{"budgets":[1768046401424995,1768046401462762,1768046401501430,1770033600687938],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('storage', 1768046401266617, '{"description":"","unit":"","aggregation":"sum","dimensions":["class"],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}', 1770033600750745, '{"opening":{"currency":"USD","rate":{"steps":{"mode":"graduated","steps":[{"up_to":"100","per_unit":"1","flat":null},{"up_to":null,"per_unit":"0.5","flat":"7"}]}},"rules":[{"when":{"class":"cold"},"rate":{"steps":{"mode":"volume","steps":[{"up_to":"10","per_unit":"0.2","flat":null},{"up_to":null,"per_unit":"0.1","flat":"1"}]}}}]},"versions":[],"stored_until":null,"price":""}', '{"budgets":[1770033600750745],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('comms.monthly', 1768046401462762, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"America/New_York","limits":{"soft":null,"hard":"500"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["sms","mail"],"measure":{"cost":"USD"}},"nested":false,"price":""}', 1768046401462762, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '{"budgets":[],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('audio', 1768046401097586, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":true,"price":"0.5 USD"}', 1770033601079478, '{"opening":{"currency":"USD","rate":{"per_unit":"0.5"}},"versions":[],"stored_until":null,"price":"0.5 USD"}', '{"budgets":[],"former":[1768046401148716],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('llm', 1768046401018707, '{"description":"","unit":"","aggregation":"sum","dimensions":["model","kind"],"unique_by":"","quota":null,"delegates_only":true,"sources":null,"nested":true,"price":""}', 1770033601079478, '{"opening":{"currency":"USD","rate":{"per_unit":"0.001"},"rules":[{"when":{"model":"large"},"rate":{"per_unit":"0.003"}},{"when":{"kind":"output","model":"large"},"rate":{"per_unit":"0.015"}}]},"versions":[],"stored_until":null,"price":""}', '{"budgets":[1768046401148716],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('images', 1768046401051547, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":true,"price":"2 USD"}', 1770033601079478, '{"opening":{"currency":"USD","rate":{"per_unit":"2"}},"versions":[],"stored_until":null,"price":"2 USD"}', '{"budgets":[1768046401148716],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('spend', 1768046401148716, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"50"},"tiers":{},"alert_percents":[80],"rearm_alerts":true,"alert_on_reserve":true,"member":{"soft":null,"hard":"40"}},"delegates_only":false,"sources":{"metrics":["llm","images"],"measure":{"wallet":"USD"}},"nested":true,"price":""}', 1770033601079478, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '{"budgets":[],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('comms', 1768046401424995, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":null,"hard":"1000"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["sms","mail"],"measure":{"cost":"USD"}},"nested":false,"price":""}', 1768046401424995, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '{"budgets":[],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('messages', 1768046401501430, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":null,"hard":"10000"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["sms","mail"],"measure":"units"},"nested":false,"price":""}', 1768046401501430, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '{"budgets":[],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('scans.cost', 1768046401533125, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"5000"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["scans"],"measure":{"cost":"USD"}},"nested":false,"price":""}', 1768046401533125, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '{"budgets":[],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('mail.late', 1770033600687938, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":null,"hard":"100"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["mail"],"measure":{"cost":"USD"}},"nested":false,"price":""}', 1770033600687938, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '{"budgets":[],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('storage.late', 1770033600750745, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"1000"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["storage"],"measure":{"cost":"USD"}},"nested":false,"price":""}', 1770033600750745, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '{"budgets":[],"former":[],"joint":true}');
INSERT INTO public.meter_metrics VALUES ('credits', 1773144000724187, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":"20","hard":"10"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":"0.01 USD"}', 1773144000724187, '{"opening":{"currency":"USD","rate":{"per_unit":"0.01"}},"versions":[],"stored_until":null,"price":"0.01 USD"}', '');
INSERT INTO public.meter_metrics VALUES ('calls', 1773144000754782, '{"description":"","unit":"","aggregation":"count","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"3"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":""}', 1773144000754782, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '');
INSERT INTO public.meter_metrics VALUES ('bytes', 1773144000783769, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":false,"period":"day","zone":"UTC","limits":{"soft":null,"hard":"1"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":""}', 1773144000783769, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '');
INSERT INTO public.meter_metrics VALUES ('peak', 1773144000801240, '{"description":"","unit":"","aggregation":"max","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}', 1773144000801240, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '');
INSERT INTO public.meter_metrics VALUES ('seats', 1773144000817973, '{"description":"","unit":"","aggregation":"latest","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}', 1773144000817973, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '');
INSERT INTO public.meter_metrics VALUES ('visitors', 1773144000847436, '{"description":"","unit":"","aggregation":"unique_count","dimensions":["visitor"],"unique_by":"visitor","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}', 1773144000847436, '{"opening":null,"versions":[],"stored_until":null,"price":""}', '');
INSERT INTO public.meter_metrics VALUES ('tokens', 1773144000687539, '{"description":"Billed by cycle","unit":"tokens","aggregation":"sum","dimensions":["model","region"],"unique_by":"","quota":{"enabled":true,"period":"billing_cycle","zone":"Europe/Paris","limits":{"soft":"500","hard":"1000"},"tiers":{"free":{"soft":"unlimited","hard":{"of":"100"}},"pro":{"soft":"inherited","hard":{"of":"5000"}}},"alert_percents":[90],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":"0.000003 EUR"}', 1773144001102954, '{"opening":{"currency":"EUR","rate":{"per_unit":"0.000002000000000001"}},"versions":[{"from":1773144001102954,"tariff":{"currency":"EUR","rate":{"per_unit":"0.000003"}}}],"stored_until":1773144001102954,"price":"0.000003 EUR"}', '');
INSERT INTO public.meter_migrations VALUES ('0001_ledger', 1768046400);
INSERT INTO public.meter_migrations VALUES ('0002_outbox', 1768046400);
INSERT INTO public.meter_migrations VALUES ('0003_edges', 1768046400);
INSERT INTO public.meter_migrations VALUES ('0004_billing', 1768046400);
INSERT INTO public.meter_migrations VALUES ('0005_days', 1768046400);
INSERT INTO public.meter_outbox VALUES ('alarm_6a532178-0111-4bd8-b14f-ee3a793ed781', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.030663Z","data":{"alarm_id":"alarm_6a532178-0111-4bd8-b14f-ee3a793ed781","metric":"tokens","scope":"user:alice","threshold":"soft_limit","usage":600.000000001,"limit":500.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.030663Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}', 1773144001030663, 1, 1773144006272177);
INSERT INTO public.meter_outbox VALUES ('alarm_e976bb61-6943-4f76-a9f1-0c53476877a9', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.13214Z","data":{"alarm_id":"alarm_e976bb61-6943-4f76-a9f1-0c53476877a9","metric":"tokens","scope":"user:alice","threshold":"percent_90","usage":900.000000001,"limit":900.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.13214Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}', 1773144001132140, 1, 1773144006273382);
INSERT INTO public.meter_outbox VALUES ('alarm_8b0d8139-78e3-4415-afe8-5132e89ce6b8', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.13214Z","data":{"alarm_id":"alarm_8b0d8139-78e3-4415-afe8-5132e89ce6b8","metric":"tokens","scope":"user:alice","threshold":"hard_limit","usage":900.000000001,"limit":1000.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.13214Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}', 1773144001132140, 1, 1773144006274315);
INSERT INTO public.meter_outbox VALUES ('alarm_23bfb617-ccb2-435e-a10d-3c26f88e3eaf', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.13214Z","data":{"alarm_id":"alarm_23bfb617-ccb2-435e-a10d-3c26f88e3eaf","metric":"tokens","scope":"user:zoe","threshold":"percent_90","usage":260.0,"limit":225.45,"status":"triggered","triggered_at":"2026-03-10T12:00:01.13214Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}', 1773144001132140, 1, 1773144006274094);
INSERT INTO public.meter_outbox VALUES ('alarm_0232b781-ab39-4ed3-a947-fb26f1c28935', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.13214Z","data":{"alarm_id":"alarm_0232b781-ab39-4ed3-a947-fb26f1c28935","metric":"tokens","scope":"user:zoe","threshold":"hard_limit","usage":260.0,"limit":250.5,"status":"triggered","triggered_at":"2026-03-10T12:00:01.13214Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}', 1773144001132140, 1, 1773144006273060);
INSERT INTO public.meter_outbox VALUES ('alarm_fe76ea1a-a459-43a9-9cbd-106685c359df', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.179885Z","data":{"alarm_id":"alarm_fe76ea1a-a459-43a9-9cbd-106685c359df","metric":"credits","scope":"user:alice","threshold":"soft_limit","usage":25.25,"limit":20.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.179885Z","window_start":null,"window_end":null}}', 1773144001179885, 1, 1773144006274355);
INSERT INTO public.meter_outbox VALUES ('stmt_cc997893-0904-4c29-9e62-334bf0ebdbb7', '{"type":"meter.statement","timestamp":"2026-03-10T12:00:01.640022Z","data":{"id":"stmt_cc997893-0904-4c29-9e62-334bf0ebdbb7","user_id":"initech","from":"2026-02-01T00:00:00Z","to":"2026-03-01T00:00:00Z","currency":"USD","total":-780.50,"closed_at":"2026-03-10T12:00:01.640022Z","lines":[{"kind":"usage","metric":"mail","when":{},"units":400.0,"amount":5.00,"statement_id":null},{"kind":"usage","metric":"scans","when":{},"units":7.0,"amount":7.00,"statement_id":null},{"kind":"usage","metric":"sms","when":{},"units":250.0,"amount":15.00,"statement_id":null},{"kind":"usage","metric":"storage","when":{},"units":90.0,"amount":90.00,"statement_id":null},{"kind":"adjustment","metric":"storage","when":{},"units":10.0,"amount":5.00,"statement_id":"stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6","from":"2026-01-01T00:00:00Z","to":"2026-02-01T00:00:00Z"},{"kind":"adjustment","metric":"scans","when":{},"units":0.0,"amount":-900.00,"statement_id":"stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6","from":"2026-01-01T00:00:00Z","to":"2026-02-01T00:00:00Z"},{"kind":"charge","metric":null,"when":{},"units":null,"amount":-2.50,"statement_id":null,"description":"Outage","idempotency_key":"outage"}]}}', 1773144001640022, 1, 1773144006787565);
INSERT INTO public.meter_own_prices VALUES (1768046401051547, 'umbrella', '{"opening":null,"versions":[{"from":1768046401239921,"tariff":{"currency":"USD","rate":{"per_unit":"1.5"}}}],"stored_until":1768046401239921}');
INSERT INTO public.meter_own_prices VALUES (1768046401307914, 'initech', '{"opening":null,"versions":[{"from":1768046401563708,"tariff":{"currency":"USD","rate":null,"rules":[{"when":{"kind":"bulk"},"rate":{"per_unit":"0.002"}}]}}],"stored_until":1768046401563708}');
INSERT INTO public.meter_payments VALUES (1768046401148716, 'acme', 1767694800000000, 'acme', 0, 2, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'acme/bo', 1767693600000000, 'acme', 0, 3, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'acme/lab/ada', 1767607200000000, 'acme', 0, 6, 0);
INSERT INTO public.meter_payments VALUES (1768046401187153, 'hooli/gavin', 1767862800000000, 'hooli', 0, 12, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'globex', 1767945600000000, 'globex', 0, 4, 0);
INSERT INTO public.meter_payments VALUES (1768046401404163, 'ada', 1767960000000000, 'ada', 0, 30, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'stark/tony', 1768046402284022, 'stark', 0, 3, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'acme/bo', 1769594400000000, 'acme', 0, 8, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'umbrella/alice', 1768471200000000, 'umbrella', 0, 3, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'acme/bo', 1770030000000000, 'acme', 0, 5, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'acme/lab/ada', 1769940000000000, 'acme', 0, 3, 0);
INSERT INTO public.meter_payments VALUES (1768046401404163, 'ada', 1770638400000000, 'ada', 0, 10, 0);
INSERT INTO public.meter_payments VALUES (1768046401187153, 'hooli/gavin', 1770886800000000, 'hooli', 0, 20, 0);
INSERT INTO public.meter_payments VALUES (1773144000724187, 'alice', 1772445600000000, 'alice', 0, 15, 250000000);
INSERT INTO public.meter_payments VALUES (1773144000724187, 'alice', 1773144001428561, 'alice', 0, 7, 0);
INSERT INTO public.meter_payments VALUES (1773144000724187, 'alice', 1773144001496882, 'alice', 0, 3, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'acme/bo', 1769767200000000, 'acme', 0, 2, 0);
INSERT INTO public.meter_payments VALUES (1768046401187153, 'hooli/gavin', 1769850000000000, 'hooli', 0, 3, 0);
INSERT INTO public.meter_payments VALUES (1768046401187153, 'hooli/richard', 1769763600000000, 'hooli', 0, 0, 0);
INSERT INTO public.meter_payments VALUES (1768046401148716, 'acme/bo', 1772618400000000, 'acme', 0, 3, 0);
INSERT INTO public.meter_payments VALUES (1768046401187153, 'hooli', 1772614800000000, 'hooli', 0, 0, 250000000);
INSERT INTO public.meter_purges VALUES (1773144000867724, 1773230430505216);
INSERT INTO public.meter_reservations VALUES (1768046401287267, 'initech', 'rsv_e77e0621-a632-4f4b-b06c-44e4988168a5', '', 1767225600000000, 1769904000000000, '50', 1768046402179241, 1768050002179241, 2, 1, '40', '{"key":"receipt","settlement":{"committed":"40","released":"10","event":null}}', '{"dimensions":{},"parts":[1768046401424995,1768046401462762,1768046401501430],"is_part":false,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401424995, 'initech', 'rsv_e77e0621-a632-4f4b-b06c-44e4988168a5', '', 0, 0, '2.5', 1768046402179241, 1768050002179241, 2, 1, '2', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401462762, 'initech', 'rsv_e77e0621-a632-4f4b-b06c-44e4988168a5', '', 1767243600000000, 1769922000000000, '2.5', 1768046402179241, 1768050002179241, 2, 1, '2', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401501430, 'initech', 'rsv_e77e0621-a632-4f4b-b06c-44e4988168a5', '', 0, 0, '50', 1768046402179241, 1768050002179241, 2, 1, '40', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401307914, 'wayne', 'rsv_e0a43419-27f9-4da2-a21d-b76e1d863926', '', 1767225600000000, 1769904000000000, '80', 1768046402230214, 1768050002230214, 2, 1, '80', '', '{"dimensions":{"kind":"bulk"},"parts":[1768046401424995,1768046401462762,1768046401501430],"is_part":false,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401424995, 'wayne', 'rsv_e0a43419-27f9-4da2-a21d-b76e1d863926', '', 0, 0, '1', 1768046402230214, 1768050002230214, 2, 1, '1', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401462762, 'wayne', 'rsv_e0a43419-27f9-4da2-a21d-b76e1d863926', '', 1767243600000000, 1769922000000000, '1', 1768046402230214, 1768050002230214, 2, 1, '1', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401501430, 'wayne', 'rsv_e0a43419-27f9-4da2-a21d-b76e1d863926', '', 0, 0, '80', 1768046402230214, 1768050002230214, 2, 1, '80', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401148716, 'stark/tony', 'rsv_0439d4da-816e-42d2-897b-31ec2924be4a', '', 1767225600000000, 1769904000000000, '7', 1768046402284022, 1768050002284022, 2, 1, '0', '', '{"dimensions":{},"parts":[1768046401018707,1768046401051547],"is_part":false,"earmarks":[{"holder":"stark","grant":"order","slot":1768046400000000,"units":"7"}]}');
INSERT INTO public.meter_reservations VALUES (1768046401018707, 'stark/tony', 'rsv_0439d4da-816e-42d2-897b-31ec2924be4a', '', 1767225600000000, 1769904000000000, '5000', 1768046402284022, 1768050002284022, 2, 1, '0', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401051547, 'stark/tony', 'rsv_0439d4da-816e-42d2-897b-31ec2924be4a', '', 1767225600000000, 1769904000000000, '1', 1768046402284022, 1768050002284022, 2, 1, '0', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1773144000687539, 'bob', 'rsv_019bfd99-d371-4824-9c63-bb4112a2af06', 'committed', 1772271000000000, 1774945800000000, '50', 1773144001273360, 1773147601273360, 2, 1, '30', '', '');
INSERT INTO public.meter_reservations VALUES (1773144000687539, 'bob', 'rsv_ff111bbb-0756-45e8-9e7d-63f4b42af52f', '', 1772271000000000, 1774945800000000, '25', 1773144001338118, 1773147601338118, 2, 1, '0', '', '');
INSERT INTO public.meter_reservations VALUES (1773144000724187, 'alice', 'rsv_6912a02d-6f2a-4faa-b788-ccfc11d504c0', '', 0, 0, '10', 1773144001428561, 1773147601428561, 2, 1, '7', '', '{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"alice","grant":"g1","slot":1773144000000000,"units":"10"}]}');
INSERT INTO public.meter_reservations VALUES (1773144000724187, 'alice', 'rsv_5574a07a-36a4-467b-9e74-03b393d5ed9d', '', 0, 0, '4', 1773144001496882, 1773147601496882, 2, 1, '0', '', '{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"alice","grant":"g1","slot":1773144000000000,"units":"4"}]}');
INSERT INTO public.meter_reservations VALUES (1773144000724187, 'alice', 'rsv_9d6cdeb8-8547-4538-8511-2460bd8add6b', 'open', 0, 0, '12', 4102444800409446, 4102448400409446, 1, 1, '', '', '{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"alice","grant":"g1","slot":4102444800000000,"units":"12"}]}');
INSERT INTO public.meter_reservations VALUES (1773144000687539, 'bob', 'rsv_02ff4820-40ad-489d-9d57-f8549d7549c9', 'expired', 1772271000000000, 1774945800000000, '11', 1773144001401473, 1773144061401473, 3, 1, '', '', '');
INSERT INTO public.meter_reservations VALUES (1773144000724187, 'alice', 'rsv_4ab7cd28-64ed-4250-b91b-ffa9bab68f02', 'expired', 0, 0, '6', 1773144001573525, 1773144061573525, 3, 1, '', '', '{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"alice","grant":"g1","slot":1773144000000000,"units":"6"}]}');
INSERT INTO public.meter_reservations VALUES (1768046401187153, 'hooli/gavin', 'rsv_baf6c288-98f9-4025-ad5d-fee7f6384a8b', 'open', 0, 0, '9', 4102444800748823, 4102448400748823, 1, 1, '', '', '{"dimensions":{},"parts":[1768046401122761],"is_part":false,"earmarks":[{"holder":"hooli","grant":"second","slot":4102444800000000,"units":"9"}]}');
INSERT INTO public.meter_reservations VALUES (1768046401122761, 'hooli/gavin', 'rsv_baf6c288-98f9-4025-ad5d-fee7f6384a8b', '', 4102444800000000, 4105123200000000, '9', 4102444800748823, 4102448400748823, 1, 1, '', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401051547, 'stark/tony', 'rsv_44a2d8e2-8526-4e2a-a053-6b996c00bff1', 'open', 4102444800000000, 4105123200000000, '3', 4102444800795405, 4102448400795405, 1, 1, '', '', '{"dimensions":{},"parts":[1768046401148716],"is_part":false,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401148716, 'stark/tony', 'rsv_44a2d8e2-8526-4e2a-a053-6b996c00bff1', '', 4102444800000000, 4105123200000000, '6', 4102444800795405, 4102448400795405, 1, 1, '', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[{"holder":"stark","grant":"order","slot":4102444800000000,"units":"6"}]}');
INSERT INTO public.meter_reservations VALUES (1768046401404163, 'ada', 'rsv_801734b2-eb40-4b84-9b32-ed6414382b9b', 'open', 4102444800000000, 4105123200000000, '105', 4102444800858743, 4102448400858743, 1, 1, '', '', '{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"ada","grant":"order","slot":4102444800000000,"units":"5"}]}');
INSERT INTO public.meter_reservations VALUES (1768046401287267, 'initech', 'rsv_4353537d-e84b-4e63-a69e-21c2d024adbb', 'open', 4102444800000000, 4105123200000000, '5', 4102444800902844, 4102448400902844, 1, 1, '', '', '{"dimensions":{},"parts":[1768046401424995,1768046401462762,1768046401501430],"is_part":false,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401424995, 'initech', 'rsv_4353537d-e84b-4e63-a69e-21c2d024adbb', '', 0, 0, '0.3', 4102444800902844, 4102448400902844, 1, 1, '', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401462762, 'initech', 'rsv_4353537d-e84b-4e63-a69e-21c2d024adbb', '', 4099784400000000, 4102462800000000, '0.3', 4102444800902844, 4102448400902844, 1, 1, '', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1768046401501430, 'initech', 'rsv_4353537d-e84b-4e63-a69e-21c2d024adbb', '', 0, 0, '5', 4102444800902844, 4102448400902844, 1, 1, '', '', '{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO public.meter_reservations VALUES (1773144000724187, 'bob', 'rsv_a5581a2d-8e91-47cf-a52c-3d3c3be0b054', 'overdue', 0, 0, '8', 1773230400473703, 1773230460473703, 1, 1, '', '', '');
INSERT INTO public.meter_rollups VALUES (1768046401018707, 'acme', 1767694500000000, '', '0.001 USD', 1, 0, 2000, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401018707, 'acme/lab/ada', 1767607200000000, 'kindoutputmodellarge', '0.015 USD', 1, 0, 400, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme', 1767694500000000, 'metricllm', '', 1, 0, 2, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme/lab/ada', 1767607200000000, 'metricllm', '', 1, 0, 6, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401018707, 'acme/bo', 1767693600000000, 'modellarge', '0.003 USD', 1, 0, 1000, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme/bo', 1767693600000000, 'metricllm', '', 1, 0, 3, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401122761, 'hooli/gavin', 1767862800000000, '', '1 USD', 1, 0, 12, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401187153, 'hooli/gavin', 1767862800000000, 'metricgpu', '', 1, 0, 12, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401051547, 'globex', 1767945600000000, '', '2 USD', 1, 0, 30, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'globex', 1767945600000000, 'metricimages', '', 1, 0, 60, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401404163, 'ada', 1767960000000000, '', '0.04 USD', 1, 0, 130, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401266617, 'initech', 1767484800000000, '', '1 USD', 1, 0, 150, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401266617, 'initech', 1767484800000000, 'classcold', '0.2 USD', 1, 0, 25, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401331455, 'initech', 1767571200000000, '', '10 USD', 1, 0, 100, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401533125, 'initech', 1767571200000000, 'metricscans', '', 1, 0, 1000, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401374017, 'initech', 1767571200000000, '', '1200 JPY', 1, 0, 3, 0, '0017675712000000000017680464021152990000000000000003000000000');
INSERT INTO public.meter_rollups VALUES (1768046401287267, 'initech', 1767744000000000, '', '0.05 USD', 1, 0, 101, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'initech', 1767744000000000, 'metricsms', '', 1, 0, 5, 50000000, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'initech', 1767744000000000, 'metricsms', '', 1, 0, 5, 50000000, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'initech', 1767744000000000, 'metricsms', '', 1, 0, 101, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'stark/tony', 1768046400000000, 'metricimages', '', 1, 0, 2, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'stark/tony', 1768046400000000, 'metricllm', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401018707, 'stark/tony', 1768046400000000, '', '0.001 USD', 1, 0, 1000, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401051547, 'stark/tony', 1768046400000000, '', '2 USD', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401051547, 'acme/bo', 1769594400000000, '', '2 USD', 1, 0, 4, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme/bo', 1769594400000000, 'metricimages', '', 1, 0, 8, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401097586, 'acme/lab/ada', 1769680800000000, '', '0.5 USD', 1, 0, 6, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme/lab/ada', 1769680800000000, 'metricaudio', '', 1, 0, 3, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401051547, 'umbrella/alice', 1768471200000000, '', '2 USD', 1, 0, 2, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'umbrella/alice', 1768471200000000, 'metricimages', '', 1, 0, 3, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401307914, 'initech', 1768867200000000, 'kindbulk', '0.0125 USD', 1, 0, 1000, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401307914, 'initech', 1768953600000000, '', '0.0125 USD', 1, 0, 33, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'initech', 1768867200000000, 'metricmail', '', 1, 0, 2, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'initech', 1768953600000000, 'metricmail', '', 1, 0, 0, 412500000, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'initech', 1768867200000000, 'metricmail', '', 1, 0, 2, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'initech', 1768953600000000, 'metricmail', '', 1, 0, 0, 412500000, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'initech', 1768867200000000, 'metricmail', '', 1, 0, 1000, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'initech', 1768953600000000, 'metricmail', '', 1, 0, 33, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401097586, 'acme/bo', 1770030000000000, '', '0.5 USD', 1, 0, 10, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme/bo', 1770030000000000, 'metricaudio', '', 1, 0, 5, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401018707, 'acme/lab/ada', 1769940000000000, 'kindoutputmodellarge', '0.015 USD', 1, 0, 200, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme/lab/ada', 1769940000000000, 'metricllm', '', 1, 0, 3, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401266617, 'initech', 1769900400000000, '', '1 USD', 1, 0, 10, 0, '');
INSERT INTO public.meter_rollups VALUES (1770033600750745, 'initech', 1769900400000000, 'metricstorage', '', 1, 0, 10, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401097586, 'acme/bo', 1770717600000000, '', '0.5 USD', 1, 0, 8, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401404163, 'ada', 1770638400000000, '', '0.04 USD', 1, 0, 110, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401122761, 'hooli/gavin', 1770886800000000, '', '1 USD', 1, 0, 20, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401187153, 'hooli/gavin', 1770886800000000, 'metricgpu', '', 1, 0, 20, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401051547, 'umbrella/alice', 1770804000000000, '', '2 USD', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'umbrella/alice', 1770804000000000, 'metricimages', '', 1, 0, 1, 500000000, '');
INSERT INTO public.meter_rollups VALUES (1768046401266617, 'initech', 1770163200000000, '', '1 USD', 1, 0, 90, 0, '');
INSERT INTO public.meter_rollups VALUES (1770033600750745, 'initech', 1770163200000000, 'metricstorage', '', 1, 0, 90, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401287267, 'initech', 1770422400000000, '', '0.06 USD', 1, 0, 200, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'initech', 1770422400000000, 'metricsms', '', 1, 0, 12, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'initech', 1771545600000000, 'metricmail', '', 1, 0, 5, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'initech', 1770422400000000, 'metricsms', '', 1, 0, 12, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'initech', 1771545600000000, 'metricmail', '', 1, 0, 5, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'initech', 1770422400000000, 'metricsms', '', 1, 0, 200, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'initech', 1771545600000000, 'metricmail', '', 1, 0, 400, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401307914, 'initech', 1771545600000000, '', '0.0125 USD', 1, 0, 400, 0, '');
INSERT INTO public.meter_rollups VALUES (1770033600687938, 'initech', 1771545600000000, 'metricmail', '', 1, 0, 5, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401287267, 'initech', 1770508800000000, '', '0.06 USD', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'initech', 1770508800000000, 'metricsms', '', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401122761, 'hooli/richard', 1769763600000000, '', '1 USD', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401187153, 'hooli/richard', 1769763600000000, 'metricgpu', '', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401307914, 'wayne', 1768953600000000, '', '0.0125 USD', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'wayne', 1768953600000000, 'metricmail', '', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'wayne', 1768953600000000, 'metricmail', '', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'wayne', 1768953600000000, 'metricmail', '', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401331455, 'initech', 1770249600000000, '', '1 USD', 1, 0, 7, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401533125, 'initech', 1770249600000000, 'metricscans', '', 1, 0, 7, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000687539, 'alice', 1771574400000000, '', '0.000002000000000001 EUR', 1, 0, 40, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000687539, 'bob', 1772668800000000, 'modelsmall', '0.000002000000000001 EUR', 1, 0, 400, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000687539, 'alice', 1772445600000000, 'modelsmall', '0.000002000000000001 EUR', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000687539, 'alice', 1772445600000000, 'modellargeregionZürich', '0.000002000000000001 EUR', 2, 0, 900, 1, '');
INSERT INTO public.meter_rollups VALUES (1773144000687539, 'zoe', 1772496000000000, '', '0.000002000000000001 EUR', 1, 0, 260, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000754782, 'alice', 1772445600000000, '', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000754782, 'alice', 1772532000000000, '', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000783769, 'alice', 1772445600000000, '', '', 1, 999999, 999999999, 999999999, '');
INSERT INTO public.meter_rollups VALUES (1773144000724187, 'alice', 1772445600000000, '', '0.01 USD', 1, 0, 25, 250000000, '');
INSERT INTO public.meter_rollups VALUES (1773144000867724, 'left-behind', 1773144000000000, '', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000801240, 'alice', 1772445600000000, '', '', 2, 0, 19, 500000000, '0000000000000010500000000');
INSERT INTO public.meter_rollups VALUES (1773144000817973, 'alice', 1772445600000000, '', '', 2, 0, 11, 0, '0017724459000000000017731440012138000000000000000004000000000');
INSERT INTO public.meter_rollups VALUES (1773144000847436, 'alice', 1772445600000000, 'visitorv1', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000847436, 'alice', 1772532000000000, 'visitorv1', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000847436, 'alice', 1772532000000000, 'visitorv2', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000687539, 'bob', 1773144000000000, 'modellarge', '0.000003 EUR', 1, 0, 20, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000724187, 'alice', 1773144000000000, '', '0.01 USD', 1, 0, 3, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401051547, 'acme/bo', 1769767200000000, '', '2 USD', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme/bo', 1769767200000000, 'metricimages', '', 1, 0, 2, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401287267, 'newcomer', 1768435200000000, '', '0.05 USD', 1, 0, 20, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'newcomer', 1768435200000000, 'metricsms', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'newcomer', 1768435200000000, 'metricsms', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'newcomer', 1768435200000000, 'metricsms', '', 1, 0, 20, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401266617, 'initech', 1772150400000000, '', '1 USD', 1, 0, 20, 0, '');
INSERT INTO public.meter_rollups VALUES (1770033600750745, 'initech', 1772150400000000, 'metricstorage', '', 1, 0, 20, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401307914, 'initech', 1769731200000000, '', '0.0125 USD', 1, 0, 80, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401424995, 'initech', 1769731200000000, 'metricmail', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'initech', 1769731200000000, 'metricmail', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'initech', 1769731200000000, 'metricmail', '', 1, 0, 80, 0, '');
INSERT INTO public.meter_rollups VALUES (1770033600687938, 'initech', 1769731200000000, 'metricmail', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401122761, 'hooli/gavin', 1769850000000000, '', '1 USD', 1, 0, 3, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401187153, 'hooli/gavin', 1769850000000000, 'metricgpu', '', 1, 0, 3, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401462762, 'initech', 1770508800000000, 'metricsms', '', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401501430, 'initech', 1770508800000000, 'metricsms', '', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401018707, 'acme/bo', 1772618400000000, '', '0.001 USD', 1, 0, 3000, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401148716, 'acme/bo', 1772618400000000, 'metricllm', '', 1, 0, 3, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401266617, 'initech', 1772496000000000, '', '1 USD', 1, 0, 120, 0, '');
INSERT INTO public.meter_rollups VALUES (1770033600750745, 'initech', 1772496000000000, 'metricstorage', '', 1, 0, 120, 0, '');
INSERT INTO public.meter_rollups VALUES (1768046401122761, 'hooli', 1772614800000000, '', '1 USD', 1, 0, 0, 250000000, '');
INSERT INTO public.meter_rollups VALUES (1768046401187153, 'hooli', 1772614800000000, 'metricgpu', '', 1, 0, 0, 250000000, '');
INSERT INTO public.meter_statements VALUES ('stmt_bfdb2c28-dfef-4f66-94c9-b19651d49ce6', 'acme', 1767225600000000, 1769904000000000, 'USD', 1770033600900509, '[{"kind":{"usage":{"metric":"audio","when":{},"units":"6"}},"amount":"3"},{"kind":{"usage":{"metric":"images","when":{},"units":"4"}},"amount":"8"},{"kind":{"usage":{"metric":"llm","when":{},"units":"2000"}},"amount":"2"},{"kind":{"usage":{"metric":"llm","when":{"kind":"output","model":"large"},"units":"400"}},"amount":"6"},{"kind":{"usage":{"metric":"llm","when":{"model":"large"},"units":"1000"}},"amount":"3"},{"kind":{"credit":{"metric":"spend"}},"amount":"-19"}]');
INSERT INTO public.meter_statements VALUES ('stmt_64444499-a874-429f-b819-34372fb5f128', 'ada', 1767225600000000, 1769904000000000, 'USD', 1770033600900509, '[{"kind":{"usage":{"metric":"renders","when":{},"units":"130"}},"amount":"5.2"}]');
INSERT INTO public.meter_statements VALUES ('stmt_2d1df9cb-e9ab-4abd-8c1d-89238fef8ec5', 'globex', 1767225600000000, 1769904000000000, 'USD', 1770033600900509, '[{"kind":{"usage":{"metric":"images","when":{},"units":"30"}},"amount":"60"},{"kind":{"credit":{"metric":"spend"}},"amount":"-4"}]');
INSERT INTO public.meter_statements VALUES ('stmt_dabdcf67-5712-4aeb-82ea-17c0e388359d', 'hooli', 1767225600000000, 1769904000000000, 'USD', 1770033600900509, '[{"kind":{"usage":{"metric":"gpu","when":{},"units":"17"}},"amount":"17"},{"kind":{"credit":{"metric":"balance"}},"amount":"-17"}]');
INSERT INTO public.meter_statements VALUES ('stmt_8f0061ef-adec-4ba4-9daa-00b7ee3a09e5', 'initech', 1767225600000000, 1769904000000000, 'JPY', 1770033600900509, '[{"kind":{"usage":{"metric":"desks","when":{},"units":"3"}},"amount":"3600"}]');
INSERT INTO public.meter_statements VALUES ('stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6', 'initech', 1767225600000000, 1769904000000000, 'USD', 1770033600900509, '[{"kind":{"usage":{"metric":"mail","when":{},"units":"33"}},"amount":"0.41"},{"kind":{"usage":{"metric":"mail","when":{"kind":"bulk"},"units":"1000"}},"amount":"2"},{"kind":{"usage":{"metric":"scans","when":{},"units":"100"}},"amount":"1000"},{"kind":{"usage":{"metric":"sms","when":{},"units":"101"}},"amount":"5.05"},{"kind":{"usage":{"metric":"storage","when":{},"units":"150"}},"amount":"132"},{"kind":{"usage":{"metric":"storage","when":{"class":"cold"},"units":"25"}},"amount":"3.5"},{"kind":{"charge":{"description":"Set-up","key":"setup"}},"amount":"25"}]');
INSERT INTO public.meter_statements VALUES ('stmt_83f791c6-c21e-4a58-8b6e-cee4f723fa50', 'stark', 1767225600000000, 1769904000000000, 'USD', 1770033600900509, '[{"kind":{"usage":{"metric":"images","when":{},"units":"1"}},"amount":"2"},{"kind":{"usage":{"metric":"llm","when":{},"units":"1000"}},"amount":"1"},{"kind":{"credit":{"metric":"spend"}},"amount":"-3"}]');
INSERT INTO public.meter_statements VALUES ('stmt_a5c2f365-a63a-4740-9c1b-0d95e6b9ba83', 'umbrella', 1767225600000000, 1769904000000000, 'USD', 1770033600900509, '[{"kind":{"usage":{"metric":"images","when":{},"units":"6"}},"amount":"9"},{"kind":{"credit":{"metric":"spend"}},"amount":"-4"}]');
INSERT INTO public.meter_statements VALUES ('stmt_bc3a8e46-0e87-4286-8720-8031deeba5c3', 'wayne', 1767225600000000, 1769904000000000, 'USD', 1770033600900509, '[{"kind":{"usage":{"metric":"mail","when":{},"units":"10"}},"amount":"0.13"}]');
INSERT INTO public.meter_statements VALUES ('stmt_cc997893-0904-4c29-9e62-334bf0ebdbb7', 'initech', 1769904000000000, 1772323200000000, 'USD', 1773144001640022, '[{"kind":{"usage":{"metric":"mail","when":{},"units":"400"}},"amount":"5"},{"kind":{"usage":{"metric":"scans","when":{},"units":"7"}},"amount":"7"},{"kind":{"usage":{"metric":"sms","when":{},"units":"250"}},"amount":"15"},{"kind":{"usage":{"metric":"storage","when":{},"units":"90"}},"amount":"90"},{"kind":{"adjustment":{"metric":"storage","period":{"start":1767225600000000,"end":1769904000000000},"statement_id":"stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6","units":"10"}},"amount":"5"},{"kind":{"adjustment":{"metric":"scans","period":{"start":1767225600000000,"end":1769904000000000},"statement_id":"stmt_a77b1c1d-ff1f-4640-8458-b51596f867b6","units":"0"}},"amount":"-900"},{"kind":{"charge":{"description":"Outage","key":"outage"}},"amount":"-2.5"}]');
INSERT INTO public.platform_limiter_changes VALUES (1, 'everything', 1768046400456316);
INSERT INTO public.platform_limiter_changes VALUES (2, 'user owner', 1768046400995975);
INSERT INTO public.platform_limiter_changes VALUES (3, 'default ', 1773144000303375);
INSERT INTO public.platform_limiter_changes VALUES (4, 'tier slow', 1773144000321203);
INSERT INTO public.platform_limiter_changes VALUES (5, 'module reports', 1773144000346685);
INSERT INTO public.platform_limiter_changes VALUES (6, 'endpoint b40e2120-efe5-4f81-bc33-c4a3a62ea225', 1773144000371959);
INSERT INTO public.platform_limiter_changes VALUES (7, 'user carol', 1773144000415513);
INSERT INTO public.platform_limiter_changes VALUES (8, 'user ip:127.0.0.1', 1773144000435320);
INSERT INTO public.platform_limiter_changes VALUES (9, 'endpoint 8a05f52d-4201-42a7-854c-5d58269a8fd8', 1773144001941094);
INSERT INTO public.platform_limiter_changes VALUES (10, 'user dave', 1773144001966273);
INSERT INTO public.platform_limiter_migrations VALUES ('0001_rules', 1768046400);
INSERT INTO public.platform_limiter_migrations VALUES ('0002_strict_rules', 1768046400);
INSERT INTO public.platform_limiter_rules VALUES ('tier', 'basic', 'basic', 100, 60, 1768046400456316, 1768046400456316, false);
INSERT INTO public.platform_limiter_rules VALUES ('tier', 'enterprise', 'enterprise', 10000, 60, 1768046400456316, 1768046400456316, false);
INSERT INTO public.platform_limiter_rules VALUES ('tier', 'premium', 'premium', 1000, 60, 1768046400456316, 1768046400456316, false);
INSERT INTO public.platform_limiter_rules VALUES ('default', '', '', 1000000, 60, 1773144000303375, 1773144000303375, false);
INSERT INTO public.platform_limiter_rules VALUES ('tier', 'slow', 'slow', 50, 3600, 1773144000321203, 1773144000321203, false);
INSERT INTO public.platform_limiter_rules VALUES ('module', 'reports', 'reports', 20, 3600, 1773144000346685, 1773144000346685, false);
INSERT INTO public.platform_limiter_rules VALUES ('endpoint', 'b40e2120-efe5-4f81-bc33-c4a3a62ea225', '/api/v1/files/*/copy', 10, 3600, 1773144000371959, 1773144000371959, false);
INSERT INTO public.platform_limiter_rules VALUES ('endpoint', '8a05f52d-4201-42a7-854c-5d58269a8fd8', 'POST /api/v1/uploads', 30, 3600, 1773144001941094, 1773144001941094, true);
INSERT INTO public.platform_limiter_users VALUES ('owner', NULL, true, '[]', 1768046400995975, 1768046400995975, '[]');
INSERT INTO public.platform_limiter_users VALUES ('carol', 'slow', false, '[{"endpoint":"/search/**","max_requests":5,"window_seconds":600}]', 1773144000415513, 1773144000415513, '[{"endpoint":"/search/**","window_seconds":600,"bucket":0}]');
INSERT INTO public.platform_limiter_users VALUES ('ip:127.0.0.1', 'slow', false, '[]', 1773144000435320, 1773144000435320, '[]');
INSERT INTO public.platform_limiter_users VALUES ('dave', NULL, false, '[{"endpoint":"/search/**","max_requests":5,"window_seconds":60},{"endpoint":"/search/**","max_requests":500,"window_seconds":86400}]', 1773144001966273, 1773144001966273, '[{"endpoint":"/search/**","window_seconds":86400,"bucket":0},{"endpoint":"/search/**","window_seconds":60,"bucket":1}]');
INSERT INTO public.throttle_changes VALUES (1, 'api owner', 1773144000459991);
INSERT INTO public.throttle_changes VALUES (2, 'plain owner', 1773144000505574);
INSERT INTO public.throttle_changes VALUES (3, 'trial owner', 1773144000531994);
INSERT INTO public.throttle_changes VALUES (4, 'gone owner', 1773144000557841);
INSERT INTO public.throttle_changes VALUES (5, 'api owner', 1773144000583085);
INSERT INTO public.throttle_changes VALUES (6, 'api owner', 1773144000607985);
INSERT INTO public.throttle_changes VALUES (7, 'api owner', 1773144000624423);
INSERT INTO public.throttle_changes VALUES (8, 'api owner', 1773144000646811);
INSERT INTO public.throttle_changes VALUES (9, 'kinds owner', 1773144001988850);
INSERT INTO public.throttle_changes VALUES (10, 'kinds owner', 1773144002015089);
INSERT INTO public.throttle_changes VALUES (11, 'kinds owner', 1773144002041683);
INSERT INTO public.throttle_changes VALUES (12, 'gone owner', 1773230400541825);
INSERT INTO public.throttle_changes VALUES (13, 'api owner', 1773230400571293);
INSERT INTO public.throttle_migrations VALUES ('0001_plans', 1768046400);
INSERT INTO public.throttle_migrations VALUES ('0002_overrides', 1768046400);
INSERT INTO public.throttle_migrations VALUES ('0003_sweeps', 1768046400);
INSERT INTO public.throttle_migrations VALUES ('0004_override_choices', 1768046400);
INSERT INTO public.throttle_overrides VALUES (5239478213910742988, 'org:*', 40, 60, 1773144000607985, NULL);
INSERT INTO public.throttle_overrides VALUES (5239478213910742988, 'user:was', NULL, NULL, 1773144000646811, NULL);
INSERT INTO public.throttle_overrides VALUES (-878751439905730595, 'org:pro', 900, 60, 1773144002015089, '{"format":2,"choice":{"tier":"pro"},"changed_at":1773144002015089}');
INSERT INTO public.throttle_overrides VALUES (-878751439905730595, 'org:own', 3, 60, 1773144002041683, '{"format":2,"choice":{"limits":[{"max":3,"window":60,"algorithm":"sliding_window"},{"max":1,"window":300,"name":"parallel","algorithm":"concurrency"}]},"changed_at":1773144002041683}');
INSERT INTO public.throttle_overrides VALUES (5239478213910742988, 'user:vip', 100, 7200, 1773230400571293, NULL);
INSERT INTO public.throttle_plans VALUES ('owner', 'api', 5239478213910742988, 'aa2852721254d73028e9f7c66e96c01403ffbeca658bc2cbb3d172fec08f3b47', '{"format":2,"description":"Every field, café","limits":{"max":20,"window":3600},"extra_limits":[],"tiers":{},"actions":{"heavy":5},"subject_namespaces":["user","org"],"tags":["a","b"],"enforcement":"hard","headers_mode":"structured","refund_window_seconds":600,"max_cost":15,"strict_actions":true,"shadow":false}', 1773144000459991, 1773144000459991, 1773144000459991);
INSERT INTO public.throttle_plans VALUES ('owner', 'plain', 4323271388731476974, 'd3d639d09a05f162210b54ff0a5b763bec30ae6e5f39b3f4c18075d2b4e270be', '{"format":2,"description":"","limits":{"max":10,"window":60},"extra_limits":[],"tiers":{},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"both","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":false}', 1773144000505574, 1773144000505574, 1773144000505574);
INSERT INTO public.throttle_plans VALUES ('owner', 'trial', 8192431464053708097, '9b10a1d111b1abf13de1ab45a83bcb65d78b2944b6e1505148e39d731b31306a', '{"format":2,"description":"","limits":{"max":1,"window":60},"extra_limits":[],"tiers":{},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"legacy","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":true}', 1773144000531994, 1773144000531994, 1773144000531994);
INSERT INTO public.throttle_plans VALUES ('owner', 'kinds', -878751439905730595, '0c756b4d4a70aea1abe17c9f166ccdb231136b443a944450d63751ad22f0fb2d', '{"format":2,"description":"","limits":{"max":100,"window":60,"name":"tokens","burst":150},"extra_limits":[{"max":60,"window":60,"name":"rpm","algorithm":"sliding_window","counts":"calls"},{"max":2000,"window":3600,"name":"hourly","algorithm":"fixed_window"},{"max":9000,"window":86400,"name":"daily","algorithm":"fixed_window","zone":"Europe/Paris"},{"max":4,"window":300,"name":"parallel","algorithm":"concurrency"}],"tiers":{"pro":[{"max":900,"window":60,"name":"tokens"}]},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"both","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":false}', 1773144001988850, 1773144001988850, 1773144001988850);
INSERT INTO public.throttle_subject_sweeps VALUES (1773230400571293, 5239478213910742988, 'user:vip', 7200);
INSERT INTO public.throttle_sweeper VALUES (1773144002702361);
INSERT INTO public.throttle_sweeps VALUES (1773230400541825, 5255717355406496499, NULL, 1773230403541825);
ALTER TABLE ONLY public.auth_changes
    ADD CONSTRAINT auth_changes_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.auth_keys
    ADD CONSTRAINT auth_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_migrations
    ADD CONSTRAINT auth_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.meter_accounts
    ADD CONSTRAINT meter_accounts_pkey PRIMARY KEY (metric_id, user_id);
ALTER TABLE ONLY public.meter_alarms
    ADD CONSTRAINT meter_alarms_pkey PRIMARY KEY (metric_id, user_id, id);
ALTER TABLE ONLY public.meter_balances
    ADD CONSTRAINT meter_balances_pkey PRIMARY KEY (metric_id, user_id, window_start, window_end);
ALTER TABLE ONLY public.meter_billed
    ADD CONSTRAINT meter_billed_pkey PRIMARY KEY (user_id, from_at, metric_id, currency);
ALTER TABLE ONLY public.meter_changes
    ADD CONSTRAINT meter_changes_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.meter_charges
    ADD CONSTRAINT meter_charges_pkey PRIMARY KEY (user_id, key);
ALTER TABLE ONLY public.meter_closures
    ADD CONSTRAINT meter_closures_pkey PRIMARY KEY (user_id, from_at);
ALTER TABLE ONLY public.meter_days
    ADD CONSTRAINT meter_days_pkey PRIMARY KEY (metric_id, user_id, bucket, dimensions, price);
ALTER TABLE ONLY public.meter_days_unfilled
    ADD CONSTRAINT meter_days_unfilled_pkey PRIMARY KEY (metric_id);
ALTER TABLE ONLY public.meter_erasures
    ADD CONSTRAINT meter_erasures_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY public.meter_events
    ADD CONSTRAINT meter_events_pkey PRIMARY KEY (metric_id, user_id, key);
ALTER TABLE ONLY public.meter_grants
    ADD CONSTRAINT meter_grants_pkey PRIMARY KEY (metric_id, user_id, key);
ALTER TABLE ONLY public.meter_metrics
    ADD CONSTRAINT meter_metrics_id_key UNIQUE (id);
ALTER TABLE ONLY public.meter_metrics
    ADD CONSTRAINT meter_metrics_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.meter_migrations
    ADD CONSTRAINT meter_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.meter_outbox
    ADD CONSTRAINT meter_outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.meter_own_prices
    ADD CONSTRAINT meter_own_prices_pkey PRIMARY KEY (metric_id, user_id);
ALTER TABLE ONLY public.meter_payments
    ADD CONSTRAINT meter_payments_pkey PRIMARY KEY (metric_id, user_id, at, payer);
ALTER TABLE ONLY public.meter_purges
    ADD CONSTRAINT meter_purges_pkey PRIMARY KEY (metric_id);
ALTER TABLE ONLY public.meter_reservations
    ADD CONSTRAINT meter_reservations_pkey PRIMARY KEY (metric_id, id);
ALTER TABLE ONLY public.meter_rollups
    ADD CONSTRAINT meter_rollups_pkey PRIMARY KEY (metric_id, user_id, bucket, dimensions, price);
ALTER TABLE ONLY public.meter_statements
    ADD CONSTRAINT meter_statements_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.platform_limiter_changes
    ADD CONSTRAINT platform_limiter_changes_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.platform_limiter_migrations
    ADD CONSTRAINT platform_limiter_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.platform_limiter_rules
    ADD CONSTRAINT platform_limiter_rules_pkey PRIMARY KEY (kind, id);
ALTER TABLE ONLY public.platform_limiter_users
    ADD CONSTRAINT platform_limiter_users_pkey PRIMARY KEY (principal_id);
ALTER TABLE ONLY public.throttle_changes
    ADD CONSTRAINT throttle_changes_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.throttle_migrations
    ADD CONSTRAINT throttle_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.throttle_overrides
    ADD CONSTRAINT throttle_overrides_pkey PRIMARY KEY (space, subject);
ALTER TABLE ONLY public.throttle_plans
    ADD CONSTRAINT throttle_plans_pkey PRIMARY KEY (owner, id);
ALTER TABLE ONLY public.throttle_plans
    ADD CONSTRAINT throttle_plans_space_key UNIQUE (space);
ALTER TABLE ONLY public.throttle_subject_sweeps
    ADD CONSTRAINT throttle_subject_sweeps_pkey PRIMARY KEY (queued_at);
ALTER TABLE ONLY public.throttle_sweeper
    ADD CONSTRAINT throttle_sweeper_pkey PRIMARY KEY (free_at);
ALTER TABLE ONLY public.throttle_sweeps
    ADD CONSTRAINT throttle_sweeps_pkey PRIMARY KEY (queued_at);
CREATE INDEX auth_keys_by_change ON public.auth_keys USING btree (changed_at);
CREATE INDEX auth_keys_by_maker ON public.auth_keys USING btree (created_by);
CREATE INDEX auth_keys_by_parent ON public.auth_keys USING btree (parent_id);
CREATE INDEX meter_alarms_by_time ON public.meter_alarms USING btree (metric_id, triggered_at);
CREATE INDEX meter_days_by_time ON public.meter_days USING btree (metric_id, bucket);
CREATE INDEX meter_events_by_time ON public.meter_events USING btree (metric_id, at) WHERE (at >= 0);
CREATE INDEX meter_outbox_by_time ON public.meter_outbox USING btree (due_at);
CREATE INDEX meter_ranked_events_by_time ON public.meter_events USING btree (metric_id, user_id, at) WHERE (rank <> ''::text);
CREATE UNIQUE INDEX meter_reservations_by_key ON public.meter_reservations USING btree (metric_id, user_id, key) WHERE (key <> ''::text);
CREATE INDEX meter_reservations_by_user_and_time ON public.meter_reservations USING btree (metric_id, user_id, created_at) WHERE (created_at >= 0);
CREATE INDEX meter_reservations_open ON public.meter_reservations USING btree (expires_at) WHERE (status = 1);
CREATE INDEX meter_rollups_by_time ON public.meter_rollups USING btree (metric_id, bucket);
CREATE INDEX meter_statements_by_time ON public.meter_statements USING btree (closed_at);
CREATE INDEX meter_statements_by_user ON public.meter_statements USING btree (user_id, closed_at);
CREATE INDEX platform_limiter_users_by_tier ON public.platform_limiter_users USING btree (tier);
CREATE INDEX throttle_overrides_by_time ON public.throttle_overrides USING btree (space, changed_at);
CREATE TRIGGER meter_days_after_insert AFTER INSERT ON public.meter_rollups REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.meter_days_after_insert();
CREATE TRIGGER meter_days_after_purge AFTER DELETE ON public.meter_purges FOR EACH ROW EXECUTE FUNCTION public.meter_days_after_purge();
CREATE TRIGGER meter_days_after_update AFTER UPDATE ON public.meter_rollups REFERENCING OLD TABLE AS removed NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.meter_days_after_update();
