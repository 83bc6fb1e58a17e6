use std::time::Instant;

use super::*;

#[test]
fn an_overrides_longer_window_keeps_only_its_own_subjects_buckets() {
    let deployment = on(RedisServers::single());
    let redis = servers(&deployment);
    let server = deployment.serve(&["throttle"], &[]);
    let me = User::new(&server).over_grpc();
    let plan = me.plan(10, 60, json!({}));
    let kept = ["vip", "org:1/a", "org:1/b"];
    let others = ["vi", "vip2", "org:1", "org:2/a"];
    for subject in kept.iter().chain(&others) {
        // `vi` and this action spell `vip` too.
        me.spend(&plan, json!({"subject": subject, "action": "p"})).data();
    }
    for subject in ["vip", "org:1/*"] {
        me.throttle("override", &plan, json!({"subject": subject, "limits": limits(1, FOR_EVER)})).data();
    }
    until(20, "their buckets are kept", || kept.iter().all(|subject| life(redis, subject) > 100_000));
    assert!(others.iter().all(|subject| life(redis, subject) <= 3600));
}

#[test]
fn however_many_changes_and_replicas_there_are_scans_are_two_seconds_apart() {
    let deployment = with_redis(RedisServers::single());
    let redis = servers(&deployment);
    let replicas = [(); 3].map(|()| deployment.serve(&["throttle"], &[]));
    let me = User::new(&replicas[0]).over_grpc();
    let began = Instant::now();
    tell_all(redis, "config resetstat");
    for _ in 0..100 {
        let plan = me.plan(10, 60, json!({}));
        me.spend(&plan, json!({})).data();
        me.throttle("override", &plan, json!({"subject": "user:1", "limits": limits(1, FOR_EVER)})).data();
        me.throttle("delete", &plan, json!({})).data();
    }
    let queued = "SELECT (SELECT count(*) FROM throttle_sweeps) + (SELECT count(*) FROM throttle_subject_sweeps)";
    until(60, "all is swept", || deployment.postgres.as_ref().unwrap().sql(queued) == "0");
    assert_eq!(redis.keys(), [""; 0]);
    let stats = RedisServers::ask(redis.nodes[0].0, &["info", "commandstats"]);
    let scans: u64 = stats.split("cmdstat_scan:calls=").nth(1).unwrap().split(',').next().unwrap().parse().unwrap();
    assert!(scans <= 1 + began.elapsed().as_secs() / 2, "{scans} scans in {:?}", began.elapsed());
}
