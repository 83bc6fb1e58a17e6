PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "throttle_migrations" ( "version" varchar NOT NULL PRIMARY KEY, "applied_at" integer NOT NULL );
INSERT INTO throttle_migrations VALUES('0001_plans',1773144000);
INSERT INTO throttle_migrations VALUES('0002_overrides',1773144000);
CREATE TABLE throttle_plans (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    space BIGINT NOT NULL UNIQUE,
    secret TEXT NOT NULL,
    definition TEXT NOT NULL,
    limits_since BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (owner, id)
);
INSERT INTO throttle_plans VALUES('owner','api',-1283553097351122861,'3c0ad07b0951f67e5229237273a379dd628ed8d157828bd2643c08e4c01d4d32','{"description":"Every field, café","limits":{"max":20,"window":3600},"actions":{"heavy":5},"subject_namespaces":["user","org"],"tags":["a","b"],"enforcement":"hard","headers_mode":"structured","refund_window_seconds":600,"max_cost":15,"strict_actions":true,"shadow":false}',1773144000515616,1773144000515616,1773144000515616);
INSERT INTO throttle_plans VALUES('owner','plain',9031327674780466344,'b30a31ec56b22b535a010423eee69bc59809e91fb5b46e47635b32f0f0009a7e','{"description":"","limits":{"max":10,"window":60},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"both","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":false}',1773144000529930,1773144000529930,1773144000529930);
INSERT INTO throttle_plans VALUES('owner','trial',7752845932183484002,'7a81d645956485bdb52ea36a6b6c31ba6cd2f80f8afd1bc02d4519bd51ea6abf','{"description":"","limits":{"max":1,"window":60},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"legacy","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":true}',1773144000539434,1773144000539434,1773144000539434);
CREATE TABLE throttle_sweeps (
    queued_at BIGINT PRIMARY KEY,
    space BIGINT NOT NULL,
    keep_seconds BIGINT,
    due_at BIGINT NOT NULL
);
INSERT INTO throttle_sweeps VALUES(1773230400234576,-8732132196953234361,NULL,1773230403234576);
CREATE TABLE throttle_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
INSERT INTO throttle_changes VALUES(1,'api owner',1773144000515616);
INSERT INTO throttle_changes VALUES(2,'plain owner',1773144000529930);
INSERT INTO throttle_changes VALUES(3,'trial owner',1773144000539434);
INSERT INTO throttle_changes VALUES(4,'gone owner',1773144000549834);
INSERT INTO throttle_changes VALUES(5,'api owner',1773144000559780);
INSERT INTO throttle_changes VALUES(6,'api owner',1773144000569185);
INSERT INTO throttle_changes VALUES(7,'api owner',1773144000579719);
INSERT INTO throttle_changes VALUES(8,'api owner',1773144000588023);
INSERT INTO throttle_changes VALUES(9,'gone owner',1773230400234576);
CREATE TABLE throttle_overrides (
    space BIGINT NOT NULL,
    subject TEXT NOT NULL,
    max_requests BIGINT,
    window_seconds BIGINT,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (space, subject)
);
INSERT INTO throttle_overrides VALUES(-1283553097351122861,'user:vip',100,60,1773144000559780);
INSERT INTO throttle_overrides VALUES(-1283553097351122861,'org:*',40,60,1773144000569185);
INSERT INTO throttle_overrides VALUES(-1283553097351122861,'user:was',NULL,NULL,1773144000588023);
CREATE TABLE IF NOT EXISTS "platform_limiter_migrations" ( "version" varchar NOT NULL PRIMARY KEY, "applied_at" integer NOT NULL );
INSERT INTO platform_limiter_migrations VALUES('0001_rules',1773144000);
CREATE TABLE platform_limiter_rules (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    max_requests BIGINT,
    window_seconds BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (kind, id)
);
INSERT INTO platform_limiter_rules VALUES('tier','basic','basic',100,60,1773144000188729,1773144000188729);
INSERT INTO platform_limiter_rules VALUES('tier','enterprise','enterprise',10000,60,1773144000188729,1773144000188729);
INSERT INTO platform_limiter_rules VALUES('tier','premium','premium',1000,60,1773144000188729,1773144000188729);
INSERT INTO platform_limiter_rules VALUES('default','','',1000000,60,1773144000425665,1773144000425665);
INSERT INTO platform_limiter_rules VALUES('tier','slow','slow',50,3600,1773144000440176,1773144000440176);
INSERT INTO platform_limiter_rules VALUES('module','reports','reports',20,3600,1773144000456739,1773144000456739);
INSERT INTO platform_limiter_rules VALUES('endpoint','2c06d122-e128-4e3f-b2e2-8467bd01d230','/api/v1/files/*/copy',10,3600,1773144000476155,1773144000476155);
CREATE TABLE platform_limiter_users (
    principal_id TEXT PRIMARY KEY,
    tier TEXT,
    bypass BOOLEAN NOT NULL,
    custom_limits TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
INSERT INTO platform_limiter_users VALUES('owner',NULL,1,'[]',1773144000407430,1773144000407430);
INSERT INTO platform_limiter_users VALUES('carol','slow',0,'[{"endpoint":"/search/**","max_requests":5,"window_seconds":600}]',1773144000488032,1773144000488032);
INSERT INTO platform_limiter_users VALUES('ip:127.0.0.1','slow',0,'[]',1773144000499762,1773144000499762);
CREATE TABLE platform_limiter_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
INSERT INTO platform_limiter_changes VALUES(1,'everything',1773144000188729);
INSERT INTO platform_limiter_changes VALUES(2,'user owner',1773144000407430);
INSERT INTO platform_limiter_changes VALUES(3,'default ',1773144000425665);
INSERT INTO platform_limiter_changes VALUES(4,'tier slow',1773144000440176);
INSERT INTO platform_limiter_changes VALUES(5,'module reports',1773144000456739);
INSERT INTO platform_limiter_changes VALUES(6,'endpoint 2c06d122-e128-4e3f-b2e2-8467bd01d230',1773144000476155);
INSERT INTO platform_limiter_changes VALUES(7,'user carol',1773144000488032);
INSERT INTO platform_limiter_changes VALUES(8,'user ip:127.0.0.1',1773144000499762);
CREATE TABLE IF NOT EXISTS "meter_migrations" ( "version" varchar NOT NULL PRIMARY KEY, "applied_at" integer NOT NULL );
INSERT INTO meter_migrations VALUES('0001_ledger',1773144000);
INSERT INTO meter_migrations VALUES('0002_outbox',1773144000);
CREATE TABLE meter_metrics (
    name TEXT PRIMARY KEY,
    id BIGINT NOT NULL UNIQUE,
    definition TEXT NOT NULL,
    updated_at BIGINT NOT NULL
);
INSERT INTO meter_metrics VALUES('tokens',1773144000617166,'{"description":"Billed by cycle","unit":"tokens","aggregation":"sum","dimensions":["model","region"],"unique_by":"","quota":{"enabled":true,"period":"billing_cycle","zone":"Europe/Paris","limits":{"soft":"500","hard":"1000"},"tiers":{"free":{"soft":"unlimited","hard":{"of":"100"}},"pro":{"soft":"inherited","hard":{"of":"5000"}}},"alert_percents":[90]},"price":"0.000003 EUR"}',1773144000859880);
INSERT INTO meter_metrics VALUES('credits',1773144000639559,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":"20","hard":"10"},"tiers":{},"alert_percents":[]},"price":"0.01 USD"}',1773144000639559);
INSERT INTO meter_metrics VALUES('calls',1773144000662221,'{"description":"","unit":"","aggregation":"count","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"3"},"tiers":{},"alert_percents":[]},"price":""}',1773144000662221);
INSERT INTO meter_metrics VALUES('bytes',1773144000688012,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":false,"period":"day","zone":"UTC","limits":{"soft":null,"hard":"1"},"tiers":{},"alert_percents":[]},"price":""}',1773144000688012);
INSERT INTO meter_metrics VALUES('peak',1773144000699882,'{"description":"","unit":"","aggregation":"max","dimensions":[],"unique_by":"","quota":null,"price":""}',1773144000699882);
INSERT INTO meter_metrics VALUES('seats',1773144000719955,'{"description":"","unit":"","aggregation":"latest","dimensions":[],"unique_by":"","quota":null,"price":""}',1773144000719955);
INSERT INTO meter_metrics VALUES('visitors',1773144000728190,'{"description":"","unit":"","aggregation":"unique_count","dimensions":["visitor"],"unique_by":"visitor","quota":null,"price":""}',1773144000728190);
CREATE TABLE meter_accounts (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    terms TEXT NOT NULL,
    granted TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id)
);
INSERT INTO meter_accounts VALUES(1773144000617166,'bob','{"limits":{"soft":"inherited","hard":"inherited"},"anchor":1769851800000000,"tier":"pro"}','0');
INSERT INTO meter_accounts VALUES(1773144000617166,'zoe','{"limits":{"soft":"unlimited","hard":{"of":"250.5"}},"anchor":null,"tier":null}','0');
INSERT INTO meter_accounts VALUES(1773144000639559,'alice','null','100.5');
CREATE TABLE meter_balances (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    window_start BIGINT NOT NULL,
    window_end BIGINT NOT NULL,
    used TEXT NOT NULL,
    reserved TEXT NOT NULL,
    alarmed TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id, window_start, window_end)
);
INSERT INTO meter_balances VALUES(1773144000617166,'alice',1769900400000000,1772319600000000,'40','0','');
INSERT INTO meter_balances VALUES(1773144000617166,'alice',1772319600000000,1774994400000000,'900.000000001','0','soft_limit percent_90 hard_limit');
INSERT INTO meter_balances VALUES(1773144000617166,'bob',1772271000000000,1774945800000000,'450','0','');
INSERT INTO meter_balances VALUES(1773144000617166,'zoe',1772319600000000,1774994400000000,'260','0','percent_90 hard_limit');
INSERT INTO meter_balances VALUES(1773144000639559,'alice',0,0,'35.25','12','soft_limit');
INSERT INTO meter_balances VALUES(1773144000662221,'alice',1772323200000000,1775001600000000,'2','0','');
INSERT INTO meter_balances VALUES(1773144000688012,'alice',1772409600000000,1772496000000000,'999999999999999.999999999','0','');
INSERT INTO meter_balances VALUES(1773144000749112,'left-behind',1772323200000000,1775001600000000,'1','0','');
INSERT INTO meter_balances VALUES(1773144000639559,'bob',0,0,'0','8','');
CREATE TABLE meter_events (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    at BIGINT NOT NULL,
    window_start BIGINT NOT NULL,
    window_end BIGINT NOT NULL,
    units TEXT NOT NULL,
    dimensions TEXT NOT NULL,
    price TEXT NOT NULL,
    rank TEXT NOT NULL,
    voided BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, key)
);
INSERT INTO meter_events VALUES(1773144000617166,'alice','e1',1772446020123456,1772319600000000,1774994400000000,'600.000000001','modellargeregionZürich','0.000002000000000001 EUR','',0);
INSERT INTO meter_events VALUES(1773144000617166,'alice','february',1771574400000000,1769900400000000,1772319600000000,'40','','0.000002000000000001 EUR','',0);
INSERT INTO meter_events VALUES(1773144000617166,'alice','voided',1772446080000000,1772319600000000,1774994400000000,'77','modelsmall','0.000002000000000001 EUR','',1);
INSERT INTO meter_events VALUES(1773144000617166,'bob','e1',1772668800000000,1772271000000000,1774945800000000,'400','modelsmall','0.000002000000000001 EUR','',0);
INSERT INTO meter_events VALUES(1773144000617166,'alice','e2',1772446140000000,1772319600000000,1774994400000000,'300','modellargeregionZürich','0.000003 EUR','',0);
INSERT INTO meter_events VALUES(1773144000617166,'zoe','overage',1772496000000000,1772319600000000,1774994400000000,'260','','0.000003 EUR','',0);
INSERT INTO meter_events VALUES(1773144000639559,'alice','e1',1772445600000000,0,0,'25.25','','0.01 USD','',0);
INSERT INTO meter_events VALUES(1773144000662221,'alice','e1',1772445600000000,1772323200000000,1775001600000000,'1','','','',0);
INSERT INTO meter_events VALUES(1773144000662221,'alice','e2',1772532000000000,1772323200000000,1775001600000000,'1','','','',0);
INSERT INTO meter_events VALUES(1773144000688012,'alice','e1',1772445600000000,1772409600000000,1772496000000000,'999999999999999.999999999','','','',0);
INSERT INTO meter_events VALUES(1773144000749112,'left-behind','e1',1773144000885519,1772323200000000,1775001600000000,'1','','','',0);
INSERT INTO meter_events VALUES(1773144000699882,'alice','e1',1772445600000000,1772323200000000,1775001600000000,'10.5','','','0000000000000010500000000',0);
INSERT INTO meter_events VALUES(1773144000699882,'alice','e2',1772445660000000,1772323200000000,1775001600000000,'9','','','0000000000000009000000000',0);
INSERT INTO meter_events VALUES(1773144000719955,'alice','e1',1772445900000000,1772323200000000,1775001600000000,'4','','','0017724459000000000017731440009123150000000000000004000000000',0);
INSERT INTO meter_events VALUES(1773144000719955,'alice','e2',1772445660000000,1772323200000000,1775001600000000,'7','','','0017724456600000000017731440009123160000000000000007000000000',0);
INSERT INTO meter_events VALUES(1773144000728190,'alice','e1',1772445600000000,1772323200000000,1775001600000000,'1','visitorv1','','',0);
INSERT INTO meter_events VALUES(1773144000728190,'alice','e2',1772532000000000,1772323200000000,1775001600000000,'1','visitorv1','','',0);
INSERT INTO meter_events VALUES(1773144000728190,'alice','e3',1772532000000000,1772323200000000,1775001600000000,'1','visitorv2','','',0);
INSERT INTO meter_events VALUES(1773144000617166,'bob','rsv_48d93975-cd36-435d-a788-6b9e6ee74b8c',1773144000980011,1772271000000000,1774945800000000,'20','modellarge','0.000003 EUR','',0);
INSERT INTO meter_events VALUES(1773144000639559,'alice','rsv_6978261f-5b50-4664-a9ea-352a3f5281ac',1773144001163896,0,0,'3','','0.01 USD','',0);
CREATE TABLE meter_rollups (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    bucket BIGINT NOT NULL,
    dimensions TEXT NOT NULL,
    price TEXT NOT NULL,
    events BIGINT NOT NULL,
    billions BIGINT NOT NULL,
    ones BIGINT NOT NULL,
    billionths BIGINT NOT NULL,
    rank TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id, bucket, dimensions, price)
);
INSERT INTO meter_rollups VALUES(1773144000617166,'alice',1771574400000000,'','0.000002000000000001 EUR',1,0,40,0,'');
INSERT INTO meter_rollups VALUES(1773144000617166,'alice',1772445600000000,'modellargeregionZürich','0.000002000000000001 EUR',1,0,600,1,'');
INSERT INTO meter_rollups VALUES(1773144000617166,'alice',1772445600000000,'modelsmall','0.000002000000000001 EUR',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1773144000617166,'bob',1772668800000000,'modelsmall','0.000002000000000001 EUR',1,0,400,0,'');
INSERT INTO meter_rollups VALUES(1773144000617166,'alice',1772445600000000,'modellargeregionZürich','0.000003 EUR',1,0,300,0,'');
INSERT INTO meter_rollups VALUES(1773144000617166,'zoe',1772496000000000,'','0.000003 EUR',1,0,260,0,'');
INSERT INTO meter_rollups VALUES(1773144000639559,'alice',1772445600000000,'','0.01 USD',1,0,25,250000000,'');
INSERT INTO meter_rollups VALUES(1773144000662221,'alice',1772445600000000,'','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000662221,'alice',1772532000000000,'','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000688012,'alice',1772445600000000,'','',1,999999,999999999,999999999,'');
INSERT INTO meter_rollups VALUES(1773144000749112,'left-behind',1773144000000000,'','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000699882,'alice',1772445600000000,'','',2,0,19,500000000,'0000000000000010500000000');
INSERT INTO meter_rollups VALUES(1773144000719955,'alice',1772445600000000,'','',2,0,11,0,'0017724459000000000017731440009123150000000000000004000000000');
INSERT INTO meter_rollups VALUES(1773144000728190,'alice',1772445600000000,'visitorv1','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000728190,'alice',1772532000000000,'visitorv1','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000728190,'alice',1772532000000000,'visitorv2','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000617166,'bob',1773144000000000,'modellarge','0.000003 EUR',1,0,20,0,'');
INSERT INTO meter_rollups VALUES(1773144000639559,'alice',1773144000000000,'','0.01 USD',1,0,3,0,'');
CREATE TABLE meter_reservations (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    key TEXT NOT NULL,
    window_start BIGINT NOT NULL,
    window_end BIGINT NOT NULL,
    units TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    status BIGINT NOT NULL,
    PRIMARY KEY (metric_id, id)
);
INSERT INTO meter_reservations VALUES(1773144000617166,'bob','rsv_b08617fa-de3a-4db7-873d-b6326c80b632','committed',1772271000000000,1774945800000000,'50',1773144000944213,1773147600944213,2);
INSERT INTO meter_reservations VALUES(1773144000617166,'bob','rsv_48d93975-cd36-435d-a788-6b9e6ee74b8c','',1772271000000000,1774945800000000,'25',1773144000980011,1773147600980011,2);
INSERT INTO meter_reservations VALUES(1773144000617166,'bob','rsv_1438a851-81c1-46f4-8c09-d7506c26a99f','expired',1772271000000000,1774945800000000,'11',1773144001116253,1773144061116253,3);
INSERT INTO meter_reservations VALUES(1773144000639559,'alice','rsv_c19d66d2-9fe0-452a-8b60-12016e645a33','',0,0,'10',1773144001144334,1773147601144334,2);
INSERT INTO meter_reservations VALUES(1773144000639559,'alice','rsv_6978261f-5b50-4664-a9ea-352a3f5281ac','',0,0,'4',1773144001163896,1773147601163896,2);
INSERT INTO meter_reservations VALUES(1773144000639559,'alice','rsv_b53c75fd-ab6f-44ab-8e9f-d8b120068e81','expired',0,0,'6',1773144001186816,1773144061186816,3);
INSERT INTO meter_reservations VALUES(1773144000639559,'alice','rsv_5d9302b6-4237-4ac9-8e77-9faefbcd53a0','open',0,0,'12',4102444800111936,4102448400111936,1);
INSERT INTO meter_reservations VALUES(1773144000639559,'bob','rsv_900ea7bd-b8c3-4612-aab9-27bc77d01d19','overdue',0,0,'8',1773230400192989,1773230460192989,1);
CREATE TABLE meter_grants (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    units TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, key)
);
INSERT INTO meter_grants VALUES(1773144000639559,'alice','g1','100',1773144000791662);
INSERT INTO meter_grants VALUES(1773144000639559,'alice','g2','0.5',1773144000808491);
CREATE TABLE meter_alarms (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    threshold TEXT NOT NULL,
    used TEXT NOT NULL,
    level TEXT NOT NULL,
    triggered_at BIGINT NOT NULL,
    ordinal BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, id)
);
INSERT INTO meter_alarms VALUES(1773144000617166,'alice','alarm_14fad559-be76-478c-be29-d7ade9e113d6','soft_limit','600.000000001','500',1773144000822938,0);
INSERT INTO meter_alarms VALUES(1773144000617166,'alice','alarm_1486a708-47e0-4ae6-95fa-40c47f756592','percent_90','900.000000001','900',1773144000872165,0);
INSERT INTO meter_alarms VALUES(1773144000617166,'alice','alarm_4b52c0e5-3f79-44b9-b28e-d7c127fadf12','hard_limit','900.000000001','1000',1773144000872165,1);
INSERT INTO meter_alarms VALUES(1773144000617166,'zoe','alarm_051a5702-9770-437c-a893-466ada2c96a5','percent_90','260','225.45',1773144000872165,0);
INSERT INTO meter_alarms VALUES(1773144000617166,'zoe','alarm_ed90357c-a1d5-48cb-8a35-0123510bb3c5','hard_limit','260','250.5',1773144000872165,1);
INSERT INTO meter_alarms VALUES(1773144000639559,'alice','alarm_4d6e20ee-ec04-4183-8e29-d8458df92593','soft_limit','25.25','20',1773144000886289,0);
CREATE TABLE meter_purges (
    metric_id BIGINT PRIMARY KEY,
    due_at BIGINT NOT NULL
);
INSERT INTO meter_purges VALUES(1773144000749112,1773230430218230);
CREATE TABLE meter_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
INSERT INTO meter_changes VALUES(1,'tokens',1773144000617166);
INSERT INTO meter_changes VALUES(2,'credits',1773144000639559);
INSERT INTO meter_changes VALUES(3,'calls',1773144000662221);
INSERT INTO meter_changes VALUES(4,'bytes',1773144000688012);
INSERT INTO meter_changes VALUES(5,'peak',1773144000699882);
INSERT INTO meter_changes VALUES(6,'seats',1773144000719955);
INSERT INTO meter_changes VALUES(7,'visitors',1773144000728190);
INSERT INTO meter_changes VALUES(8,'gone',1773144000749112);
INSERT INTO meter_changes VALUES(9,'tokens',1773144000859880);
INSERT INTO meter_changes VALUES(10,'gone',1773230400218230);
CREATE TABLE meter_outbox (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
INSERT INTO meter_outbox VALUES('alarm_14fad559-be76-478c-be29-d7ade9e113d6','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:00.822938Z","data":{"alarm_id":"alarm_14fad559-be76-478c-be29-d7ade9e113d6","metric":"tokens","scope":"user:alice","threshold":"soft_limit","usage":600.000000001,"limit":500.0,"status":"triggered","triggered_at":"2026-03-10T12:00:00.822938Z"}}',1773144000822938,1,1773144006124669);
INSERT INTO meter_outbox VALUES('alarm_1486a708-47e0-4ae6-95fa-40c47f756592','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:00.872165Z","data":{"alarm_id":"alarm_1486a708-47e0-4ae6-95fa-40c47f756592","metric":"tokens","scope":"user:alice","threshold":"percent_90","usage":900.000000001,"limit":900.0,"status":"triggered","triggered_at":"2026-03-10T12:00:00.872165Z"}}',1773144000872165,1,1773144006124857);
INSERT INTO meter_outbox VALUES('alarm_4b52c0e5-3f79-44b9-b28e-d7c127fadf12','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:00.872165Z","data":{"alarm_id":"alarm_4b52c0e5-3f79-44b9-b28e-d7c127fadf12","metric":"tokens","scope":"user:alice","threshold":"hard_limit","usage":900.000000001,"limit":1000.0,"status":"triggered","triggered_at":"2026-03-10T12:00:00.872165Z"}}',1773144000872165,1,1773144006123490);
INSERT INTO meter_outbox VALUES('alarm_051a5702-9770-437c-a893-466ada2c96a5','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:00.872165Z","data":{"alarm_id":"alarm_051a5702-9770-437c-a893-466ada2c96a5","metric":"tokens","scope":"user:zoe","threshold":"percent_90","usage":260.0,"limit":225.45,"status":"triggered","triggered_at":"2026-03-10T12:00:00.872165Z"}}',1773144000872165,1,1773144006123891);
INSERT INTO meter_outbox VALUES('alarm_ed90357c-a1d5-48cb-8a35-0123510bb3c5','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:00.872165Z","data":{"alarm_id":"alarm_ed90357c-a1d5-48cb-8a35-0123510bb3c5","metric":"tokens","scope":"user:zoe","threshold":"hard_limit","usage":260.0,"limit":250.5,"status":"triggered","triggered_at":"2026-03-10T12:00:00.872165Z"}}',1773144000872165,1,1773144006124090);
INSERT INTO meter_outbox VALUES('alarm_4d6e20ee-ec04-4183-8e29-d8458df92593','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:00.886289Z","data":{"alarm_id":"alarm_4d6e20ee-ec04-4183-8e29-d8458df92593","metric":"credits","scope":"user:alice","threshold":"soft_limit","usage":25.25,"limit":20.0,"status":"triggered","triggered_at":"2026-03-10T12:00:00.886289Z"}}',1773144000886289,1,1773144006120068);
CREATE INDEX throttle_overrides_by_time ON throttle_overrides (space, changed_at);
CREATE INDEX platform_limiter_users_by_tier ON platform_limiter_users (tier);
CREATE INDEX meter_rollups_by_time ON meter_rollups (metric_id, bucket);
CREATE UNIQUE INDEX meter_reservations_by_key ON meter_reservations (metric_id, user_id, key) WHERE key <> '';
CREATE INDEX meter_reservations_open ON meter_reservations (expires_at) WHERE status = 1;
CREATE INDEX meter_alarms_by_time ON meter_alarms (metric_id, triggered_at);
CREATE INDEX meter_outbox_by_time ON meter_outbox (due_at);
COMMIT;
