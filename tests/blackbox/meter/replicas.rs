//! Replicas whose caches or clocks disagree.

use super::*;

#[test]
fn of_an_unforced_delete_and_a_first_event_exactly_one_succeeds() {
    for deployment in [embedded(), with_redis(RedisServers::single())] {
        let servers = [(); 2].map(|()| deployment.serve(&["meter"], &[]));
        let admin = User::new(&servers[0]).over_grpc().with_scope("admin");
        for round in 0..30 {
            let metric = admin.metric(json!({}));
            let writer = admin.at(&servers[round % 2]);
            writer.meter("get", &metric, json!({})).data();
            let won = in_parallel(2, |side| match side {
                0 => admin.meter("delete", &metric, json!({})).is_ok(),
                _ => writer.ingest(&metric, json!([1])) == "accepted",
            });
            assert_ne!(won[0], won[1]);
        }
    }
}

#[test]
fn a_replica_that_has_not_heard_of_a_change_decides_by_it_all_the_same() {
    let deployment = with_redis(RedisServers::single());
    let servers = [(); 2].map(|()| deployment.serve(&["meter"], &[]));
    let admin = User::new(&servers[0]).over_grpc().with_scope("admin");
    let elsewhere = admin.at(&servers[1]);
    let metric = admin.metric(json!({}));
    assert_eq!(elsewhere.ingest(&metric, json!([5])), "accepted");
    admin.change(&metric, json!({"quota": {"window": "prepaid", "hard_limit": 6}}));
    assert_eq!(elsewhere.ingest(&metric, json!([2, 1])), "rejected_quota accepted");

    admin.meter("delete", &metric, json!({"force": true})).data();
    admin.metric(json!({"name": metric}));
    let accepted = elsewhere.ingest(&metric, json!([1])) == "accepted";
    admin.meter("usage", &metric, json!({})).has(json!({"total": i32::from(accepted)}));
}

#[test]
#[cfg(target_os = "linux")]
fn replicas_whose_clocks_differ_agree_on_now() {
    let library = faketime_library();
    let deployment = with_redis(RedisServers::single());
    let servers = ["-20m", "+20m"].map(|offset| {
        let faked = [("LD_PRELOAD", library.as_str()), ("FAKETIME", offset), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")];
        deployment.serve(&["meter"], &faked)
    });
    let behind = User::new(&servers[0]).over_grpc();
    let ahead = behind.at(&servers[1]);
    let lapsed = sign(&json!({"sub": "a", "exp": now() + 600}), SECRET);
    ahead.with_token(lapsed).meter("list", "", json!({})).fails(401, "unauthorized", "");

    let metric = behind.metric(json!({"quota": {"window": "billing_cycle", "hard_limit": 10}}));
    let anchor = ago(60);
    behind.set_terms(&metric, json!({"billing_anchor": anchor})).data();
    let held = behind.meter("reserve", &metric, json!({"units": 5, "ttl_seconds": 120})).data();
    commit(&ahead, &metric, &held, json!({"actual_units": 4})).has(json!({"released_units": 1}));
    for me in [&behind, &ahead] {
        assert_eq!(me.ingest(&metric, json!([1, {"units": 1, "timestamp": ago(-900)}])), "accepted rejected_invalid");
        me.meter("check", &metric, json!({})).has(json!({"window_start": anchor}));
    }
    ahead.meter("usage", &metric, json!({"from": ago(60), "to": ago(-60)})).has(json!({"total": 2}));
}
