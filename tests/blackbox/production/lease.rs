//! Two processes on one PostgreSQL never each keep buckets of their own.

use super::*;
use crate::serve::refusal;

fn own_dir(deployment: &Deployment) -> String {
    deployment.dir.path().join(unique("data")).display().to_string()
}

#[test]
fn the_second_stops_even_through_a_pooler_and_a_crash_blocks_no_successor() {
    let deployment = on_postgres();
    let postgres = deployment.postgres.as_ref().unwrap();
    let (_pooler, pooled) = postgres.pooler("");
    let pooled = ("SNUG_DATABASE_URL", pooled.as_str());
    let few = ("SNUG_DATABASE_CONNECTIONS", "4");
    let mut first = deployment.serve(&[], &[pooled, few]);
    for parts in [&[][..], &["platform-limiter"]] {
        let log = refusal(&deployment, parts, &[pooled, few, ("SNUG_DATA_DIR", &own_dir(&deployment))]);
        assert!(log.contains("SNUG_REDIS_URL") && log.contains("another process on PostgreSQL"), "{log}");
    }
    drop(deployment.serve(&["meter"], &[]));

    first.process.stop("KILL");
    first.start_again();
    assert!(first.process.stop("TERM").success());
    assert_eq!(postgres.sql("SELECT count(*) FROM bucket_leases"), "0");
    let _apart = ["throttle", "platform-limiter"].map(|part| deployment.serve(&[part], &[]));
}

#[test]
fn a_process_that_was_replaced_while_frozen_stops() {
    let deployment = on_postgres();
    let mut first = deployment.serve(&[], &[]);
    first.process.signal("STOP");
    let second = deployment.serve(&[], &[("SNUG_DATA_DIR", &own_dir(&deployment))]);
    first.process.signal("CONT");
    until(30, "the first stops", || first.process.log().contains("SNUG_REDIS_URL"));
    assert_eq!(first.process.stop("CONT").code(), Some(1));
    User::new(&second).get(PLANS).data();
}
