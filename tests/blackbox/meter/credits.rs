//! Grants and wallets. What depends on time is tested in the crate, on a clock that moves.

use super::*;

everywhere!(
    the_allowance_pays_first_and_a_void_gives_back_the_last_draw,
    a_hold_keeps_its_credit_when_the_grant_is_voided,
    overage_is_paid_by_the_next_grant,
    a_wallets_grants_pay_first,
    after_a_change_of_calendar_a_void_returns_only_what_was_paid,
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

fn overage_is_paid_by_the_next_grant(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 5}}));
    me.ingest(&metric, json!([{"units": 8, "allow_overage": true}]));
    me.set_terms(&metric, json!({"hard_limit": 1})).data();
    grant(me, &metric, "top-up", json!({}));
    has_left(me, &metric, &[("active", 7)]);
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
    let past = json!({"per_unit": 1, "effective_from": ago(60)});
    me.by_admin("price", &tokens, past).fails(409, "metric_in_use", &wallet);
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
