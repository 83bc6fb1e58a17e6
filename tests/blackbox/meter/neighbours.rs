//! One caller's heavy work leaves the database to the others.

use std::time::Duration;

use super::*;

const WAITING: &str = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";

#[test]
fn an_abandoned_read_is_cancelled_and_one_caller_leaves_a_turn_for_others() {
    let shared = Shared::start(with_redis(RedisServers::single()));
    let postgres = shared.deployment.postgres.as_ref().unwrap();
    let greedy = shared.user();
    let metric = greedy.metric(json!({}));
    // A read of usage then lasts for as long as anyone lets it.
    let _lock = postgres.hold("LOCK TABLE meter_rollups");
    let path = format!("/api/v1/meter/metrics/{metric}/usage");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope
                .spawn(|| assert!(!Answer::from(greedy.request("GET", &path).timeout(Duration::from_secs(4))).is_ok()));
        }
        until(10, "the caller has its share", || postgres.sql(WAITING) == "3");
        greedy.other("").meter("events", &metric, json!({})).data();
    });
    until(10, "no read is left", || postgres.sql(WAITING) == "0");
    greedy.meter("events", &metric, json!({})).data();
}

#[test]
fn a_void_of_a_maximum_reads_only_its_own_buckets_events() {
    let deployment = with_redis(RedisServers::single());
    let mut server = deployment.serve(&["meter"], &[]);
    let postgres = deployment.postgres.as_ref().unwrap();
    let admin = User::new(&server).over_grpc().with_scope("admin");
    let metric = admin.metric(json!({"aggregation": "max"}));
    let void = |key| {
        admin.ingest(&metric, json!([{"units": 9, "idempotency_key": key}]));
        admin.meter("void", &metric, json!({"idempotency_key": key})).data();
    };
    // A plan that is made now must not last.
    void("while small");
    (0..5).for_each(|_| _ = admin.ingest(&metric, vec![json!({"units": 1, "timestamp": ago(7200)}); 1000].into()));
    void("once large");

    // A backend reports its counts as it ends.
    server.process.stop("TERM");
    let others =
        "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
    until(10, "the connections have ended", || postgres.sql(others) == "0");
    let counts = postgres.sql(
        "SELECT n_tup_ins, seq_tup_read + idx_tup_fetch < 100 FROM pg_stat_user_tables WHERE relname = 'meter_events'",
    );
    assert_eq!(counts, "5002|t");
}
