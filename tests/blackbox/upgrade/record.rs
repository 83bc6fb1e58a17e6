//! Makes a release's fixtures. CONTRIBUTING.md says when and how.
//!
//! The release and its Redis run under libfaketime, and PostgreSQL tells the same time. So what would expire can be
//! written in 2100, and restored byte for byte. No test of a later binary moves a clock.

use std::fs;
use std::process::Command;

use snug_testkit::{Env, find_program};

use super::call::{Names, lines, send};
use super::fixture::{Fixture, Stores, output, root};
use super::{OWNER, WEBHOOK_SECRET, replay};
use crate::support::*;

const FUTURE: &str = "2100-01-01 00:00:00";
/// These have rows only while an upgrade or an erasure is under way.
const PASSING_TABLES: [&str; 2] = ["meter_upgrade", "meter_erasures"];

#[test]
#[ignore = "it writes the fixtures of a new release"]
fn record() {
    let binary = std::env::var("RELEASED_BINARY").unwrap_or(BINARY.to_owned());
    let format = std::env::var("RELEASED_FORMAT").expect("RELEASED_FORMAT is the number of the format to record");
    for stores in Stores::BOTH {
        let fixture = Fixture::of(&format!("format-{format}"), stores);
        assert!(!fixture.dir.exists(), "{} is recorded already, and must not change", fixture.dir.display());
        fs::create_dir_all(&fixture.dir).unwrap();
        tell_story(&binary, &fixture);
        assert_no_table_is_empty(&fixture.read("tables.sql"));
        record_answers(&binary, &fixture);
    }
}

fn tell_story(binary: &str, fixture: &Fixture) {
    let deployment = fixture.stores.deploy(binary, &clock_at(FUTURE));
    let failing_webhook = http_server(|_, _| (500, String::new()));
    let mut names = Names::new();
    for chapter in fs::read_to_string(root().join("story.txt")).unwrap().split("\n@ ").skip(1) {
        let (time, calls) = chapter.split_once('\n').unwrap();
        let mut env = Env::new();
        // In 2100 it would give the messages up.
        if time != FUTURE {
            env.push(("METER_WEBHOOK_URL".into(), failing_webhook.clone()));
            env.push(("METER_WEBHOOK_SECRET".into(), WEBHOOK_SECRET.into()));
        }
        let mut server = serve_at(&deployment, time, &env);
        for line in lines(calls) {
            send(&server, line, &mut names);
        }
        assert!(server.process.stop("TERM").success());
    }
    if let Some(postgres) = &deployment.postgres {
        postgres.sql("DROP SCHEMA story CASCADE");
    } else {
        let mut token = deployment.command(&[("SNUG_JWT_SECRET", "")]);
        fixture.write("bearer-token", &output(token.args(["token", "--sub", OWNER, "--ttl", "100years"])));
    }
    fixture.save(&deployment);
    fixture.write("names.json", &format!("{:#}\n", json!(names)));
}

fn assert_no_table_is_empty(dump: &str) {
    for line in dump.lines().filter(|line| line.starts_with("CREATE TABLE ")) {
        let table = line.trim_start_matches("CREATE TABLE ").trim_start_matches("IF NOT EXISTS ");
        let table = table.split([' ', '(']).next().unwrap().trim_matches('"');
        let is_passing = PASSING_TABLES.contains(&table.trim_start_matches("public."));
        assert!(is_passing || dump.contains(&format!("INSERT INTO {table} ")), "story.txt puts nothing in {table}");
    }
}

/// Asks twice, decades apart, so that an answer which depends on the day fails now and not years later.
fn record_answers(binary: &str, fixture: &Fixture) {
    let restore_at = |time| {
        let deployment = fixture.stores.deploy(binary, &clock_at(time));
        fixture.restore_into(&deployment);
        (serve_at(&deployment, time, &Env::new()), deployment)
    };
    let (server, _stores) = restore_at("2026-06-01 00:00:00");
    let mut names = fixture.names();
    let questions = fs::read_to_string(root().join("questions.txt")).unwrap();
    let answer = |line| format!("{line}\n{}\n\n", send(&server, line, &mut names));
    fixture.write("answers.txt", &lines(&questions).map(answer).collect::<String>());

    let (server, _stores) = restore_at("2090-07-17 00:00:00");
    replay(fixture, &server);
}

fn serve_at(deployment: &Deployment, time: &str, more: &Env) -> Server {
    // A server takes its time from PostgreSQL, by a function that an earlier schema in the search path can replace.
    if let Some(postgres) = &deployment.postgres {
        let ahead = postgres.sql(&format!("SELECT extract(epoch FROM '{time}Z' - now())"));
        postgres.sql(&format!(
            "CREATE SCHEMA IF NOT EXISTS story; ALTER DATABASE postgres SET search_path = public, story, pg_catalog; \
             CREATE OR REPLACE FUNCTION story.clock_timestamp() RETURNS timestamptz LANGUAGE sql \
             AS 'SELECT pg_catalog.clock_timestamp() + make_interval(secs => {ahead})'"
        ));
    }
    let env = [clock_at(time), more.clone()].concat();
    deployment.serve(&[], &env.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect::<Vec<_>>())
}

fn clock_at(time: &str) -> Env {
    let library = output(Command::new(find_program("faketime")).args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]));
    vec![
        // With libc's allocator, since Redis's own reads the clock while libfaketime is starting.
        ("LD_PRELOAD".into(), format!("{} libc.so.6", library.trim())),
        ("FAKETIME".into(), format!("@{time}")),
        ("DONT_FAKE_MONOTONIC".into(), "1".into()),
        ("TZ".into(), "UTC".into()),
    ]
}
