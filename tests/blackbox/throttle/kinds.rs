//! Each kind of limit on its own. What depends on time is tested in the crates, on a clock that moves.

use super::*;

everywhere!(
    each_kind_admits_just_its_limit_under_a_race_and_a_reset_clears_it,
    each_kind_in_shadow_spends_until_it_would_deny,
    each_kind_but_slots_runs_into_debt,
    a_burst_is_the_capacity,
    a_plan_with_no_slots_has_none_to_release_or_renew,
    a_forced_check_blocks_nothing_in_its_call,
    a_slot_is_taken_once_for_a_key_and_released_once,
    a_change_keeps_what_was_spent_unless_it_makes_another_limit,
    a_limit_that_cannot_work_is_refused_with_the_reason,
);

const ALGORITHMS: [&str; 4] = ["token_bucket", "fixed_window", "sliding_window", "concurrency"];

fn each_kind_admits_just_its_limit_under_a_race_and_a_reset_clears_it(me: &User) {
    for algorithm in ALGORITHMS {
        let plan = me.plan_of(&[limit(algorithm, 7, json!({}))]);
        let decisions = in_parallel(16, |_| me.spend(&plan, json!({})).has(json!({"limit": 7, "limits": null})));
        assert_eq!(decisions.iter().filter(|decision| decision["allowed"] == true).count(), 7, "{algorithm}");
        me.with_scope("throttle:admin").throttle("reset", &plan, json!({"subject": "user:1"})).data();
        assert_eq!(me.remaining(&plan, "user:1"), 7);
    }
}

fn each_kind_in_shadow_spends_until_it_would_deny(me: &User) {
    for algorithm in ALGORITHMS {
        let plan = me.plan(1, 1, json!({"limits": limit(algorithm, 1, json!({})), "shadow": true}));
        me.spend(&plan, json!({})).has(json!({"allowed": true, "would_deny": null}));
        let second =
            me.spend(&plan, json!({})).has(json!({"allowed": true, "would_deny": true, "slot_expires_at": null}));
        me.settle("refund", &plan, &second, json!({})).has(json!({"cost_refunded": 0}));
        assert_eq!(me.remaining(&plan, "user:1"), 0, "{algorithm}");
    }
}

fn each_kind_but_slots_runs_into_debt(me: &User) {
    for algorithm in ALGORITHMS {
        let plan = me.plan_of(&[limit(algorithm, 10, json!({}))]);
        let first = me.spend(&plan, json!({"cost": 10})).data();
        let forced = json!({"cost": 1_000_000_000, "force": true, "idempotency_key": "done"});
        let passed = json!({"allowed": true, "consume_token": null, "slot_expires_at": null});
        assert_eq!(me.spend(&plan, forced.clone()).has(passed), me.spend(&plan, forced).data());
        me.settle("refund", &plan, &first, json!({})).data();
        me.spend(&plan, json!({})).has(json!({"allowed": algorithm == "concurrency"}));
        me.spend(&plan, json!({"cost": 1_000_000_001, "force": true})).fails(400, "invalid_cost", "1000000000");
        me.throttle("stats", &plan, json!({})).has(json!({"total_checks": 3}));
    }
}

fn a_plan_with_no_slots_has_none_to_release_or_renew(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let decision = me.spend(&plan, json!({})).data();
    me.settle("release", &plan, &decision, json!({})).has(json!({"released": false}));
    me.settle("renew", &plan, &decision, json!({})).fails(404, "token_not_found_or_expired", "no slot");
}

fn a_forced_check_blocks_nothing_in_its_call(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let check = json!({"plan_id": plan, "subject": "user:1"});
    let checks = json!([merged(check.clone(), json!({"cost": 50, "force": true})), check]);
    me.throttle("batch", "", json!({"checks": checks, "all_or_nothing": true})).has(json!({"allowed": true}));
    assert_eq!(me.remaining(&plan, "user:1"), 0);
}

fn a_burst_is_the_capacity(me: &User) {
    let plan = me.plan_of(&[merged(limits(60, 36_000), json!({"burst": 2}))]);
    me.spend(&plan, json!({"cost": 3})).has(json!({"allowed": false, "exceeds_capacity": true}));
    me.spend(&plan, json!({"cost": 2})).has(json!({"allowed": true, "limit": 2, "reset_after_seconds": 1200}));
    me.throttle("update", &plan, json!({"limits": limits(60, 36_000)})).data();
    me.spend(&plan, json!({})).has(json!({"allowed": false, "limit": 60}));
}

fn a_slot_is_taken_once_for_a_key_and_released_once(me: &User) {
    let plan = me.plan_of(&[limit("concurrency", 2, json!({}))]);
    let decisions = in_parallel(8, |_| me.spend(&plan, json!({"cost": 9, "idempotency_key": "k"})).data());
    let first = &decisions[0];
    assert!(decisions.iter().all(|decision| decision == first) && first["remaining"] == 1, "{decisions:?}");
    let time = |text: &Value| text.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let renewal = me.settle("renew", &plan, first, json!({})).data();
    assert!(time(&renewal["expires_at"]) > time(&first["slot_expires_at"]));
    me.settle("release", &plan, first, json!({"subject": "user:2"})).fails(
        404,
        "token_not_found_or_expired",
        "subject",
    );
    let releases = in_parallel(8, |_| me.settle("release", &plan, first, json!({})).data());
    assert_eq!(releases.iter().filter(|release| release["released"] == true).count(), 1);
    me.settle("renew", &plan, first, json!({})).fails(404, "token_not_found_or_expired", "no slot");
    assert_eq!(me.remaining(&plan, "user:1"), 2);
}

fn a_change_keeps_what_was_spent_unless_it_makes_another_limit(me: &User) {
    for algorithm in ALGORITHMS {
        let is_window = algorithm.ends_with("window");
        let another = if algorithm == "concurrency" { "fixed_window" } else { "concurrency" };
        for (change, is_fresh) in [
            (json!({"max_requests": 5, "name": "default"}), false),
            (json!({"window_seconds": FOR_EVER + 1}), is_window),
            (json!({"counts": "calls"}), is_window),
            (json!({"name": "new"}), true),
            (json!({"algorithm": another}), true),
        ] {
            let plan = me.plan_of(&[limit(algorithm, 5, json!({}))]);
            me.spend(&plan, json!({})).data();
            me.throttle("update", &plan, json!({"limits": limit(algorithm, 5, change.clone())})).data();
            assert_eq!(me.remaining(&plan, "user:1"), if is_fresh { 5 } else { 4 }, "{algorithm} {change}");
        }
    }
}

fn a_limit_that_cannot_work_is_refused_with_the_reason(me: &User) {
    let plain = || limits(1, 1);
    let named = |name: &str| merged(plain(), json!({"name": name}));
    for (fields, naming) in [
        (json!({"limits": limit("sliding_window", 1001, json!({}))}), "max_requests is at most 1000"),
        (json!({"limits": limit("concurrency", 1001, json!({}))}), "max_requests is at most 1000"),
        (json!({"limits": limit("concurrency", 1, json!({"counts": "cost"}))}), "always counts calls"),
        (json!({"limits": limit("fixed_window", 1, json!({"burst": 1}))}), "burst is only for"),
        (json!({"limits": limit("token_bucket", 1, json!({"burst": 0}))}), "burst must be"),
        (json!({"limits": limit("fixed_window", 1, json!({"timezone": "UTC"}))}), "86400"),
        (json!({"limits": limit("fixed_window", 1, json!({"timezone": "Mars/Base"}))}), "IANA"),
        (
            json!({"limits": merged(limits(1, 86_400), json!({"timezone": "UTC"}))}),
            "only for the algorithm fixed_window",
        ),
        (json!({"limits": named("né")}), "ASCII"),
        (json!({"limits": named("a\r\nb")}), "control"),
        (json!({"extra_limits": [plain()]}), "extra_limits[0]: name is required"),
        (json!({"extra_limits": [named("a"), named("default")]}), "extra_limits[1]: another limit has the name"),
        (json!({"extra_limits": (["a", "b", "c", "d", "e"].map(named))}), "the limit is 4"),
        (json!({"tiers": {"pro": {}}}), "tiers.pro: limits is required"),
    ] {
        let plan = merged(json!({"id": "wrong", "limits": plain()}), fields);
        me.throttle("create", "", plan).fails(400, "invalid_value", naming);
    }
}
