//! What Throttle keeps in each store, and what it does when one fails.

use super::*;

#[test]
fn embedded_buckets_outlive_a_restart_and_a_crash() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let plan = me.plan(5, FOR_EVER, json!({}));
    let first = me.spend(&plan, json!({"idempotency_key": "k"})).data();
    let refund = || me.throttle("refund", &plan, json!({"subject": "user:1", "consume_token": first["consume_token"]}));
    me.spend(&plan, json!({})).data();
    refund().data();

    assert!(server.process.stop("TERM").success());
    server.start_again();
    refund().fails(404, "token_not_found_or_expired", "already");
    assert_eq!(me.spend(&plan, json!({"idempotency_key": "k"})).data(), first);
    me.spend(&plan, json!({"subject": "saved-in-time"})).data();

    let file = deployment.dir.path().join("data/throttle.buckets");
    until(10, "a save", || String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("saved-in-time"));
    server.process.stop("KILL");
    server.start_again();
    assert_eq!((me.remaining(&plan, "user:1"), me.remaining(&plan, "saved-in-time")), (json!(4), json!(4)));
    me.throttle("stats", &plan, json!({})).has(json!({"total_checks": 3, "total_refunded": 1}));
}

#[test]
fn a_check_is_one_script_call_that_stores_only_its_bucket() {
    let deployment = with_redis(RedisServers::single());
    let server = deployment.serve(&["throttle"], &[]);
    let redis = deployment.redis.as_ref().unwrap();
    let me = User::new(&server).over_grpc();
    let plan = me.plan(1000, FOR_EVER, json!({}));
    let port = redis.nodes[0].0;
    me.spend(&plan, json!({})).data();
    RedisServers::ask(port, &["config", "resetstat"]);
    (0..50).for_each(|_| _ = me.spend(&plan, json!({})).data());
    // Activity is saved each second, by a script that has no `MGET`.
    assert!(RedisServers::ask(port, &["info", "commandstats"]).contains("cmdstat_mget:calls=50,"));
    assert_eq!(redis.keys().iter().filter(|key| !key.contains(":rh")).count(), 2, "a bucket and the counters");

    RedisServers::ask(port, &["script", "flush"]);
    me.spend(&plan, json!({})).has(json!({"remaining": 948}));
}

#[test]
fn replicas_share_buckets_and_changes_and_a_deleted_plan_leaves_the_cluster() {
    let deployment = with_redis(RedisServers::cluster(0));
    let one = deployment.serve(&[], &[]);
    let two = deployment.serve(&[], &[]);
    let me = User::new(&one).over_grpc();
    let redis = deployment.redis.as_ref().unwrap();
    let twin = me.at(&two);
    twin.spend("late", json!({})).fails(404, "plan_not_found", "");
    let plan = me.plan(50, 1_000_000, json!({"id": "late"}));
    until(5, "the twin hears of the plan", || twin.throttle("get", &plan, json!({})).is_ok());
    let decisions = in_parallel(160, |n| [&me, &twin][n % 2].spend(&plan, json!({})).data());
    assert_eq!(decisions.iter().filter(|decision| decision["allowed"] == true).count(), 50);

    in_parallel(64, |n| {
        me.spend(&plan, json!({"subject": format!("s{n}"), "idempotency_key": format!("k{n}")})).data()
    });
    assert!(redis.ports().all(|port| RedisServers::ask(port, &["dbsize"]) != "0"), "a plan spreads over the cluster");
    me.throttle("update", &plan, json!({"limits": limits(60, FOR_EVER)})).data();
    until(5, "the twin hears of the change", || {
        twin.throttle("get", &plan, json!({})).data()["limits"]["max_requests"] == 60
    });
    let bucket = redis.keys().into_iter().find(|key| key.ends_with(":s1")).unwrap();
    let ttl = || redis.ports().find_map(|port| RedisServers::ask(port, &["ttl", &bucket]).parse::<i64>().ok()).unwrap();
    until(10, "idle buckets are kept for the longer window", || ttl() > 1_000_000);

    me.throttle("delete", &plan, json!({})).data();
    until(20, "the keys are gone", || redis.keys().is_empty());
    twin.spend(&plan, json!({})).fails(404, "plan_not_found", "");
}

#[test]
fn checks_need_redis_but_not_sql_and_both_come_back() {
    let mut deployment = with_redis(RedisServers::single());
    let server = deployment.serve(&[], &[("THROTTLE_PLAN_CACHE_TTL_SECONDS", "0")]);
    let me = User::new(&server);
    let plan = me.plan(10, FOR_EVER, json!({}));
    let redis = deployment.redis.as_mut().unwrap();
    let postgres = deployment.postgres.as_mut().unwrap();

    postgres.process.stop("QUIT");
    me.throttle("list", "", json!({})).fails(503, "unavailable", "");
    me.spend(&plan, json!({})).has(json!({"remaining": 9}));
    postgres.start_again();

    redis.signal("STOP");
    me.spend(&plan, json!({"subject": "other"})).fails(503, "unavailable", "Redis");
    me.throttle("list", "", json!({})).has(json!({"total": 1}));
    redis.signal("CONT");
    until(10, "checks work again", || me.spend(&plan, json!({})).is_ok());
    assert!(server.metric("snug_store_errors_total{store=\"redis\"}") > 0.0);
}

#[test]
fn a_stop_that_cannot_save_the_buckets_exits_with_1_and_the_cause() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    std::fs::create_dir(deployment.dir.path().join("data/throttle.draft")).unwrap();
    let me = User::new(&server);
    me.spend(&me.plan(5, FOR_EVER, json!({})), json!({})).data();
    assert_eq!(server.process.stop("TERM").code(), Some(1));
    let log = server.process.log();
    assert!(log.contains("error: cannot save") && log.contains("throttle.buckets: Is a directory"), "{log}");
}

#[test]
fn a_setting_keeps_making_plans_to_those_who_are_trusted_with_the_store() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[("THROTTLE_PLAN_SCOPE", "plans:make")]);
    for me in [User::new(&server), User::new(&server).over_grpc()] {
        me.throttle("create", "", json!({"id": "a", "limits": limits(1, 1)})).fails(403, "forbidden", "plans:make");
        for scope in ["plans:make", "admin"] {
            let plan = me.with_scope(scope).plan(5, FOR_EVER, json!({}));
            me.spend(&plan, json!({})).has(json!({"remaining": 4}));
        }
    }
}
