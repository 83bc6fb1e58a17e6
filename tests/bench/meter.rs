//! The meter's benchmarks, on PostgreSQL with `fsync` and `synchronous_commit` on.

use std::cell::Cell;
use std::process::Command;
use std::time::Duration;

use snug_proto::meter::{Event, IngestRequest, IngestResponse};
use snug_testkit::{Postgres, RedisServers};

use crate::compare::{Report, Target, in_turns};
use crate::load::Sample;
use crate::setup::Snug;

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

/// Has the metric `bench`, with a quota that is checked and never reached.
struct Meter {
    snug: Snug,
    sent: Cell<u64>,
}

impl Meter {
    fn start() -> Self {
        let snug = Snug::start(Some(RedisServers::single()), Some(Postgres::start()));
        snug.cli("meter create-metric --name bench --hard-limit 1e15 --price 0.000002");
        let meter = Self { snug, sent: Cell::new(0) };
        assert_eq!(
            meter.postgres().sql("SELECT current_setting('fsync'), current_setting('synchronous_commit')"),
            "on|on"
        );
        meter.postgres().sql(PLAIN_TABLES);
        meter
    }

    fn postgres(&self) -> &Postgres {
        self.snug.deployment.postgres.as_ref().unwrap()
    }

    fn event(&self, users: u64) -> Event {
        let key = uuid::Uuid::new_v4();
        self.sent.set(self.sent.get() + 1);
        let user_id = format!("user-{}", key.as_u64_pair().1 % users);
        Event {
            metric: "bench".into(),
            units: "1".into(),
            idempotency_key: key.to_string(),
            user_id,
            ..Default::default()
        }
    }

    /// The rate is of events.
    fn ingest(&self, users: u64, batch: usize, in_flight: usize, duration: Duration) -> Sample {
        let sample = self.snug.grpc(in_flight).load(duration, async |caller, _| {
            let request = IngestRequest { events: (0..batch).map(|_| self.event(users)).collect(), backfill: false };
            let reply: IngestResponse = caller.call("/snug.meter.v1.MeterService/Ingest", &request).await;
            assert_eq!(reply.accepted, batch as i64);
        });
        sample.per_item(batch)
    }

    fn pgbench(&self, script: &str, clients: usize, users: u64, duration: Duration) -> Sample {
        let path = self.snug.deployment.dir.path().join("script.sql");
        std::fs::write(&path, script).unwrap();
        let options = format!("-n -M prepared -c {clients} -T {} -D users={users} -f", duration.as_secs());
        let output = Command::new(Postgres::program("pgbench"))
            .args(options.split(' '))
            .arg(path)
            .arg(self.postgres().url())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        let text = String::from_utf8(output.stdout).unwrap();
        let rate = text.split("tps = ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        Sample { rate, p50: f64::NAN, p99: f64::NAN, cpu: f64::NAN }
    }

    fn assert_nothing_was_lost(&self) {
        assert_eq!(
            self.snug.cli("meter usage --metric bench --all-users --from 2020-01-01")["total"],
            self.sent.get() as f64
        );
    }
}

pub fn ingest_beside_the_plain_way(report: &mut Report) {
    for (users, whom, target) in [(10_000, "10,000 users", 2.0), (1, "one user", 10.0)] {
        let meter = Meter::start();
        let samples = in_turns(&[
            ("the plain way", &|duration| meter.pgbench(PLAIN_WAY, 32, users, duration)),
            ("ingest", &|duration| meter.ingest(users, 1, 256, duration)),
        ]);
        meter.assert_nothing_was_lost();
        report.compare(
            &format!("Single-event ingest, {whom}"),
            "/s",
            samples[1].rate,
            ("the plain way", samples[0].rate),
            Target::AtLeast(target),
        );
    }
}
