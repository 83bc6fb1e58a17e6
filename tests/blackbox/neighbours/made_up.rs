//! Plan ids and metric names that do not exist.

use super::*;

#[test]
fn a_batch_of_made_up_names_costs_one_query_and_hides_no_real_one() {
    let deployment = with_redis(RedisServers::single());
    let postgres = deployment.postgres.as_ref().unwrap();
    postgres.sql("ALTER DATABASE postgres SET log_statement = 'all'");
    let server = deployment.serve(&[], &[]);
    let me = User::new(&server).with_scope("admin");
    let elsewhere = deployment.serve(&[], &[]);
    let plan = me.at(&elsewhere).plan(10, FOR_EVER, json!({}));
    let metric = me.at(&elsewhere).metric(json!({}));
    let statements = |table| postgres.process.log().lines().filter(|line| line.contains(table)).count();
    let before = statements("throttle_plans") + statements("meter_metrics");

    let names =
        |real: &str| (0..999).map(|number| format!("none{number}")).chain([real.to_owned()]).collect::<Vec<_>>();
    let checks: Vec<_> = names(&plan).iter().map(|id| json!({"plan_id": id, "subject": "a"})).collect();
    let results = &me.rest("POST", "/api/v1/throttle/check", json!({"checks": checks})).data()["results"];
    assert_holds(&json!([results[0], results[999]]), &json!([{"error": "plan_not_found"}, {"remaining": 9}]));
    let event = |name: &String| json!({"metric": name, "units": 1, "idempotency_key": "k"});
    let events: Vec<_> = names(&metric).iter().map(event).collect();
    me.meter("ingest", "", json!({"events": events})).has(json!({"accepted": 1, "rejected": 999}));
    let made = statements("throttle_plans") + statements("meter_metrics") - before;
    assert!((2..16).contains(&made), "{made}");

    // A name that was remembered as absent can still be taken, here or on another replica.
    me.plan(10, FOR_EVER, json!({"id": "none1"}));
    me.spend("none1", json!({"subject": "a"})).data();
    me.at(&elsewhere).plan(10, FOR_EVER, json!({"id": "none2"}));
    until(10, "the plan is found", || me.spend("none2", json!({"subject": "a"})).is_ok());
}
