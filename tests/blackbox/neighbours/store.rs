//! One owner cannot fill the bucket store for the rest.

use super::*;
use crate::throttle::PLANS;

fn floods_only_itself(server: &Server, setting: &str) {
    let flooder = User::new(server);
    let neighbour = Neighbour::of(&flooder);
    let plans: Vec<_> = (0..5).map(|_| flooder.plan(10, FOR_EVER, json!({}))).collect();
    let spend = |plan: &str, subject: &str| flooder.spend(plan, json!({"subject": subject}));
    spend(&plans[0], "early").data();
    let all_refused = |_| {
        let check = |n: usize| json!({"plan_id": plans[n % plans.len()], "subject": unique(&"s".repeat(200))});
        let checks: Vec<_> = (0..200).map(check).collect();
        flooder.throttle("batch", "", json!({"checks": checks})).body["msg"].as_str().unwrap().contains(setting)
    };
    assert!((0..1000).any(all_refused));

    let fresh = flooder.plan(10, FOR_EVER, json!({}));
    until(20, "a new plan is refused too", || {
        (0..200)
            .map(|_| spend(&fresh, &unique("s")))
            .any(|answer| answer.status == 503 && answer.text.contains("their share"))
    });
    spend(&plans[0], "early").has(json!({"remaining": 8}));
    for _ in 0..20 {
        let fields = json!({"subject": unique("s"), "idempotency_key": unique("k")});
        neighbour.me.spend(&neighbour.plan, fields).has(json!({"remaining": 999}));
        assert!(flooder.other("").get(PLANS).header("ratelimit-limit").is_some());
    }
    until(20, "the log names the owner", || {
        server.process.log().lines().any(|line| line.contains("holds its share") && line.contains(&flooder.sub))
    });
}

#[test]
fn in_process() {
    let deployment = embedded();
    floods_only_itself(&deployment.serve(&[], &[("SNUG_MAX_LOCAL_BUCKETS", "3000")]), "SNUG_MAX_LOCAL_BUCKETS");
}

#[test]
fn on_each_primary_of_a_cluster() {
    let redis = RedisServers::cluster(0);
    // Primaries that differ, so that one's share cannot stand for another's.
    for (port, size) in redis.ports().zip(["5mb", "4mb", "5mb"]) {
        RedisServers::ask(port, &["config", "set", "maxmemory", size]);
    }
    let deployment = with_redis(redis);
    floods_only_itself(&deployment.serve(&[], &[]), "maxmemory");
}
