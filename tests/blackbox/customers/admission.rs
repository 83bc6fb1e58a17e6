//! One call to admit a request, and one to settle it.

use super::*;
use crate::throttle::{FOR_EVER, limits};

/// A customer on `pro`, with $70 of room, and a plan of 1,000 tokens and one slot.
struct Api {
    shop: Shop,
    plan: String,
    secret: Value,
}

fn apis() -> [Api; 2] {
    shops().map(Api::new)
}

impl Api {
    fn new(shop: Shop) -> Self {
        let features = json!({"features": {"large": true, "sso": false, "seats": 0.0, "region": ""}});
        shop.call("PATCH", &format!("packages/{}", shop.pro), features).data();
        shop.subscribe(&shop.pro, json!({})).data();
        let slots = merged(limits(1, 600), json!({"name": "slots", "algorithm": "concurrency"}));
        let plan = shop.backend.plan(1000, FOR_EVER, json!({"extra_limits": [slots]}));
        let key = json!({"name": "a", "sub": format!("{}/ada", shop.acme), "access": "none"});
        Self { secret: shop.admin.keys("create", key).data()["secret"].clone(), plan, shop }
    }

    fn tokens(&self, units: u32) -> Value {
        json!([{"metric": self.shop.tokens, "units": units}])
    }

    fn admit_as(&self, caller: &User, fields: Value) -> Answer {
        let usual = json!({
            "key": self.secret, "feature": "large", "plan": self.plan, "cost": 100,
            "metric": self.shop.spend, "events": self.tokens(10),
        });
        caller.rest("POST", "/api/v1/admit", merged(usual, fields))
    }

    fn admit(&self, fields: Value) -> Answer {
        self.admit_as(&self.shop.backend, fields)
    }

    fn admit_once(&self, key: &str, fields: Value) -> Answer {
        self.admit_as(&self.shop.backend.with_header("idempotency-key", key), fields)
    }

    fn settle(&self, admitted: &Value, fields: Value) -> Answer {
        self.shop.backend.rest("POST", "/api/v1/settle", merged(json!({"ticket": admitted["ticket"]}), fields))
    }

    #[track_caller]
    fn has_left(&self, tokens: u32, slots: u32, dollars: u32) {
        let peeked = self.shop.backend.throttle("peek", &self.plan, json!({"subject": self.shop.acme}));
        peeked.has(json!({"limits": [{"remaining": tokens}, {"remaining": slots}]}));
        self.shop.check(&self.shop.spend).has(json!({"remaining": dollars}));
    }
}

/// With no check.
fn hold_only() -> Value {
    json!({"plan": null, "cost": null})
}

/// With no hold.
fn check_only() -> Value {
    json!({"metric": null, "events": []})
}

#[test]
fn a_request_takes_its_worst_case_and_keeps_what_it_used() {
    for api in apis() {
        let wanted = json!({
            "allowed": true, "reason": null, "user_id": format!("{}/ada", api.shop.acme), "degraded": false,
            "headers": {"ratelimit-limit": "1"}, "decision": {"cost": 100}, "reservation": {"reserved_units": 10},
        });
        let admitted = api.admit(json!({})).has(wanted);
        api.has_left(900, 0, 60);
        let used = json!({"events": api.tokens(4), "cost_used": 40});
        api.settle(&admitted, used.clone()).has(json!({"committed_units": 4, "cost_refunded": 60, "degraded": false}));
        let again = api.settle(&admitted, used);
        assert_eq!(again.header("idempotent-replayed"), Some("true"));
        again.has(json!({"committed_units": 4, "cost_refunded": 0}));
        api.has_left(960, 1, 66);

        api.settle(&api.admit(json!({})).data(), json!({})).has(json!({"committed_units": 0, "cost_refunded": 0}));
        api.has_left(860, 1, 66);
        let beyond = json!({"events": api.tokens(80), "cost_used": 500});
        api.settle(&api.admit(json!({})).data(), beyond).has(json!({"committed_units": 80, "cost_refunded": 0}));
        api.has_left(760, 1, 0);
    }
}

#[test]
fn a_refusal_gives_the_first_reason_and_leaves_nothing_taken() {
    for api in apis() {
        let (too_costly, too_dear) = (json!({"cost": 1001}), json!({"events": api.tokens(71)}));
        let both = merged(too_costly.clone(), too_dear.clone());
        let refused = |fields: &Value, more: Value, reason: &str| {
            let answer = api.admit_once("request", merged(fields.clone(), more));
            let answer = answer.has(json!({"allowed": false, "reason": reason, "ticket": null}));
            api.shop.customer("PATCH", "", json!({"suspended": false})).data();
            api.has_left(1000, 1, 70);
            answer
        };
        for key in ["", "snug_ck_0", "nonsense", &api.shop.admin.key(json!({})).holder.token] {
            refused(&both, json!({"key": key}), "bad_key");
        }
        for fields in [&both, &json!({}), &check_only()] {
            api.shop.customer("PATCH", "", json!({"suspended": true})).data();
            refused(fields, json!({"feature": "sso"}), "suspended");
            for feature in ["sso", "seats", "other"] {
                refused(fields, json!({"feature": feature}), "feature");
            }
        }
        assert_holds(&refused(&both, json!({}), "rate"), &json!({"retry_after_seconds": null, "blocked_by": null}));
        let budget = refused(&too_dear, json!({}), "budget");
        assert_holds(&budget, &json!({"blocked_by": {"metric": api.shop.spend, "user_id": api.shop.acme}}));
        assert!(budget["retry_after_seconds"].as_i64() > Some(27 * 86_400), "{budget}");

        api.admit_once("request", json!({"feature": "region"})).has(json!({"allowed": true}));
        api.has_left(900, 0, 60);
        api.admit(json!({})).has(json!({"reason": "rate", "retry_after_seconds": 1, "headers": {"retry-after": "1"}}));
        api.has_left(900, 0, 60);
    }
}

#[test]
fn calls_with_one_key_share_a_ticket_until_it_is_settled() {
    for api in apis() {
        let answers = in_parallel(8, |_| api.admit_once("request", json!({})).has(json!({"allowed": true})));
        assert!(answers.iter().all(|answer| answer["ticket"] == answers[0]["ticket"]), "{answers:?}");
        api.admit_once("request", json!({"ttl_seconds": 0})).fails(400, "invalid_value", "ttl_seconds");
        api.has_left(900, 0, 60);
        let other = json!({"key": null, "user_id": format!("{}/bo", api.shop.acme)});
        api.admit_once("request", other).has(json!({"reason": "rate"}));
        api.settle(&answers[0], json!({"events": api.tokens(1)})).data();
        api.admit_once("request", json!({})).fails(409, "already_exists", "settled");
        api.has_left(900, 1, 69);

        let answers = [(); 2].map(|()| api.admit_once("unheld", check_only()).has(json!({"allowed": true})));
        assert_eq!(answers[0]["ticket"], answers[1]["ticket"]);
        api.has_left(800, 0, 69);
    }
}

#[test]
fn a_hold_remembers_its_check_for_longer_than_throttle_and_is_settled_after_it_expires() {
    let mut deployment = on_postgres();
    let server = deployment.serve(&[], &[("THROTTLE_IDEMPOTENCY_TTL_SECONDS", "1")]);
    let api = Api::new(Shop::open(&User::new(&server)));
    let wide = api.shop.backend.plan(1000, FOR_EVER, json!({}));
    let asks = [("narrow", json!({"ttl_seconds": 300})), ("wide", json!({"plan": wide}))];
    let first = asks.clone().map(|(key, fields)| api.admit_once(key, fields).data());
    for ((key, fields), first) in asks.iter().zip(&first) {
        let repeat = || api.admit_once(key, fields.clone()).has(json!({"allowed": true, "ticket": first["ticket"]}));
        until(10, "Throttle forgets the key", || repeat()["decision"].is_null());
    }
    api.has_left(900, 0, 50);
    api.shop.backend.throttle("peek", &wide, json!({"subject": api.shop.acme})).has(json!({"remaining": 900}));

    deployment.postgres.as_mut().unwrap().set_clock_ahead(400);
    until(30, "the hold expires", || api.admit_once("narrow", json!({})).status == 409);
    api.settle(&first[0], json!({"events": api.tokens(7)})).has(json!({"committed_units": 7}));
    api.has_left(900, 1, 53);
}

#[test]
fn units_are_one_event_with_the_dimensions_that_were_admitted() {
    for api in apis() {
        let metric = api.shop.admin.metric(json!({"dimensions": ["model"]}));
        let ask = json!({"user_id": api.shop.acme, "metric": metric, "units": 9, "dimensions": {"model": "large"}});
        let admitted = api.shop.backend.rest("POST", "/api/v1/admit", ask).has(json!({"allowed": true, "headers": {}}));
        api.settle(&admitted, json!({"actual_units": "2.5"})).has(json!({"committed_units": 2.5}));
        let events = api.shop.backend.meter("events", &metric, json!({"user_id": api.shop.acme}));
        events.has(json!({"events": [{"units": 2.5, "dimensions": {"model": "large"}}]}));
    }
}

#[test]
fn a_wrong_call_gets_a_clear_error_and_takes_nothing() {
    for api in apis() {
        let flat = api.shop.admin.metric(json!({}));
        for (fields, status, code, naming) in [
            (json!({"user_id": "acme"}), 400, "invalid_value", "not both"),
            (json!({"key": null}), 400, "invalid_value", "key or user_id"),
            (json!({"plan": null}), 400, "invalid_value", "need a plan"),
            (json!({"metric": null}), 400, "invalid_value", "need a metric"),
            (json!({"events": [], "units": 1}), 400, "invalid_value", "is a budget"),
            (json!({"metric": flat, "events": [], "units": 1}), 400, "invalid_value", "not nested"),
            (json!({"events": [{"metric": flat, "units": 1}]}), 400, "invalid_value", "events[0]"),
            (json!({"ttl_seconds": 0}), 400, "invalid_value", "ttl_seconds"),
            (json!({"cost": 1.5}), 400, "invalid_cost", "cost"),
            (json!({"subject": "a {user}"}), 400, "invalid_subject", "whitespace"),
            (json!({"plan": "other"}), 404, "plan_not_found", "other"),
            (json!({"metric": "other"}), 404, "metric_not_found", "other"),
            (json!({"evnets": []}), 400, "invalid_value", "evnets"),
        ] {
            api.admit(fields).fails(status, code, naming);
        }
        let by_id = json!({"key": null, "user_id": api.shop.acme});
        let reader = api.shop.backend.with_scope("admin").key(json!({"access": "read", "scopes": ["meter:delegate"]}));
        for (caller, naming) in [
            (api.shop.backend.with_scope(""), "meter:delegate"),
            (api.shop.backend.other(""), "meter:delegate"),
            (reader.holder, "use access"),
        ] {
            api.admit_as(&caller, by_id.clone()).fails(403, "forbidden", naming);
            api.admit_as(&caller, merged(by_id.clone(), check_only())).fails(403, "forbidden", naming);
        }
        api.has_left(1000, 1, 70);

        let admitted = api.admit(json!({})).data();
        api.settle(&admitted, json!({"actual_units": 1})).fails(400, "invalid_value", "is a budget");
        api.settle(&admitted, json!({"cost_used": -1})).fails(400, "invalid_cost", "cost_used");
        api.settle(&json!({"ticket": "tkt_!"}), json!({})).fails(400, "invalid_value", "ticket");
        let ticket = json!({"ticket": admitted["ticket"]});
        api.shop.backend.with_scope("").rest("POST", "/api/v1/settle", ticket).fails(
            403,
            "forbidden",
            "meter:delegate",
        );
        api.has_left(900, 0, 60);
        api.settle(&admitted, json!({})).data();
        let unheld = api.admit(check_only()).data();
        api.settle(&unheld, json!({"events": api.tokens(1)})).fails(400, "invalid_value", "no hold");
    }
}

#[test]
fn any_id_makes_a_subject_that_still_follows_its_package() {
    for shop in shops() {
        let tiers = json!({"customer_prefix": "org:", "tiers": {"pro": {"limits": limits(600, FOR_EVER)}}});
        let (plan, customer) = (shop.backend.plan(20, FOR_EVER, tiers), format!("{} {{user}}*é%41", shop.acme));
        let path = format!("customers/{}%20%7Buser%7D*%C3%A9%2541/subscription", shop.acme);
        shop.call("PUT", &path, json!({"package": shop.pro})).has(json!({"id": customer}));
        let ask = json!({"user_id": format!("{customer}/a"), "plan": plan, "subject": "org:{customer}/{user}"});
        let escaped = format!("{}%20{{user}}%2Aé%2541", shop.acme);
        let subject = json!({"subject": format!("org:{escaped}/{escaped}/a")});
        until(10, "the plan follows", || shop.backend.throttle("peek", &plan, subject.clone()).data()["limit"] == 600);
        shop.backend.rest("POST", "/api/v1/admit", ask).has(merged(subject, json!({"decision": {"limit": 600}})));
    }
}

#[test]
fn a_request_goes_on_without_throttle_but_not_without_the_meter() {
    let deployment = with_redis(RedisServers::single());
    let [mut throttle, limiter, mut meter] =
        ["throttle", "platform-limiter", "meter"].map(|it| deployment.serve(&[it], &[]));
    let urls = [&throttle, &limiter, &meter].map(Server::grpc_url);
    let names = ["SNUG_THROTTLE_URL", "SNUG_PLATFORM_LIMITER_URL", "SNUG_METER_URL"];
    let gateway =
        deployment.serve(&["gateway"], &Vec::from_iter(names.into_iter().zip(urls.iter().map(String::as_str))));
    let api = Api::new(Shop::open(&User::new(&gateway)));
    let admitted = api.admit(json!({})).has(json!({"allowed": true, "degraded": false}));

    meter.process.stop("KILL");
    let used = json!({"events": api.tokens(4)});
    api.settle(&admitted, used.clone()).fails(503, "unavailable", "");
    api.admit_once("request", json!({})).fails(503, "unavailable", "");
    meter.start_again();
    until(30, "the meter is back", || api.settle(&admitted, used.clone()).is_ok());
    api.has_left(900, 1, 66);

    let admitted = api.admit_once("request", json!({})).has(json!({"allowed": true, "degraded": false}));
    throttle.process.stop("KILL");
    api.settle(&admitted, used.clone()).has(json!({"committed_units": 4, "degraded": true}));
    let unchecked = api.admit(json!({})).has(json!({"allowed": true, "degraded": true, "headers": {}}));
    api.settle(&unchecked, used).has(json!({"committed_units": 4, "degraded": false}));
    api.admit(json!({"events": api.tokens(59)})).has(json!({"reason": "budget", "degraded": true}));
    api.admit(hold_only()).has(json!({"allowed": true, "degraded": false}));
}

#[test]
fn the_command_line_admits_and_settles() {
    let api = Api::new(Shop::open(&EMBEDDED.user()));
    let (Shop { backend, tokens, spend, .. }, secret) = (&api.shop, api.secret.as_str().unwrap());
    let cli = |line: String| EMBEDDED.cli(backend, &line);
    cli(format!("key verify --secret {secret}")).prints(json!({"valid": true, "name": "a"}));
    let admit = format!("admit --key {secret} --plan {} --cost 100 --metric {spend} --event '{tokens} 10'", api.plan);
    let ticket = cli(admit).prints(json!({"allowed": true}))["ticket"].clone();
    cli(format!("settle --ticket {ticket} --cost-used 40 --event '{tokens} 4'")).prints(json!({"committed_units": 4}));
    api.has_left(960, 1, 66);
    cli(format!("admit --user {} --feature sso", api.shop.acme)).prints(json!({"reason": "feature"}));
}
