//! Under logical replication, PostgreSQL refuses to update or delete from a table that has no primary key.

use super::call::principal;
use super::fixture::{Fixture, Stores};
use super::{OWNER, replay};
use crate::support::*;

const PUBLISH: &str = "CREATE PUBLICATION p FOR ALL TABLES";

#[track_caller]
fn every_table_is_published_with_a_key(postgres: &Postgres) {
    let published = "SELECT tablename FROM pg_publication_tables";
    let tables = postgres.sql(published);
    assert!(["auth_", "meter_", "platform_limiter_", "throttle_"].iter().all(|prefix| tables.contains(prefix)));
    let key = "SELECT FROM pg_index JOIN pg_class ON oid = indrelid WHERE indisprimary AND relname = tablename";
    assert_eq!(postgres.sql(&format!("{published} WHERE NOT EXISTS ({key})")), "");
}

/// From the end of the recorded periods.
#[track_caller]
fn charges_closes_and_erases(admin: &User) {
    let metric = admin.metric(json!({"price": {"per_unit": 2}}));
    for user in ["alone", "among-all"] {
        let event = json!({"metric": metric, "user_id": user, "units": 3, "timestamp": "2026-04-15T00:00:00Z", "idempotency_key": "k"});
        admin.meter("ingest", "", json!({"events": [event], "backfill": true})).has(json!({"accepted": 1}));
        let charge = json!({"user_id": user, "amount": 1, "description": "Setup", "idempotency_key": "k"});
        admin.meter("charge", "", charge).data();
    }
    for whom in [json!({"user_id": "alone"}), json!({"all_users": true})] {
        let period = json!({"from": "2026-04-01", "to": "2026-05-01", "allow_gap": true});
        admin.meter("close", "", merged(period, whom)).data();
    }
    for user in ["alone", "among-all"] {
        let user = json!({"user_id": user});
        admin.meter("erase", "", user.clone()).has(json!({"erased": true}));
        admin.meter("charges", "", user.clone()).has(json!({"total": 0}));
        admin.meter("statements", "", user).has(json!({"statements": [{"total": 7}]}));
    }
}

#[test]
fn a_new_database_works_under_it() {
    let deployment = with_redis(RedisServers::single());
    let postgres = deployment.postgres.as_ref().unwrap();
    postgres.sql(PUBLISH);
    let server = deployment.serve(&[], &[]);
    every_table_is_published_with_a_key(postgres);
    charges_closes_and_erases(&User::new(&server).with_scope("admin"));
}

#[test]
fn every_format_is_upgraded_under_it() {
    for fixture in Fixture::all(Stores::Servers) {
        let deployment = fixture.restore();
        deployment.postgres.as_ref().unwrap().sql(PUBLISH);
        let Shared { deployment, server } = &Shared::start(deployment);
        every_table_is_published_with_a_key(deployment.postgres.as_ref().unwrap());
        replay(&fixture, server);
        charges_closes_and_erases(&principal(server, OWNER));
    }
}
