//! The ledger's writes and checks, beside what `pgbench` gets from the same PostgreSQL.

use std::process::Command;
use std::time::Duration;

use bigdecimal::BigDecimal;
use snug_proto::meter::{CheckRequest, CheckResponse, CommitRequest, CommitResponse, ReserveRequest, ReserveResponse};
use snug_testkit::Postgres;

use super::{BATCH, BATCH_USERS, IN_FLIGHT, Meter, event_of, ingest, random_user};
use crate::load::{Sample, Until, number_after};
use crate::report::Report;
use crate::report::Target::AtLeast;
use crate::setup::{BINARY, Token};
use crate::turns::in_turns;

const PLAIN_TABLES: &str = "
    CREATE TABLE balances (user_id int PRIMARY KEY, used numeric NOT NULL);
    INSERT INTO balances SELECT n, 0 FROM generate_series(1, 10000) n;
    CREATE TABLE events (metric int, user_id int, key text, at timestamptz, units numeric, PRIMARY KEY (metric, user_id, key));
    CREATE TABLE rollups (metric int, user_id int, bucket timestamptz, units numeric, PRIMARY KEY (metric, user_id, bucket));
    ANALYZE balances";

/// A transaction for each event.
const PLAIN_WAY: &str = "\\set user random(1, :users)
    BEGIN;
    UPDATE balances SET used = used + 1 WHERE user_id = :user AND used + 1 <= 1e15;
    INSERT INTO events VALUES (1, :user, gen_random_uuid(), now(), 1) ON CONFLICT DO NOTHING;
    INSERT INTO rollups VALUES (1, :user, date_trunc('hour', now()), 1)
        ON CONFLICT (metric, user_id, bucket) DO UPDATE SET units = rollups.units + 1;
    COMMIT;";

/// A batch of rows into the indexed table, and nothing else.
const CEILING: &str = "INSERT INTO events
    SELECT 1, floor(random() * :users), gen_random_uuid(), now(), 1 FROM generate_series(1, 1000) ON CONFLICT DO NOTHING;";

const READ: &str = "\\set user random(1, :users)
    SELECT used FROM balances WHERE user_id = :user;";

pub fn single_calls(report: &mut Report) {
    for (users, whom, target) in [(10_000, "10,000 users", 2.0), (1, "one user", 10.0)] {
        let meter = Meter::start();
        meter.postgres().sql(PLAIN_TABLES);
        let [plain, events, reservations] = in_turns([
            ("the plain way", &|time| meter.pgbench(PLAIN_WAY, 32, users, time)),
            ("ingest", &|time| meter.single_events(users, time)),
            ("reserve and commit", &|time| meter.reservations(users, time)),
        ]);
        let plain = ("the plain way", plain.rate);
        report.add(&format!("Single-event ingest, {whom}"), "/s", events.rate, plain, AtLeast(target));
        report.add(&format!("Reserve and commit, calls, {whom}"), "/s", reservations.rate, plain, AtLeast(target));
    }
}

pub fn batches(report: &mut Report) {
    let meter = Meter::start();
    meter.postgres().sql(PLAIN_TABLES);
    let [ceiling, ours] = in_turns([
        ("the ceiling", &|time| meter.pgbench(CEILING, 2, BATCH_USERS, time).per_item(BATCH)),
        ("ingest", &|time| meter.batches(time, |_| String::new())),
    ]);
    report.add("Ingest in batches of 1,000, events", "/s", ours.rate, ("the ceiling", ceiling.rate), AtLeast(0.5));
}

/// Of users who each have one event, and have then been idle.
pub fn checks(report: &mut Report) {
    const USERS: u64 = 10_000;
    for token in Token::BOTH {
        let mut meter = Meter::start();
        meter.snug.host.token = token.mint(&meter.snug.deployment);
        meter.postgres().sql(PLAIN_TABLES);
        let host = &meter.snug.host;
        host.load_grpc(IN_FLIGHT, Until::Calls(USERS), async |caller, number| {
            ingest(caller, vec![meter.counted(event_of(format!("user-{number}")))]).await;
        });
        let check = |time: Duration| {
            host.load_grpc(IN_FLIGHT, time, async |caller, _| {
                let request =
                    CheckRequest { metric: "bench".into(), user_id: random_user(USERS), ..Default::default() };
                let seen: CheckResponse = caller.call("/snug.meter.v1.MeterService/Check", &request).await;
                assert_eq!(seen.current_usage.parse(), Ok(BigDecimal::from(1)));
            })
        };
        let [read, ours] =
            in_turns([("a read by key", &|time| meter.pgbench(READ, 32, USERS, time)), ("check", &check)]);
        report.add(&token.row("The meter's `check`"), "/s", ours.rate, ("a read by key", read.rate), AtLeast(1.0));
    }
}

pub fn two_replicas(report: &mut Report) {
    let one = Meter::start();
    let two =
        Meter::served(BINARY, Postgres::start(), |deployment| (0..2).map(|_| deployment.serve(&[], &[])).collect());
    let now = |_| String::new();
    let [one, two] = in_turns([("one", &|time| one.batches(time, now)), ("two", &|time| two.batches(time, now))]);
    report.add("Ingest in batches, two replicas", "/s", two.rate, ("one replica", one.rate), AtLeast(0.9));
}

impl Meter {
    /// Each commit records its usage, so that the total proves them. The rate is of calls.
    pub(super) fn reservations(&self, users: u64, time: Duration) -> Sample {
        let sample = self.snug.host.load_grpc(IN_FLIGHT, time, async |caller, _| {
            let metric = "bench".to_owned();
            let user_id = random_user(users);
            let request = ReserveRequest { metric, user_id, units: "3".into(), ..Default::default() };
            let held: ReserveResponse = caller.call("/snug.meter.v1.MeterService/Reserve", &request).await;
            let request = CommitRequest {
                metric: request.metric,
                reservation_id: held.reservation_id,
                actual_units: "1".into(),
                record_usage: true,
                ..Default::default()
            };
            let settled: CommitResponse = caller.call("/snug.meter.v1.MeterService/Commit", &request).await;
            assert_eq!(settled.released_units.parse(), Ok(BigDecimal::from(2)));
            self.sent.update(|sent| sent + 1);
        });
        sample.per_item(2)
    }

    fn pgbench(&self, script: &str, clients: usize, users: u64, time: Duration) -> Sample {
        let path = self.snug.deployment.dir.path().join("script.sql");
        std::fs::write(&path, script).unwrap();
        let options = format!("-n -M prepared -c {clients} -T {} -D users={users} -f", time.as_secs());
        let mut pgbench = Command::new(Postgres::program("pgbench"));
        let output = pgbench.args(options.split(' ')).arg(path).arg(self.postgres().url()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        Sample { rate: number_after(str::from_utf8(&output.stdout).unwrap(), "tps ="), ..Sample::NONE }
    }
}
