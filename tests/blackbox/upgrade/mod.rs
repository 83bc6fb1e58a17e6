//! What each release stored still opens, and gives the answers that it gave.

mod call;
mod fixture;
mod meter;
mod migration;
mod publication;
mod record;
mod throttle;

use std::collections::HashMap;
use std::sync::mpsc;
use std::time::Duration;

use self::call::{assert_kept, lines, principal, send};
use self::fixture::{Fixture, Stores, data_dir};
pub use self::fixture::{dump_sql, run_sql};
use crate::support::*;

/// The admin who makes the story's calls.
const OWNER: &str = "owner";
const WEBHOOK_SECRET: &str = "whsec_a2tra2tra2tra2tra2tra2tra2tra2tra2tra2tra2s=";
/// The only user of the story's deleted metric, and the only subject of its deleted plan.
const LEFT_BEHIND: &str = "left-behind";

fn replay(fixture: &Fixture, server: &Server) {
    let answers = fixture.read("answers.txt");
    let mut names = fixture.names();
    let lines: Vec<_> = lines(&answers).collect();
    assert!(!lines.is_empty());
    for pair in lines.chunks(2) {
        assert_kept(pair[0], pair[1], &send(server, pair[0], &mut names));
    }
}

/// After a restart, so that what the first start rewrote is read back too.
fn gives_the_recorded_answers(stores: Stores) {
    for fixture in Fixture::all(stores) {
        let (mut shared, _) = fixture.start();
        assert!(shared.server.process.stop("TERM").success());
        shared.server.start_again();
        replay(&fixture, &shared.server);
    }
}

#[test]
fn a_data_directory_gives_the_recorded_answers() {
    gives_the_recorded_answers(Stores::Embedded);
}

#[test]
fn postgresql_and_redis_give_the_recorded_answers() {
    gives_the_recorded_answers(Stores::Servers);
}

#[test]
fn statements_are_numbered_in_order_and_users_are_listed_as_customers() {
    let mut most = 0;
    for fixture in Stores::BOTH.into_iter().flat_map(Fixture::all) {
        let (_shared, owner) = fixture.start();
        let admin = owner.with_scope("admin");
        let listed = admin.meter("statements", "", json!({"all_users": true, "page_size": 100})).data();
        let mut counts = std::collections::HashMap::<_, i64>::new();
        let mut statements = listed["statements"].as_array().unwrap().clone();
        statements.sort_by_key(|statement| statement["number"].as_i64());
        for statement in &statements {
            let count = counts.entry(statement["user_id"].as_str()).or_default();
            *count += 1;
            assert_holds(statement, &json!({"number": count, "timezone": "UTC", "payment": {"status": "open"}}));
            most = most.max(*count);
        }
        let rows = admin.meter("reports", "", json!({"all_users": true, "from": "2020-01-01"})).data()["rows"].take();
        for user in
            rows.as_array().unwrap().iter().filter_map(|row| row["user_id"].as_str()).filter(|id| !id.contains('/'))
        {
            admin
                .rest("GET", "/api/v1/meter/customers", json!({"q": user, "page_size": 1}))
                .has(json!({"customers": [{}]}));
        }
    }
    assert!(most > 1, "some user has several statements");
}

#[test]
fn a_token_signed_with_the_generated_secret_still_works() {
    for fixture in Fixture::all(Stores::Embedded) {
        let deployment = fixture.restore();
        let server = deployment.serve(&[], &[("SNUG_JWT_SECRET", "")]);
        let owner = User::new(&server).with_token(fixture.read("bearer-token").trim().to_owned());
        owner.get("/api/v1/throttle/plans/api").has(json!({"id": "api"}));
    }
}

#[test]
fn alarms_left_in_the_outbox_are_delivered() {
    for fixture in Stores::BOTH.into_iter().flat_map(Fixture::all) {
        let (sender, deliveries) = mpsc::channel();
        let url = http_server(move |headers, body| {
            let _ = sender.send((headers, parse_exactly(str::from_utf8(&body).unwrap()).unwrap()));
            (200, String::new())
        });
        let deployment = fixture.restore();
        let server = deployment.serve(&[], &[("METER_WEBHOOK_URL", &url), ("METER_WEBHOOK_SECRET", WEBHOOK_SECRET)]);
        let mut waiting = HashMap::new();
        for metric in ["tokens", "credits"] {
            let page = principal(&server, OWNER).get(&format!("/api/v1/meter/metrics/{metric}/alarms?all_users=true"));
            let alarms = page.data()["alarms"].as_array().unwrap().clone();
            waiting.extend(alarms.into_iter().map(|alarm| (alarm["alarm_id"].clone(), alarm)));
        }
        assert!(!waiting.is_empty());
        while !waiting.is_empty() {
            let (headers, body) = deliveries.recv_timeout(Duration::from_secs(30)).unwrap();
            if let Some(alarm) = waiting.remove(&headers["webhook-id"]) {
                assert_eq!(body["type"], "meter.alarm");
                assert_holds(&alarm, &body["data"]);
            }
        }
    }
}

#[test]
fn deletions_left_unfinished_are_finished() {
    for fixture in Stores::BOTH.into_iter().flat_map(Fixture::all) {
        let deployment = fixture.restore();
        let bucket_keys = || match &deployment.redis {
            Some(redis) => redis.keys().concat(),
            None => {
                let saved = std::fs::read(data_dir(&deployment).join("throttle.buckets")).unwrap();
                String::from_utf8_lossy(&saved).into_owned()
            }
        };
        let remains = || [dump_sql(&deployment), bucket_keys()].map(|stored| stored.contains(LEFT_BEHIND));
        assert_eq!(remains(), [true, true]);
        let _server = deployment.serve(&[], &[]);
        until(60, "the deleted metric's rows and the deleted plan's keys are gone", || remains() == [false, false]);
    }
}

#[test]
fn an_overdue_reservation_is_taken_back_unasked() {
    for fixture in Stores::BOTH.into_iter().flat_map(Fixture::all) {
        let (_shared, owner) = fixture.start();
        let check = || owner.rest("POST", "/api/v1/meter/metrics/credits/check", json!({"user_id": "bob"})).data();
        until(30, "bob's units are free", || check()["reserved_units"] == 0.0);
    }
}
