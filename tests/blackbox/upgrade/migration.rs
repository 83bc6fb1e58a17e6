//! The migration itself: when it is long, cut short or contended, and what it leaves to other releases.

use bigdecimal::BigDecimal;

use super::call::principal;
use super::fixture::{Fixture, Stores, run_sql, sql_command};
use super::{OWNER, replay};
use crate::serve::refusal;
use crate::support::*;

/// With a budget's copy of each, they fill eight pages.
const EVENTS: i64 = 20_000;
const USERS: i64 = 7;
const OLD_EVENT: &str = "metric_id, user_id, key, at, window_start, window_end, units, dimensions, price, rank, voided";

/// Adds an event for each minute from May 2026, which no recorded answer reaches. Every tenth is voided.
fn with_many_events(fixture: &Fixture) -> Deployment {
    let deployment = fixture.restore();
    let copy = "(SELECT id FROM meter_metrics WHERE name = 'sms') || ':k'";
    for (metric, key, price) in [("sms", "'k'", "0.06 USD"), ("messages", copy, "")] {
        let insert = format!(
            "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {EVENTS}) \
             INSERT INTO meter_events ({OLD_EVENT}) \
             SELECT id, 'bulk' || (n % {USERS}), {key} || n, 1777593600000000 + CAST(n AS BIGINT) * 60000000, 0, 0, \
             n || '.000000001', '', '{price}', '', CASE n % 10 WHEN 0 THEN 1 ELSE 0 END \
             FROM numbers, meter_metrics WHERE name = '{metric}'"
        );
        run_sql(&deployment, &insert);
    }
    deployment
}

#[track_caller]
fn has_exact_sums(owner: &User) {
    for user in 0..USERS {
        let counted = (1..=EVENTS).filter(|n| n % USERS == user && n % 10 != 0);
        let units: BigDecimal = counted.map(|n| decimal(&json!(format!("{n}.000000001")))).sum();
        let user = json!({"user_id": format!("bulk{user}")});
        // The first range is read from days, and the second from quarter hours and events too.
        for (from, to) in [("2026-05-01", "2026-06-01"), ("2026-05-01T00:00:30Z", "2026-05-14T21:20:30Z")] {
            let usage = owner.meter("usage", "sms", merged(user.clone(), json!({"from": from, "to": to}))).data();
            assert_eq!(decimal(&usage["total"]), units);
        }
        assert_eq!(decimal(&owner.meter("check", "messages", user).data()["current_usage"]), units);
    }
}

#[test]
fn a_long_one_logs_its_progress_and_goes_on_after_it_is_killed() {
    for stores in Stores::BOTH {
        let fixture = Fixture::of("format-2", stores);
        let deployment = with_many_events(&fixture);
        let total: i64 = run_sql(&deployment, "SELECT count(*) FROM meter_events").parse().unwrap();
        let mut server = deployment.spawn(&[], &[]);
        let progress = |done: i64| format!("(Events), {done} of {total} rows");
        until(60, "the first page is read", || server.process.log().contains(&progress(5000)));
        let done = || run_sql(&deployment, "SELECT rows_done FROM meter_upgrade").parse::<i64>().unwrap();
        until(60, "a page is saved", || done() > 0);
        server.process.stop("KILL");
        assert!((5000..total).contains(&done()));

        server.start_again();
        let log = server.process.log();
        assert!(log.matches(&progress(5000)).count() == 1 && log.contains("upgraded the meter tables"), "{log}");
        has_exact_sums(&principal(&server, OWNER));
        replay(&fixture, &server);
    }
}

#[test]
fn replicas_that_start_together_copy_each_row_once() {
    for stores in Stores::BOTH {
        let deployment = with_many_events(&Fixture::of("format-2", stores));
        for server in &mut [(); 2].map(|()| deployment.spawn(&["meter"], &[])) {
            server.wait_until_ready();
            has_exact_sums(&principal(server, OWNER).over_grpc());
        }
    }
}

#[test]
fn one_that_must_wait_lets_writers_pass() {
    let deployment = Fixture::of("format-1", Stores::Servers).restore();
    let postgres = deployment.postgres.as_ref().unwrap();
    let backup = postgres.hold("LOCK TABLE meter_events IN ACCESS SHARE MODE");
    let mut server = deployment.spawn(&["meter"], &[]);
    until(30, "it has tried", || server.process.log().contains("waiting to migrate"));
    postgres.sql("SET lock_timeout = '5s'; UPDATE meter_events SET voided = voided");
    drop(backup);
    server.wait_until_ready();
}

#[test]
fn the_statements_with_which_format_2_wrote_fail_afterwards() {
    let inserts = [
        format!("meter_events ({OLD_EVENT}) VALUES (1, 'ada', 'k', 0, 0, 0, '1', '', '', '', 0)"),
        "meter_metrics (name, id, definition, updated_at, price_history, links) VALUES ('m', 1, '{}', 0, '{}', '')"
            .into(),
        "meter_charges (user_id, key, amount, currency, description, created_at, statement_id) \
         VALUES ('ada', 'k', '1', 'USD', 'Fee', 0, '')"
            .into(),
    ];
    for stores in Stores::BOTH {
        let deployment = Fixture::of("format-2", stores).restore();
        let works = |insert| {
            let tried = format!("BEGIN; INSERT INTO {insert}; ROLLBACK");
            sql_command(&deployment, &tried).output().unwrap().status.success()
        };
        assert_eq!(inserts.each_ref().map(works), [true; 3]);
        let _server = deployment.serve(&["meter"], &[]);
        assert_eq!(inserts.each_ref().map(works), [false; 3]);
    }
}

#[test]
fn a_database_that_a_newer_release_has_migrated_is_refused() {
    for stores in Stores::BOTH {
        let deployment = stores.deploy(BINARY, &[]);
        drop(deployment.serve(&[], &[]));
        for service in ["meter", "throttle"] {
            run_sql(&deployment, &format!("INSERT INTO {service}_migrations VALUES ('9999_future', 0)"));
            let log = refusal(&deployment, &[service], &[]);
            assert!(log.contains("a newer release") && log.contains("9999_future"), "{log}");
        }
    }
}
