//! Prices by dimension, by customer, by date and in steps.

use super::*;

everywhere!(
    and on Citus:
    the_rule_with_most_conditions_wins_and_nothing_is_free,
    steps_count_on_across_a_change_of_price,
    a_past_price_corrects_reports_until_it_is_deleted,
    a_deleted_correction_leaves_each_event_as_it_was,
    a_users_own_price_comes_first_and_is_private,
    seats_have_the_price_at_the_ranges_end,
    a_price_that_cannot_work_is_refused_with_the_reason,
    no_change_leaves_usage_without_its_price,
    an_event_ahead_and_an_open_hold_keep_a_price_that_is_dropped,
    a_price_has_the_metrics_currency_in_any_case,
    a_figure_has_the_last_price_that_was_in_force,
);

fn the_rule_with_most_conditions_wins_and_nothing_is_free(me: &User) {
    let rule = |when: Value, per_unit: i64| json!({"when": when, "per_unit": per_unit});
    let both = json!({"model": "large", "kind": "output"});
    let rules = [rule(json!({"model": "large"}), 3), rule(json!({"kind": "cached"}), 1), rule(both.clone(), 15)];
    let metric = me.metric(json!({"dimensions": ["model", "kind"], "price": {"rules": rules}}));
    let events = [both.clone(), json!({"model": "large", "kind": "cached"}), json!({"model": "small"})];
    let events = events.map(|dimensions| json!({"units": 2, "dimensions": dimensions}));
    assert_eq!(me.ingest(&metric, json!(events)), "accepted accepted rejected_invalid");
    let lines = json!([{"when": both, "amount": 30}, {"when": {"model": "large"}, "amount": 6}]);
    me.has_rows(&metric, json!([{"amount": 36, "lines": lines}]));

    let dated = me.metric(json!({"dimensions": ["model", "kind"]}));
    me.other("meter:admin").meter("price", &dated, json!({"rules": rules, "effective_from": ago(60)})).data();
    assert_eq!(me.ingest(&dated, json!([{"units": 1, "dimensions": both, "timestamp": ago(600)}])), "rejected_invalid");
}

fn steps_count_on_across_a_change_of_price(me: &User) {
    let me = &me.with_scope("meter:delegate");
    let steps = |later: f64| json!([{"up_to": 100, "per_unit": 1}, {"per_unit": later, "flat": 7}]);
    for (mode, at_the_edge, beyond) in [("graduated", 100, 100.0 + 7.0 + 12.5), ("volume", 100, 50.0 + 12.5 + 7.0)] {
        let metric = me.metric(json!({"price": {"steps": steps(0.5), "mode": mode}}));
        me.ingest(&metric, json!([{"units": 100, "timestamp": ago(600)}]));
        me.has_rows(&metric, json!([{"amount": at_the_edge}]));
        me.change(&metric, json!({"price": {"steps": steps(0.25), "mode": mode}}));
        me.ingest(&metric, json!([50]));
        me.has_rows(&metric, json!([{"amount": beyond}]));
    }
}

fn a_past_price_corrects_reports_until_it_is_deleted(me: &User) {
    let admin = me.other("meter:admin");
    let metric = me.metric(json!({"price": {"per_unit": 10}}));
    let from = ago(600);
    me.ingest(&metric, json!([{"units": 1, "timestamp": ago(601)}, {"units": 2, "timestamp": from}]));
    admin.meter("price", &metric, json!({"per_unit": 99, "effective_from": ago(-3600)})).data();
    admin.meter("price", &metric, json!({"per_unit": 5, "effective_from": from})).data();
    let mended = admin.meter("price", &metric, json!({"per_unit": 1, "effective_from": from})).data();
    let history = json!([{"per_unit": 10, "effective_from": null}, {"per_unit": 1}, {"per_unit": 99}]);
    me.meter("prices", &metric, json!({})).has(json!({"prices": history}));
    me.meter("get", &metric, json!({})).has(json!({"price": {"per_unit": 1}}));
    me.has_rows(&metric, json!([{"amount": 12, "lines": [{"from": null}, {"from": from}]}]));

    let delete = format!("unprice {}", mended["id"].as_str().unwrap());
    me.meter(&delete, &metric, json!({})).fails(403, "forbidden", "");
    admin.meter(&delete, &metric, json!({})).has(json!({"deleted": true}));
    admin.meter(&delete, &metric, json!({})).fails(404, "not_found", "price");
    me.has_rows(&metric, json!([{"amount": 30}]));
}

fn a_deleted_correction_leaves_each_event_as_it_was(me: &User) {
    let admin = me.other("meter:admin");
    let metric = me.metric(json!({}));
    me.ingest(&metric, json!([{"units": 100, "timestamp": ago(300), "idempotency_key": "early"}]));
    me.change(&metric, json!({"price": {"per_unit": 10}}));
    let correction = admin.meter("price", &metric, json!({"per_unit": 1, "effective_from": ago(600)})).data();
    me.ingest(&metric, json!([{"units": 2, "timestamp": ago(300)}]));
    me.has_rows(&metric, json!([{"amount": 102}]));
    let delete = || admin.meter(&format!("unprice {}", correction["id"].as_str().unwrap()), &metric, json!({}));
    delete().fails(409, "metric_in_use", "no price");
    me.by_admin("void", &metric, json!({"idempotency_key": "early"})).data();
    delete().data();
    me.has_rows(&metric, json!([{"amount": 20}]));
}

fn a_users_own_price_comes_first_and_is_private(me: &User) {
    let metric = me.metric(json!({"dimensions": ["model"], "price": {"per_unit": 10}}));
    me.by_admin("price", &metric, json!({"rules": [{"when": {"model": "large"}, "per_unit": 2}]})).data();
    let stranger = me.other("");
    for (user, amount) in [(me, 12), (&stranger, 20)] {
        user.ingest(&metric, json!([1, {"units": 1, "dimensions": {"model": "large"}}]));
        user.has_rows(&metric, json!([{"amount": amount}]));
    }
    me.meter("prices", &metric, json!({"user_id": me.sub})).has(json!({"prices": [{"user_id": me.sub}]}));
    stranger.meter("prices", &metric, json!({"user_id": me.sub})).fails(403, "forbidden", "");
    stranger.meter("prices", &metric, json!({})).has(json!({"prices": [{"user_id": null}]}));
    me.other("meter:admin").meter("update", &metric, json!({"dimensions": []})).fails(
        400,
        "invalid_value",
        "own price",
    );
}

fn seats_have_the_price_at_the_ranges_end(me: &User) {
    let metric = me.metric(json!({"aggregation": "max", "price": {"per_unit": 10}}));
    me.ingest(&metric, json!([{"units": 5, "timestamp": ago(600)}]));
    me.change(&metric, json!({"price": {"per_unit": 12}}));
    me.ingest(&metric, json!([3]));
    me.has_rows(&metric, json!([{"units": 5, "amount": 60}]));
    me.meter("reports", "", json!({"metric": metric, "to": ago(300)})).has(json!({"rows": [{"amount": 50}]}));
}

fn a_price_that_cannot_work_is_refused_with_the_reason(me: &User) {
    let metric = me.metric(json!({"dimensions": ["model"]}));
    let step = |up_to: Option<i64>| json!({"up_to": up_to, "per_unit": 1});
    for (price, naming) in [
        (json!({}), "per_unit is required"),
        (json!({"per_unit": 1, "steps": [step(None)]}), "not both"),
        (json!({"steps": [step(Some(5))]}), "no up_to"),
        (json!({"steps": [step(Some(5)), step(Some(5)), step(None)]}), "above the one before"),
        (json!({"rules": [{"when": {"size": "big"}, "per_unit": 1}]}), "size"),
        (json!({"rules": [{"when": {"model": "large"}}]}), "rules[0]"),
        (json!({"rules": [for_model("large", 1), for_model("large", 2)]}), "same when"),
    ] {
        me.other("meter:admin").meter("price", &metric, price).fails(400, "invalid_value", naming);
    }
}

fn for_model(model: &str, per_unit: i64) -> Value {
    json!({"when": {"model": model}, "per_unit": per_unit})
}

fn no_change_leaves_usage_without_its_price(me: &User) {
    let admin = me.other("meter:admin");
    let metric = me.metric(json!({"dimensions": ["model"], "price": {"rules": [for_model("large", 5)]}}));
    let from = |age, rules| admin.meter("price", &metric, json!({"rules": rules, "effective_from": ago(age)}));
    let both = from(600, json!([for_model("large", 5), for_model("tiny", 1)])).data();
    me.ingest(&metric, json!([{"units": 3, "timestamp": ago(60), "dimensions": {"model": "tiny"}}]));
    from(300, json!([for_model("large", 4)])).fails(409, "metric_in_use", "tiny");
    let delete = format!("unprice {}", both["id"].as_str().unwrap());
    admin.meter(&delete, &metric, json!({})).fails(409, "metric_in_use", "tiny");
    from(30, json!([for_model("large", 4)])).data();
    me.has_rows(&metric, json!([{"amount": 3}]));
}

fn an_event_ahead_and_an_open_hold_keep_a_price_that_is_dropped(me: &User) {
    let rules = [for_model("large", 5), for_model("tiny", 2)];
    let metric = me.metric(json!({"dimensions": ["model"], "price": {"rules": rules}}));
    let tiny = json!({"model": "tiny"});
    me.ingest(&metric, json!([{"units": 10, "timestamp": ago(-240), "dimensions": tiny}]));
    let held = me.meter("reserve", &metric, json!({"units": 4, "dimensions": tiny})).data();
    let large_alone = json!({"rules": [for_model("large", 5)], "effective_from": ago(60)});
    me.other("meter:admin").meter("price", &metric, large_alone).data();
    assert_eq!(me.ingest(&metric, json!([{"units": 1, "dimensions": tiny}])), "rejected_invalid");
    commit(me, &metric, &held, json!({"actual_units": 3, "record_usage": true})).data();
    me.has_rows(&metric, json!([{"units": 13, "amount": 26}]));
}

fn a_price_has_the_metrics_currency_in_any_case(me: &User) {
    let metric = me.metric(json!({"price": {"per_unit": 1, "currency": "eur"}}));
    me.ingest(&metric, json!([1]));
    me.change(&metric, json!({"price": {"per_unit": 10}}));
    me.ingest(&metric, json!([1]));
    me.by_admin("price", &metric, json!({"per_unit": 100})).data();
    me.ingest(&metric, json!([1]));
    me.by_admin("price", &metric, json!({"per_unit": 1000, "currency": "Eur"})).data();
    me.ingest(&metric, json!([1]));
    me.has_rows(&metric, json!([{"amount": 1111, "currency": "EUR"}]));
}

fn a_figure_has_the_last_price_that_was_in_force(me: &User) {
    for (aggregation, unique_by, units) in [("max", "", 5), ("latest", "", 5), ("unique_count", "seat", 1)] {
        let fields = json!({"aggregation": aggregation, "dimensions": ["seat"], "unique_by": unique_by});
        let metric = me.metric(merged(fields, json!({"price": {"per_unit": 10}})));
        let event = json!({"user_id": me.sub, "units": 5, "timestamp": ago(600), "dimensions": {"seat": "a"}});
        me.other("meter:delegate").ingest(&metric, json!([event]));
        me.change(&metric, json!({"price": {"per_unit": 12}}));
        me.change(&metric, json!({"price": null}));
        me.has_rows(&metric, json!([{"units": units, "amount": 12 * units}]));
    }
}

#[test]
fn steps_count_towards_the_size_of_a_history() {
    let shared = Shared::start(embedded());
    let admin = shared.user().with_scope("admin");
    let metric = admin.metric(json!({"dimensions": ["model"]}));
    let steps: Vec<_> = (1..=100).map(|n| json!({"up_to": (n < 100).then_some(n), "per_unit": 1})).collect();
    let add = |count: i64| {
        let rules: Vec<_> = (0..count).map(|n| json!({"when": {"model": n.to_string()}, "steps": steps})).collect();
        admin.meter("price", &metric, json!({"rules": rules, "effective_from": ago(-count)}))
    };
    // A rule with its steps counts as 101.
    add(500).data();
    add(1490).fails(400, "invalid_value", "at most 200000 prices, rules and steps");
}
