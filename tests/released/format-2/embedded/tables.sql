PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "auth_migrations" ( "version" varchar NOT NULL PRIMARY KEY, "applied_at" integer NOT NULL );
INSERT INTO auth_migrations VALUES('0001_keys',1768046400);
CREATE TABLE auth_keys (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    hint TEXT NOT NULL,
    name TEXT NOT NULL,
    sub TEXT NOT NULL,
    owner TEXT NOT NULL,
    scopes TEXT NOT NULL,
    access INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    parent_id TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_used_at BIGINT,
    revoked_at BIGINT,
    changed_at BIGINT NOT NULL
);
INSERT INTO auth_keys VALUES('2a5053bd-9acb-40fb-ad30-e176d163e6d7','b0d4bec88a81578fb58d0dcdd836e65fbfd6d04ce957d480486167cc61e7c7f2','snug_...2b49','backend','owner','owner','meter:delegate',2,'owner',NULL,1773144001753762,7258118400000000,NULL,NULL,1773144001753762);
INSERT INTO auth_keys VALUES('679377d1-f7fe-41d8-8e22-6272f25aa16a','b7f7be9548478b39c031a72780b528f185e7c0ce0c270396686addbdde33b605','snug_...33bc','customer','acme','','',1,'owner',NULL,1773144001774907,NULL,NULL,NULL,1773144001774907);
INSERT INTO auth_keys VALUES('24e07e8a-9ead-41ab-beda-53c0f19584ad','510a8635179620fff5a731f1d17997788326c250dcb3c7e191993b35ca068416','snug_...b49e','revoked','owner','owner','',3,'owner',NULL,1773144001787712,NULL,NULL,1773144001798959,1773144001798959);
CREATE TABLE auth_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
INSERT INTO auth_changes VALUES(1,'1773144001753762',1773144001753762);
INSERT INTO auth_changes VALUES(2,'1773144001774907',1773144001774907);
INSERT INTO auth_changes VALUES(3,'1773144001787712',1773144001787712);
INSERT INTO auth_changes VALUES(4,'1773144001798959',1773144001798959);
CREATE TABLE IF NOT EXISTS "throttle_migrations" ( "version" varchar NOT NULL PRIMARY KEY, "applied_at" integer NOT NULL );
INSERT INTO throttle_migrations VALUES('0001_plans',1768046400);
INSERT INTO throttle_migrations VALUES('0002_overrides',1768046400);
INSERT INTO throttle_migrations VALUES('0003_sweeps',1768046400);
INSERT INTO throttle_migrations VALUES('0004_override_choices',1768046400);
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
INSERT INTO throttle_plans VALUES('owner','api',-2514783176354871457,'6522914f625764700f66f7c0626ab689f67bba14f5956fd6350024b00f8be053','{"format":2,"description":"Every field, café","limits":{"max":20,"window":3600},"extra_limits":[],"tiers":{},"actions":{"heavy":5},"subject_namespaces":["user","org"],"tags":["a","b"],"enforcement":"hard","headers_mode":"structured","refund_window_seconds":600,"max_cost":15,"strict_actions":true,"shadow":false}',1773144000447934,1773144000447934,1773144000447934);
INSERT INTO throttle_plans VALUES('owner','plain',3887024021385208177,'0fbd7bbf7b3432f10d26c49c6d74dcb51c5505d9e42a6813ba24d6a4e5d9a60f','{"format":2,"description":"","limits":{"max":10,"window":60},"extra_limits":[],"tiers":{},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"both","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":false}',1773144000468016,1773144000468016,1773144000468016);
INSERT INTO throttle_plans VALUES('owner','trial',7468403422066877722,'14058f026b4cd8487203c2074b013af9c4f41f293e5ef99d595183de257a5e41','{"format":2,"description":"","limits":{"max":1,"window":60},"extra_limits":[],"tiers":{},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"legacy","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":true}',1773144000488119,1773144000488119,1773144000488119);
INSERT INTO throttle_plans VALUES('owner','kinds',1964331631370208065,'d0c4008c6812eb601d8a57083a7aa5da11d3bdaf694657a51a219877acd2ad5c','{"format":2,"description":"","limits":{"max":100,"window":60,"name":"tokens","burst":150},"extra_limits":[{"max":60,"window":60,"name":"rpm","algorithm":"sliding_window","counts":"calls"},{"max":2000,"window":3600,"name":"hourly","algorithm":"fixed_window"},{"max":9000,"window":86400,"name":"daily","algorithm":"fixed_window","zone":"Europe/Paris"},{"max":4,"window":300,"name":"parallel","algorithm":"concurrency"}],"tiers":{"pro":[{"max":900,"window":60,"name":"tokens"}]},"actions":{},"subject_namespaces":[],"tags":[],"enforcement":"soft","headers_mode":"both","refund_window_seconds":60,"max_cost":null,"strict_actions":false,"shadow":false}',1773144001688304,1773144001688304,1773144001688304);
CREATE TABLE throttle_sweeps (
    queued_at BIGINT PRIMARY KEY,
    space BIGINT NOT NULL,
    keep_seconds BIGINT,
    due_at BIGINT NOT NULL
);
INSERT INTO throttle_sweeps VALUES(1773230400371067,-6026082743533303357,NULL,1773230403371067);
CREATE TABLE throttle_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
INSERT INTO throttle_changes VALUES(1,'api owner',1773144000447934);
INSERT INTO throttle_changes VALUES(2,'plain owner',1773144000468016);
INSERT INTO throttle_changes VALUES(3,'trial owner',1773144000488119);
INSERT INTO throttle_changes VALUES(4,'gone owner',1773144000505270);
INSERT INTO throttle_changes VALUES(5,'api owner',1773144000528243);
INSERT INTO throttle_changes VALUES(6,'api owner',1773144000546975);
INSERT INTO throttle_changes VALUES(7,'api owner',1773144000568749);
INSERT INTO throttle_changes VALUES(8,'api owner',1773144000588313);
INSERT INTO throttle_changes VALUES(9,'kinds owner',1773144001688304);
INSERT INTO throttle_changes VALUES(10,'kinds owner',1773144001714090);
INSERT INTO throttle_changes VALUES(11,'kinds owner',1773144001730458);
INSERT INTO throttle_changes VALUES(12,'gone owner',1773230400371067);
INSERT INTO throttle_changes VALUES(13,'api owner',1773230400396600);
CREATE TABLE throttle_overrides (
    space BIGINT NOT NULL,
    subject TEXT NOT NULL,
    max_requests BIGINT,
    window_seconds BIGINT,
    changed_at BIGINT NOT NULL, choice TEXT,
    PRIMARY KEY (space, subject)
);
INSERT INTO throttle_overrides VALUES(-2514783176354871457,'user:vip',100,7200,1773230400396600,NULL);
INSERT INTO throttle_overrides VALUES(-2514783176354871457,'org:*',40,60,1773144000546975,NULL);
INSERT INTO throttle_overrides VALUES(-2514783176354871457,'user:was',NULL,NULL,1773144000588313,NULL);
INSERT INTO throttle_overrides VALUES(1964331631370208065,'org:pro',900,60,1773144001714090,'{"format":2,"choice":{"tier":"pro"},"changed_at":1773144001714090}');
INSERT INTO throttle_overrides VALUES(1964331631370208065,'org:own',3,60,1773144001730458,'{"format":2,"choice":{"limits":[{"max":3,"window":60,"algorithm":"sliding_window"},{"max":1,"window":300,"name":"parallel","algorithm":"concurrency"}]},"changed_at":1773144001730458}');
CREATE TABLE throttle_subject_sweeps (
    queued_at BIGINT PRIMARY KEY,
    space BIGINT NOT NULL,
    subject TEXT NOT NULL,
    keep_seconds BIGINT NOT NULL
);
INSERT INTO throttle_subject_sweeps VALUES(1773230400396600,-2514783176354871457,'user:vip',7200);
CREATE TABLE throttle_sweeper (
    free_at BIGINT PRIMARY KEY
);
INSERT INTO throttle_sweeper VALUES(1773144002728079);
CREATE TABLE IF NOT EXISTS "platform_limiter_migrations" ( "version" varchar NOT NULL PRIMARY KEY, "applied_at" integer NOT NULL );
INSERT INTO platform_limiter_migrations VALUES('0001_rules',1768046400);
INSERT INTO platform_limiter_migrations VALUES('0002_strict_rules',1768046400);
CREATE TABLE platform_limiter_rules (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    max_requests BIGINT,
    window_seconds BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL, always_applies BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (kind, id)
);
INSERT INTO platform_limiter_rules VALUES('tier','basic','basic',100,60,1768046400186093,1768046400186093,0);
INSERT INTO platform_limiter_rules VALUES('tier','enterprise','enterprise',10000,60,1768046400186093,1768046400186093,0);
INSERT INTO platform_limiter_rules VALUES('tier','premium','premium',1000,60,1768046400186093,1768046400186093,0);
INSERT INTO platform_limiter_rules VALUES('default','','',1000000,60,1773144000333237,1773144000333237,0);
INSERT INTO platform_limiter_rules VALUES('tier','slow','slow',50,3600,1773144000364366,1773144000364366,0);
INSERT INTO platform_limiter_rules VALUES('module','reports','reports',20,3600,1773144000381977,1773144000381977,0);
INSERT INTO platform_limiter_rules VALUES('endpoint','af24dbf7-873e-4c58-9b62-b54a3b37cda0','/api/v1/files/*/copy',10,3600,1773144000400881,1773144000400881,0);
INSERT INTO platform_limiter_rules VALUES('endpoint','34f3fce6-aebf-42f1-ba39-f2abd19c4375','POST /api/v1/uploads',30,3600,1773144001652364,1773144001652364,1);
CREATE TABLE platform_limiter_users (
    principal_id TEXT PRIMARY KEY,
    tier TEXT,
    bypass BOOLEAN NOT NULL,
    custom_limits TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
, custom_buckets TEXT NOT NULL DEFAULT '[]');
INSERT INTO platform_limiter_users VALUES('owner',NULL,1,'[]',1768046400462053,1768046400462053,'[]');
INSERT INTO platform_limiter_users VALUES('carol','slow',0,'[{"endpoint":"/search/**","max_requests":5,"window_seconds":600}]',1773144000415653,1773144000415653,'[{"endpoint":"/search/**","window_seconds":600,"bucket":0}]');
INSERT INTO platform_limiter_users VALUES('ip:127.0.0.1','slow',0,'[]',1773144000432072,1773144000432072,'[]');
INSERT INTO platform_limiter_users VALUES('dave',NULL,0,'[{"endpoint":"/search/**","max_requests":5,"window_seconds":60},{"endpoint":"/search/**","max_requests":500,"window_seconds":86400}]',1773144001668446,1773144001668446,'[{"endpoint":"/search/**","window_seconds":86400,"bucket":0},{"endpoint":"/search/**","window_seconds":60,"bucket":1}]');
CREATE TABLE platform_limiter_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
INSERT INTO platform_limiter_changes VALUES(1,'everything',1768046400186093);
INSERT INTO platform_limiter_changes VALUES(2,'user owner',1768046400462053);
INSERT INTO platform_limiter_changes VALUES(3,'default ',1773144000333237);
INSERT INTO platform_limiter_changes VALUES(4,'tier slow',1773144000364366);
INSERT INTO platform_limiter_changes VALUES(5,'module reports',1773144000381977);
INSERT INTO platform_limiter_changes VALUES(6,'endpoint af24dbf7-873e-4c58-9b62-b54a3b37cda0',1773144000400881);
INSERT INTO platform_limiter_changes VALUES(7,'user carol',1773144000415653);
INSERT INTO platform_limiter_changes VALUES(8,'user ip:127.0.0.1',1773144000432072);
INSERT INTO platform_limiter_changes VALUES(9,'endpoint 34f3fce6-aebf-42f1-ba39-f2abd19c4375',1773144001652364);
INSERT INTO platform_limiter_changes VALUES(10,'user dave',1773144001668446);
CREATE TABLE IF NOT EXISTS "meter_migrations" ( "version" varchar NOT NULL PRIMARY KEY, "applied_at" integer NOT NULL );
INSERT INTO meter_migrations VALUES('0001_ledger',1768046400);
INSERT INTO meter_migrations VALUES('0002_outbox',1768046400);
INSERT INTO meter_migrations VALUES('0003_edges',1768046400);
INSERT INTO meter_migrations VALUES('0004_billing',1768046400);
INSERT INTO meter_migrations VALUES('0005_days',1768046400);
CREATE TABLE meter_metrics (
    name TEXT PRIMARY KEY,
    id BIGINT NOT NULL UNIQUE,
    definition TEXT NOT NULL,
    updated_at BIGINT NOT NULL
, price_history TEXT NOT NULL DEFAULT '{"first":"","changes":[]}', links TEXT NOT NULL DEFAULT '');
INSERT INTO meter_metrics VALUES('llm',1768046400482415,'{"description":"","unit":"","aggregation":"sum","dimensions":["model","kind"],"unique_by":"","quota":null,"delegates_only":true,"sources":null,"nested":true,"price":""}',1770033600739020,'{"opening":{"currency":"USD","rate":{"per_unit":"0.001"},"rules":[{"when":{"model":"large"},"rate":{"per_unit":"0.003"}},{"when":{"kind":"output","model":"large"},"rate":{"per_unit":"0.015"}}]},"versions":[],"stored_until":null,"price":""}','{"budgets":[1768046400573482],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('images',1768046400505440,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":true,"price":"2 USD"}',1770033600739020,'{"opening":{"currency":"USD","rate":{"per_unit":"2"}},"versions":[],"stored_until":null,"price":"2 USD"}','{"budgets":[1768046400573482],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('audio',1768046400524670,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":true,"price":"0.5 USD"}',1770033600739020,'{"opening":{"currency":"USD","rate":{"per_unit":"0.5"}},"versions":[],"stored_until":null,"price":"0.5 USD"}','{"budgets":[],"former":[1768046400573482],"joint":true}');
INSERT INTO meter_metrics VALUES('gpu',1768046400549623,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":true,"price":"1 USD"}',1768046400599347,'{"opening":{"currency":"USD","rate":{"per_unit":"1"}},"versions":[],"stored_until":null,"price":"1 USD"}','{"budgets":[1768046400599347],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('spend',1768046400573482,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"50"},"tiers":{},"alert_percents":[80],"rearm_alerts":true,"alert_on_reserve":true,"member":{"soft":null,"hard":"40"}},"delegates_only":false,"sources":{"metrics":["llm","images"],"measure":{"wallet":"USD"}},"nested":true,"price":""}',1770033600739020,'{"opening":null,"versions":[],"stored_until":null,"price":""}','{"budgets":[],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('balance',1768046400599347,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":null,"hard":null},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["gpu"],"measure":{"wallet":"USD"}},"nested":true,"price":""}',1768046400599347,'{"opening":null,"versions":[],"stored_until":null,"price":""}','{"budgets":[],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('storage',1768046400669560,'{"description":"","unit":"","aggregation":"sum","dimensions":["class"],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}',1770033600490305,'{"opening":{"currency":"USD","rate":{"steps":{"mode":"graduated","steps":[{"up_to":"100","per_unit":"1","flat":null},{"up_to":null,"per_unit":"0.5","flat":"7"}]}},"rules":[{"when":{"class":"cold"},"rate":{"steps":{"mode":"volume","steps":[{"up_to":"10","per_unit":"0.2","flat":null},{"up_to":null,"per_unit":"0.1","flat":"1"}]}}}]},"versions":[],"stored_until":null,"price":""}','{"budgets":[1770033600490305],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('sms',1768046400693716,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":"0.05 USD"}',1768046400950355,'{"opening":{"currency":"USD","rate":{"per_unit":"0.05"}},"versions":[{"from":1769904000000000,"tariff":{"currency":"USD","rate":{"per_unit":"0.06"}}}],"stored_until":1769904000000000,"price":"0.05 USD"}','{"budgets":[1768046400808109,1768046400845686,1768046400873383],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('mail',1768046400716897,'{"description":"","unit":"","aggregation":"sum","dimensions":["kind"],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":"0.0125 USD"}',1770033600458339,'{"opening":{"currency":"USD","rate":{"per_unit":"0.0125"}},"versions":[],"stored_until":null,"price":"0.0125 USD"}','{"budgets":[1768046400808109,1768046400845686,1768046400873383,1770033600458339],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('scans',1768046400741946,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":"2 USD"}',1773144001573595,'{"opening":{"currency":"USD","rate":{"per_unit":"10"}},"versions":[{"from":1767225600000000,"tariff":{"currency":"USD","rate":{"per_unit":"1"}}},{"from":1769904000000000,"tariff":{"currency":"USD","rate":{"per_unit":"2"}}}],"stored_until":1770033600795772,"price":"2 USD"}','{"budgets":[1768046400900446],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('desks',1768046400757561,'{"description":"","unit":"","aggregation":"latest","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}',1768046400757561,'{"opening":{"currency":"JPY","rate":{"per_unit":"1200"}},"versions":[],"stored_until":null,"price":""}','');
INSERT INTO meter_metrics VALUES('renders',1768046400784494,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"100"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":"0.04 USD"}',1768046400784494,'{"opening":{"currency":"USD","rate":{"per_unit":"0.04"}},"versions":[],"stored_until":null,"price":"0.04 USD"}','');
INSERT INTO meter_metrics VALUES('comms',1768046400808109,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":null,"hard":"1000"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["sms","mail"],"measure":{"cost":"USD"}},"nested":false,"price":""}',1768046400808109,'{"opening":null,"versions":[],"stored_until":null,"price":""}','{"budgets":[],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('comms.monthly',1768046400845686,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"America/New_York","limits":{"soft":null,"hard":"500"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["sms","mail"],"measure":{"cost":"USD"}},"nested":false,"price":""}',1768046400845686,'{"opening":null,"versions":[],"stored_until":null,"price":""}','{"budgets":[],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('messages',1768046400873383,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":null,"hard":"10000"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["sms","mail"],"measure":"units"},"nested":false,"price":""}',1768046400873383,'{"opening":null,"versions":[],"stored_until":null,"price":""}','{"budgets":[],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('scans.cost',1768046400900446,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"5000"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["scans"],"measure":{"cost":"USD"}},"nested":false,"price":""}',1768046400900446,'{"opening":null,"versions":[],"stored_until":null,"price":""}','{"budgets":[],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('mail.late',1770033600458339,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":null,"hard":"100"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["mail"],"measure":{"cost":"USD"}},"nested":false,"price":""}',1770033600458339,'{"opening":null,"versions":[],"stored_until":null,"price":""}','{"budgets":[],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('storage.late',1770033600490305,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"1000"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":{"metrics":["storage"],"measure":{"cost":"USD"}},"nested":false,"price":""}',1770033600490305,'{"opening":null,"versions":[],"stored_until":null,"price":""}','{"budgets":[],"former":[],"joint":true}');
INSERT INTO meter_metrics VALUES('tokens',1773144000612431,'{"description":"Billed by cycle","unit":"tokens","aggregation":"sum","dimensions":["model","region"],"unique_by":"","quota":{"enabled":true,"period":"billing_cycle","zone":"Europe/Paris","limits":{"soft":"500","hard":"1000"},"tiers":{"free":{"soft":"unlimited","hard":{"of":"100"}},"pro":{"soft":"inherited","hard":{"of":"5000"}}},"alert_percents":[90],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":"0.000003 EUR"}',1773144001014177,'{"opening":{"currency":"EUR","rate":{"per_unit":"0.000002000000000001"}},"versions":[{"from":1773144001014177,"tariff":{"currency":"EUR","rate":{"per_unit":"0.000003"}}}],"stored_until":1773144001014177,"price":"0.000003 EUR"}','');
INSERT INTO meter_metrics VALUES('credits',1773144000669829,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"prepaid","zone":"UTC","limits":{"soft":"20","hard":"10"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":"0.01 USD"}',1773144000669829,'{"opening":{"currency":"USD","rate":{"per_unit":"0.01"}},"versions":[],"stored_until":null,"price":"0.01 USD"}','');
INSERT INTO meter_metrics VALUES('calls',1773144000716399,'{"description":"","unit":"","aggregation":"count","dimensions":[],"unique_by":"","quota":{"enabled":true,"period":"month","zone":"UTC","limits":{"soft":null,"hard":"3"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":""}',1773144000716399,'{"opening":null,"versions":[],"stored_until":null,"price":""}','');
INSERT INTO meter_metrics VALUES('bytes',1773144000742722,'{"description":"","unit":"","aggregation":"sum","dimensions":[],"unique_by":"","quota":{"enabled":false,"period":"day","zone":"UTC","limits":{"soft":null,"hard":"1"},"tiers":{},"alert_percents":[],"rearm_alerts":false,"alert_on_reserve":false,"member":null},"delegates_only":false,"sources":null,"nested":false,"price":""}',1773144000742722,'{"opening":null,"versions":[],"stored_until":null,"price":""}','');
INSERT INTO meter_metrics VALUES('peak',1773144000768657,'{"description":"","unit":"","aggregation":"max","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}',1773144000768657,'{"opening":null,"versions":[],"stored_until":null,"price":""}','');
INSERT INTO meter_metrics VALUES('seats',1773144000787791,'{"description":"","unit":"","aggregation":"latest","dimensions":[],"unique_by":"","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}',1773144000787791,'{"opening":null,"versions":[],"stored_until":null,"price":""}','');
INSERT INTO meter_metrics VALUES('visitors',1773144000808938,'{"description":"","unit":"","aggregation":"unique_count","dimensions":["visitor"],"unique_by":"visitor","quota":null,"delegates_only":false,"sources":null,"nested":false,"price":""}',1773144000808938,'{"opening":null,"versions":[],"stored_until":null,"price":""}','');
CREATE TABLE meter_accounts (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    terms TEXT NOT NULL,
    granted TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id)
);
INSERT INTO meter_accounts VALUES(1768046400573482,'acme/bo','{"limits":{"soft":"inherited","hard":{"of":"45"}},"anchor":null,"tier":null}','0');
INSERT INTO meter_accounts VALUES(1768046400573482,'acme','null','2142');
INSERT INTO meter_accounts VALUES(1768046400599347,'hooli','null','116');
INSERT INTO meter_accounts VALUES(1768046400573482,'stark','null','30');
INSERT INTO meter_accounts VALUES(1768046400573482,'umbrella','null','4');
INSERT INTO meter_accounts VALUES(1768046400573482,'globex','null','4');
INSERT INTO meter_accounts VALUES(1768046400784494,'ada','null','70');
INSERT INTO meter_accounts VALUES(1773144000612431,'bob','{"limits":{"soft":"inherited","hard":"inherited"},"anchor":1769851800000000,"tier":"pro"}','0');
INSERT INTO meter_accounts VALUES(1773144000612431,'zoe','{"limits":{"soft":"unlimited","hard":{"of":"250.5"}},"anchor":null,"tier":null}','0');
INSERT INTO meter_accounts VALUES(1773144000669829,'alice','null','100.5');
CREATE TABLE meter_balances (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    window_start BIGINT NOT NULL,
    window_end BIGINT NOT NULL,
    used TEXT NOT NULL,
    reserved TEXT NOT NULL,
    alarmed TEXT NOT NULL, state BIGINT NOT NULL DEFAULT 0, credit TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (metric_id, user_id, window_start, window_end)
);
INSERT INTO meter_balances VALUES(1768046400573482,'acme',1767225600000000,1769904000000000,'24','0','',1,'{"paid":"21","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":4,"owed":{"mark":1,"runs":[{"number":0,"spot":{"user":"acme/lab/ada","at":1769680800000000},"units":"3","covered":"0","sealed":false}]}}');
INSERT INTO meter_balances VALUES(1768046400482415,'acme',1767225600000000,1769904000000000,'3400','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'acme/lab',1767225600000000,1769904000000000,'400','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'acme/lab/ada',1767225600000000,1769904000000000,'400','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'acme/lab',1767225600000000,1769904000000000,'9','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'acme/lab/ada',1767225600000000,1769904000000000,'9','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'acme/bo',1767225600000000,1769904000000000,'1000','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'acme/bo',1767225600000000,1769904000000000,'13','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400599347,'hooli',0,0,'35.25','9','',1,'{"paid":"35.25","overage":"0","overage_at":0,"payer":"second","payer_ends_at":null,"turn":3,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1768046400549623,'hooli',1767225600000000,1769904000000000,'15','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400549623,'hooli/gavin',1767225600000000,1769904000000000,'15','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400599347,'hooli/gavin',0,0,'35','9','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'stark',1767225600000000,1769904000000000,'3','0','',1,'{"paid":"3","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1768046400573482,'umbrella',1767225600000000,1769904000000000,'9','0','',3,'{"paid":"4","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1768046400505440,'globex',1767225600000000,1769904000000000,'30','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'globex',1767225600000000,1769904000000000,'60','0','percent_80 percent_80=40 hard_limit hard_limit=50',1,'{"paid":"4","overage":"6","overage_at":1767945600000000,"payer":"top-up","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[{"number":0,"spot":{"user":"globex","at":1767945600000000},"units":"56","covered":"4","sealed":false}]}}');
INSERT INTO meter_balances VALUES(1768046400784494,'ada',1767225600000000,1769904000000000,'130','0','',1,'{"paid":"30","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":2,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1768046400669560,'initech',1767225600000000,1769904000000000,'185','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400741946,'initech',1767225600000000,1769904000000000,'100','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400900446,'initech',1767225600000000,1769904000000000,'1000','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400693716,'initech',1767225600000000,1769904000000000,'141','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400808109,'initech',0,0,'27.4625','0.3','',1,'');
INSERT INTO meter_balances VALUES(1768046400845686,'initech',1767243600000000,1769922000000000,'10.4625','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400873383,'initech',0,0,'1854','5','',1,'');
INSERT INTO meter_balances VALUES(1768046400716897,'wayne',1767225600000000,1769904000000000,'80','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400808109,'wayne',0,0,'1','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400845686,'wayne',1767243600000000,1769922000000000,'1','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400873383,'wayne',0,0,'80','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'stark/tony',1767225600000000,1769904000000000,'3','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'stark',1767225600000000,1769904000000000,'1000','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'stark/tony',1767225600000000,1769904000000000,'1000','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400505440,'stark',1767225600000000,1769904000000000,'1','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400505440,'stark/tony',1767225600000000,1769904000000000,'1','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400505440,'acme',1767225600000000,1769904000000000,'5','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400505440,'acme/bo',1767225600000000,1769904000000000,'5','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'acme',1769904000000000,1772323200000000,'8','0','',1,'{"paid":"8","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1768046400524670,'acme',1767225600000000,1769904000000000,'6','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400524670,'acme/lab',1767225600000000,1769904000000000,'6','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400524670,'acme/lab/ada',1767225600000000,1769904000000000,'6','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400549623,'hooli/richard',1767225600000000,1769904000000000,'0','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400599347,'hooli/richard',0,0,'0','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400505440,'umbrella',1767225600000000,1769904000000000,'6','0','',3,'');
INSERT INTO meter_balances VALUES(1768046400505440,'umbrella/alice',1767225600000000,1769904000000000,'2','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'umbrella/alice',1767225600000000,1769904000000000,'3','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400716897,'initech',1767225600000000,1769904000000000,'1113','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400524670,'acme',1769904000000000,1772323200000000,'18','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400524670,'acme/bo',1769904000000000,1772323200000000,'18','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'acme/bo',1769904000000000,1772323200000000,'5','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'acme',1769904000000000,1772323200000000,'200','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'acme/lab',1769904000000000,1772323200000000,'200','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'acme/lab/ada',1769904000000000,1772323200000000,'200','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'acme/lab',1769904000000000,1772323200000000,'3','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'acme/lab/ada',1769904000000000,1772323200000000,'3','0','',1,'');
INSERT INTO meter_balances VALUES(1770033600490305,'initech',1767225600000000,1769904000000000,'10','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400549623,'hooli',1769904000000000,1772323200000000,'20','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400549623,'hooli/gavin',1769904000000000,1772323200000000,'20','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400784494,'ada',1769904000000000,1772323200000000,'110','0','',1,'{"paid":"10","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1768046400505440,'umbrella',1769904000000000,1772323200000000,'1','0','',3,'');
INSERT INTO meter_balances VALUES(1768046400505440,'umbrella/alice',1769904000000000,1772323200000000,'1','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'umbrella',1769904000000000,1772323200000000,'1.5','0','',3,'{"paid":"0","overage":"0","overage_at":0,"payer":null,"payer_ends_at":null,"turn":0,"owed":{"mark":0,"runs":[{"number":0,"spot":{"user":"umbrella/alice","at":1770804000000000},"units":"1.5","covered":"0","sealed":false}]}}');
INSERT INTO meter_balances VALUES(1768046400573482,'umbrella/alice',1769904000000000,1772323200000000,'1.5','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400669560,'initech',1769904000000000,1772323200000000,'110','0','',1,'');
INSERT INTO meter_balances VALUES(1770033600490305,'initech',1769904000000000,1772323200000000,'110','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400693716,'initech',1769904000000000,1772323200000000,'200','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400845686,'initech',1769922000000000,1772341200000000,'17','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400716897,'initech',1769904000000000,1772323200000000,'400','0','',1,'');
INSERT INTO meter_balances VALUES(1770033600458339,'initech',0,0,'6','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400741946,'initech',1769904000000000,1772323200000000,'7','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400900446,'initech',1769904000000000,1772323200000000,'7','0','',1,'');
INSERT INTO meter_balances VALUES(1773144000669829,'alice',0,0,'35.25','12','soft_limit soft_limit=20',1,'{"paid":"25.25","overage":"0","overage_at":0,"payer":"g1","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1773144000612431,'alice',1769900400000000,1772319600000000,'40','0','',1,'');
INSERT INTO meter_balances VALUES(1773144000612431,'alice',1772319600000000,1774994400000000,'900.000000001','0','percent_90 percent_90=900 soft_limit soft_limit=500 hard_limit hard_limit=1000',1,'');
INSERT INTO meter_balances VALUES(1773144000612431,'bob',1772271000000000,1774945800000000,'450','0','',1,'');
INSERT INTO meter_balances VALUES(1773144000612431,'zoe',1772319600000000,1774994400000000,'260','0','percent_90 percent_90=225.45 hard_limit hard_limit=250.5',1,'{"paid":"0","overage":"9.5","overage_at":1772496000000000,"payer":null,"payer_ends_at":null,"turn":0,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1773144000716399,'alice',1772323200000000,1775001600000000,'2','0','',1,'');
INSERT INTO meter_balances VALUES(1773144000742722,'alice',1772409600000000,1772496000000000,'999999999999999.999999999','0','',1,'');
INSERT INTO meter_balances VALUES(1773144000832771,'left-behind',1772323200000000,1775001600000000,'1','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400693716,'newcomer',1767225600000000,1769904000000000,'20','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400808109,'newcomer',0,0,'1','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400845686,'newcomer',1767243600000000,1769922000000000,'1','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400873383,'newcomer',0,0,'20','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400669560,'initech',1772323200000000,1775001600000000,'120','0','',1,'');
INSERT INTO meter_balances VALUES(1770033600490305,'initech',1772323200000000,1775001600000000,'120','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'acme',1772323200000000,1775001600000000,'3000','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400482415,'acme/bo',1772323200000000,1775001600000000,'3000','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'acme',1772323200000000,1775001600000000,'3','0','',1,'{"paid":"3","overage":"0","overage_at":0,"payer":"order","payer_ends_at":null,"turn":1,"owed":{"mark":0,"runs":[]}}');
INSERT INTO meter_balances VALUES(1768046400573482,'acme/bo',1772323200000000,1775001600000000,'3','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400549623,'hooli',1772323200000000,1775001600000000,'0.25','0','',1,'');
INSERT INTO meter_balances VALUES(1768046400549623,'hooli',4102444800000000,4105123200000000,'0','9','',1,'');
INSERT INTO meter_balances VALUES(1768046400549623,'hooli/gavin',4102444800000000,4105123200000000,'0','9','',1,'');
INSERT INTO meter_balances VALUES(1768046400505440,'stark',4102444800000000,4105123200000000,'0','3','',1,'');
INSERT INTO meter_balances VALUES(1768046400505440,'stark/tony',4102444800000000,4105123200000000,'0','3','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'stark',4102444800000000,4105123200000000,'0','6','',1,'');
INSERT INTO meter_balances VALUES(1768046400573482,'stark/tony',4102444800000000,4105123200000000,'0','6','',1,'');
INSERT INTO meter_balances VALUES(1768046400784494,'ada',4102444800000000,4105123200000000,'0','105','',1,'');
INSERT INTO meter_balances VALUES(1768046400693716,'initech',4102444800000000,4105123200000000,'0','5','',1,'');
INSERT INTO meter_balances VALUES(1768046400845686,'initech',4099784400000000,4102462800000000,'0','0.3','',1,'');
INSERT INTO meter_balances VALUES(1773144000669829,'bob',0,0,'0','8','',1,'');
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
    voided BIGINT NOT NULL, allow_overage BIGINT NOT NULL DEFAULT 0, funding TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (metric_id, user_id, key)
);
INSERT INTO meter_events VALUES(1768046400482415,'acme','a3',1767694800000000,1767225600000000,1769904000000000,'2000','','0.001 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400482415,'acme/lab/ada','a1',1767607200000000,1767225600000000,1769904000000000,'400','kindoutputmodellarge','0.015 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'acme','1768046400482415:a3',1767694800000000,1767225600000000,1769904000000000,'2','metricllm','','',0,0,'{"paid":"2","mark":0}');
INSERT INTO meter_events VALUES(1768046400573482,'acme/lab/ada','1768046400482415:a1',1767607200000000,1767225600000000,1769904000000000,'6','metricllm','','',0,0,'{"paid":"6","mark":0}');
INSERT INTO meter_events VALUES(1768046400482415,'acme/bo','a2',1767693600000000,1767225600000000,1769904000000000,'1000','modellarge','0.003 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'acme/bo','1768046400482415:a2',1767693600000000,1767225600000000,1769904000000000,'3','metricllm','','',0,0,'{"paid":"3","mark":0}');
INSERT INTO meter_events VALUES(1768046400549623,'hooli/gavin','h1',1767862800000000,1767225600000000,1769904000000000,'12','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400599347,'hooli/gavin','1768046400549623:h1',1767862800000000,0,0,'12','metricgpu','','',0,0,'{"paid":"12","mark":0}');
INSERT INTO meter_events VALUES(1768046400505440,'globex','g1',1767945600000000,1767225600000000,1769904000000000,'30','','2 USD','',0,1,'');
INSERT INTO meter_events VALUES(1768046400573482,'globex','1768046400505440:g1',1767945600000000,1767225600000000,1769904000000000,'60','metricimages','','',0,1,'');
INSERT INTO meter_events VALUES(1768046400784494,'ada','r1',1767960000000000,1767225600000000,1769904000000000,'130','','0.04 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400669560,'initech','s1',1767484800000000,1767225600000000,1769904000000000,'150','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400669560,'initech','s2',1767484800000000,1767225600000000,1769904000000000,'25','classcold','0.2 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400741946,'initech','c1',1767571200000000,1767225600000000,1769904000000000,'100','','10 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400900446,'initech','1768046400741946:c1',1767571200000000,1767225600000000,1769904000000000,'1000','metricscans','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400757561,'initech','d1',1767571200000000,1767225600000000,1769904000000000,'3','','1200 JPY','0017675712000000000017680464014036460000000000000003000000000',0,0,'');
INSERT INTO meter_events VALUES(1768046400693716,'initech','m1',1767744000000000,1767225600000000,1769904000000000,'101','','0.05 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'initech','1768046400693716:m1',1767744000000000,0,0,'5.05','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'initech','1768046400693716:m1',1767744000000000,1767243600000000,1769922000000000,'5.05','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'initech','1768046400693716:m1',1767744000000000,0,0,'101','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'stark/tony','1768046400482415:rsv_06e10ebb-2573-41c5-886e-e0ebb485d803:0',1768046401514598,1767225600000000,1769904000000000,'1','metricllm','','',0,0,'{"paid":"1","mark":0}');
INSERT INTO meter_events VALUES(1768046400573482,'stark/tony','1768046400505440:rsv_06e10ebb-2573-41c5-886e-e0ebb485d803:1',1768046401514598,1767225600000000,1769904000000000,'2','metricimages','','',0,0,'{"paid":"2","mark":0}');
INSERT INTO meter_events VALUES(1768046400482415,'stark/tony','rsv_06e10ebb-2573-41c5-886e-e0ebb485d803:0',1768046401514598,1767225600000000,1769904000000000,'1000','','0.001 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400505440,'stark/tony','rsv_06e10ebb-2573-41c5-886e-e0ebb485d803:1',1768046401514598,1767225600000000,1769904000000000,'1','','2 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400505440,'acme/bo','a4',1769594400000000,1767225600000000,1769904000000000,'4','','2 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'acme/bo','1768046400505440:a4',1769594400000000,1767225600000000,1769904000000000,'8','metricimages','','',0,0,'{"paid":"8","mark":0}');
INSERT INTO meter_events VALUES(1768046400524670,'acme/lab/ada','a5',1769680800000000,1767225600000000,1769904000000000,'6','','0.5 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'acme/lab/ada','1768046400524670:a5',1769680800000000,1767225600000000,1769904000000000,'3','metricaudio','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400549623,'hooli/richard','h2',1769763600000000,1767225600000000,1769904000000000,'5','','1 USD','',1,0,'');
INSERT INTO meter_events VALUES(1768046400599347,'hooli/richard','1768046400549623:h2',1769763600000000,0,0,'5','metricgpu','','',1,0,'{"paid":"5","mark":0}');
INSERT INTO meter_events VALUES(1768046400505440,'umbrella/alice','u1',1768471200000000,1767225600000000,1769904000000000,'2','','2 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'umbrella/alice','1768046400505440:u1',1768471200000000,1767225600000000,1769904000000000,'3','metricimages','','',0,0,'{"paid":"3","mark":0}');
INSERT INTO meter_events VALUES(1768046400716897,'initech','m2',1768867200000000,1767225600000000,1769904000000000,'1000','kindbulk','0.0125 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400716897,'initech','m3',1768953600000000,1767225600000000,1769904000000000,'33','','0.0125 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'initech','1768046400716897:m2',1768867200000000,0,0,'2','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'initech','1768046400716897:m3',1768953600000000,0,0,'0.4125','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'initech','1768046400716897:m2',1768867200000000,1767243600000000,1769922000000000,'2','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'initech','1768046400716897:m3',1768953600000000,1767243600000000,1769922000000000,'0.4125','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'initech','1768046400716897:m2',1768867200000000,0,0,'1000','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'initech','1768046400716897:m3',1768953600000000,0,0,'33','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400716897,'wayne','m1',1768953600000000,1767225600000000,1769904000000000,'10','','0.0125 USD','',1,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'wayne','1768046400716897:m1',1768953600000000,0,0,'0.125','metricmail','','',1,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'wayne','1768046400716897:m1',1768953600000000,1767243600000000,1769922000000000,'0.125','metricmail','','',1,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'wayne','1768046400716897:m1',1768953600000000,0,0,'10','metricmail','','',1,0,'');
INSERT INTO meter_events VALUES(1768046400524670,'acme/bo','a6',1770030000000000,1769904000000000,1772323200000000,'10','','0.5 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'acme/bo','1768046400524670:a6',1770030000000000,1769904000000000,1772323200000000,'5','metricaudio','','',0,0,'{"paid":"5","mark":0}');
INSERT INTO meter_events VALUES(1768046400482415,'acme/lab/ada','a7',1769940000000000,1769904000000000,1772323200000000,'200','kindoutputmodellarge','0.015 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'acme/lab/ada','1768046400482415:a7',1769940000000000,1769904000000000,1772323200000000,'3','metricllm','','',0,0,'{"paid":"3","mark":0}');
INSERT INTO meter_events VALUES(1768046400669560,'initech','s3',1769900400000000,1767225600000000,1769904000000000,'10','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1770033600490305,'initech','1768046400669560:s3',1769900400000000,1767225600000000,1769904000000000,'10','metricstorage','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400524670,'acme/bo','a8',1770717600000000,1769904000000000,1772323200000000,'8','','0.5 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400549623,'hooli/gavin','h3',1770886800000000,1769904000000000,1772323200000000,'20','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400599347,'hooli/gavin','1768046400549623:h3',1770886800000000,0,0,'20','metricgpu','','',0,0,'{"paid":"20","mark":0}');
INSERT INTO meter_events VALUES(1768046400784494,'ada','r2',1770638400000000,1769904000000000,1772323200000000,'110','','0.04 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400505440,'umbrella/alice','u3',1770804000000000,1769904000000000,1772323200000000,'1','','2 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'umbrella/alice','1768046400505440:u3',1770804000000000,1769904000000000,1772323200000000,'1.5','metricimages','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400669560,'initech','s4',1770163200000000,1769904000000000,1772323200000000,'90','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1770033600490305,'initech','1768046400669560:s4',1770163200000000,1769904000000000,1772323200000000,'90','metricstorage','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400693716,'initech','m4',1770422400000000,1769904000000000,1772323200000000,'200','','0.06 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400693716,'initech','m5',1770508800000000,1769904000000000,1772323200000000,'50','','0.06 USD','',1,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'initech','1768046400693716:m4',1770422400000000,0,0,'12','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'initech','1768046400693716:m5',1770508800000000,0,0,'3','metricsms','','',1,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'initech','1768046400716897:m6',1771545600000000,0,0,'5','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'initech','1768046400693716:m4',1770422400000000,1769922000000000,1772341200000000,'12','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'initech','1768046400693716:m5',1770508800000000,1769922000000000,1772341200000000,'3','metricsms','','',1,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'initech','1768046400716897:m6',1771545600000000,1769922000000000,1772341200000000,'5','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'initech','1768046400693716:m4',1770422400000000,0,0,'200','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'initech','1768046400693716:m5',1770508800000000,0,0,'50','metricsms','','',1,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'initech','1768046400716897:m6',1771545600000000,0,0,'400','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400716897,'initech','m6',1771545600000000,1769904000000000,1772323200000000,'400','','0.0125 USD','',0,0,'');
INSERT INTO meter_events VALUES(1770033600458339,'initech','1768046400716897:m6',1771545600000000,0,0,'5','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400741946,'initech','c2',1770249600000000,1769904000000000,1772323200000000,'7','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400900446,'initech','1768046400741946:c2',1770249600000000,1769904000000000,1772323200000000,'7','metricscans','','',0,0,'');
INSERT INTO meter_events VALUES(1773144000612431,'alice','e1',1772446020123456,1772319600000000,1774994400000000,'600.000000001','modellargeregionZürich','0.000002000000000001 EUR','',0,0,'');
INSERT INTO meter_events VALUES(1773144000612431,'alice','february',1771574400000000,1769900400000000,1772319600000000,'40','','0.000002000000000001 EUR','',0,0,'');
INSERT INTO meter_events VALUES(1773144000612431,'alice','voided',1772446080000000,1772319600000000,1774994400000000,'77','modelsmall','0.000002000000000001 EUR','',1,0,'');
INSERT INTO meter_events VALUES(1773144000612431,'bob','e1',1772668800000000,1772271000000000,1774945800000000,'400','modelsmall','0.000002000000000001 EUR','',0,0,'');
INSERT INTO meter_events VALUES(1773144000612431,'alice','e2',1772446140000000,1772319600000000,1774994400000000,'300','modellargeregionZürich','0.000002000000000001 EUR','',0,0,'');
INSERT INTO meter_events VALUES(1773144000612431,'zoe','overage',1772496000000000,1772319600000000,1774994400000000,'260','','0.000002000000000001 EUR','',0,1,'');
INSERT INTO meter_events VALUES(1773144000669829,'alice','e1',1772445600000000,0,0,'25.25','','0.01 USD','',0,0,'');
INSERT INTO meter_events VALUES(1773144000716399,'alice','e1',1772445600000000,1772323200000000,1775001600000000,'1','','','',0,0,'');
INSERT INTO meter_events VALUES(1773144000716399,'alice','e2',1772532000000000,1772323200000000,1775001600000000,'1','','','',0,0,'');
INSERT INTO meter_events VALUES(1773144000742722,'alice','e1',1772445600000000,1772409600000000,1772496000000000,'999999999999999.999999999','','','',0,0,'');
INSERT INTO meter_events VALUES(1773144000832771,'left-behind','e1',1773144001061758,1772323200000000,1775001600000000,'1','','','',0,0,'');
INSERT INTO meter_events VALUES(1773144000768657,'alice','e1',1772445600000000,1772323200000000,1775001600000000,'10.5','','','0000000000000010500000000',0,0,'');
INSERT INTO meter_events VALUES(1773144000768657,'alice','e2',1772445660000000,1772323200000000,1775001600000000,'9','','','0000000000000009000000000',0,0,'');
INSERT INTO meter_events VALUES(1773144000787791,'alice','e1',1772445900000000,1772323200000000,1775001600000000,'4','','','0017724459000000000017731440010971220000000000000004000000000',0,0,'');
INSERT INTO meter_events VALUES(1773144000787791,'alice','e2',1772445660000000,1772323200000000,1775001600000000,'7','','','0017724456600000000017731440010971230000000000000007000000000',0,0,'');
INSERT INTO meter_events VALUES(1773144000808938,'alice','e1',1772445600000000,1772323200000000,1775001600000000,'1','visitorv1','','',0,0,'');
INSERT INTO meter_events VALUES(1773144000808938,'alice','e2',1772532000000000,1772323200000000,1775001600000000,'1','visitorv1','','',0,0,'');
INSERT INTO meter_events VALUES(1773144000808938,'alice','e3',1772532000000000,1772323200000000,1775001600000000,'1','visitorv2','','',0,0,'');
INSERT INTO meter_events VALUES(1773144000612431,'bob','rsv_1697e533-61ae-4695-8a23-3636ca5c2551',1773144001197824,1772271000000000,1774945800000000,'20','modellarge','0.000003 EUR','',0,0,'');
INSERT INTO meter_events VALUES(1773144000669829,'alice','rsv_54a55f50-aee3-433c-b9fb-cfa65d967b7b',1773144001326003,0,0,'3','','0.01 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400669560,'initech','s5',1772150400000000,1769904000000000,1772323200000000,'20','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1770033600490305,'initech','1768046400669560:s5',1772150400000000,1769904000000000,1772323200000000,'20','metricstorage','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400716897,'initech','m7',1769731200000000,1767225600000000,1769904000000000,'80','','0.0125 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'initech','1768046400716897:m7',1769731200000000,0,0,'1','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'initech','1768046400716897:m7',1769731200000000,1767243600000000,1769922000000000,'1','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'initech','1768046400716897:m7',1769731200000000,0,0,'80','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1770033600458339,'initech','1768046400716897:m7',1769731200000000,0,0,'1','metricmail','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400549623,'hooli/gavin','h4',1769850000000000,1767225600000000,1769904000000000,'3','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400599347,'hooli/gavin','1768046400549623:h4',1769850000000000,0,0,'3','metricgpu','','',0,0,'{"paid":"3","mark":0}');
INSERT INTO meter_events VALUES(1768046400505440,'acme/bo','a9',1769767200000000,1767225600000000,1769904000000000,'1','','2 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'acme/bo','1768046400505440:a9',1769767200000000,1767225600000000,1769904000000000,'2','metricimages','','',0,0,'{"paid":"2","mark":1}');
INSERT INTO meter_events VALUES(1768046400693716,'newcomer','m1',1768435200000000,1767225600000000,1769904000000000,'20','','0.05 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400808109,'newcomer','1768046400693716:m1',1768435200000000,0,0,'1','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400845686,'newcomer','1768046400693716:m1',1768435200000000,1767243600000000,1769922000000000,'1','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400873383,'newcomer','1768046400693716:m1',1768435200000000,0,0,'20','metricsms','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400669560,'initech','s6',1772496000000000,1772323200000000,1775001600000000,'120','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1770033600490305,'initech','1768046400669560:s6',1772496000000000,1772323200000000,1775001600000000,'120','metricstorage','','',0,0,'');
INSERT INTO meter_events VALUES(1768046400482415,'acme/bo','a10',1772618400000000,1772323200000000,1775001600000000,'3000','','0.001 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400573482,'acme/bo','1768046400482415:a10',1772618400000000,1772323200000000,1775001600000000,'3','metricllm','','',0,0,'{"paid":"3","mark":0}');
INSERT INTO meter_events VALUES(1768046400549623,'hooli','h5',1772614800000000,1772323200000000,1775001600000000,'0.25','','1 USD','',0,0,'');
INSERT INTO meter_events VALUES(1768046400599347,'hooli','1768046400549623:h5',1772614800000000,0,0,'0.25','metricgpu','','',0,0,'{"paid":"0.25","mark":0}');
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
INSERT INTO meter_rollups VALUES(1768046400482415,'acme',1767694500000000,'','0.001 USD',1,0,2000,0,'');
INSERT INTO meter_rollups VALUES(1768046400482415,'acme/lab/ada',1767607200000000,'kindoutputmodellarge','0.015 USD',1,0,400,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme',1767694500000000,'metricllm','',1,0,2,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme/lab/ada',1767607200000000,'metricllm','',1,0,6,0,'');
INSERT INTO meter_rollups VALUES(1768046400482415,'acme/bo',1767693600000000,'modellarge','0.003 USD',1,0,1000,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme/bo',1767693600000000,'metricllm','',1,0,3,0,'');
INSERT INTO meter_rollups VALUES(1768046400549623,'hooli/gavin',1767862800000000,'','1 USD',1,0,12,0,'');
INSERT INTO meter_rollups VALUES(1768046400599347,'hooli/gavin',1767862800000000,'metricgpu','',1,0,12,0,'');
INSERT INTO meter_rollups VALUES(1768046400505440,'globex',1767945600000000,'','2 USD',1,0,30,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'globex',1767945600000000,'metricimages','',1,0,60,0,'');
INSERT INTO meter_rollups VALUES(1768046400784494,'ada',1767960000000000,'','0.04 USD',1,0,130,0,'');
INSERT INTO meter_rollups VALUES(1768046400669560,'initech',1767484800000000,'','1 USD',1,0,150,0,'');
INSERT INTO meter_rollups VALUES(1768046400669560,'initech',1767484800000000,'classcold','0.2 USD',1,0,25,0,'');
INSERT INTO meter_rollups VALUES(1768046400741946,'initech',1767571200000000,'','10 USD',1,0,100,0,'');
INSERT INTO meter_rollups VALUES(1768046400900446,'initech',1767571200000000,'metricscans','',1,0,1000,0,'');
INSERT INTO meter_rollups VALUES(1768046400757561,'initech',1767571200000000,'','1200 JPY',1,0,3,0,'0017675712000000000017680464014036460000000000000003000000000');
INSERT INTO meter_rollups VALUES(1768046400693716,'initech',1767744000000000,'','0.05 USD',1,0,101,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'initech',1767744000000000,'metricsms','',1,0,5,50000000,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'initech',1767744000000000,'metricsms','',1,0,5,50000000,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'initech',1767744000000000,'metricsms','',1,0,101,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'stark/tony',1768046400000000,'metricimages','',1,0,2,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'stark/tony',1768046400000000,'metricllm','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400482415,'stark/tony',1768046400000000,'','0.001 USD',1,0,1000,0,'');
INSERT INTO meter_rollups VALUES(1768046400505440,'stark/tony',1768046400000000,'','2 USD',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400505440,'acme/bo',1769594400000000,'','2 USD',1,0,4,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme/bo',1769594400000000,'metricimages','',1,0,8,0,'');
INSERT INTO meter_rollups VALUES(1768046400524670,'acme/lab/ada',1769680800000000,'','0.5 USD',1,0,6,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme/lab/ada',1769680800000000,'metricaudio','',1,0,3,0,'');
INSERT INTO meter_rollups VALUES(1768046400549623,'hooli/richard',1769763600000000,'','1 USD',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400599347,'hooli/richard',1769763600000000,'metricgpu','',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400505440,'umbrella/alice',1768471200000000,'','2 USD',1,0,2,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'umbrella/alice',1768471200000000,'metricimages','',1,0,3,0,'');
INSERT INTO meter_rollups VALUES(1768046400716897,'initech',1768867200000000,'kindbulk','0.0125 USD',1,0,1000,0,'');
INSERT INTO meter_rollups VALUES(1768046400716897,'initech',1768953600000000,'','0.0125 USD',1,0,33,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'initech',1768867200000000,'metricmail','',1,0,2,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'initech',1768953600000000,'metricmail','',1,0,0,412500000,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'initech',1768867200000000,'metricmail','',1,0,2,0,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'initech',1768953600000000,'metricmail','',1,0,0,412500000,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'initech',1768867200000000,'metricmail','',1,0,1000,0,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'initech',1768953600000000,'metricmail','',1,0,33,0,'');
INSERT INTO meter_rollups VALUES(1768046400716897,'wayne',1768953600000000,'','0.0125 USD',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'wayne',1768953600000000,'metricmail','',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'wayne',1768953600000000,'metricmail','',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'wayne',1768953600000000,'metricmail','',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400524670,'acme/bo',1770030000000000,'','0.5 USD',1,0,10,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme/bo',1770030000000000,'metricaudio','',1,0,5,0,'');
INSERT INTO meter_rollups VALUES(1768046400482415,'acme/lab/ada',1769940000000000,'kindoutputmodellarge','0.015 USD',1,0,200,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme/lab/ada',1769940000000000,'metricllm','',1,0,3,0,'');
INSERT INTO meter_rollups VALUES(1768046400669560,'initech',1769900400000000,'','1 USD',1,0,10,0,'');
INSERT INTO meter_rollups VALUES(1770033600490305,'initech',1769900400000000,'metricstorage','',1,0,10,0,'');
INSERT INTO meter_rollups VALUES(1768046400524670,'acme/bo',1770717600000000,'','0.5 USD',1,0,8,0,'');
INSERT INTO meter_rollups VALUES(1768046400549623,'hooli/gavin',1770886800000000,'','1 USD',1,0,20,0,'');
INSERT INTO meter_rollups VALUES(1768046400599347,'hooli/gavin',1770886800000000,'metricgpu','',1,0,20,0,'');
INSERT INTO meter_rollups VALUES(1768046400784494,'ada',1770638400000000,'','0.04 USD',1,0,110,0,'');
INSERT INTO meter_rollups VALUES(1768046400505440,'umbrella/alice',1770804000000000,'','2 USD',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'umbrella/alice',1770804000000000,'metricimages','',1,0,1,500000000,'');
INSERT INTO meter_rollups VALUES(1768046400669560,'initech',1770163200000000,'','1 USD',1,0,90,0,'');
INSERT INTO meter_rollups VALUES(1770033600490305,'initech',1770163200000000,'metricstorage','',1,0,90,0,'');
INSERT INTO meter_rollups VALUES(1768046400693716,'initech',1770422400000000,'','0.06 USD',1,0,200,0,'');
INSERT INTO meter_rollups VALUES(1768046400693716,'initech',1770508800000000,'','0.06 USD',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'initech',1770422400000000,'metricsms','',1,0,12,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'initech',1770508800000000,'metricsms','',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'initech',1771545600000000,'metricmail','',1,0,5,0,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'initech',1770422400000000,'metricsms','',1,0,12,0,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'initech',1770508800000000,'metricsms','',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'initech',1771545600000000,'metricmail','',1,0,5,0,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'initech',1770422400000000,'metricsms','',1,0,200,0,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'initech',1770508800000000,'metricsms','',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'initech',1771545600000000,'metricmail','',1,0,400,0,'');
INSERT INTO meter_rollups VALUES(1768046400716897,'initech',1771545600000000,'','0.0125 USD',1,0,400,0,'');
INSERT INTO meter_rollups VALUES(1770033600458339,'initech',1771545600000000,'metricmail','',1,0,5,0,'');
INSERT INTO meter_rollups VALUES(1768046400741946,'initech',1770249600000000,'','1 USD',1,0,7,0,'');
INSERT INTO meter_rollups VALUES(1768046400900446,'initech',1770249600000000,'metricscans','',1,0,7,0,'');
INSERT INTO meter_rollups VALUES(1773144000612431,'alice',1771574400000000,'','0.000002000000000001 EUR',1,0,40,0,'');
INSERT INTO meter_rollups VALUES(1773144000612431,'alice',1772445600000000,'modellargeregionZürich','0.000002000000000001 EUR',2,0,900,1,'');
INSERT INTO meter_rollups VALUES(1773144000612431,'alice',1772445600000000,'modelsmall','0.000002000000000001 EUR',0,0,0,0,'');
INSERT INTO meter_rollups VALUES(1773144000612431,'bob',1772668800000000,'modelsmall','0.000002000000000001 EUR',1,0,400,0,'');
INSERT INTO meter_rollups VALUES(1773144000612431,'zoe',1772496000000000,'','0.000002000000000001 EUR',1,0,260,0,'');
INSERT INTO meter_rollups VALUES(1773144000669829,'alice',1772445600000000,'','0.01 USD',1,0,25,250000000,'');
INSERT INTO meter_rollups VALUES(1773144000716399,'alice',1772445600000000,'','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000716399,'alice',1772532000000000,'','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000742722,'alice',1772445600000000,'','',1,999999,999999999,999999999,'');
INSERT INTO meter_rollups VALUES(1773144000832771,'left-behind',1773144000000000,'','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000768657,'alice',1772445600000000,'','',2,0,19,500000000,'0000000000000010500000000');
INSERT INTO meter_rollups VALUES(1773144000787791,'alice',1772445600000000,'','',2,0,11,0,'0017724459000000000017731440010971220000000000000004000000000');
INSERT INTO meter_rollups VALUES(1773144000808938,'alice',1772445600000000,'visitorv1','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000808938,'alice',1772532000000000,'visitorv1','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000808938,'alice',1772532000000000,'visitorv2','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1773144000612431,'bob',1773144000000000,'modellarge','0.000003 EUR',1,0,20,0,'');
INSERT INTO meter_rollups VALUES(1773144000669829,'alice',1773144000000000,'','0.01 USD',1,0,3,0,'');
INSERT INTO meter_rollups VALUES(1768046400669560,'initech',1772150400000000,'','1 USD',1,0,20,0,'');
INSERT INTO meter_rollups VALUES(1770033600490305,'initech',1772150400000000,'metricstorage','',1,0,20,0,'');
INSERT INTO meter_rollups VALUES(1768046400716897,'initech',1769731200000000,'','0.0125 USD',1,0,80,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'initech',1769731200000000,'metricmail','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'initech',1769731200000000,'metricmail','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'initech',1769731200000000,'metricmail','',1,0,80,0,'');
INSERT INTO meter_rollups VALUES(1770033600458339,'initech',1769731200000000,'metricmail','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400549623,'hooli/gavin',1769850000000000,'','1 USD',1,0,3,0,'');
INSERT INTO meter_rollups VALUES(1768046400599347,'hooli/gavin',1769850000000000,'metricgpu','',1,0,3,0,'');
INSERT INTO meter_rollups VALUES(1768046400505440,'acme/bo',1769767200000000,'','2 USD',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme/bo',1769767200000000,'metricimages','',1,0,2,0,'');
INSERT INTO meter_rollups VALUES(1768046400693716,'newcomer',1768435200000000,'','0.05 USD',1,0,20,0,'');
INSERT INTO meter_rollups VALUES(1768046400808109,'newcomer',1768435200000000,'metricsms','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400845686,'newcomer',1768435200000000,'metricsms','',1,0,1,0,'');
INSERT INTO meter_rollups VALUES(1768046400873383,'newcomer',1768435200000000,'metricsms','',1,0,20,0,'');
INSERT INTO meter_rollups VALUES(1768046400669560,'initech',1772496000000000,'','1 USD',1,0,120,0,'');
INSERT INTO meter_rollups VALUES(1770033600490305,'initech',1772496000000000,'metricstorage','',1,0,120,0,'');
INSERT INTO meter_rollups VALUES(1768046400482415,'acme/bo',1772618400000000,'','0.001 USD',1,0,3000,0,'');
INSERT INTO meter_rollups VALUES(1768046400573482,'acme/bo',1772618400000000,'metricllm','',1,0,3,0,'');
INSERT INTO meter_rollups VALUES(1768046400549623,'hooli',1772614800000000,'','1 USD',1,0,0,250000000,'');
INSERT INTO meter_rollups VALUES(1768046400599347,'hooli',1772614800000000,'metricgpu','',1,0,0,250000000,'');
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
    status BIGINT NOT NULL, by_delegate BIGINT NOT NULL DEFAULT 0, unrecorded TEXT NOT NULL DEFAULT '', receipt TEXT NOT NULL DEFAULT '', spread TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (metric_id, id)
);
INSERT INTO meter_reservations VALUES(1768046400693716,'initech','rsv_a333bcc4-185e-4eb5-989f-0d089b211167','',1767225600000000,1769904000000000,'50',1768046401422304,1768050001422304,2,1,'40','{"key":"receipt","settlement":{"committed":"40","released":"10","event":null}}','{"dimensions":{},"parts":[1768046400808109,1768046400845686,1768046400873383],"is_part":false,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400808109,'initech','rsv_a333bcc4-185e-4eb5-989f-0d089b211167','',0,0,'2.5',1768046401422304,1768050001422304,2,1,'2','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400845686,'initech','rsv_a333bcc4-185e-4eb5-989f-0d089b211167','',1767243600000000,1769922000000000,'2.5',1768046401422304,1768050001422304,2,1,'2','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400873383,'initech','rsv_a333bcc4-185e-4eb5-989f-0d089b211167','',0,0,'50',1768046401422304,1768050001422304,2,1,'40','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400716897,'wayne','rsv_9477e405-2e34-47d9-935e-67b9e944c825','',1767225600000000,1769904000000000,'80',1768046401468414,1768050001468414,2,1,'80','','{"dimensions":{"kind":"bulk"},"parts":[1768046400808109,1768046400845686,1768046400873383],"is_part":false,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400808109,'wayne','rsv_9477e405-2e34-47d9-935e-67b9e944c825','',0,0,'1',1768046401468414,1768050001468414,2,1,'1','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400845686,'wayne','rsv_9477e405-2e34-47d9-935e-67b9e944c825','',1767243600000000,1769922000000000,'1',1768046401468414,1768050001468414,2,1,'1','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400873383,'wayne','rsv_9477e405-2e34-47d9-935e-67b9e944c825','',0,0,'80',1768046401468414,1768050001468414,2,1,'80','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400573482,'stark/tony','rsv_06e10ebb-2573-41c5-886e-e0ebb485d803','',1767225600000000,1769904000000000,'7',1768046401514598,1768050001514598,2,1,'0','','{"dimensions":{},"parts":[1768046400482415,1768046400505440],"is_part":false,"earmarks":[{"holder":"stark","grant":"order","slot":1768046400000000,"units":"7"}]}');
INSERT INTO meter_reservations VALUES(1768046400482415,'stark/tony','rsv_06e10ebb-2573-41c5-886e-e0ebb485d803','',1767225600000000,1769904000000000,'5000',1768046401514598,1768050001514598,2,1,'0','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400505440,'stark/tony','rsv_06e10ebb-2573-41c5-886e-e0ebb485d803','',1767225600000000,1769904000000000,'1',1768046401514598,1768050001514598,2,1,'0','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1773144000612431,'bob','rsv_6936983c-937c-4005-a20a-1d56eddc73c0','committed',1772271000000000,1774945800000000,'50',1773144001141060,1773147601141060,2,1,'30','','');
INSERT INTO meter_reservations VALUES(1773144000612431,'bob','rsv_1697e533-61ae-4695-8a23-3636ca5c2551','',1772271000000000,1774945800000000,'25',1773144001197824,1773147601197824,2,1,'0','','');
INSERT INTO meter_reservations VALUES(1773144000612431,'bob','rsv_3b73d5d1-3fd0-40a5-ba76-89923042c2c5','expired',1772271000000000,1774945800000000,'11',1773144001248561,1773144061248561,3,1,'','','');
INSERT INTO meter_reservations VALUES(1773144000669829,'alice','rsv_2adf66cd-eea1-4851-b495-6226991de76c','',0,0,'10',1773144001276687,1773147601276687,2,1,'7','','{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"alice","grant":"g1","slot":1773144000000000,"units":"10"}]}');
INSERT INTO meter_reservations VALUES(1773144000669829,'alice','rsv_54a55f50-aee3-433c-b9fb-cfa65d967b7b','',0,0,'4',1773144001326003,1773147601326003,2,1,'0','','{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"alice","grant":"g1","slot":1773144000000000,"units":"4"}]}');
INSERT INTO meter_reservations VALUES(1773144000669829,'alice','rsv_619487fc-acc3-4729-90ca-f511b3c333f9','expired',0,0,'6',1773144001367156,1773144061367156,3,1,'','','{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"alice","grant":"g1","slot":1773144000000000,"units":"6"}]}');
INSERT INTO meter_reservations VALUES(1773144000669829,'alice','rsv_190627fc-5654-4c2b-9957-54a733d65c2d','open',0,0,'12',4102444800274014,4102448400274014,1,1,'','','{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"alice","grant":"g1","slot":4102444800000000,"units":"12"}]}');
INSERT INTO meter_reservations VALUES(1768046400599347,'hooli/gavin','rsv_2531b87a-beb4-4541-b57c-085e416f7f4a','open',0,0,'9',4102444800519745,4102448400519745,1,1,'','','{"dimensions":{},"parts":[1768046400549623],"is_part":false,"earmarks":[{"holder":"hooli","grant":"second","slot":4102444800000000,"units":"9"}]}');
INSERT INTO meter_reservations VALUES(1768046400549623,'hooli/gavin','rsv_2531b87a-beb4-4541-b57c-085e416f7f4a','',4102444800000000,4105123200000000,'9',4102444800519745,4102448400519745,1,1,'','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400505440,'stark/tony','rsv_d9c52b03-8897-41da-a8c0-43a18fe39039','open',4102444800000000,4105123200000000,'3',4102444800549595,4102448400549595,1,1,'','','{"dimensions":{},"parts":[1768046400573482],"is_part":false,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400573482,'stark/tony','rsv_d9c52b03-8897-41da-a8c0-43a18fe39039','',4102444800000000,4105123200000000,'6',4102444800549595,4102448400549595,1,1,'','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[{"holder":"stark","grant":"order","slot":4102444800000000,"units":"6"}]}');
INSERT INTO meter_reservations VALUES(1768046400784494,'ada','rsv_3ba44d4f-c031-424a-ac49-26b0c72c33ef','open',4102444800000000,4105123200000000,'105',4102444800571131,4102448400571131,1,1,'','','{"dimensions":{},"parts":[],"is_part":false,"earmarks":[{"holder":"ada","grant":"order","slot":4102444800000000,"units":"5"}]}');
INSERT INTO meter_reservations VALUES(1768046400693716,'initech','rsv_9116ba7d-4c19-48e1-9531-eea144d300c3','open',4102444800000000,4105123200000000,'5',4102444800601844,4102448400601844,1,1,'','','{"dimensions":{},"parts":[1768046400808109,1768046400845686,1768046400873383],"is_part":false,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400808109,'initech','rsv_9116ba7d-4c19-48e1-9531-eea144d300c3','',0,0,'0.3',4102444800601844,4102448400601844,1,1,'','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400845686,'initech','rsv_9116ba7d-4c19-48e1-9531-eea144d300c3','',4099784400000000,4102462800000000,'0.3',4102444800601844,4102448400601844,1,1,'','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1768046400873383,'initech','rsv_9116ba7d-4c19-48e1-9531-eea144d300c3','',0,0,'5',4102444800601844,4102448400601844,1,1,'','','{"dimensions":{},"parts":[],"is_part":true,"earmarks":[]}');
INSERT INTO meter_reservations VALUES(1773144000669829,'bob','rsv_c82e4869-a6c4-4624-9351-40486adc3e32','overdue',0,0,'8',1773230400315419,1773230460315419,1,1,'','','');
CREATE TABLE meter_grants (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    units TEXT NOT NULL,
    created_at BIGINT NOT NULL, details TEXT NOT NULL DEFAULT '', open_until BIGINT NOT NULL DEFAULT 9223372036854775807,
    PRIMARY KEY (metric_id, user_id, key)
);
INSERT INTO meter_grants VALUES(1768046400573482,'acme','promo','5',1768046400968476,'{"effective_at":null,"expires_at":null,"priority":10,"description":"Sign-up","voided":false,"ordinal":0,"draws":[{"at":1767607200000000,"turn":1,"units":"5"}],"aside":{}}',0);
INSERT INTO meter_grants VALUES(1768046400573482,'acme','trial','10',1768046400993567,'{"effective_at":null,"expires_at":1768867200000000,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767607200000000,"turn":2,"units":"6"}],"aside":{}}',1768867200000000);
INSERT INTO meter_grants VALUES(1768046400573482,'acme','refunded','20',1768046401014727,'{"effective_at":null,"expires_at":null,"priority":60,"description":"","voided":true,"ordinal":0,"draws":[{"at":1769594400000000,"turn":3,"units":"8"}],"aside":{}}',0);
INSERT INTO meter_grants VALUES(1768046400573482,'acme','pending','7',1768046401036849,'{"effective_at":4133980800000000,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[],"aside":{}}',9223372036854775807);
INSERT INTO meter_grants VALUES(1768046400599347,'hooli','first','10',1768046401088288,'{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767862800000000,"turn":1,"units":"10"}],"aside":{}}',0);
INSERT INTO meter_grants VALUES(1768046400599347,'hooli','lapsing','6',1768046401111746,'{"effective_at":null,"expires_at":1769299200000000,"priority":70,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767862800000000,"turn":2,"units":"2"}],"aside":{}}',1769299200000000);
INSERT INTO meter_grants VALUES(1768046400599347,'hooli','second','100',1768046401133934,'{"effective_at":null,"expires_at":null,"priority":80,"description":"","voided":false,"ordinal":0,"draws":[{"at":1769763600000000,"turn":3,"units":"23.25"}],"aside":{"4102444800000000":"9"}}',9223372036854775807);
INSERT INTO meter_grants VALUES(1768046400573482,'stark','order','30',1768046401178122,'{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1768046401514598,"turn":1,"units":"3"}],"aside":{"4102444800000000":"6"}}',9223372036854775807);
INSERT INTO meter_grants VALUES(1768046400573482,'umbrella','order','4',1768046401198694,'{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1768471200000000,"turn":1,"units":"4"}],"aside":{}}',0);
INSERT INTO meter_grants VALUES(1768046400573482,'globex','top-up','4',1768046401288771,'{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1768046401288771,"turn":1,"units":"4"}],"aside":{}}',0);
INSERT INTO meter_grants VALUES(1768046400784494,'ada','trial','20',1768046401327266,'{"effective_at":null,"expires_at":1769817600000000,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767960000000000,"turn":1,"units":"20"}],"aside":{}}',0);
INSERT INTO meter_grants VALUES(1768046400784494,'ada','order','50',1768046401362282,'{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1767960000000000,"turn":2,"units":"10"},{"at":1770638400000000,"turn":1,"units":"10"}],"aside":{"4102444800000000":"5"}}',9223372036854775807);
INSERT INTO meter_grants VALUES(1768046400573482,'acme','order','100',1770033600626593,'{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1770030000000000,"turn":1,"units":"8"},{"at":1769767200000000,"turn":4,"units":"2"},{"at":1772618400000000,"turn":1,"units":"3"}],"aside":{}}',9223372036854775807);
INSERT INTO meter_grants VALUES(1768046400573482,'acme','typo','2000',1770033600650023,'{"effective_at":null,"expires_at":null,"priority":90,"description":"","voided":true,"ordinal":0,"draws":[],"aside":{}}',0);
INSERT INTO meter_grants VALUES(1773144000669829,'alice','g1','100',1773144000901727,'{"effective_at":null,"expires_at":null,"priority":50,"description":"","voided":false,"ordinal":0,"draws":[{"at":1772445600000000,"turn":1,"units":"25.25"}],"aside":{"4102444800000000":"12"}}',9223372036854775807);
INSERT INTO meter_grants VALUES(1773144000669829,'alice','g2','0.5',1773144000929431,'',9223372036854775807);
CREATE TABLE meter_alarms (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    threshold TEXT NOT NULL,
    used TEXT NOT NULL,
    level TEXT NOT NULL,
    triggered_at BIGINT NOT NULL,
    ordinal BIGINT NOT NULL, window_start BIGINT NOT NULL DEFAULT 0, window_end BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (metric_id, user_id, id)
);
INSERT INTO meter_alarms VALUES(1768046400573482,'globex','alarm_04845416-4be7-4782-9d57-0e015085d820','percent_80','60','40',1768046401253766,0,1767225600000000,1769904000000000);
INSERT INTO meter_alarms VALUES(1768046400573482,'globex','alarm_d64fe573-aec6-4f3c-be54-6302ff4f3c17','hard_limit','60','50',1768046401253766,1,1767225600000000,1769904000000000);
INSERT INTO meter_alarms VALUES(1773144000612431,'alice','alarm_546cf210-d9b8-4eb3-98d3-78c1ff92ecdb','soft_limit','600.000000001','500',1773144000957179,0,1772319600000000,1774994400000000);
INSERT INTO meter_alarms VALUES(1773144000612431,'alice','alarm_19a68579-fb38-46f1-8d2c-0571e40df3b1','percent_90','900.000000001','900',1773144001041163,0,1772319600000000,1774994400000000);
INSERT INTO meter_alarms VALUES(1773144000612431,'alice','alarm_5603d868-235d-4054-a517-ff261bdebb17','hard_limit','900.000000001','1000',1773144001041163,1,1772319600000000,1774994400000000);
INSERT INTO meter_alarms VALUES(1773144000612431,'zoe','alarm_bb346d54-7e56-47c1-9e55-adcf6fc12b24','percent_90','260','225.45',1773144001041163,0,1772319600000000,1774994400000000);
INSERT INTO meter_alarms VALUES(1773144000612431,'zoe','alarm_404cfe22-75a5-4d94-8e8a-f812cbb818d2','hard_limit','260','250.5',1773144001041163,1,1772319600000000,1774994400000000);
INSERT INTO meter_alarms VALUES(1773144000669829,'alice','alarm_29f822fc-d919-4418-b103-0d67dd3c8fd3','soft_limit','25.25','20',1773144001068470,0,0,0);
CREATE TABLE meter_purges (
    metric_id BIGINT PRIMARY KEY,
    due_at BIGINT NOT NULL
);
INSERT INTO meter_purges VALUES(1773144000832771,1773230430351208);
CREATE TABLE meter_changes (
    seq BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    at BIGINT NOT NULL
);
INSERT INTO meter_changes VALUES(1,'llm',1768046400482415);
INSERT INTO meter_changes VALUES(2,'images',1768046400505440);
INSERT INTO meter_changes VALUES(3,'audio',1768046400524670);
INSERT INTO meter_changes VALUES(4,'gpu',1768046400549623);
INSERT INTO meter_changes VALUES(5,'llm',1768046400573482);
INSERT INTO meter_changes VALUES(6,'images',1768046400573482);
INSERT INTO meter_changes VALUES(7,'audio',1768046400573482);
INSERT INTO meter_changes VALUES(8,'spend',1768046400573482);
INSERT INTO meter_changes VALUES(9,'gpu',1768046400599347);
INSERT INTO meter_changes VALUES(10,'balance',1768046400599347);
INSERT INTO meter_changes VALUES(11,'storage',1768046400669560);
INSERT INTO meter_changes VALUES(12,'sms',1768046400693716);
INSERT INTO meter_changes VALUES(13,'mail',1768046400716897);
INSERT INTO meter_changes VALUES(14,'scans',1768046400741946);
INSERT INTO meter_changes VALUES(15,'desks',1768046400757561);
INSERT INTO meter_changes VALUES(16,'renders',1768046400784494);
INSERT INTO meter_changes VALUES(17,'sms',1768046400808109);
INSERT INTO meter_changes VALUES(18,'mail',1768046400808109);
INSERT INTO meter_changes VALUES(19,'comms',1768046400808109);
INSERT INTO meter_changes VALUES(20,'sms',1768046400845686);
INSERT INTO meter_changes VALUES(21,'mail',1768046400845686);
INSERT INTO meter_changes VALUES(22,'comms.monthly',1768046400845686);
INSERT INTO meter_changes VALUES(23,'sms',1768046400873383);
INSERT INTO meter_changes VALUES(24,'mail',1768046400873383);
INSERT INTO meter_changes VALUES(25,'messages',1768046400873383);
INSERT INTO meter_changes VALUES(26,'scans',1768046400900446);
INSERT INTO meter_changes VALUES(27,'scans.cost',1768046400900446);
INSERT INTO meter_changes VALUES(28,'sms',1768046400950355);
INSERT INTO meter_changes VALUES(29,'mail',1770033600458339);
INSERT INTO meter_changes VALUES(30,'mail.late',1770033600458339);
INSERT INTO meter_changes VALUES(31,'storage',1770033600490305);
INSERT INTO meter_changes VALUES(32,'storage.late',1770033600490305);
INSERT INTO meter_changes VALUES(33,'audio',1770033600739020);
INSERT INTO meter_changes VALUES(34,'llm',1770033600739020);
INSERT INTO meter_changes VALUES(35,'images',1770033600739020);
INSERT INTO meter_changes VALUES(36,'spend',1770033600739020);
INSERT INTO meter_changes VALUES(37,'scans',1770033600795772);
INSERT INTO meter_changes VALUES(38,'tokens',1773144000612431);
INSERT INTO meter_changes VALUES(39,'credits',1773144000669829);
INSERT INTO meter_changes VALUES(40,'calls',1773144000716399);
INSERT INTO meter_changes VALUES(41,'bytes',1773144000742722);
INSERT INTO meter_changes VALUES(42,'peak',1773144000768657);
INSERT INTO meter_changes VALUES(43,'seats',1773144000787791);
INSERT INTO meter_changes VALUES(44,'visitors',1773144000808938);
INSERT INTO meter_changes VALUES(45,'gone',1773144000832771);
INSERT INTO meter_changes VALUES(46,'tokens',1773144001014177);
INSERT INTO meter_changes VALUES(47,'scans',1773144001573595);
INSERT INTO meter_changes VALUES(48,'gone',1773230400351208);
CREATE TABLE meter_outbox (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
INSERT INTO meter_outbox VALUES('alarm_546cf210-d9b8-4eb3-98d3-78c1ff92ecdb','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:00.957179Z","data":{"alarm_id":"alarm_546cf210-d9b8-4eb3-98d3-78c1ff92ecdb","metric":"tokens","scope":"user:alice","threshold":"soft_limit","usage":600.000000001,"limit":500.0,"status":"triggered","triggered_at":"2026-03-10T12:00:00.957179Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}',1773144000957179,2,1773230420425097);
INSERT INTO meter_outbox VALUES('alarm_19a68579-fb38-46f1-8d2c-0571e40df3b1','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.041163Z","data":{"alarm_id":"alarm_19a68579-fb38-46f1-8d2c-0571e40df3b1","metric":"tokens","scope":"user:alice","threshold":"percent_90","usage":900.000000001,"limit":900.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.041163Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}',1773144001041163,2,1773230420428353);
INSERT INTO meter_outbox VALUES('alarm_5603d868-235d-4054-a517-ff261bdebb17','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.041163Z","data":{"alarm_id":"alarm_5603d868-235d-4054-a517-ff261bdebb17","metric":"tokens","scope":"user:alice","threshold":"hard_limit","usage":900.000000001,"limit":1000.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.041163Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}',1773144001041163,2,1773230420423397);
INSERT INTO meter_outbox VALUES('alarm_bb346d54-7e56-47c1-9e55-adcf6fc12b24','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.041163Z","data":{"alarm_id":"alarm_bb346d54-7e56-47c1-9e55-adcf6fc12b24","metric":"tokens","scope":"user:zoe","threshold":"percent_90","usage":260.0,"limit":225.45,"status":"triggered","triggered_at":"2026-03-10T12:00:01.041163Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}',1773144001041163,2,1773230420439636);
INSERT INTO meter_outbox VALUES('alarm_404cfe22-75a5-4d94-8e8a-f812cbb818d2','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.041163Z","data":{"alarm_id":"alarm_404cfe22-75a5-4d94-8e8a-f812cbb818d2","metric":"tokens","scope":"user:zoe","threshold":"hard_limit","usage":260.0,"limit":250.5,"status":"triggered","triggered_at":"2026-03-10T12:00:01.041163Z","window_start":"2026-02-28T23:00:00Z","window_end":"2026-03-31T22:00:00Z"}}',1773144001041163,2,1773230420428486);
INSERT INTO meter_outbox VALUES('alarm_29f822fc-d919-4418-b103-0d67dd3c8fd3','{"type":"meter.alarm","timestamp":"2026-03-10T12:00:01.06847Z","data":{"alarm_id":"alarm_29f822fc-d919-4418-b103-0d67dd3c8fd3","metric":"credits","scope":"user:alice","threshold":"soft_limit","usage":25.25,"limit":20.0,"status":"triggered","triggered_at":"2026-03-10T12:00:01.06847Z","window_start":null,"window_end":null}}',1773144001068470,2,1773230420428616);
INSERT INTO meter_outbox VALUES('stmt_7093418e-e538-4984-918b-15d244b4bb08','{"type":"meter.statement","timestamp":"2026-03-10T12:00:01.441079Z","data":{"id":"stmt_7093418e-e538-4984-918b-15d244b4bb08","user_id":"initech","from":"2026-02-01T00:00:00Z","to":"2026-03-01T00:00:00Z","currency":"USD","total":-780.50,"closed_at":"2026-03-10T12:00:01.441079Z","lines":[{"kind":"usage","metric":"mail","when":{},"units":400.0,"amount":5.00,"statement_id":null},{"kind":"usage","metric":"scans","when":{},"units":7.0,"amount":7.00,"statement_id":null},{"kind":"usage","metric":"sms","when":{},"units":250.0,"amount":15.00,"statement_id":null},{"kind":"usage","metric":"storage","when":{},"units":90.0,"amount":90.00,"statement_id":null},{"kind":"adjustment","metric":"storage","when":{},"units":10.0,"amount":5.00,"statement_id":"stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc","from":"2026-01-01T00:00:00Z","to":"2026-02-01T00:00:00Z"},{"kind":"adjustment","metric":"scans","when":{},"units":0.0,"amount":-900.00,"statement_id":"stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc","from":"2026-01-01T00:00:00Z","to":"2026-02-01T00:00:00Z"},{"kind":"charge","metric":null,"when":{},"units":null,"amount":-2.50,"statement_id":null,"description":"Outage","idempotency_key":"outage"}]}}',1773144001441079,2,1773230420428126);
CREATE TABLE meter_own_prices (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    history TEXT NOT NULL,
    PRIMARY KEY (metric_id, user_id)
);
INSERT INTO meter_own_prices VALUES(1768046400505440,'umbrella','{"opening":null,"versions":[{"from":1768046400650297,"tariff":{"currency":"USD","rate":{"per_unit":"1.5"}}}],"stored_until":1768046400650297}');
INSERT INTO meter_own_prices VALUES(1768046400716897,'initech','{"opening":null,"versions":[{"from":1768046400925501,"tariff":{"currency":"USD","rate":null,"rules":[{"when":{"kind":"bulk"},"rate":{"per_unit":"0.002"}}]}}],"stored_until":1768046400925501}');
CREATE TABLE meter_payments (
    metric_id BIGINT NOT NULL,
    user_id TEXT NOT NULL,
    at BIGINT NOT NULL,
    payer TEXT NOT NULL,
    billions BIGINT NOT NULL,
    ones BIGINT NOT NULL,
    billionths BIGINT NOT NULL,
    PRIMARY KEY (metric_id, user_id, at, payer)
);
INSERT INTO meter_payments VALUES(1768046400573482,'acme',1767694800000000,'acme',0,2,0);
INSERT INTO meter_payments VALUES(1768046400573482,'acme/bo',1767693600000000,'acme',0,3,0);
INSERT INTO meter_payments VALUES(1768046400573482,'acme/lab/ada',1767607200000000,'acme',0,6,0);
INSERT INTO meter_payments VALUES(1768046400599347,'hooli/gavin',1767862800000000,'hooli',0,12,0);
INSERT INTO meter_payments VALUES(1768046400573482,'globex',1767945600000000,'globex',0,4,0);
INSERT INTO meter_payments VALUES(1768046400784494,'ada',1767960000000000,'ada',0,30,0);
INSERT INTO meter_payments VALUES(1768046400573482,'stark/tony',1768046401514598,'stark',0,3,0);
INSERT INTO meter_payments VALUES(1768046400573482,'acme/bo',1769594400000000,'acme',0,8,0);
INSERT INTO meter_payments VALUES(1768046400599347,'hooli/richard',1769763600000000,'hooli',0,0,0);
INSERT INTO meter_payments VALUES(1768046400573482,'umbrella/alice',1768471200000000,'umbrella',0,3,0);
INSERT INTO meter_payments VALUES(1768046400573482,'acme/bo',1770030000000000,'acme',0,5,0);
INSERT INTO meter_payments VALUES(1768046400573482,'acme/lab/ada',1769940000000000,'acme',0,3,0);
INSERT INTO meter_payments VALUES(1768046400599347,'hooli/gavin',1770886800000000,'hooli',0,20,0);
INSERT INTO meter_payments VALUES(1768046400784494,'ada',1770638400000000,'ada',0,10,0);
INSERT INTO meter_payments VALUES(1773144000669829,'alice',1772445600000000,'alice',0,15,250000000);
INSERT INTO meter_payments VALUES(1773144000669829,'alice',1773144001276687,'alice',0,7,0);
INSERT INTO meter_payments VALUES(1773144000669829,'alice',1773144001326003,'alice',0,3,0);
INSERT INTO meter_payments VALUES(1768046400599347,'hooli/gavin',1769850000000000,'hooli',0,3,0);
INSERT INTO meter_payments VALUES(1768046400573482,'acme/bo',1769767200000000,'acme',0,2,0);
INSERT INTO meter_payments VALUES(1768046400573482,'acme/bo',1772618400000000,'acme',0,3,0);
INSERT INTO meter_payments VALUES(1768046400599347,'hooli',1772614800000000,'hooli',0,0,250000000);
CREATE TABLE meter_closures (
    user_id TEXT NOT NULL,
    from_at BIGINT NOT NULL,
    to_at BIGINT NOT NULL,
    resume_at TEXT NOT NULL,
    finished BIGINT NOT NULL,
    PRIMARY KEY (user_id, from_at)
);
INSERT INTO meter_closures VALUES('',1767225600000000,1769904000000000,'',1);
INSERT INTO meter_closures VALUES('initech',1769904000000000,1772323200000000,'',1);
CREATE TABLE meter_statements (
    id TEXT PRIMARY KEY,
    user_id TEXT NOT NULL,
    from_at BIGINT NOT NULL,
    to_at BIGINT NOT NULL,
    currency TEXT NOT NULL,
    closed_at BIGINT NOT NULL,
    lines TEXT NOT NULL
);
INSERT INTO meter_statements VALUES('stmt_b9b0633d-a667-44fc-85a5-03829a278c89','acme',1767225600000000,1769904000000000,'USD',1770033600569764,'[{"kind":{"usage":{"metric":"audio","when":{},"units":"6"}},"amount":"3"},{"kind":{"usage":{"metric":"images","when":{},"units":"4"}},"amount":"8"},{"kind":{"usage":{"metric":"llm","when":{},"units":"2000"}},"amount":"2"},{"kind":{"usage":{"metric":"llm","when":{"kind":"output","model":"large"},"units":"400"}},"amount":"6"},{"kind":{"usage":{"metric":"llm","when":{"model":"large"},"units":"1000"}},"amount":"3"},{"kind":{"credit":{"metric":"spend"}},"amount":"-19"}]');
INSERT INTO meter_statements VALUES('stmt_4a8fb0e4-9422-4256-a752-3633b5d33a02','ada',1767225600000000,1769904000000000,'USD',1770033600569764,'[{"kind":{"usage":{"metric":"renders","when":{},"units":"130"}},"amount":"5.2"}]');
INSERT INTO meter_statements VALUES('stmt_fc637f0c-1947-41ee-bd49-05c2f7e58b4a','globex',1767225600000000,1769904000000000,'USD',1770033600569764,'[{"kind":{"usage":{"metric":"images","when":{},"units":"30"}},"amount":"60"},{"kind":{"credit":{"metric":"spend"}},"amount":"-4"}]');
INSERT INTO meter_statements VALUES('stmt_b2985d63-af3f-4a12-ac31-3353b15e8fa1','hooli',1767225600000000,1769904000000000,'USD',1770033600569764,'[{"kind":{"usage":{"metric":"gpu","when":{},"units":"17"}},"amount":"17"},{"kind":{"credit":{"metric":"balance"}},"amount":"-17"}]');
INSERT INTO meter_statements VALUES('stmt_8eca6765-f968-464c-ac52-9c347d35d6a0','initech',1767225600000000,1769904000000000,'JPY',1770033600569764,'[{"kind":{"usage":{"metric":"desks","when":{},"units":"3"}},"amount":"3600"}]');
INSERT INTO meter_statements VALUES('stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc','initech',1767225600000000,1769904000000000,'USD',1770033600569764,'[{"kind":{"usage":{"metric":"mail","when":{},"units":"33"}},"amount":"0.41"},{"kind":{"usage":{"metric":"mail","when":{"kind":"bulk"},"units":"1000"}},"amount":"2"},{"kind":{"usage":{"metric":"scans","when":{},"units":"100"}},"amount":"1000"},{"kind":{"usage":{"metric":"sms","when":{},"units":"101"}},"amount":"5.05"},{"kind":{"usage":{"metric":"storage","when":{},"units":"150"}},"amount":"132"},{"kind":{"usage":{"metric":"storage","when":{"class":"cold"},"units":"25"}},"amount":"3.5"},{"kind":{"charge":{"description":"Set-up","key":"setup"}},"amount":"25"}]');
INSERT INTO meter_statements VALUES('stmt_0720e1ed-9f59-40af-abca-9c22017bf927','stark',1767225600000000,1769904000000000,'USD',1770033600569764,'[{"kind":{"usage":{"metric":"images","when":{},"units":"1"}},"amount":"2"},{"kind":{"usage":{"metric":"llm","when":{},"units":"1000"}},"amount":"1"},{"kind":{"credit":{"metric":"spend"}},"amount":"-3"}]');
INSERT INTO meter_statements VALUES('stmt_085b6310-2b0f-45f5-b1bc-fc2c9de8519b','umbrella',1767225600000000,1769904000000000,'USD',1770033600569764,'[{"kind":{"usage":{"metric":"images","when":{},"units":"6"}},"amount":"9"},{"kind":{"credit":{"metric":"spend"}},"amount":"-4"}]');
INSERT INTO meter_statements VALUES('stmt_640f9660-5c49-4872-947c-34bf0d003227','wayne',1767225600000000,1769904000000000,'USD',1770033600569764,'[{"kind":{"usage":{"metric":"mail","when":{},"units":"10"}},"amount":"0.13"}]');
INSERT INTO meter_statements VALUES('stmt_7093418e-e538-4984-918b-15d244b4bb08','initech',1769904000000000,1772323200000000,'USD',1773144001441079,'[{"kind":{"usage":{"metric":"mail","when":{},"units":"400"}},"amount":"5"},{"kind":{"usage":{"metric":"scans","when":{},"units":"7"}},"amount":"7"},{"kind":{"usage":{"metric":"sms","when":{},"units":"250"}},"amount":"15"},{"kind":{"usage":{"metric":"storage","when":{},"units":"90"}},"amount":"90"},{"kind":{"adjustment":{"metric":"storage","period":{"start":1767225600000000,"end":1769904000000000},"statement_id":"stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc","units":"10"}},"amount":"5"},{"kind":{"adjustment":{"metric":"scans","period":{"start":1767225600000000,"end":1769904000000000},"statement_id":"stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc","units":"0"}},"amount":"-900"},{"kind":{"charge":{"description":"Outage","key":"outage"}},"amount":"-2.5"}]');
CREATE TABLE meter_billed (
    user_id TEXT NOT NULL,
    from_at BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    currency TEXT NOT NULL,
    to_at BIGINT NOT NULL,
    units TEXT NOT NULL,
    amount TEXT NOT NULL,
    statement_id TEXT NOT NULL,
    PRIMARY KEY (user_id, from_at, metric_id, currency)
);
INSERT INTO meter_billed VALUES('acme',1767225600000000,1768046400482415,'USD',1769904000000000,'3400','11','stmt_b9b0633d-a667-44fc-85a5-03829a278c89');
INSERT INTO meter_billed VALUES('acme',1767225600000000,1768046400505440,'USD',1769904000000000,'4','8','stmt_b9b0633d-a667-44fc-85a5-03829a278c89');
INSERT INTO meter_billed VALUES('acme',1767225600000000,1768046400524670,'USD',1769904000000000,'6','3','stmt_b9b0633d-a667-44fc-85a5-03829a278c89');
INSERT INTO meter_billed VALUES('acme',1767225600000000,1768046400573482,'USD',1769904000000000,'19','-19','stmt_b9b0633d-a667-44fc-85a5-03829a278c89');
INSERT INTO meter_billed VALUES('ada',1767225600000000,1768046400784494,'USD',1769904000000000,'130','5.2','stmt_4a8fb0e4-9422-4256-a752-3633b5d33a02');
INSERT INTO meter_billed VALUES('globex',1767225600000000,1768046400505440,'USD',1769904000000000,'30','60','stmt_fc637f0c-1947-41ee-bd49-05c2f7e58b4a');
INSERT INTO meter_billed VALUES('globex',1767225600000000,1768046400573482,'USD',1769904000000000,'4','-4','stmt_fc637f0c-1947-41ee-bd49-05c2f7e58b4a');
INSERT INTO meter_billed VALUES('hooli',1767225600000000,1768046400549623,'USD',1769904000000000,'17','17','stmt_b2985d63-af3f-4a12-ac31-3353b15e8fa1');
INSERT INTO meter_billed VALUES('hooli',1767225600000000,1768046400599347,'USD',1769904000000000,'17','-17','stmt_b2985d63-af3f-4a12-ac31-3353b15e8fa1');
INSERT INTO meter_billed VALUES('initech',1767225600000000,1768046400669560,'USD',1769904000000000,'185','140.5','stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc');
INSERT INTO meter_billed VALUES('initech',1767225600000000,1768046400693716,'USD',1769904000000000,'101','5.05','stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc');
INSERT INTO meter_billed VALUES('initech',1767225600000000,1768046400716897,'USD',1769904000000000,'1033','2.41','stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc');
INSERT INTO meter_billed VALUES('initech',1767225600000000,1768046400741946,'USD',1769904000000000,'100','100','stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc');
INSERT INTO meter_billed VALUES('initech',1767225600000000,1768046400757561,'JPY',1769904000000000,'3','3600','stmt_8eca6765-f968-464c-ac52-9c347d35d6a0');
INSERT INTO meter_billed VALUES('stark',1767225600000000,1768046400482415,'USD',1769904000000000,'1000','1','stmt_0720e1ed-9f59-40af-abca-9c22017bf927');
INSERT INTO meter_billed VALUES('stark',1767225600000000,1768046400505440,'USD',1769904000000000,'1','2','stmt_0720e1ed-9f59-40af-abca-9c22017bf927');
INSERT INTO meter_billed VALUES('stark',1767225600000000,1768046400573482,'USD',1769904000000000,'3','-3','stmt_0720e1ed-9f59-40af-abca-9c22017bf927');
INSERT INTO meter_billed VALUES('umbrella',1767225600000000,1768046400505440,'USD',1769904000000000,'2','3','stmt_085b6310-2b0f-45f5-b1bc-fc2c9de8519b');
INSERT INTO meter_billed VALUES('umbrella',1767225600000000,1768046400573482,'USD',1769904000000000,'3','-3','stmt_085b6310-2b0f-45f5-b1bc-fc2c9de8519b');
INSERT INTO meter_billed VALUES('wayne',1767225600000000,1768046400716897,'USD',1769904000000000,'10','0.13','stmt_640f9660-5c49-4872-947c-34bf0d003227');
INSERT INTO meter_billed VALUES('initech',1769904000000000,1768046400669560,'USD',1772323200000000,'90','90','stmt_7093418e-e538-4984-918b-15d244b4bb08');
INSERT INTO meter_billed VALUES('initech',1769904000000000,1768046400693716,'USD',1772323200000000,'250','15','stmt_7093418e-e538-4984-918b-15d244b4bb08');
INSERT INTO meter_billed VALUES('initech',1769904000000000,1768046400716897,'USD',1772323200000000,'400','5','stmt_7093418e-e538-4984-918b-15d244b4bb08');
INSERT INTO meter_billed VALUES('initech',1769904000000000,1768046400741946,'USD',1772323200000000,'7','7','stmt_7093418e-e538-4984-918b-15d244b4bb08');
CREATE TABLE meter_charges (
    user_id TEXT NOT NULL,
    key TEXT NOT NULL,
    amount TEXT NOT NULL,
    currency TEXT NOT NULL,
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    statement_id TEXT NOT NULL,
    PRIMARY KEY (user_id, key)
);
INSERT INTO meter_charges VALUES('initech','setup','25','USD','Set-up',1768046401554934,'stmt_60c91048-4dbe-4b99-98b2-3d13cd80cecc');
INSERT INTO meter_charges VALUES('initech','outage','-2.5','USD','Outage',1772452800323760,'stmt_7093418e-e538-4984-918b-15d244b4bb08');
INSERT INTO meter_charges VALUES('initech','support','40','USD','Support',1773144001593006,'');
INSERT INTO meter_charges VALUES('acme','goodwill','-1.25','EUR','Goodwill',1773144001607936,'');
CREATE TABLE meter_erasures (
    user_id TEXT PRIMARY KEY,
    pending TEXT NOT NULL
);
CREATE TABLE meter_billing (
    erasures BIGINT NOT NULL
);
INSERT INTO meter_billing VALUES(2);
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
INSERT INTO meter_days VALUES(1768046400482415,'acme',1767657600000000,'','0.001 USD',1,0,2000,0);
INSERT INTO meter_days VALUES(1768046400482415,'acme/lab/ada',1767571200000000,'kindoutputmodellarge','0.015 USD',1,0,400,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme',1767657600000000,'metricllm','',1,0,2,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme/lab/ada',1767571200000000,'metricllm','',1,0,6,0);
INSERT INTO meter_days VALUES(1768046400482415,'acme/bo',1767657600000000,'modellarge','0.003 USD',1,0,1000,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme/bo',1767657600000000,'metricllm','',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400549623,'hooli/gavin',1767830400000000,'','1 USD',1,0,12,0);
INSERT INTO meter_days VALUES(1768046400599347,'hooli/gavin',1767830400000000,'metricgpu','',1,0,12,0);
INSERT INTO meter_days VALUES(1768046400505440,'globex',1767916800000000,'','2 USD',1,0,30,0);
INSERT INTO meter_days VALUES(1768046400573482,'globex',1767916800000000,'metricimages','',1,0,60,0);
INSERT INTO meter_days VALUES(1768046400784494,'ada',1767916800000000,'','0.04 USD',1,0,130,0);
INSERT INTO meter_days VALUES(1768046400669560,'initech',1767484800000000,'','1 USD',1,0,150,0);
INSERT INTO meter_days VALUES(1768046400669560,'initech',1767484800000000,'classcold','0.2 USD',1,0,25,0);
INSERT INTO meter_days VALUES(1768046400741946,'initech',1767571200000000,'','10 USD',1,0,100,0);
INSERT INTO meter_days VALUES(1768046400900446,'initech',1767571200000000,'metricscans','',1,0,1000,0);
INSERT INTO meter_days VALUES(1768046400757561,'initech',1767571200000000,'','1200 JPY',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400693716,'initech',1767744000000000,'','0.05 USD',1,0,101,0);
INSERT INTO meter_days VALUES(1768046400808109,'initech',1767744000000000,'metricsms','',1,0,5,50000000);
INSERT INTO meter_days VALUES(1768046400845686,'initech',1767744000000000,'metricsms','',1,0,5,50000000);
INSERT INTO meter_days VALUES(1768046400873383,'initech',1767744000000000,'metricsms','',1,0,101,0);
INSERT INTO meter_days VALUES(1768046400573482,'stark/tony',1768003200000000,'metricimages','',1,0,2,0);
INSERT INTO meter_days VALUES(1768046400573482,'stark/tony',1768003200000000,'metricllm','',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400482415,'stark/tony',1768003200000000,'','0.001 USD',1,0,1000,0);
INSERT INTO meter_days VALUES(1768046400505440,'stark/tony',1768003200000000,'','2 USD',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400505440,'acme/bo',1769558400000000,'','2 USD',1,0,4,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme/bo',1769558400000000,'metricimages','',1,0,8,0);
INSERT INTO meter_days VALUES(1768046400524670,'acme/lab/ada',1769644800000000,'','0.5 USD',1,0,6,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme/lab/ada',1769644800000000,'metricaudio','',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400549623,'hooli/richard',1769731200000000,'','1 USD',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400599347,'hooli/richard',1769731200000000,'metricgpu','',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400505440,'umbrella/alice',1768435200000000,'','2 USD',1,0,2,0);
INSERT INTO meter_days VALUES(1768046400573482,'umbrella/alice',1768435200000000,'metricimages','',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400716897,'initech',1768867200000000,'kindbulk','0.0125 USD',1,0,1000,0);
INSERT INTO meter_days VALUES(1768046400716897,'initech',1768953600000000,'','0.0125 USD',1,0,33,0);
INSERT INTO meter_days VALUES(1768046400808109,'initech',1768867200000000,'metricmail','',1,0,2,0);
INSERT INTO meter_days VALUES(1768046400808109,'initech',1768953600000000,'metricmail','',1,0,0,412500000);
INSERT INTO meter_days VALUES(1768046400845686,'initech',1768867200000000,'metricmail','',1,0,2,0);
INSERT INTO meter_days VALUES(1768046400845686,'initech',1768953600000000,'metricmail','',1,0,0,412500000);
INSERT INTO meter_days VALUES(1768046400873383,'initech',1768867200000000,'metricmail','',1,0,1000,0);
INSERT INTO meter_days VALUES(1768046400873383,'initech',1768953600000000,'metricmail','',1,0,33,0);
INSERT INTO meter_days VALUES(1768046400716897,'wayne',1768953600000000,'','0.0125 USD',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400808109,'wayne',1768953600000000,'metricmail','',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400845686,'wayne',1768953600000000,'metricmail','',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400873383,'wayne',1768953600000000,'metricmail','',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400524670,'acme/bo',1769990400000000,'','0.5 USD',1,0,10,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme/bo',1769990400000000,'metricaudio','',1,0,5,0);
INSERT INTO meter_days VALUES(1768046400482415,'acme/lab/ada',1769904000000000,'kindoutputmodellarge','0.015 USD',1,0,200,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme/lab/ada',1769904000000000,'metricllm','',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400669560,'initech',1769817600000000,'','1 USD',1,0,10,0);
INSERT INTO meter_days VALUES(1770033600490305,'initech',1769817600000000,'metricstorage','',1,0,10,0);
INSERT INTO meter_days VALUES(1768046400524670,'acme/bo',1770681600000000,'','0.5 USD',1,0,8,0);
INSERT INTO meter_days VALUES(1768046400549623,'hooli/gavin',1770854400000000,'','1 USD',1,0,20,0);
INSERT INTO meter_days VALUES(1768046400599347,'hooli/gavin',1770854400000000,'metricgpu','',1,0,20,0);
INSERT INTO meter_days VALUES(1768046400784494,'ada',1770595200000000,'','0.04 USD',1,0,110,0);
INSERT INTO meter_days VALUES(1768046400505440,'umbrella/alice',1770768000000000,'','2 USD',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400573482,'umbrella/alice',1770768000000000,'metricimages','',1,0,1,500000000);
INSERT INTO meter_days VALUES(1768046400669560,'initech',1770163200000000,'','1 USD',1,0,90,0);
INSERT INTO meter_days VALUES(1770033600490305,'initech',1770163200000000,'metricstorage','',1,0,90,0);
INSERT INTO meter_days VALUES(1768046400693716,'initech',1770422400000000,'','0.06 USD',1,0,200,0);
INSERT INTO meter_days VALUES(1768046400693716,'initech',1770508800000000,'','0.06 USD',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400808109,'initech',1770422400000000,'metricsms','',1,0,12,0);
INSERT INTO meter_days VALUES(1768046400808109,'initech',1770508800000000,'metricsms','',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400808109,'initech',1771545600000000,'metricmail','',1,0,5,0);
INSERT INTO meter_days VALUES(1768046400845686,'initech',1770422400000000,'metricsms','',1,0,12,0);
INSERT INTO meter_days VALUES(1768046400845686,'initech',1770508800000000,'metricsms','',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400845686,'initech',1771545600000000,'metricmail','',1,0,5,0);
INSERT INTO meter_days VALUES(1768046400873383,'initech',1770422400000000,'metricsms','',1,0,200,0);
INSERT INTO meter_days VALUES(1768046400873383,'initech',1770508800000000,'metricsms','',0,0,0,0);
INSERT INTO meter_days VALUES(1768046400873383,'initech',1771545600000000,'metricmail','',1,0,400,0);
INSERT INTO meter_days VALUES(1768046400716897,'initech',1771545600000000,'','0.0125 USD',1,0,400,0);
INSERT INTO meter_days VALUES(1770033600458339,'initech',1771545600000000,'metricmail','',1,0,5,0);
INSERT INTO meter_days VALUES(1768046400741946,'initech',1770249600000000,'','1 USD',1,0,7,0);
INSERT INTO meter_days VALUES(1768046400900446,'initech',1770249600000000,'metricscans','',1,0,7,0);
INSERT INTO meter_days VALUES(1773144000612431,'alice',1771545600000000,'','0.000002000000000001 EUR',1,0,40,0);
INSERT INTO meter_days VALUES(1773144000612431,'alice',1772409600000000,'modellargeregionZürich','0.000002000000000001 EUR',2,0,900,1);
INSERT INTO meter_days VALUES(1773144000612431,'alice',1772409600000000,'modelsmall','0.000002000000000001 EUR',0,0,0,0);
INSERT INTO meter_days VALUES(1773144000612431,'bob',1772668800000000,'modelsmall','0.000002000000000001 EUR',1,0,400,0);
INSERT INTO meter_days VALUES(1773144000612431,'zoe',1772496000000000,'','0.000002000000000001 EUR',1,0,260,0);
INSERT INTO meter_days VALUES(1773144000669829,'alice',1772409600000000,'','0.01 USD',1,0,25,250000000);
INSERT INTO meter_days VALUES(1773144000716399,'alice',1772409600000000,'','',1,0,1,0);
INSERT INTO meter_days VALUES(1773144000716399,'alice',1772496000000000,'','',1,0,1,0);
INSERT INTO meter_days VALUES(1773144000742722,'alice',1772409600000000,'','',1,999999,999999999,999999999);
INSERT INTO meter_days VALUES(1773144000832771,'left-behind',1773100800000000,'','',1,0,1,0);
INSERT INTO meter_days VALUES(1773144000768657,'alice',1772409600000000,'','',2,0,19,500000000);
INSERT INTO meter_days VALUES(1773144000787791,'alice',1772409600000000,'','',2,0,11,0);
INSERT INTO meter_days VALUES(1773144000808938,'alice',1772409600000000,'visitorv1','',1,0,1,0);
INSERT INTO meter_days VALUES(1773144000808938,'alice',1772496000000000,'visitorv1','',1,0,1,0);
INSERT INTO meter_days VALUES(1773144000808938,'alice',1772496000000000,'visitorv2','',1,0,1,0);
INSERT INTO meter_days VALUES(1773144000612431,'bob',1773100800000000,'modellarge','0.000003 EUR',1,0,20,0);
INSERT INTO meter_days VALUES(1773144000669829,'alice',1773100800000000,'','0.01 USD',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400669560,'initech',1772150400000000,'','1 USD',1,0,20,0);
INSERT INTO meter_days VALUES(1770033600490305,'initech',1772150400000000,'metricstorage','',1,0,20,0);
INSERT INTO meter_days VALUES(1768046400716897,'initech',1769731200000000,'','0.0125 USD',1,0,80,0);
INSERT INTO meter_days VALUES(1768046400808109,'initech',1769731200000000,'metricmail','',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400845686,'initech',1769731200000000,'metricmail','',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400873383,'initech',1769731200000000,'metricmail','',1,0,80,0);
INSERT INTO meter_days VALUES(1770033600458339,'initech',1769731200000000,'metricmail','',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400549623,'hooli/gavin',1769817600000000,'','1 USD',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400599347,'hooli/gavin',1769817600000000,'metricgpu','',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400505440,'acme/bo',1769731200000000,'','2 USD',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme/bo',1769731200000000,'metricimages','',1,0,2,0);
INSERT INTO meter_days VALUES(1768046400693716,'newcomer',1768435200000000,'','0.05 USD',1,0,20,0);
INSERT INTO meter_days VALUES(1768046400808109,'newcomer',1768435200000000,'metricsms','',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400845686,'newcomer',1768435200000000,'metricsms','',1,0,1,0);
INSERT INTO meter_days VALUES(1768046400873383,'newcomer',1768435200000000,'metricsms','',1,0,20,0);
INSERT INTO meter_days VALUES(1768046400669560,'initech',1772496000000000,'','1 USD',1,0,120,0);
INSERT INTO meter_days VALUES(1770033600490305,'initech',1772496000000000,'metricstorage','',1,0,120,0);
INSERT INTO meter_days VALUES(1768046400482415,'acme/bo',1772582400000000,'','0.001 USD',1,0,3000,0);
INSERT INTO meter_days VALUES(1768046400573482,'acme/bo',1772582400000000,'metricllm','',1,0,3,0);
INSERT INTO meter_days VALUES(1768046400549623,'hooli',1772582400000000,'','1 USD',1,0,0,250000000);
INSERT INTO meter_days VALUES(1768046400599347,'hooli',1772582400000000,'metricgpu','',1,0,0,250000000);
CREATE TABLE meter_days_unfilled (
    metric_id BIGINT PRIMARY KEY,
    user_id TEXT NOT NULL,
    bucket BIGINT NOT NULL
);
CREATE INDEX auth_keys_by_maker ON auth_keys (created_by);
CREATE INDEX auth_keys_by_parent ON auth_keys (parent_id);
CREATE INDEX auth_keys_by_change ON auth_keys (changed_at);
CREATE INDEX throttle_overrides_by_time ON throttle_overrides (space, changed_at);
CREATE INDEX platform_limiter_users_by_tier ON platform_limiter_users (tier);
CREATE INDEX meter_rollups_by_time ON meter_rollups (metric_id, bucket);
CREATE UNIQUE INDEX meter_reservations_by_key ON meter_reservations (metric_id, user_id, key) WHERE key <> '';
CREATE INDEX meter_reservations_open ON meter_reservations (expires_at) WHERE status = 1;
CREATE INDEX meter_alarms_by_time ON meter_alarms (metric_id, triggered_at);
CREATE INDEX meter_outbox_by_time ON meter_outbox (due_at);
CREATE INDEX meter_statements_by_user ON meter_statements (user_id, closed_at);
CREATE INDEX meter_statements_by_time ON meter_statements (closed_at);
CREATE INDEX meter_days_by_time ON meter_days (metric_id, bucket);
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
CREATE INDEX meter_events_by_time ON meter_events (metric_id, at) WHERE at >= 0;
CREATE INDEX meter_ranked_events_by_time ON meter_events (metric_id, user_id, at) WHERE rank <> '';
CREATE INDEX meter_reservations_by_user_and_time ON meter_reservations (metric_id, user_id, created_at) WHERE created_at >= 0;
COMMIT;
