//! Customers, and the calls that change what they are on.

use super::*;

#[test]
fn a_change_that_is_refused_or_only_tried_changes_nothing() {
    for shop in shops() {
        let (pro, euro) = (&shop.pro, shop.package(json!({"currency": "EUR", "fee": 18})));
        shop.subscribe("platinum", json!({})).fails(404, "package_not_found", "platinum");
        shop.subscribe(pro, json!({"dry_run": true}))
            .has(json!({"statements": [{"id": null, "number": null, "total": 20}]}));
        shop.customer("DELETE", "/subscription", json!({})).fails(404, "not_found", "no customer");
        shop.customer("GET", "", json!({})).fails(404, "not_found", "no customer");
        shop.subscribe(pro, json!({})).has(json!({"statements": [{"number": 1, "payment": {"status": "open"}}]}));
        let before = shop.customer("GET", "", json!({})).data();
        for (package, fields, naming) in [
            (pro, json!({"seats": 0}), "seats"),
            (pro, json!({"seats": 1_000_001}), "seats"),
            (pro, json!({"when": "soon"}), "now or term_end"),
            (pro, json!({"billing_anchor": "2020-01-01T00:00:00Z"}), "term_end"),
            (&euro, json!({"when": "now"}), "from USD to EUR"),
        ] {
            shop.subscribe(package, fields).fails(400, "invalid_value", naming);
        }
        shop.customer("PUT", "%2Fada/subscription", json!({"package": pro})).fails(400, "invalid_value", "has no /");
        shop.customer("DELETE", "/subscription", json!({"when": "now", "dry_run": true}))
            .has(json!({"subscription": null}));
        assert_eq!(shop.customer("GET", "", json!({})).data(), before);
        shop.backend.meter("statements", "", json!({"user_id": shop.acme})).has(json!({"total": 1}));
    }
}

#[test]
fn a_suspended_customer_is_refused_but_what_it_has_used_is_kept() {
    for shop in shops() {
        let (plain, ada) = (shop.admin.metric(json!({})), format!("{}/ada", shop.acme));
        let reserve = || shop.backend.meter("reserve", &shop.tokens, json!({"user_id": ada, "units": 5}));
        shop.subscribe(&shop.pro, json!({})).data();
        let held = reserve().data();
        shop.customer("PATCH", "", json!({"suspended": true})).has(json!({"suspended": true}));
        shop.check(&shop.spend).has(json!({"allowed": false, "reason": "suspended", "remaining": 0}));
        reserve().fails(429, "quota_exceeded", "suspended");
        let events = json!({"events": [{"metric": plain, "user_id": shop.acme, "units": 1, "idempotency_key": "a"}]});
        shop.backend
            .meter("ingest", "", events)
            .has(json!({"results": [{"status": "rejected_quota", "reason": "suspended"}]}));
        // Under a metric that is not nested, this id is no part of the customer.
        assert_eq!(shop.backend.ingest(&plain, json!([{"user_id": ada, "units": 1}])), "accepted");
        assert_eq!(shop.use_tokens(&[json!({"units": 2, "allow_overage": true})]), "accepted");
        let commit = json!({"reservation_id": held["reservation_id"], "actual_units": 4, "record_usage": true});
        shop.backend.meter("commit", &shop.tokens, commit).has(json!({"committed_units": 4}));
        shop.customer("PATCH", "", json!({"suspended": false})).data();
        shop.check(&shop.spend).has(json!({"allowed": true, "reason": null, "remaining": 64}));
    }
}

#[test]
fn a_package_gives_its_tier_to_the_root_and_its_members_unless_they_have_their_own() {
    for shop in shops() {
        let tiers = json!({"pro": {"hard_limit": 100, "member": {"hard_limit": 7}}, "small": {"hard_limit": 30}});
        let quota = json!({"window": "billing_cycle", "hard_limit": 10, "member": {"hard_limit": 2}, "tiers": tiers});
        let calls = shop.admin.metric(json!({"nested": true, "quota": quota}));
        let rooms = || {
            let room = |user| shop.backend.meter("check", &calls, json!({"user_id": user})).data()["remaining"].clone();
            [shop.acme.clone(), format!("{}/ada", shop.acme)]
                .map(|user| decimal(&room(user)).normalized().to_plain_string())
        };
        assert_eq!(rooms(), ["10", "2"]);
        let package = shop.package(json!({"tier": "pro", "credits": [{"metric": calls, "units": 5}]}));
        shop.subscribe(&package, json!({})).data();
        assert_eq!(rooms(), ["105", "7"]);
        // It meets the limit that held before the subscription.
        let earlier = json!([{"user_id": shop.acme, "units": 11, "timestamp": ago(30)}]);
        assert_eq!(shop.backend.ingest(&calls, earlier), "rejected_quota");
        shop.backend.meter(&format!("set {}", shop.acme), &calls, json!({"tier": "small"})).data();
        assert_eq!(rooms(), ["35", "2"]);
    }
}

#[test]
fn a_new_tier_changes_nothing_that_grants_have_paid() {
    for shop in shops() {
        let calls = shop.admin.metric(json!({"quota": {"hard_limit": 10, "tiers": {"pro": {"hard_limit": 1000}}}}));
        let about = |verb, fields| shop.backend.meter(verb, &calls, merged(json!({"user_id": shop.acme}), fields));
        let add = |units: u32| {
            assert_eq!(shop.backend.ingest(&calls, json!([{"user_id": shop.acme, "units": units}])), "accepted")
        };
        about("grants", json!({"units": 500, "idempotency_key": "gift"})).data();
        add(40);
        shop.subscribe(&shop.pro, json!({})).data();
        add(900);
        about("granted", json!({})).has(json!({"grants": [{"spent": 30}]}));
        shop.customer("DELETE", "/subscription", json!({"when": "now"})).data();
        about("granted", json!({})).has(json!({"grants": [{"spent": 30}]}));
    }
}

#[test]
fn a_cycles_credit_is_a_grant_like_any_other() {
    for shop in shops() {
        let quota = json!({"quota": {"alert_on_credit_spent": true}});
        shop.admin.meter("update", &shop.spend, quota).data();
        shop.subscribe(&shop.pro, json!({})).data();
        let about = |verb, fields| shop.backend.meter(verb, &shop.spend, merged(json!({"user_id": shop.acme}), fields));
        about("grants", json!({"units": 3, "idempotency_key": "gift"})).data();
        shop.use_tokens(&[json!({"units": 8})]);
        let wanted = json!([{"idempotency_key": "gift", "spent": 0}, {"units": 20, "spent": 8, "status": "active"}]);
        let key =
            about("granted", json!({})).has(json!({"total": 2, "grants": wanted}))["grants"][1]["idempotency_key"]
                .clone();
        about("granted", json!({"page": 2, "page_size": 1})).has(json!({"grants": [{"idempotency_key": key}]}));
        about("grants", json!({"units": 1, "idempotency_key": key})).fails(400, "invalid_value", "a package's credit");
        about("grants/void", json!({"idempotency_key": key})).has(json!({"taken_back": 12}));
        shop.use_tokens(&[json!({"units": 3})]);
        about("alarms", json!({})).has(json!({"total": 0}));
        shop.use_tokens(&[json!({"units": 1}), json!({"units": 1})]);
        about("alarms", json!({})).has(json!({"alarms": [{"threshold": "credit_spent", "usage": 12, "limit": 11}]}));
        let paid = json!([{"idempotency_key": key, "amount": -8}, {"idempotency_key": "gift", "amount": -3}]);
        let lines =
            json!([{"kind": "usage", "amount": 13}, {"kind": "credit", "grants": paid}, {"kind": "fee", "amount": 20}]);
        shop.customer("GET", "/upcoming", json!({}))
            .has(json!({"statements": [{"id": null, "lines": lines, "total": 22}]}));
    }
}

#[test]
fn credit_that_rolls_over_pays_after_a_grant_that_expires_sooner() {
    const DAY: i64 = 86_400;
    for shop in shops() {
        let credit = json!({"metric": shop.spend, "units": 20, "rollover_cycles": 1});
        shop.subscribe(&shop.package(json!({"credits": [credit]})), json!({})).data();
        let about = |verb, fields| shop.backend.meter(verb, &shop.spend, merged(json!({"user_id": shop.acme}), fields));
        // Two cycles last from 59 to 62 days.
        for (key, days) in [("sooner", 58), ("later", 63)] {
            about("grants", json!({"units": 3, "idempotency_key": key, "expires_at": ago(-days * DAY)})).data();
        }
        shop.use_tokens(&[json!({"units": 5})]);
        let spent = json!([{"idempotency_key": "later", "spent": 0}, {"spent": 3}, {"units": 20, "spent": 2}]);
        about("granted", json!({})).has(json!({"grants": spent}));
    }
}

#[test]
fn factors_multiply_whatever_price_comes_next() {
    for shop in shops() {
        let discounted = shop.package(json!({"tier": "pro", "prices": {&shop.tokens: {"factor": 0.8}}}));
        shop.subscribe(&discounted, json!({})).data();
        shop.use_tokens(&[json!({"units": 10})]);
        shop.admin
            .meter("price", &shop.tokens, json!({"user_id": shop.acme, "factor": 0.5}))
            .has(json!({"factor": 0.5}));
        shop.use_tokens(&[json!({"units": 10})]);
        shop.admin.meter("price", &shop.tokens, json!({"per_unit": 2})).data();
        shop.use_tokens(&[json!({"units": 10})]);
        shop.check(&shop.spend).has(json!({"current_usage": 20}));
        for whose in [json!({"user_id": shop.acme}), json!({"all_users": true})] {
            let report = shop.backend.meter("reports", "", merged(json!({"metric": shop.tokens}), whose));
            report.has(json!({"rows": [{"amount": 20, "lines": [{"amount": 8}, {"amount": 4}, {"amount": 8}]}]}));
        }
    }
}

#[test]
fn customers_are_listed_by_page_by_words_and_by_package() {
    for deployment in [embedded(), on_postgres()] {
        let server = deployment.serve(&[], &[]);
        let shop = Shop { acme: "acme".into(), ..Shop::open(&User::new(&server)) };
        let details = json!({"name": "Éclair Ltd", "email": "pay@example.com", "metadata": {"crm": {"id": 7}}});
        shop.call("PATCH", "customers/zed", details.clone()).has(details);
        shop.subscribe(&shop.pro, json!({})).data();
        shop.backend.ingest(&shop.tokens, json!([{"user_id": "maple/ann", "units": 1, "allow_overage": true}]));
        let listed = |fields| {
            let page = shop.call("GET", "customers", fields).data();
            (page["customers"].as_array().unwrap().iter().map(|it| it["id"].clone()).collect::<Value>(), page)
        };
        let (first, page) = listed(json!({"page_size": 2}));
        assert_eq!((first, &page["total"]), (json!(["acme", "maple"]), &json!(3)));
        assert_eq!(listed(json!({"cursor": page["next_cursor"]})).0, json!(["zed"]));
        assert_eq!(listed(json!({"q": "éCLAIR example.com"})).0, json!(["zed"]));
        assert_eq!(listed(json!({"package": shop.pro})).0, json!(["acme"]));
        shop.admin.meter("erase", "", json!({"user_id": "acme"})).data();
        assert_eq!(listed(json!({"sort_order": "desc"})).0, json!(["zed", "maple"]));
        shop.admin.other("").rest("GET", "/api/v1/meter/customers", json!({})).fails(
            403,
            "forbidden",
            "meter:delegate",
        );
    }
}
