use std::collections::HashSet;

use super::*;

everywhere!(
    a_check_spends_and_says_when_the_bucket_is_full,
    each_subject_and_action_has_its_own_bucket,
    a_denial_spends_nothing_and_says_when_the_cost_fits,
    a_bad_check_is_refused_and_not_counted,
    parallel_checks_admit_exactly_the_capacity,
    a_refund_works_once_and_only_for_its_own_check,
    a_reset_needs_the_scope_and_no_refund_overfills,
    a_key_replays_the_first_decision_for_any_subject,
    a_key_replays_a_denial_too,
    raising_limits_tops_nothing_up_and_lowering_them_cuts,
);

fn catalog() -> Value {
    json!({"actions": {"light": {}, "heavy": {"cost": 5}}})
}

fn a_check_spends_and_says_when_the_bucket_is_full(me: &User) {
    let wanted = json!({"allowed": true, "limit": 10, "remaining": 9, "reset_after_seconds": 6});
    let decision = me.spend(&me.plan(10, 60, json!({})), json!({})).has(wanted);
    assert!((decision["reset_at"].as_i64().unwrap() - now() - 6).abs() <= 2);
    assert!(uuid::Uuid::parse_str(decision["consume_token"].as_str().unwrap()).is_ok());
}

fn each_subject_and_action_has_its_own_bucket(me: &User) {
    let plan = me.plan(10, FOR_EVER, catalog());
    me.spend(&plan, json!({"action": "heavy"})).has(json!({"remaining": 5}));
    me.spend(&plan, json!({"action": "heavy", "cost": 2})).has(json!({"remaining": 3}));
    for (subject, action) in
        [("user:1", ""), ("user:1", "typo"), ("user:1t", "ypo"), ("{}", "{a} b"), ("}x{", ""), ("用户/é", "")]
    {
        me.spend(&plan, json!({"subject": subject, "action": action})).has(json!({"remaining": 9}));
    }
}

fn a_denial_spends_nothing_and_says_when_the_cost_fits(me: &User) {
    let plan = me.plan(10, 36_000, json!({}));
    me.spend(&plan, json!({"cost": 8})).has(json!({"reset_after_seconds": 28_800}));
    let denial =
        me.spend(&plan, json!({"cost": 5})).has(json!({"allowed": false, "remaining": 2, "consume_token": null}));
    assert!((10_790..=10_800).contains(&denial["reset_after_seconds"].as_i64().unwrap()));
    me.spend(&plan, json!({"cost": 11}))
        .has(json!({"allowed": false, "exceeds_capacity": true, "reset_after_seconds": 36_000}));
    me.spend(&plan, json!({"cost": 2})).has(json!({"allowed": true, "remaining": 0}));
}

fn a_bad_check_is_refused_and_not_counted(me: &User) {
    let plan = me.plan(10, 60, json!({"subject_namespaces": ["user"]}));
    let long = format!("user:{}", "a".repeat(252));
    for subject in
        ["", "user:a b", "user:\u{a0}", "user:\0", "user:*", "user:?", "user:[", "user:]", "users:1", "user", &long]
    {
        me.spend(&plan, json!({"subject": subject})).fails(400, "invalid_subject", "subject");
    }
    for cost in [json!(0), json!(-1), json!(1.5), json!(10_001), json!(1e30), json!("1")] {
        me.spend(&plan, json!({"cost": cost})).fails(400, "invalid_cost", "10000");
    }
    me.spend(&plan, json!({"action": "a".repeat(129)})).fails(400, "invalid_value", "128");
    me.spend(&plan, json!({"idempotency_key": "a".repeat(256)})).fails(400, "invalid_value", "255");
    me.throttle("stats", &plan, json!({})).has(json!({"total_checks": 0}));
}

fn parallel_checks_admit_exactly_the_capacity(me: &User) {
    let plan = me.plan(100, FOR_EVER, json!({}));
    let decisions = in_parallel(240, |_| me.spend(&plan, json!({})).data());
    let tokens: HashSet<_> = decisions.iter().filter_map(|decision| decision["consume_token"].as_str()).collect();
    assert_eq!(tokens.len(), 100);
    let counters = json!({"total_checks": 240, "total_allowed": 100, "total_denied": 140, "total_refunded": 0});
    me.throttle("stats", &plan, json!({})).has(counters);
}

fn a_refund_works_once_and_only_for_its_own_check(me: &User) {
    let plan = me.plan(10, FOR_EVER, catalog());
    let token = me.spend(&plan, json!({"action": "heavy"})).data()["consume_token"].clone();
    let refund = |plan: &str, fields| {
        me.throttle(
            "refund",
            plan,
            merged(json!({"subject": "user:1", "action": "heavy", "consume_token": token}), fields),
        )
    };
    for wrong in [json!({"action": null}), json!({"subject": "user:2"}), json!({"consume_token": "nonsense"})] {
        refund(&plan, wrong).fails(404, "token_not_found_or_expired", "");
    }
    refund(&me.plan(10, FOR_EVER, catalog()), json!({})).fails(404, "token_not_found_or_expired", "");

    let (won, lost): (Vec<_>, Vec<_>) =
        in_parallel(16, |_| refund(&plan, json!({}))).into_iter().partition(Answer::is_ok);
    assert_eq!(won.len(), 1);
    won[0].has(json!({"refunded": true, "cost_refunded": 5}));
    lost[0].fails(404, "token_not_found_or_expired", "already");
    me.throttle("peek", &plan, json!({"subject": "user:1", "action": "heavy"})).has(json!({"remaining": 10}));
    me.throttle("stats", &plan, json!({})).has(json!({"total_refunded": 1}));
}

fn a_reset_needs_the_scope_and_no_refund_overfills(me: &User) {
    let plan = me.plan(10, FOR_EVER, catalog());
    let admin = me.with_scope("throttle:admin");
    let token = me.spend(&plan, json!({"cost": 4})).data()["consume_token"].clone();
    me.spend(&plan, json!({"action": "heavy"})).data();
    me.throttle("reset", &plan, json!({"subject": "user:1"})).fails(403, "forbidden", "throttle:admin");
    admin.throttle("reset", &plan, json!({"subject": "user:1"})).has(json!({"reset": true}));
    me.throttle("refund", &plan, json!({"subject": "user:1", "consume_token": token})).data();
    me.spend(&plan, json!({})).has(json!({"remaining": 9}));
    me.spend(&plan, json!({"action": "heavy"})).has(json!({"remaining": 0}));

    admin.throttle("reset", &plan, json!({"subject": "user:1", "all_actions": true})).data();
    me.spend(&plan, json!({"action": "heavy"})).has(json!({"remaining": 5}));
    assert_eq!(me.remaining(&plan, "user:1"), 10);
}

fn a_key_replays_the_first_decision_for_any_subject(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let decisions = in_parallel(16, |_| me.spend(&plan, json!({"idempotency_key": "k"})).has(json!({"remaining": 9})));
    assert!(decisions.iter().all(|decision| *decision == decisions[0]));
    me.throttle("update", &plan, json!({"limits": limits(20, FOR_EVER), "refund_window_seconds": 5})).data();
    assert_eq!(me.spend(&plan, json!({"subject": "user:2", "cost": 3, "idempotency_key": "k"})).data(), decisions[0]);
    assert_eq!(me.remaining(&plan, "user:2"), 20);
    me.throttle("stats", &plan, json!({})).has(json!({"total_checks": 1}));
}

fn a_key_replays_a_denial_too(me: &User) {
    let plan = me.plan(1, FOR_EVER, json!({}));
    let token = me.spend(&plan, json!({})).data()["consume_token"].clone();
    let denial = me.spend(&plan, json!({"idempotency_key": "k"})).has(json!({"allowed": false}));
    me.throttle("refund", &plan, json!({"subject": "user:1", "consume_token": token})).data();
    assert_eq!(me.spend(&plan, json!({"idempotency_key": "k"})).data(), denial);
}

fn raising_limits_tops_nothing_up_and_lowering_them_cuts(me: &User) {
    let plan = me.plan(3, FOR_EVER, json!({}));
    let set = |max| me.throttle("update", &plan, json!({"limits": limits(max, FOR_EVER)})).data();
    me.spend(&plan, json!({})).has(json!({"remaining": 2}));
    set(50);
    me.throttle("peek", &plan, json!({"subject": "user:1"})).has(json!({"limit": 50, "remaining": 2}));
    me.spend(&plan, json!({"subject": "user:2"})).has(json!({"remaining": 49}));
    set(10);
    assert_eq!(me.remaining(&plan, "user:2"), 10);
    set(50);
    assert_eq!(me.remaining(&plan, "user:2"), 10);
}
