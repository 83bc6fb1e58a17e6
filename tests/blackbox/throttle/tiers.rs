//! Tiers, and overrides with several limits.

use super::*;

everywhere!(
    an_override_follows_its_tier_which_cannot_then_go,
    an_override_replaces_all_of_the_plans_limits,
    a_fixed_window_refunds_nothing_that_was_spent_under_other_limits,
);

fn tiers(max: i64) -> Value {
    json!({"pro": {"limits": limit("fixed_window", max, json!({}))}, "unused": {"limits": limits(1, 1)}})
}

fn an_override_follows_its_tier_which_cannot_then_go(me: &User) {
    let plan = me.plan(1, 1, json!({"limits": limit("fixed_window", 5, json!({})), "tiers": tiers(50)}));
    me.spend(&plan, json!({"cost": 4})).data();
    let set = |fields| me.throttle("override", &plan, merged(json!({"subject": "user:*"}), fields));
    set(json!({"tier": "gold"})).fails(400, "invalid_value", r#"["pro", "unused"]"#);
    set(json!({"tier": "pro", "limits": limits(1, 1)})).fails(400, "invalid_value", "not both");
    set(json!({"tier": "pro"})).data();
    let listed = json!([{"subject": "user:*", "tier": "pro", "limits": null, "extra_limits": null}]);
    me.throttle("overrides", &plan, json!({})).has(json!({"overrides": listed}));
    me.spend(&plan, json!({})).has(json!({"limit": 50, "remaining": 45}));

    let update = |tiers: Value| me.throttle("update", &plan, json!({"tiers": tiers}));
    update(json!({"pro": tiers(70)["pro"]})).has(json!({"tiers": {"unused": null}}));
    me.spend(&plan, json!({})).has(json!({"limit": 70, "remaining": 64}));
    update(json!({})).fails(409, "tier_in_use", r#""pro""#);
    me.throttle("unoverride", &plan, json!({"subject": "user:*"})).data();
    update(json!({})).has(json!({"tiers": null}));
    me.spend(&plan, json!({})).has(json!({"allowed": false, "limit": 5}));
}

fn an_override_replaces_all_of_the_plans_limits(me: &User) {
    let slots = |max| json!([limit("concurrency", max, json!({"name": "slots"}))]);
    let plan = me.plan(10, FOR_EVER, json!({"extra_limits": slots(1)}));
    me.spend(&plan, json!({})).data();
    let plain = json!({"subject": "user:1", "limits": limits(20, FOR_EVER)});
    let with_slots = merged(plain.clone(), json!({"extra_limits": slots(3)}));
    me.throttle("override", &plan, with_slots.clone()).has(with_slots);
    me.spend(&plan, json!({})).has(json!({"limits": [{"limit": 20, "remaining": 8}, {"remaining": 1}]}));
    me.throttle("override", &plan, plain).data();
    me.spend(&plan, json!({})).has(json!({"remaining": 7, "limits": null, "slot_expires_at": null}));
}

fn a_fixed_window_refunds_nothing_that_was_spent_under_other_limits(me: &User) {
    let plan = me.plan_of(&[limit("fixed_window", 10, json!({}))]);
    let before = me.spend(&plan, json!({"cost": 4})).data();
    me.throttle("override", &plan, json!({"subject": "user:1", "limits": limits(100, FOR_EVER)})).data();
    let elsewhere = me.spend(&plan, json!({"cost": 50})).data();
    me.throttle("unoverride", &plan, json!({"subject": "user:1"})).data();
    me.spend(&plan, json!({"cost": 3})).has(json!({"remaining": 3}));
    for (decision, remaining) in [(elsewhere, 3), (before, 7)] {
        me.settle("refund", &plan, &decision, json!({})).data();
        assert_eq!(me.remaining(&plan, "user:1"), remaining);
    }
}
