//! Budgets that other metrics feed.

use super::*;

everywhere!(
    and on Citus:
    racing_events_are_taken_by_every_budget_or_by_none,
    a_refusal_names_its_budget_and_a_void_reaches_it,
    money_is_held_and_settled_in_events,
    a_budget_keeps_its_sources_fit,
    a_new_budget_counts_its_window_unless_it_is_a_wallet_or_prepaid,
    a_budget_counts_steps_for_events_and_plain_commits,
);

fn priced(me: &User, per_unit: f64) -> String {
    me.metric(json!({"dimensions": ["model"], "price": {"per_unit": per_unit, "rules": [{"when": {"model": "large"}, "per_unit": 4}]}}))
}

#[track_caller]
fn has_taken(me: &User, metric: &str, used: f64, reserved: f64) {
    me.meter("check", metric, json!({})).has(json!({"current_usage": used, "reserved_units": reserved}));
}

fn racing_events_are_taken_by_every_budget_or_by_none(me: &User) {
    let sources = [priced(me, 0.5), priced(me, 0.5)];
    let spend = me.cost_budget(&[&sources[0], &sources[1]], json!({"quota": {"hard_limit": 10}}));
    let units = me.metric(json!({"sources": {"metrics": sources, "measure": "units"}}));
    let statuses = in_parallel(48, |n| me.ingest(&sources[n % 2], json!([1])));
    assert_eq!(statuses.iter().filter(|status| *status == "accepted").count(), 20);
    has_taken(me, &spend, 10.0, 0.0);
    me.meter("usage", &units, json!({"group_by": "metric"})).has(json!({"total": 20}));
    me.has_rows(&spend, json!([]));
}

fn a_refusal_names_its_budget_and_a_void_reaches_it(me: &User) {
    let tokens = priced(me, 1.0);
    me.ingest(&tokens, json!([{"units": 100, "idempotency_key": "before"}]));
    // A window that never ends counts only what arrives from now on.
    let spend = me.cost_budget(&[&tokens], json!({"quota": {"window": "prepaid", "hard_limit": 10}}));
    let large = json!({"model": "large"});
    me.ingest(&tokens, json!([{"units": 2, "dimensions": large, "idempotency_key": "after"}]));

    let blocker = json!({"blocked_by": {"metric": spend, "user_id": me.sub}});
    me.meter("check", &tokens, json!({"planned_units": 1})).has(json!({"allowed": true, "blocked_by": null}));
    me.meter("check", &tokens, json!({"planned_units": 1, "dimensions": large})).has(blocker.clone());
    assert_holds(&me.meter("reserve", &tokens, json!({"units": 3})).body, &blocker);
    let event = json!({"metric": tokens, "units": 3, "idempotency_key": "refused"});
    me.meter("ingest", "", json!({"events": [event]})).has(json!({"results": [blocker]}));
    me.ingest(&tokens, json!([{"units": 1, "idempotency_key": "last"}]));
    for (key, left) in [("before", 9.0), ("after", 1.0)] {
        me.by_admin("void", &tokens, json!({"idempotency_key": key})).data();
        has_taken(me, &spend, left, 0.0);
    }
    me.change(&spend, json!({"sources": {"metrics": [priced(me, 1.0)], "measure": "cost"}}));
    me.by_admin("void", &tokens, json!({"idempotency_key": "last"})).data();
    has_taken(me, &spend, 0.0, 0.0);
}

fn money_is_held_and_settled_in_events(me: &User) {
    let [tokens, images] = [priced(me, 0.01), priced(me, 2.0)];
    let spend = me.cost_budget(&[&tokens, &images], json!({"quota": {"hard_limit": 10}}));
    let events = |units: i64| json!([{"metric": tokens, "units": units}, {"metric": images, "units": 1}]);
    let held = me.meter("reserve", &spend, json!({"events": events(500)})).has(json!({"reserved_units": 7}));
    has_taken(me, &tokens, 0.0, 500.0);
    commit(me, &spend, &held, json!({"events": events(801)})).fails(429, "quota_exceeded", "stays open");
    has_taken(me, &images, 0.0, 1.0);
    me.change(&tokens, json!({"price": {"per_unit": 9}}));
    commit(me, &spend, &held, json!({"events": events(100)})).has(json!({"committed_units": 3, "released_units": 4}));
    has_taken(me, &spend, 3.0, 0.0);
    let key = format!("{}:1", held["reservation_id"].as_str().unwrap());
    assert_eq!(me.ingest(&images, json!([{"units": 1, "idempotency_key": key}])), "duplicate");
}

fn a_budget_keeps_its_sources_fit(me: &User) {
    let admin = me.other("meter:admin");
    let tokens = priced(me, 1.0);
    let spend = me.cost_budget(&[&tokens], json!({}));
    for change in
        [json!({"price": null}), json!({"price": {"per_unit": 1, "currency": "EUR"}}), json!({"nested": true})]
    {
        admin.meter("update", &tokens, change).fails(409, "metric_in_use", &spend);
    }
    admin.meter("delete", &tokens, json!({"force": true})).fails(409, "metric_in_use", &spend);
    assert_eq!(me.ingest(&spend, json!([1])), "rejected_invalid");
    let over_a_budget = json!({"name": unique("m"), "sources": {"metrics": [spend], "measure": "units"}});
    admin.meter("create", "", over_a_budget).fails(400, "invalid_value", &spend);
    for metric in [&spend, &tokens] {
        admin.meter("delete", metric, json!({})).data();
    }
}

fn a_new_budget_counts_its_window_unless_it_is_a_wallet_or_prepaid(me: &User) {
    let tokens = priced(me, 2.0);
    me.ingest(&tokens, json!([3, {"units": 100, "timestamp": ago(40 * 86_400)}]));
    for (fields, used) in [
        (json!({"quota": {"window": "month", "hard_limit": 10}}), 6.0),
        (json!({"quota": {"window": "prepaid", "hard_limit": 100}}), 0.0),
        (json!({"wallet": true}), 0.0),
    ] {
        has_taken(me, &me.cost_budget(&[&tokens], fields), used, 0.0);
    }
    assert_eq!(me.ingest(&tokens, json!([3, 2])), "rejected_quota accepted");
}

fn a_budget_counts_steps_for_events_and_plain_commits(me: &User) {
    let steps = json!([{"up_to": 100, "per_unit": 0}, {"per_unit": 1, "flat": 40}]);
    let calls = me.metric(json!({"price": {"steps": steps}}));
    let spend = me.cost_budget(&[&calls], json!({"quota": {"hard_limit": 10}}));
    me.ingest(&calls, json!([60]));
    let held = me.meter("reserve", &calls, json!({"units": 40})).data();
    commit(me, &calls, &held, json!({"actual_units": 40})).data();
    has_taken(me, &spend, 0.0, 0.0);
    assert_eq!(me.ingest(&calls, json!([1, {"units": 1, "allow_overage": true}])), "rejected_quota accepted");
    has_taken(me, &spend, 41.0, 0.0);
}
