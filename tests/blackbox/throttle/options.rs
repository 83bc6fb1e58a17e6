//! What a plan can opt in to.

use super::*;

everywhere!(a_hold_is_settled_by_a_partial_refund, the_closest_override_applies, a_shadow_plan_counts_but_never_denies);

fn a_hold_is_settled_by_a_partial_refund(me: &User) {
    let plan = me.plan(200_000, 31_000_000, json!({"max_cost": 150_000, "strict_actions": true}));
    me.spend(&plan, json!({"action": "typo"})).fails(400, "invalid_value", "typo");
    me.spend(&plan, json!({"cost": 150_001})).fails(400, "invalid_cost", "150000");
    let token = me.spend(&plan, json!({"cost": 128_000})).data()["consume_token"].clone();
    let refund =
        |cost| me.throttle("refund", &plan, json!({"subject": "user:1", "consume_token": token, "cost": cost}));
    refund(128_001).fails(400, "invalid_cost", "128000");
    refund(125_000).has(json!({"cost_refunded": 125_000}));
    refund(1).fails(404, "token_not_found_or_expired", "already");
    assert_eq!(me.remaining(&plan, "user:1"), 197_000);
}

fn the_closest_override_applies(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let set =
        |subject, max| me.throttle("override", &plan, json!({"subject": subject, "limits": limits(max, FOR_EVER)}));
    for (subject, max) in [("org:*", 20), ("org:big*", 30), ("org:big-1", 40)] {
        set(subject, max).data();
    }
    set("a*b", 1).fails(400, "invalid_subject", "*");
    let limit = |subject| me.spend(&plan, json!({"subject": subject})).data()["limit"].clone();
    assert_eq!(["usér:1", "org:1", "org:big-2", "org:big-1"].map(limit), [10, 20, 30, 40]);
    me.throttle("unoverride", &plan, json!({"subject": "org:big-1"})).data();
    me.throttle("unoverride", &plan, json!({"subject": "org:big-1"})).fails(404, "not_found", "org:big-1");
    me.spend(&plan, json!({"subject": "org:big-1"})).has(json!({"limit": 30, "remaining": 29}));
    me.throttle("overrides", &plan, json!({}))
        .has(json!({"overrides": [{"subject": "org:*"}, {"subject": "org:big*"}]}));
    me.throttle("delete", &plan, json!({})).data();
    me.plan(10, FOR_EVER, json!({"id": plan}));
    assert_eq!(limit("org:1"), 10);
}

fn a_shadow_plan_counts_but_never_denies(me: &User) {
    let plan = me.plan(1, FOR_EVER, json!({"shadow": true, "enforcement": "hard"}));
    me.spend(&plan, json!({})).has(json!({"would_deny": null}));
    let token = me.spend(&plan, json!({})).has(json!({"allowed": true, "would_deny": true}))["consume_token"].clone();
    me.throttle("refund", &plan, json!({"subject": "user:1", "consume_token": token})).has(json!({"cost_refunded": 0}));
    me.throttle("stats", &plan, json!({})).has(json!({"total_allowed": 1, "total_denied": 1}));
}

#[test]
fn structured_headers_replace_the_others() {
    let me = EMBEDDED.user();
    let answer = me.spend(&me.plan(10, 60, json!({"id": "calls", "headers_mode": "structured"})), json!({}));
    let wanted = [Some(r#""calls";q=10;w=60"#), Some(r#""calls";r=9;t=6"#), None];
    assert_eq!(["ratelimit-policy", "ratelimit", "ratelimit-limit"].map(|name| answer.header(name)), wanted);
}
