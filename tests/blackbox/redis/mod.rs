//! Redis as it is really set up: each layout, its security, and servers that can never work.

mod across_slots;
mod cluster;
mod sentinel;
mod sharded;
mod start_up;
mod sweeps;
mod tls;

use crate::serve::refusal;
use crate::support::*;
use crate::throttle::{FOR_EVER, limits};

/// With SQLite, which starts sooner.
fn on(redis: RedisServers) -> Deployment {
    Deployment::new(BINARY, Some(redis), None)
}

fn servers(deployment: &Deployment) -> &RedisServers {
    deployment.redis.as_ref().unwrap()
}

#[track_caller]
fn tell(port: u16, line: &str) {
    assert_eq!(RedisServers::ask(port, &line.split(' ').collect::<Vec<_>>()), "OK", "{line}");
}

#[track_caller]
fn tell_all(redis: &RedisServers, line: &str) {
    redis.ports().for_each(|port| tell(port, line));
}

/// Has each node of a cluster announce another port, and waits until all know.
fn announce(redis: &RedisServers, ports: &[u16]) {
    redis.ports().zip(ports).for_each(|(own, port)| tell(own, &format!("config set cluster-announce-port {port}")));
    until(30, "every node has heard", || {
        let mut views = redis.ports().map(|own| RedisServers::ask(own, &["cluster", "nodes"]));
        views.all(|view| ports.iter().all(|port| view.contains(&format!(":{port}@"))))
    });
}

/// The seconds that are left to the bucket of a subject.
fn life(redis: &RedisServers, subject: &str) -> i64 {
    let on_node = |port| {
        let key = RedisServers::ask(port, &["keys", &format!("*:b{}:{subject}*", subject.len())]);
        RedisServers::ask(port, &["ttl", &key]).parse().ok().filter(|_| !key.is_empty())
    };
    redis.ports().find_map(on_node).unwrap()
}

/// Has Snug send every command that it knows, for keys all over a cluster.
fn use_everything(server: &Server, redis: &RedisServers) {
    let me = User::new(server);
    let plan = me.plan(10, 1000, json!({}));
    let subjects: Vec<_> = (0..24).map(|n| format!("s{n}")).collect();
    let checks: Vec<_> = subjects.iter().map(|subject| json!({"plan_id": plan, "subject": subject})).collect();
    me.throttle("batch", "", json!({"checks": checks})).has(json!({"allowed": true}));
    let keyed = me.spend(&plan, json!({"idempotency_key": "k"})).data();
    assert_eq!(me.spend(&plan, json!({"idempotency_key": "k"})).data(), keyed);
    me.throttle("refund", &plan, json!({"subject": "user:1", "consume_token": keyed["consume_token"]})).data();
    let stats = me.throttle("stats", &plan, json!({}));
    stats.has(json!({"total_allowed": 25, "total_refunded": 1}));
    assert!(stats.header("ratelimit-limit").is_some());

    let metric = me.metric(json!({"quota": {"window": "prepaid", "hard_limit": 5}}));
    let events: Vec<_> = subjects.iter().map(|user| json!({"units": 1, "user_id": user})).collect();
    assert!(!me.other("meter:delegate").ingest(&metric, json!(events)).contains("rejected"));
    me.meter("check", &metric, json!({})).data();

    me.throttle("update", &plan, json!({"limits": limits(10, FOR_EVER)})).data();
    until(30, "buckets are kept for longer", || subjects.iter().all(|subject| life(redis, subject) > 100_000));
    me.throttle("delete", &plan, json!({})).data();
    until(30, "the plan's keys are gone", || redis.keys().iter().all(|key| key.contains(":000000000000000")));
}

#[test]
#[ignore = "Debian lacks Valkey, so .ci/run runs it"]
fn valkey_works_alone_and_as_a_cluster() {
    for redis in [RedisServers::single_of("valkey-server", &[]), RedisServers::cluster_of("valkey-server", 0)] {
        let deployment = on(redis);
        use_everything(&deployment.serve(&[], &[]), servers(&deployment));
    }
}
