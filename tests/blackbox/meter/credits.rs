//! Grants and wallets. What depends on time is tested in the crate, on a clock that moves.

use super::*;

everywhere!(
    and on Citus:
    the_allowance_pays_first_and_a_void_gives_back_the_last_draw,
    a_hold_keeps_its_credit_when_the_grant_is_voided,
    all_that_is_over_the_limit_is_paid_by_the_next_grant,
    a_wallets_grants_pay_first,
    after_a_change_of_calendar_a_void_returns_only_what_was_paid,
    a_deleted_wallets_grants_still_pay_for_the_usage_that_it_had,
);

fn grant(me: &User, metric: &str, key: &str, fields: Value) {
    me.by_admin("grants", metric, merged(json!({"idempotency_key": key, "units": 10}), fields)).data();
}

/// Newest first.
#[track_caller]
fn has_left(me: &User, metric: &str, grants: &[(&str, i64)]) {
    let grants: Vec<_> = grants.iter().map(|(status, left)| json!({"status": status, "remaining": left})).collect();
    me.meter("granted", metric, json!({})).has(json!({"grants": grants}));
}

fn the_allowance_pays_first_and_a_void_gives_back_the_last_draw(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 5}}));
    grant(me, &metric, "lasting", json!({}));
    grant(me, &metric, "expiring", json!({"expires_at": ago(-3600)}));
    grant(me, &metric, "urgent", json!({"priority": 1}));
    grant(me, &metric, "later", json!({"effective_at": ago(-3600)}));
    assert_eq!(
        me.ingest(&metric, json!([36, {"units": 4, "idempotency_key": "first"}, 14])),
        "rejected_quota accepted accepted"
    );
    has_left(me, &metric, &[("pending", 10), ("spent", 0), ("active", 7), ("active", 10)]);
    me.meter("check", &metric, json!({})).has(json!({"hard_limit": 35, "remaining": 17}));
    me.by_admin("void", &metric, json!({"idempotency_key": "first"})).data();
    has_left(me, &metric, &[("pending", 10), ("active", 1), ("active", 10), ("active", 10)]);
    me.other("").meter("granted", &metric, json!({"user_id": me.sub})).fails(403, "forbidden", "");
}

fn a_hold_keeps_its_credit_when_the_grant_is_voided(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 0}}));
    grant(me, &metric, "only", json!({}));
    let held = me.meter("reserve", &metric, json!({"units": 6})).data();
    me.by_admin("grants/void", &metric, json!({"idempotency_key": "only"})).has(json!({"taken_back": 4}));
    assert_eq!(me.ingest(&metric, json!([1])), "rejected_quota");
    commit(me, &metric, &held, json!({"actual_units": 5})).data();
    me.meter("check", &metric, json!({})).has(json!({"hard_limit": 5, "remaining": 0}));
}

fn all_that_is_over_the_limit_is_paid_by_the_next_grant(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 5}}));
    me.ingest(&metric, json!([{"units": 8, "allow_overage": true}]));
    me.set_terms(&metric, json!({"hard_limit": 1})).data();
    grant(me, &metric, "top-up", json!({}));
    has_left(me, &metric, &[("active", 3)]);
}

fn a_wallets_grants_pay_first(me: &User) {
    let tokens = me.metric(json!({"price": {"per_unit": 2}}));
    let wallet = me.cost_budget(&[&tokens], json!({"wallet": true, "quota": {"hard_limit": 4}}));
    grant(me, &wallet, "sign-up", json!({}));
    me.ingest(&tokens, json!([3]));
    has_left(me, &wallet, &[("active", 4)]);
    assert_eq!(me.ingest(&tokens, json!([5, 3])), "rejected_quota accepted");

    let held = me.meter("reserve", &tokens, json!({"units": 1})).data();
    commit(me, &tokens, &held, json!({"actual_units": 1})).fails(400, "invalid_value", "events");
    me.by_admin("price", &tokens, json!({"per_unit": 1, "effective_from": ago(600)})).data();
    until(5, "the correction has returned credit", || {
        decimal(&me.meter("granted", &wallet, json!({})).data()["grants"][0]["spent"]) == decimal(&json!(6))
    });
}

fn after_a_change_of_calendar_a_void_returns_only_what_was_paid(me: &User) {
    let tokens = me.metric(json!({"price": {"per_unit": 1}}));
    let wallet = me.cost_budget(&[&tokens], json!({"wallet": true}));
    grant(me, &wallet, "sign-up", json!({}));
    me.ingest(&tokens, json!([{"units": 10, "idempotency_key": "paid"}, {"units": 10, "idempotency_key": "unpaid"}]));
    me.change(&wallet, json!({"quota": {"timezone": "Asia/Tokyo"}}));
    for (key, left) in [("unpaid", ("spent", 0)), ("paid", ("active", 10))] {
        me.by_admin("void", &tokens, json!({"idempotency_key": key})).data();
        has_left(me, &wallet, &[left]);
    }
}

fn a_deleted_wallets_grants_still_pay_for_the_usage_that_it_had(me: &User) {
    let tokens = me.metric(json!({"price": {"per_unit": 1}}));
    let wallet = me.cost_budget(&[&tokens], json!({"wallet": true}));
    grant(me, &wallet, "sign-up", json!({"effective_at": "2025-01-01T00:00:00Z"}));
    let spend = |units: i64| me.ingest(&tokens, json!([{"units": units, "timestamp": "2025-01-15T00:00:00Z"}]));
    spend(4);
    me.other("admin").meter("delete", &wallet, json!({"force": true})).data();
    assert_eq!(me.meter("get", &wallet, json!({})).status, 404);
    spend(3);
    let lines = json!([{"kind": "usage", "amount": 7}, {"kind": "credit", "amount": -4}]);
    me.by_admin("close", "", json!({"from": "2025-01-01", "to": "2025-02-01"}))
        .has(json!({"statements": [{"total": 3, "lines": lines}]}));
}

#[test]
fn an_account_holds_a_thousand_grants_that_bear_on_recent_usage() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[]);
    let me = &User::new(&server);
    let tokens = me.metric(json!({"price": {"per_unit": 1}}));
    let wallet = me.cost_budget(&[&tokens], json!({"wallet": true}));
    let lapsed = json!({"effective_at": "2020-01-01T00:00:00Z", "expires_at": "2020-02-01T00:00:00Z"});
    grant(me, &wallet, "lapsed", lapsed.clone());
    (0..1000).for_each(|n| grant(me, &wallet, &n.to_string(), json!({})));
    let one_more = || me.by_admin("grants", &wallet, json!({"idempotency_key": "more", "units": 1}));
    // One that is spent still counts, since it has paid.
    me.ingest(&tokens, json!([10]));
    one_more().fails(400, "invalid_value", "1000 grants");
    grant(me, &wallet, "lapsed too", lapsed);
    let newest = me.meter("granted", &wallet, json!({"page_size": 2})).has(json!({"total": 1002}));
    me.by_admin("grants/void", &wallet, json!({"idempotency_key": newest["grants"][1]["idempotency_key"]})).data();
    one_more().has(json!({"duplicate": false}));
}
