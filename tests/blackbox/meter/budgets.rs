use super::*;

everywhere!(
    and on Citus:
    commits_count_against_the_quota_but_only_events_reach_usage_and_alarms,
    parallel_callers_cannot_overshoot,
    a_reservation_is_made_once_and_exceeded_only_within_the_limit,
    users_are_kept_apart,
    one_bad_event_does_not_fail_its_batch,
    a_users_own_limits_beat_the_tiers_which_beat_the_metrics,
    prepaid_grants_add_up_once_each,
    overage_and_voiding_move_the_counter_and_percent_alarms_fire_once,
    a_metric_is_updated_and_deleted_with_care,
);

fn budget(me: &User, quota: Value) -> String {
    me.metric(json!({"quota": quota}))
}

fn commits_count_against_the_quota_but_only_events_reach_usage_and_alarms(me: &User) {
    let metric = budget(me, json!({"soft_limit": 1000, "hard_limit": 2000}));
    assert_eq!(me.ingest(&metric, json!([620])), "accepted");
    let held = me.meter("reserve", &metric, json!({"units": 800})).has(json!({"status": "reserved"}));
    let check = me.meter("check", &metric, json!({"planned_units": 580}));
    check.has(json!({"allowed": true, "current_usage": 620, "reserved_units": 800, "soft_limit_exceeded": true}));
    assert!(check.text.contains("\"current_usage\":620.0"), "{}", check.text);
    commit(me, &metric, &held, json!({"actual_units": 500}))
        .has(json!({"committed_units": 500, "released_units": 300}));
    assert_eq!(commit(me, &metric, &held, json!({"actual_units": 1})).body["reason"], "already_committed");
    me.meter("reserve", &metric, json!({"units": 5000})).fails(
        429,
        "quota_exceeded",
        "reserving 5000 exceeds hard limit 2000",
    );
    me.meter("usage", &metric, json!({})).has(json!({"total": 620}));
    me.meter("alarms", &metric, json!({})).has(json!({"count": 0}));

    assert_eq!(me.ingest(&metric, json!([100, 1, 5000, 5000])), "accepted accepted rejected_quota rejected_quota");
    let soft = json!({"threshold": "soft_limit", "usage": 1220, "limit": 1000, "scope": format!("user:{}", me.sub)});
    me.meter("alarms", &metric, json!({})).has(json!({"alarms": [{"threshold": "hard_limit"}, soft], "total": 2}));
}

fn parallel_callers_cannot_overshoot(me: &User) {
    let metric = budget(me, json!({"hard_limit": 2}));
    let won = in_parallel(64, |n| match n % 2 {
        0 => me.meter("reserve", &metric, json!({"units": 0.1})).is_ok(),
        _ => me.ingest(&metric, json!([0.1])) == "accepted",
    });
    assert_eq!(won.iter().filter(|won| **won).count(), 20);
    me.meter("check", &metric, json!({"planned_units": 1e-9})).has(json!({"allowed": false}));
}

fn a_reservation_is_made_once_and_exceeded_only_within_the_limit(me: &User) {
    let metric = budget(me, json!({"hard_limit": 100}));
    let held = in_parallel(8, |_| me.meter("reserve", &metric, json!({"units": 60, "idempotency_key": "k"})).data());
    assert!(held.iter().all(|other| *other == held[0]));
    commit(me, &metric, &held[0], json!({"actual_units": 101})).fails(429, "quota_exceeded", "stays open");
    commit(me, &metric, &held[0], json!({"actual_units": 70, "record_usage": true})).has(json!({"released_units": 0}));
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 70, "reserved_units": 0}));
    me.meter("usage", &metric, json!({})).has(json!({"total": 70}));
    let again = me.meter("reserve", &metric, json!({"units": 1, "idempotency_key": "k"}));
    again.has(json!({"reserved_units": 60, "status": "committed", "differs": true}));
    assert_eq!(again.header("idempotent-replayed").is_some(), !me.uses_grpc);
}

#[test]
fn the_sweeper_takes_back_what_is_left_and_only_overage_commits_it_then() {
    let me = CLUSTER.user();
    let metric = budget(&me, json!({"hard_limit": 100}));
    let held = me.meter("reserve", &metric, json!({"units": 100, "ttl_seconds": 1})).data();
    until(10, "the units come back", || me.meter("check", &metric, json!({})).data()["reserved_units"] == 0.0);
    assert_eq!(commit(&me, &metric, &held, json!({"actual_units": 5})).body["reason"], "expired");
    commit(&me, &metric, &held, json!({"actual_units": 5, "allow_overage": true})).data();
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 5, "reserved_units": 0}));
}

fn users_are_kept_apart(me: &User) {
    let metric = budget(me, json!({"hard_limit": 100}));
    let other = me.other("");
    let held = me.meter("reserve", &metric, json!({"units": 100})).data();
    commit(&other, &metric, &held, json!({"actual_units": 0})).fails(404, "reservation_not_found", "");
    other.meter("check", &metric, json!({})).has(json!({"reserved_units": 0}));
    for verb in ["check", "reserve", "usage", "top", "alarms", "events", "reports"] {
        other.meter(verb, &metric, json!({"user_id": me.sub})).fails(403, "forbidden", "meter:delegate");
    }
    for verb in ["create", "update", "delete", "void", "erase"] {
        me.other("meter:customers").meter(verb, &metric, json!({})).fails(403, "forbidden", "meter:admin");
    }
    for verb in ["grants", "users", "set a", "patch a", "terms a", "unset a"] {
        me.other("meter:delegate").meter(verb, &metric, json!({})).fails(403, "forbidden", "meter:customers");
    }
    other.meter("ingest", "", json!({"events": [{"metric": metric, "user_id": "b"}]})).fails(
        403,
        "forbidden",
        "meter:delegate",
    );
    other.meter("ingest", "", json!({"events": [{}], "backfill": true})).fails(403, "forbidden", "meter:admin");
    commit(&me.other("meter:delegate"), &metric, &held, json!({"actual_units": 7})).data();
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 7}));
}

fn one_bad_event_does_not_fail_its_batch(me: &User) {
    let metric = me.metric(json!({"dimensions": ["model"]}));
    let bad = [
        json!({"units": -5}),
        json!({"units": "many"}),
        json!({"units": null}),
        json!({"metric": "missing"}),
        json!({"idempotency_key": ""}),
        json!({"idempotency_key": "a\0"}),
        json!({"timestamp": "2026-03-13 10:00"}),
        json!({"timestamp": now() + 3600}),
        json!({"dimensions": {"other": "a"}}),
        json!({"dimensions": {"model": "a".repeat(129)}}),
    ];
    let good = [json!({"idempotency_key": "a"}), json!({"idempotency_key": "a"})];
    let events = bad.iter().chain(&good).map(|fields| merged(json!({"units": 1}), fields.clone()));
    assert_eq!(me.ingest(&metric, events.collect()), "rejected_invalid ".repeat(bad.len()) + "accepted duplicate");
}

fn a_users_own_limits_beat_the_tiers_which_beat_the_metrics(me: &User) {
    let metric = budget(
        me,
        json!({"window": "billing_cycle", "soft_limit": 1, "hard_limit": 5, "tiers": {"pro": {"hard_limit": 500}}}),
    );
    me.ingest(&metric, json!([2]));
    for (terms, wanted) in [
        (json!({"tier": "pro"}), json!({"soft_limit": 1, "hard_limit": 500, "current_usage": 2})),
        (
            json!({"tier": "pro", "soft_limit": null, "hard_limit": 0}),
            json!({"soft_limit": null, "hard_limit": 0, "allowed": false}),
        ),
        (json!({"billing_anchor": ago(3600)}), json!({"hard_limit": 5, "current_usage": 2})),
    ] {
        me.set_terms(&metric, terms.clone()).has(terms);
        me.meter("check", &metric, json!({})).has(wanted);
    }
    me.set_terms(&metric, json!({"tier": "missing"})).fails(400, "invalid_value", "missing");
    let admin = me.other("admin");
    admin.meter("users", &metric, json!({})).has(json!({"users": [{"user_id": me.sub}], "total": 1}));
    admin.meter(&format!("unset {}", me.sub), &metric, json!({})).data();
    admin.meter(&format!("terms {}", me.sub), &metric, json!({})).fails(404, "not_found", &me.sub);
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 2}));
}

fn prepaid_grants_add_up_once_each(me: &User) {
    let metric = budget(me, json!({"window": "prepaid"}));
    assert_eq!(me.ingest(&metric, json!([1])), "rejected_quota");
    for key in ["a", "a", "b"] {
        me.other("admin")
            .meter("grants", &metric, json!({"user_id": me.sub, "units": 50, "idempotency_key": key}))
            .data();
    }
    assert_eq!(
        me.ingest(&metric, json!([{"units": 60, "timestamp": "2025-01-01T00:00:00Z"}, 41, 40])),
        "accepted rejected_quota accepted"
    );
    me.meter("check", &metric, json!({})).has(json!({"hard_limit": 100, "window_end": null}));
}

fn overage_and_voiding_move_the_counter_and_percent_alarms_fire_once(me: &User) {
    let metric = budget(me, json!({"hard_limit": 10, "alert_percents": [90, 50]}));
    assert_eq!(
        me.ingest(&metric, json!([5, {"units": 7, "allow_overage": true, "idempotency_key": "big"}])),
        "accepted accepted"
    );
    me.meter("check", &metric, json!({})).has(json!({"allowed": false, "current_usage": 12}));
    for _ in 0..2 {
        me.other("admin")
            .meter("void", &metric, json!({"idempotency_key": "big", "user_id": me.sub}))
            .has(json!({"units": 7}));
    }
    assert_eq!(me.ingest(&metric, json!([{"units": 1, "idempotency_key": "big"}, 4])), "duplicate accepted");
    me.meter("usage", &metric, json!({})).has(json!({"total": 9}));
    let alarms = json!([{"threshold": "hard_limit", "usage": 12}, {"threshold": "percent_90", "limit": 9}, {"threshold": "percent_50", "usage": 5}]);
    me.meter("alarms", &metric, json!({})).has(json!({"alarms": alarms}));
}

fn a_metric_is_updated_and_deleted_with_care(me: &User) {
    let metric = budget(me, json!({"enabled": false, "hard_limit": 1}));
    let admin = me.other("admin");
    admin.meter("create", "", json!({"name": metric})).fails(409, "metric_already_exists", &metric);
    assert_eq!(me.ingest(&metric, json!([5])), "accepted");
    admin.meter("update", &metric, json!({"aggregation": "max"})).fails(400, "invalid_value", "aggregation");
    admin.meter("update", &metric, json!({"quota": {"timezone": "Mars/Base"}})).fails(
        400,
        "invalid_value",
        "Mars/Base",
    );
    admin
        .meter("update", &metric, json!({"quota": {"enabled": null, "hard_limit": 6}}))
        .has(json!({"quota": {"enabled": true, "window": "month"}}));
    assert_eq!(me.ingest(&metric, json!([2, 1])), "rejected_quota accepted");
    me.meter("list", "", json!({"q": metric})).has(json!({"total": 1}));

    admin.meter("delete", &metric, json!({})).fails(400, "invalid_value", "force");
    admin.meter("delete", &metric, json!({"force": true})).data();
    me.meter("get", &metric, json!({})).fails(404, "metric_not_found", &metric);
    me.metric(json!({"name": metric}));
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 0}));
}

#[test]
fn a_hung_or_emptied_redis_reopens_no_budget() {
    let mut deployment = with_redis(RedisServers::single());
    let server = deployment.serve(&["meter"], &[]);
    let me = User::new(&server).over_grpc();
    let redis = deployment.redis.as_mut().unwrap();
    let metric = budget(&me, json!({"hard_limit": 5}));
    me.ingest(&metric, json!([2]));
    redis.signal("STOP");
    assert_eq!(me.ingest(&metric, json!([3, 1])), "accepted rejected_quota");
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 5}));
    redis.signal("CONT");
    RedisServers::ask(redis.nodes[0].0, &["flushall"]);
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 5}));
}

#[test]
fn a_delegates_concurrent_commits_each_settle_their_own_holders_reservation() {
    for backend in [&EMBEDDED, &CLUSTER].map(|shared| shared.user().with_scope("meter:delegate")) {
        let metric = backend.metric(json!({}));
        let for_user = |number: usize| json!({"user_id": format!("tenant-{number}")});
        let held =
            in_parallel(48, |n| backend.meter("reserve", &metric, merged(for_user(n), json!({"units": 50}))).data());
        in_parallel(48, |number| {
            let commit =
                |id: &Value| backend.meter("commit", &metric, json!({"reservation_id": id, "actual_units": number}));
            commit(&json!("rsv_absent")).fails(404, "reservation_not_found", "");
            commit(&held[number]["reservation_id"]).data();
            backend
                .meter("check", &metric, for_user(number))
                .has(json!({"current_usage": number, "reserved_units": 0}));
        });
    }
}
