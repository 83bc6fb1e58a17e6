//! Who was limited, when, and by what.

use super::*;

everywhere!(each_denial_has_its_limit_and_a_replay_counts_for_nothing);

fn total(items: &Value, field: &str) -> i64 {
    items.as_array().unwrap().iter().map(|item| item[field].as_i64().unwrap()).sum()
}

/// Waits until the series has so many allowed and denied.
fn settled(me: &User, plan: &str, wanted: [i64; 2]) -> Value {
    let mut seen = Value::Null;
    until(20, "the series has every check", || {
        seen = me.throttle("activity", plan, json!({})).data();
        ["allowed", "denied"].map(|field| total(&seen["series"], field)) == wanted
    });
    seen
}

fn each_denial_has_its_limit_and_a_replay_counts_for_nothing(me: &User) {
    let calls = limit("fixed_window", 2, json!({"name": "calls", "counts": "calls"}));
    let plan = me.plan(10, FOR_EVER, json!({"extra_limits": [calls], "shadow": true}));
    assert_eq!(settled(me, &plan, [0, 0]), json!({"series": [], "top_denied": [], "top_allowed": []}));
    for (cost, key) in [(1, "a"), (1, "a"), (11, ""), (1, ""), (1, ""), (1, "")] {
        me.spend(&plan, json!({"cost": cost, "idempotency_key": key})).data();
    }
    let counted = |count: i64| json!([{"subject": "user:1", "count": count}]);
    assert_holds(&settled(me, &plan, [2, 3]), &json!({"top_allowed": counted(2), "top_denied": counted(3)}));

    let denials = |subject: &str| me.throttle("activity", &plan, json!({"subject": subject})).data()["denials"].take();
    let all = denials("user:1");
    let by = |name: &str| {
        total(&all.as_array().unwrap().iter().filter(|one| one["limit"] == name).cloned().collect(), "count")
    };
    assert_eq!((by("default"), by("calls"), denials("user:2")), (1, 2, json!([])));
    me.throttle("activity", &plan, json!({"minutes": 1441})).fails(400, "invalid_value", "1440");
    me.other("admin").throttle("activity", &plan, json!({})).fails(404, "plan_not_found", "");
}

#[test]
fn it_covers_all_replicas_and_finds_a_noisy_subject_in_a_crowd_in_bounded_room() {
    let deployment = with_redis(RedisServers::single());
    let servers = [(); 2].map(|()| deployment.serve(&["throttle"], &[]));
    let me = User::new(&servers[0]).over_grpc();
    let plan = me.plan(1, FOR_EVER, json!({}));
    for round in 0..6 {
        let subject = |n: usize| if n.is_multiple_of(10) { "noisy".to_owned() } else { format!("user:{round}-{n}") };
        let checks: Vec<_> = (0..1000).map(|n| json!({"plan_id": plan, "subject": subject(n), "cost": 2})).collect();
        me.at(&servers[round % 2]).throttle("batch", "", json!({"checks": checks})).data();
    }
    let top = settled(&me, &plan, [0, 6000])["top_denied"].take();
    assert_eq!((top.as_array().unwrap().len(), &top[0]), (20, &json!({"subject": "noisy", "count": 600})));
    assert_eq!(total(&me.throttle("activity", &plan, json!({"subject": "noisy"})).data()["denials"], "count"), 600);

    let redis = deployment.redis.as_ref().unwrap();
    let size = |key: &String| RedisServers::ask(redis.nodes[0].0, &["strlen", key]).parse::<usize>().unwrap();
    let sizes: Vec<_> = redis.keys().iter().filter(|key| key.contains(":r")).map(size).collect();
    assert!(sizes.len() >= 2 && sizes.iter().all(|&bytes| bytes < 5000), "{sizes:?}");
}

#[test]
fn a_clean_stop_keeps_the_last_checks_and_what_each_kind_holds() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let kinds = ["token_bucket", "fixed_window", "sliding_window", "concurrency"];
    let plan = me.plan_of(&kinds.map(|algorithm| limit(algorithm, 5, json!({"name": algorithm}))));
    let first = me.spend(&plan, json!({"idempotency_key": "k"})).data();
    assert!(server.process.stop("TERM").success());
    server.start_again();
    assert_eq!(total(&me.throttle("activity", &plan, json!({})).data()["series"], "allowed"), 1);
    assert_eq!(me.spend(&plan, json!({"idempotency_key": "k"})).data(), first);
    me.spend(&plan, json!({})).has(json!({"limits": vec![json!({"remaining": 3}); 4]}));
    me.settle("refund", &plan, &first, json!({})).data();
    me.throttle("peek", &plan, json!({"subject": "user:1"})).has(json!({"limits": vec![json!({"remaining": 4}); 4]}));
}
