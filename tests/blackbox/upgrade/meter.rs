//! What today's meter makes of the rows of format 1, and how it adds to those tables.

use super::fixture::{Fixture, Stores};
use crate::support::*;

const INDEXES: &str = "SELECT count(*) FROM pg_index WHERE indisvalid AND indexrelid::regclass::text LIKE 'meter_%_time' \
    AND indpred IS NOT NULL";

#[test]
fn a_plain_commit_whose_size_was_not_stored_survives_changes_of_window() {
    for stores in Stores::BOTH {
        let (_shared, owner) = Fixture::of("format-1", stores).start();
        let used = |units: f64| {
            owner.meter("check", "credits", json!({"user_id": "alice"})).has(json!({"current_usage": units}));
        };
        for (window, units) in [("day", 0.0), ("prepaid", 35.25), ("month", 0.0), ("prepaid", 35.25)] {
            owner.meter("update", "credits", json!({"quota": {"window": window}})).data();
            used(units);
        }
        owner.meter("void", "credits", json!({"user_id": "alice", "idempotency_key": "e1"})).data();
        used(10.0);
    }
}

#[test]
fn a_new_price_changes_no_stored_events() {
    for stores in Stores::BOTH {
        let (_shared, owner) = Fixture::of("format-1", stores).start();
        let report =
            || owner.meter("reports", "", json!({"from": "2026-01-01", "metric": "tokens", "all_users": true})).text;
        let before = report();
        owner.meter("update", "tokens", json!({"price": {"per_unit": 5}})).data();
        assert_eq!(report(), before);
        owner.ingest("tokens", json!([{"units": 10, "timestamp": "2026-03-02T10:08:00Z"}]));
        owner
            .meter("reports", "", json!({"from": "2026-01-01"}))
            .has(json!({"rows": [{"amount": 0.00003, "currency": "EUR"}]}));
    }
}

#[test]
fn a_user_finds_a_reservation_by_the_key_that_it_had() {
    for stores in Stores::BOTH {
        let fixture = Fixture::of("format-1", stores);
        let (_shared, owner) = fixture.start();
        let alice = User { sub: "alice".into(), ..owner }.with_scope("");
        let wanted = json!({"reservation_id": fixture.names()["credits_open"]});
        alice.meter("reserve", "credits", json!({"units": 12, "idempotency_key": "open"})).has(wanted);
    }
}

#[test]
fn a_migration_that_must_wait_lets_writers_pass() {
    let deployment = Fixture::of("format-1", Stores::Servers).restore();
    let postgres = deployment.postgres.as_ref().unwrap();
    let backup = postgres.hold("LOCK TABLE meter_events IN ACCESS SHARE MODE");
    let mut server = deployment.spawn(&["meter"], &[]);
    until(30, "it has tried", || server.process.log().contains("waiting to migrate"));
    postgres.sql("SET lock_timeout = '5s'; UPDATE meter_events SET voided = voided");
    drop(backup);
    server.wait_until_ready();
    until(30, "the indexes are built", || postgres.sql(INDEXES) == "3");
}

#[test]
fn an_index_is_built_beside_writers_and_again_if_that_is_cut_short() {
    let deployment = Fixture::of("format-1", Stores::Servers).restore();
    let postgres = deployment.postgres.as_ref().unwrap();
    // A build waits for every older snapshot.
    let report = postgres.hold("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    let servers = [(); 2].map(|()| deployment.serve(&["meter"], &[]));
    let admin = User::new(&servers[0]).over_grpc().with_scope("admin");
    assert_eq!(admin.ingest("tokens", json!([1])), "accepted");
    assert_eq!(postgres.sql(INDEXES), "0");
    assert_eq!(postgres.sql("SELECT pg_cancel_backend(pid) FROM pg_stat_progress_create_index"), "t");
    drop(report);
    until(30, "the indexes are built", || postgres.sql(INDEXES) == "3");
}

#[test]
fn a_price_that_a_replica_of_the_release_changes_joins_the_history() {
    let (shared, owner) = Fixture::of("format-1", Stores::Servers).start();
    let metric = owner.metric(json!({"price": {"per_unit": 1}}));
    owner.meter("update", &metric, json!({"price": {"per_unit": 10}})).data();
    owner.ingest(&metric, json!([1]));
    shared.deployment.postgres.as_ref().unwrap().sql(&format!(
        "UPDATE meter_metrics SET definition = replace(definition, '10 USD', '100 USD'), \
         updated_at = extract(epoch FROM now()) * 1000000 WHERE name = '{metric}'"
    ));
    owner.ingest(&metric, json!([1, {"units": 1, "timestamp": now() - 60}]));
    owner.meter("reports", "", json!({"metric": metric})).has(json!({"rows": [{"amount": 111}]}));
}
