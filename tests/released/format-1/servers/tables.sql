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
    ordinal bigint NOT NULL
);
CREATE TABLE public.meter_balances (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    window_start bigint NOT NULL,
    window_end bigint NOT NULL,
    used text NOT NULL COLLATE pg_catalog."C",
    reserved text NOT NULL COLLATE pg_catalog."C",
    alarmed text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.meter_changes (
    seq bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL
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
    voided bigint NOT NULL
);
CREATE TABLE public.meter_grants (
    metric_id bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    units text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
CREATE TABLE public.meter_metrics (
    name text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    definition text NOT NULL COLLATE pg_catalog."C",
    updated_at bigint NOT NULL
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
    status bigint NOT NULL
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
    updated_at bigint NOT NULL
);
CREATE TABLE public.platform_limiter_users (
    principal_id text NOT NULL COLLATE pg_catalog."C",
    tier text COLLATE pg_catalog."C",
    bypass boolean NOT NULL,
    custom_limits text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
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
    changed_at bigint NOT NULL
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
CREATE TABLE public.throttle_sweeps (
    queued_at bigint NOT NULL,
    space bigint NOT NULL,
    keep_seconds bigint,
    due_at bigint NOT NULL
);
INSERT INTO public.meter_accounts VALUES (1773144000977828, 'bob', '{"limits":{"soft":"inherited","hard":"inherited"},"anchor":1769851800000000,"tier":"pro"}', '0');
INSERT INTO public.meter_accounts VALUES (1773144000977828, 'zoe', '{"limits":{"soft":"unlimited","hard":{"of":"250.5"}},"anchor":null,"tier":null}', '0');
INSERT INTO public.meter_accounts VALUES (1773144001007140, 'alice', 'null', '100.5');
INSERT INTO public.meter_alarms VALUES (1773144000977828, 'alice', 'alarm_25215655-8531-447f-a309-1a2efa6ce4f9', 'soft_limit', '600.000000001', '500', 1773144001212106, 0);
INSERT INTO public.meter_alarms VALUES (1773144000977828, 'alice', 'alarm_9362a7ff-4102-4881-b885-fffbc00b43df', 'percent_90', '900.000000001', '900', 1773144001280409, 0);
INSERT INTO public.meter_alarms VALUES (1773144000977828, 'alice', 'alarm_a6be88b8-f20a-446c-afbe-62684cb757c3', 'hard_limit', '900.000000001', '1000', 1773144001280409, 1);
INSERT INTO public.meter_alarms VALUES (1773144000977828, 'zoe', 'alarm_a8526e89-30d7-4859-bbc1-0408ddcfe640', 'percent_90', '260', '225.45', 1773144001280409, 0);
INSERT INTO public.meter_alarms VALUES (1773144000977828, 'zoe', 'alarm_4d7ed6a5-b187-4377-97fc-95e68bdd5edd', 'hard_limit', '260', '250.5', 1773144001280409, 1);
INSERT INTO public.meter_alarms VALUES (1773144001007140, 'alice', 'alarm_c79cdce3-ef58-4b3f-ae55-62c9f22a7f9a', 'soft_limit', '25.25', '20', 1773144001310519, 0);
INSERT INTO public.meter_balances VALUES (1773144000977828, 'alice', 1769900400000000, 1772319600000000, '40', '0', '');
INSERT INTO public.meter_balances VALUES (1773144000977828, 'alice', 1772319600000000, 1774994400000000, '900.000000001', '0', 'soft_limit percent_90 hard_limit');
INSERT INTO public.meter_balances VALUES (1773144000977828, 'zoe', 1772319600000000, 1774994400000000, '260', '0', 'percent_90 hard_limit');
INSERT INTO public.meter_balances VALUES (1773144001030004, 'alice', 1772323200000000, 1775001600000000, '2', '0', '');
INSERT INTO public.meter_balances VALUES (1773144001044945, 'alice', 1772409600000000, 1772496000000000, '999999999999999.999999999', '0', '');
INSERT INTO public.meter_balances VALUES (1773144001117225, 'left-behind', 1772323200000000, 1775001600000000, '1', '0', '');
INSERT INTO public.meter_balances VALUES (1773144000977828, 'bob', 1772271000000000, 1774945800000000, '450', '0', '');
INSERT INTO public.meter_balances VALUES (1773144001007140, 'alice', 0, 0, '35.25', '12', 'soft_limit');
INSERT INTO public.meter_balances VALUES (1773144001007140, 'bob', 0, 0, '0', '8', '');
INSERT INTO public.meter_changes VALUES (1, 'tokens', 1773144000977828);
INSERT INTO public.meter_changes VALUES (2, 'credits', 1773144001007140);
INSERT INTO public.meter_changes VALUES (3, 'calls', 1773144001030004);
INSERT INTO public.meter_changes VALUES (4, 'bytes', 1773144001044945);
INSERT INTO public.meter_changes VALUES (5, 'peak', 1773144001070486);
INSERT INTO public.meter_changes VALUES (6, 'seats', 1773144001089915);
INSERT INTO public.meter_changes VALUES (7, 'visitors', 1773144001102872);
INSERT INTO public.meter_changes VALUES (8, 'gone', 1773144001117225);
INSERT INTO public.meter_changes VALUES (9, 'tokens', 1773144001264353);
INSERT INTO public.meter_changes VALUES (10, 'gone', 1773230400350300);
INSERT INTO public.meter_events VALUES (1773144000977828, 'alice', 'e1', 1772446020123456, 1772319600000000, 1774994400000000, '600.000000001', 'modellargeregionZürich', '0.000002000000000001 EUR', '', 0);
INSERT INTO public.meter_events VALUES (1773144000977828, 'alice', 'february', 1771574400000000, 1769900400000000, 1772319600000000, '40', '', '0.000002000000000001 EUR', '', 0);
INSERT INTO public.meter_events VALUES (1773144000977828, 'bob', 'e1', 1772668800000000, 1772271000000000, 1774945800000000, '400', 'modelsmall', '0.000002000000000001 EUR', '', 0);
INSERT INTO public.meter_events VALUES (1773144000977828, 'alice', 'voided', 1772446080000000, 1772319600000000, 1774994400000000, '77', 'modelsmall', '0.000002000000000001 EUR', '', 1);
INSERT INTO public.meter_events VALUES (1773144000977828, 'alice', 'e2', 1772446140000000, 1772319600000000, 1774994400000000, '300', 'modellargeregionZürich', '0.000003 EUR', '', 0);
INSERT INTO public.meter_events VALUES (1773144000977828, 'zoe', 'overage', 1772496000000000, 1772319600000000, 1774994400000000, '260', '', '0.000003 EUR', '', 0);
INSERT INTO public.meter_events VALUES (1773144001007140, 'alice', 'e1', 1772445600000000, 0, 0, '25.25', '', '0.01 USD', '', 0);
INSERT INTO public.meter_events VALUES (1773144001030004, 'alice', 'e1', 1772445600000000, 1772323200000000, 1775001600000000, '1', '', '', '', 0);
INSERT INTO public.meter_events VALUES (1773144001030004, 'alice', 'e2', 1772532000000000, 1772323200000000, 1775001600000000, '1', '', '', '', 0);
INSERT INTO public.meter_events VALUES (1773144001044945, 'alice', 'e1', 1772445600000000, 1772409600000000, 1772496000000000, '999999999999999.999999999', '', '', '', 0);
INSERT INTO public.meter_events VALUES (1773144001117225, 'left-behind', 'e1', 1773144001308664, 1772323200000000, 1775001600000000, '1', '', '', '', 0);
INSERT INTO public.meter_events VALUES (1773144001070486, 'alice', 'e1', 1772445600000000, 1772323200000000, 1775001600000000, '10.5', '', '', '0000000000000010500000000', 0);
INSERT INTO public.meter_events VALUES (1773144001070486, 'alice', 'e2', 1772445660000000, 1772323200000000, 1775001600000000, '9', '', '', '0000000000000009000000000', 0);
INSERT INTO public.meter_events VALUES (1773144001089915, 'alice', 'e1', 1772445900000000, 1772323200000000, 1775001600000000, '4', '', '', '0017724459000000000017731440013407250000000000000004000000000', 0);
INSERT INTO public.meter_events VALUES (1773144001089915, 'alice', 'e2', 1772445660000000, 1772323200000000, 1775001600000000, '7', '', '', '0017724456600000000017731440013407260000000000000007000000000', 0);
INSERT INTO public.meter_events VALUES (1773144001102872, 'alice', 'e1', 1772445600000000, 1772323200000000, 1775001600000000, '1', 'visitorv1', '', '', 0);
INSERT INTO public.meter_events VALUES (1773144001102872, 'alice', 'e2', 1772532000000000, 1772323200000000, 1775001600000000, '1', 'visitorv1', '', '', 0);
INSERT INTO public.meter_events VALUES (1773144001102872, 'alice', 'e3', 1772532000000000, 1772323200000000, 1775001600000000, '1', 'visitorv2', '', '', 0);
INSERT INTO public.meter_events VALUES (1773144000977828, 'bob', 'rsv_7f5cc508-d747-450f-97d1-17c20f4c8d55', 1773144001411810, 1772271000000000, 1774945800000000, '20', 'modellarge', '0.000003 EUR', '', 0);
INSERT INTO public.meter_events VALUES (1773144001007140, 'alice', 'rsv_c7bb2595-5406-482e-b25c-a52b3e12cb88', 1773144001498486, 0, 0, '3', '', '0.01 USD', '', 0);
INSERT INTO public.meter_grants VALUES (1773144001007140, 'alice', 'g1', '100', 1773144001172169);
INSERT INTO public.meter_grants VALUES (1773144001007140, 'alice', 'g2', '0.5', 1773144001191294);
INSERT INTO public.meter_metrics VALUES ('credits', 1773144001007140, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":"20","hard":"10"},"tiers":{},"alert_percents":[]},"price":"0.01 USD"}', 1773144001007140);
INSERT INTO public.meter_metrics VALUES ('calls', 1773144001030004, '{"description":"","unit":"","aggregation":"count","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"3"},"tiers":{},"alert_percents":[]},"price":""}', 1773144001030004);
INSERT INTO public.meter_metrics VALUES ('bytes', 1773144001044945, '{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":false,"period":"day","zone":"UTC","limits":{"soft":null,"hard":"1"},"tiers":{},"alert_percents":[]},"price":""}', 1773144001044945);
INSERT INTO public.meter_metrics VALUES ('peak', 1773144001070486, '{"description":"","unit":"","aggregation":"max","dimensions":[],"unique_by":"","quota":null,"price":""}', 1773144001070486);
INSERT INTO public.meter_metrics VALUES ('seats', 1773144001089915, '{"description":"","unit":"","aggregation":"latest","dimensions":[],"unique_by":"","quota":null,"price":""}', 1773144001089915);
INSERT INTO public.meter_metrics VALUES ('visitors', 1773144001102872, '{"description":"","unit":"","aggregation":"unique_count","dimensions":["visitor"],"unique_by":"visitor","quota":null,"price":""}', 1773144001102872);
INSERT INTO public.meter_metrics VALUES ('tokens', 1773144000977828, '{"description":"Billed by cycle","unit":"tokens","aggregation":"sum","dimensions":["model","region"],"unique_by":"","quota":{"enabled":true,"period":"billing_cycle","zone":"Europe/Paris","limits":{"soft":"500","hard":"1000"},"tiers":{"free":{"soft":"unlimited","hard":{"of":"100"}},"pro":{"soft":"inherited","hard":{"of":"5000"}}},"alert_percents":[90]},"price":"0.000003 EUR"}', 1773144001264353);
INSERT INTO public.meter_migrations VALUES ('0001_ledger', 1773144000);
INSERT INTO public.meter_migrations VALUES ('0002_outbox', 1773144000);
INSERT INTO public.meter_outbox VALUES ('alarm_25215655-8531-447f-a309-1a2efa6ce4f9', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.212106Z","data":{"alarm_id":"alarm_25215655-8531-447f-a309-1a2efa6ce4f9","metric":"tokens","scope":"user:alice","threshold":"soft_limit","usage":600.000000001,"limit":500.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.212106Z"}}', 1773144001212106, 1, 1773144006295531);
INSERT INTO public.meter_outbox VALUES ('alarm_4d7ed6a5-b187-4377-97fc-95e68bdd5edd', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.280409Z","data":{"alarm_id":"alarm_4d7ed6a5-b187-4377-97fc-95e68bdd5edd","metric":"tokens","scope":"user:zoe","threshold":"hard_limit","usage":260.0,"limit":250.5,"status":"triggered","triggered_at":"2026-03-10T12:00:01.280409Z"}}', 1773144001280409, 1, 1773144006314699);
INSERT INTO public.meter_outbox VALUES ('alarm_9362a7ff-4102-4881-b885-fffbc00b43df', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.280409Z","data":{"alarm_id":"alarm_9362a7ff-4102-4881-b885-fffbc00b43df","metric":"tokens","scope":"user:alice","threshold":"percent_90","usage":900.000000001,"limit":900.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.280409Z"}}', 1773144001280409, 1, 1773144006315918);
INSERT INTO public.meter_outbox VALUES ('alarm_a6be88b8-f20a-446c-afbe-62684cb757c3', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.280409Z","data":{"alarm_id":"alarm_a6be88b8-f20a-446c-afbe-62684cb757c3","metric":"tokens","scope":"user:alice","threshold":"hard_limit","usage":900.000000001,"limit":1000.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.280409Z"}}', 1773144001280409, 1, 1773144006316542);
INSERT INTO public.meter_outbox VALUES ('alarm_a8526e89-30d7-4859-bbc1-0408ddcfe640', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.280409Z","data":{"alarm_id":"alarm_a8526e89-30d7-4859-bbc1-0408ddcfe640","metric":"tokens","scope":"user:zoe","threshold":"percent_90","usage":260.0,"limit":225.45,"status":"triggered","triggered_at":"2026-03-10T12:00:01.280409Z"}}', 1773144001280409, 1, 1773144006316891);
INSERT INTO public.meter_outbox VALUES ('alarm_c79cdce3-ef58-4b3f-ae55-62c9f22a7f9a', '{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.310519Z","data":{"alarm_id":"alarm_c79cdce3-ef58-4b3f-ae55-62c9f22a7f9a","metric":"credits","scope":"user:alice","threshold":"soft_limit","usage":25.25,"limit":20.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.310519Z"}}', 1773144001310519, 1, 1773144006334464);
INSERT INTO public.meter_purges VALUES (1773144001117225, 1773230430350300);
INSERT INTO public.meter_reservations VALUES (1773144000977828, 'bob', 'rsv_21dbd261-8e66-43ac-a7d4-2cc7850a4b23', 'committed', 1772271000000000, 1774945800000000, '50', 1773144001374530, 1773147601374530, 2);
INSERT INTO public.meter_reservations VALUES (1773144000977828, 'bob', 'rsv_7f5cc508-d747-450f-97d1-17c20f4c8d55', '', 1772271000000000, 1774945800000000, '25', 1773144001411810, 1773147601411810, 2);
INSERT INTO public.meter_reservations VALUES (1773144001007140, 'alice', 'rsv_6b41f28d-ffd7-4e0e-8f9c-27443fa667bb', '', 0, 0, '10', 1773144001459612, 1773147601459612, 2);
INSERT INTO public.meter_reservations VALUES (1773144001007140, 'alice', 'rsv_c7bb2595-5406-482e-b25c-a52b3e12cb88', '', 0, 0, '4', 1773144001498486, 1773147601498486, 2);
INSERT INTO public.meter_reservations VALUES (1773144001007140, 'alice', 'rsv_20bc125d-24d6-4bed-8608-be27da28bbd9', 'open', 0, 0, '12', 4102444800194209, 4102448400194209, 1);
INSERT INTO public.meter_reservations VALUES (1773144000977828, 'bob', 'rsv_79c246cb-f87d-460c-b940-dcfd67ce4618', 'expired', 1772271000000000, 1774945800000000, '11', 1773144001444548, 1773144061444548, 3);
INSERT INTO public.meter_reservations VALUES (1773144001007140, 'alice', 'rsv_8a8969bd-d2bf-47cc-9c71-a8481da1aeba', 'expired', 0, 0, '6', 1773144001533299, 1773144061533299, 3);
INSERT INTO public.meter_reservations VALUES (1773144001007140, 'bob', 'rsv_3bb1d45e-41d2-45ca-97bd-0f0024cced56', 'overdue', 0, 0, '8', 1773230400324768, 1773230460324768, 1);
INSERT INTO public.meter_rollups VALUES (1773144000977828, 'alice', 1771574400000000, '', '0.000002000000000001 EUR', 1, 0, 40, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000977828, 'alice', 1772445600000000, 'modellargeregionZürich', '0.000002000000000001 EUR', 1, 0, 600, 1, '');
INSERT INTO public.meter_rollups VALUES (1773144000977828, 'bob', 1772668800000000, 'modelsmall', '0.000002000000000001 EUR', 1, 0, 400, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000977828, 'alice', 1772445600000000, 'modelsmall', '0.000002000000000001 EUR', 0, 0, 0, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000977828, 'alice', 1772445600000000, 'modellargeregionZürich', '0.000003 EUR', 1, 0, 300, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000977828, 'zoe', 1772496000000000, '', '0.000003 EUR', 1, 0, 260, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144001044945, 'alice', 1772445600000000, '', '', 1, 999999, 999999999, 999999999, '');
INSERT INTO public.meter_rollups VALUES (1773144001007140, 'alice', 1772445600000000, '', '0.01 USD', 1, 0, 25, 250000000, '');
INSERT INTO public.meter_rollups VALUES (1773144001117225, 'left-behind', 1773144000000000, '', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144001030004, 'alice', 1772445600000000, '', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144001030004, 'alice', 1772532000000000, '', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144001070486, 'alice', 1772445600000000, '', '', 2, 0, 19, 500000000, '0000000000000010500000000');
INSERT INTO public.meter_rollups VALUES (1773144001089915, 'alice', 1772445600000000, '', '', 2, 0, 11, 0, '0017724459000000000017731440013407250000000000000004000000000');
INSERT INTO public.meter_rollups VALUES (1773144001102872, 'alice', 1772445600000000, 'visitorv1', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144001102872, 'alice', 1772532000000000, 'visitorv1', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144001102872, 'alice', 1772532000000000, 'visitorv2', '', 1, 0, 1, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144000977828, 'bob', 1773144000000000, 'modellarge', '0.000003 EUR', 1, 0, 20, 0, '');
INSERT INTO public.meter_rollups VALUES (1773144001007140, 'alice', 1773144000000000, '', '0.01 USD', 1, 0, 3, 0, '');
INSERT INTO public.platform_limiter_changes VALUES (1, 'everything', 1773144000302626);
INSERT INTO public.platform_limiter_changes VALUES (2, 'user owner', 1773144000710964);
INSERT INTO public.platform_limiter_changes VALUES (3, 'default ', 1773144000721432);
INSERT INTO public.platform_limiter_changes VALUES (4, 'tier slow', 1773144000739501);
INSERT INTO public.platform_limiter_changes VALUES (5, 'module reports', 1773144000751387);
INSERT INTO public.platform_limiter_changes VALUES (6, 'endpoint 6ad9cd05-b3eb-4cd3-a9d7-b72e0dcb34a6', 1773144000762341);
INSERT INTO public.platform_limiter_changes VALUES (7, 'user carol', 1773144000773682);
INSERT INTO public.platform_limiter_changes VALUES (8, 'user ip:127.0.0.1', 1773144000785575);
INSERT INTO public.platform_limiter_migrations VALUES ('0001_rules', 1773144000);
INSERT INTO public.platform_limiter_rules VALUES ('tier', 'basic', 'basic', 100, 60, 1773144000302626, 1773144000302626);
INSERT INTO public.platform_limiter_rules VALUES ('tier', 'enterprise', 'enterprise', 10000, 60, 1773144000302626, 1773144000302626);
INSERT INTO public.platform_limiter_rules VALUES ('tier', 'premium', 'premium', 1000, 60, 1773144000302626, 1773144000302626);
INSERT INTO public.platform_limiter_rules VALUES ('default', '', '', 1000000, 60, 1773144000721432, 1773144000721432);
INSERT INTO public.platform_limiter_rules VALUES ('tier', 'slow', 'slow', 50, 3600, 1773144000739501, 1773144000739501);
INSERT INTO public.platform_limiter_rules VALUES ('module', 'reports', 'reports', 20, 3600, 1773144000751387, 1773144000751387);
INSERT INTO public.platform_limiter_rules VALUES ('endpoint', '6ad9cd05-b3eb-4cd3-a9d7-b72e0dcb34a6', '/api/v1/files/*/copy', 10, 3600, 1773144000762341, 1773144000762341);
INSERT INTO public.platform_limiter_users VALUES ('owner', NULL, true, '[]', 1773144000710964, 1773144000710964);
INSERT INTO public.platform_limiter_users VALUES ('carol', 'slow', false, '[{"endpoint":"/search/**","max_requests":5,"window_seconds":600}]', 1773144000773682, 1773144000773682);
INSERT INTO public.platform_limiter_users VALUES ('ip:127.0.0.1', 'slow', false, '[]', 1773144000785575, 1773144000785575);
INSERT INTO public.throttle_changes VALUES (1, 'api owner', 1773144000798075);
INSERT INTO public.throttle_changes VALUES (2, 'plain owner', 1773144000813734);
INSERT INTO public.throttle_changes VALUES (3, 'trial owner', 1773144000829150);
INSERT INTO public.throttle_changes VALUES (4, 'gone owner', 1773144000854620);
INSERT INTO public.throttle_changes VALUES (5, 'api owner', 1773144000890765);
INSERT INTO public.throttle_changes VALUES (6, 'api owner', 1773144000908328);
INSERT INTO public.throttle_changes VALUES (7, 'api owner', 1773144000922843);
INSERT INTO public.throttle_changes VALUES (8, 'api owner', 1773144000947624);
INSERT INTO public.throttle_changes VALUES (9, 'gone owner', 1773230400365513);
INSERT INTO public.throttle_migrations VALUES ('0001_plans', 1773144000);
INSERT INTO public.throttle_migrations VALUES ('0002_overrides', 1773144000);
INSERT INTO public.throttle_overrides VALUES (4234903751428510611, 'user:vip', 100, 60, 1773144000890765);
INSERT INTO public.throttle_overrides VALUES (4234903751428510611, 'org:*', 40, 60, 1773144000908328);
INSERT INTO public.throttle_overrides VALUES (4234903751428510611, 'user:was', NULL, NULL, 1773144000947624);
INSERT INTO public.throttle_plans VALUES ('owner', 'api', 4234903751428510611, 'e40e53f0bfc6bc2651ce245a8835c3934b31c21eadc319b2080b877770ba3c25', '{"description":"Every field, café","limits":{"max":20,"window":3600},"actions":{"heavy":5},"subject_namespaces":["user","org"],"tags":["a","b"],"enforcement":"hard","headers_mode":"structured","refund_window_seconds":600,"max_cost":15,"strict_actions":true,"shadow":false}', 1773144000798075, 1773144000798075, 1773144000798075);
INSERT INTO public.throttle_plans VALUES ('owner', 'plain', -5992696399312248926, 'a1aa11f79bbf3d1e6bb4c2be8e02a612a41a7c84d74f8ede53f9dbc8d943f9db', '{"description":"","limits":{"max":10,"window":60},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"both","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":false}', 1773144000813734, 1773144000813734, 1773144000813734);
INSERT INTO public.throttle_plans VALUES ('owner', 'trial', -2957700955869011813, '1f3fcef7b9633a1dc0c90afadb44fa9e687a69582749b9959934b1fb387e709e', '{"description":"","limits":{"max":1,"window":60},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"legacy","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":true}', 1773144000829150, 1773144000829150, 1773144000829150);
INSERT INTO public.throttle_sweeps VALUES (1773230400365513, -1518493197645896392, NULL, 1773230403365513);
ALTER TABLE ONLY public.meter_accounts
    ADD CONSTRAINT meter_accounts_pkey PRIMARY KEY (metric_id, user_id);
ALTER TABLE ONLY public.meter_alarms
    ADD CONSTRAINT meter_alarms_pkey PRIMARY KEY (metric_id, user_id, id);
ALTER TABLE ONLY public.meter_balances
    ADD CONSTRAINT meter_balances_pkey PRIMARY KEY (metric_id, user_id, window_start, window_end);
ALTER TABLE ONLY public.meter_changes
    ADD CONSTRAINT meter_changes_pkey PRIMARY KEY (seq);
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
ALTER TABLE ONLY public.meter_purges
    ADD CONSTRAINT meter_purges_pkey PRIMARY KEY (metric_id);
ALTER TABLE ONLY public.meter_reservations
    ADD CONSTRAINT meter_reservations_pkey PRIMARY KEY (metric_id, id);
ALTER TABLE ONLY public.meter_rollups
    ADD CONSTRAINT meter_rollups_pkey PRIMARY KEY (metric_id, user_id, bucket, dimensions, price);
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
ALTER TABLE ONLY public.throttle_sweeps
    ADD CONSTRAINT throttle_sweeps_pkey PRIMARY KEY (queued_at);
CREATE INDEX meter_alarms_by_time ON public.meter_alarms USING btree (metric_id, triggered_at);
CREATE INDEX meter_outbox_by_time ON public.meter_outbox USING btree (due_at);
CREATE UNIQUE INDEX meter_reservations_by_key ON public.meter_reservations USING btree (metric_id, user_id, key) WHERE (key <> ''::text);
CREATE INDEX meter_reservations_open ON public.meter_reservations USING btree (expires_at) WHERE (status = 1);
CREATE INDEX meter_rollups_by_time ON public.meter_rollups USING btree (metric_id, bucket);
CREATE INDEX platform_limiter_users_by_tier ON public.platform_limiter_users USING btree (tier);
CREATE INDEX throttle_overrides_by_time ON public.throttle_overrides USING btree (space, changed_at);
