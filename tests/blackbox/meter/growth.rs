//! A read costs what it holds: with ten times as much stored, it takes about as many of the database's blocks.

use super::*;
use crate::upgrade::run_sql;

const SMALL: i64 = 500;
const LARGE: i64 = 10 * SMALL;
/// 2026-03-01.
const START: i64 = 1_772_323_200_000_000;

struct Database {
    shared: Shared,
    admin: User,
}

struct Read {
    verb: &'static str,
    metric: &'static str,
    query: Value,
    /// It is of the page in the middle of its list.
    is_paged: bool,
}

fn reads() -> Vec<Read> {
    let read = |is_paged, verb, metric, whom: &str, more: Value| {
        let query = json!({"user_id": whom, "all_users": whom.is_empty(), "from": "2026-03-01"});
        Read { verb, metric, query: merged(query, more), is_paged }
    };
    let mut reads = Vec::new();
    for (metric, whom) in [("tied", "ada"), ("tied", ""), ("spread", "ada"), ("spread", ""), ("teams", "acme")] {
        reads.extend([false, true].map(|is_paged| read(is_paged, "events", metric, whom, json!({}))));
        reads.push(read(false, "events", metric, whom, json!({"idempotency_key": "none"})));
    }
    for (metric, whom) in [("spread", "ada"), ("spread", ""), ("teams", "acme"), ("teams", "quiet")] {
        // It has whole days, quarter hours and ragged ends, and all the rest is stored on either side of it.
        let range = json!({"from": "2026-03-06T22:50:00Z", "to": "2026-03-08T01:10:00Z"});
        reads.extend(["usage", "top", "reports"].map(|verb| read(false, verb, metric, whom, range.clone())));
    }
    for whom in ["ada", ""] {
        reads.extend(["alarms", "statements"].map(|verb| read(true, verb, "tied", whom, json!({}))));
    }
    reads.extend([
        read(false, "events", "teams", "quiet", json!({})),
        read(false, "events", "spread", "ada", json!({"from": "2026-03-20", "to": "2026-03-20T05:00:00Z"})),
        read(false, "reports", "", "nobody", json!({})),
        Read { verb: "users", metric: "terms", query: json!({}), is_paged: true },
        Read { verb: "users", metric: "crowd", query: json!({}), is_paged: false },
    ]);
    reads
}

impl Database {
    fn new(deployment: Deployment) -> Self {
        let shared = Shared::start(deployment);
        let admin = shared.user().with_scope("admin");
        for name in ["tied", "spread", "teams", "terms", "crowd"] {
            admin.metric(json!({"name": name, "nested": name == "teams"}));
        }
        for (metric, user) in [("tied", "ada"), ("spread", "ada"), ("teams", "acme/bo"), ("teams", "quiet")] {
            admin.ingest(metric, json!([{"user_id": user, "units": 1, "timestamp": "2026-03-01T00:00:00Z"}]));
        }
        admin.meter("set ada", "crowd", json!({"hard_limit": 1})).data();
        Self { shared, admin }
    }

    fn sql(&self, statement: &str) -> String {
        run_sql(&self.shared.deployment, statement)
    }

    /// Adds the rows numbered `after` up to `last`. Their texts are long, so that even a scan of an index shows.
    fn fill(&self, after: i64, last: i64) {
        let long = format!("'{}' || (n + 100000)", "x".repeat(200));
        let hourly = format!("{START} + CAST(n AS BIGINT) * 3600000000");
        let [ada, acme] = ["ada", "acme"].map(|root| snug_base::stable_hash([root.as_bytes()]));
        let event = |customer, user, at| format!("{customer}, id, '{user}', {long}, {at}, '1', '', '', '', '', 0, 0");
        let sum = |customer, user, step: i64| {
            format!("{customer}, id, '{user}', {START} + CAST(n AS BIGINT) * {step}, '', '', '', 1, 0, 1, 0, {long}")
        };
        let mut rows = vec![
            ("events", "tied", event(ada, "ada", START.to_string())),
            ("events", "spread", event(ada, "ada", hourly.clone())),
            ("events", "teams", event(acme, "acme/bo", hourly)),
            ("alarms", "tied", format!("{ada}, id, 'ada', {long}, 'soft_limit', '2', '1', {START}, 0, 0, 1")),
            (
                "statements",
                "tied",
                format!(
                    "{ada}, 'ada', n, {long}, {START}, {START} + n, 'UTC', 'USD', 0, {START} * 2, '[]', '', '', 202603"
                ),
            ),
            ("accounts", "crowd", format!("n, {long}, id, '', '', ''")),
            ("accounts", "terms", format!("n, {long}, id, (SELECT max(terms) FROM meter_accounts), '', ''")),
        ];
        for (table, step) in [("rollups", 3_600_000_000), ("days", 86_400_000_000)] {
            rows.extend([(table, "spread", sum(ada, "ada", step)), (table, "teams", sum(acme, "acme/bo", step))]);
        }
        for (table, metric, columns) in rows {
            self.sql(&format!(
                "WITH RECURSIVE numbers (n) AS (SELECT {after} + 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {last}) \
                 INSERT INTO meter_{table} SELECT {columns} FROM numbers, meter_metrics WHERE name = '{metric}'"
            ));
        }
        (after / 50..last / 50).for_each(|_| _ = self.admin.metric(json!({})));
    }

    /// How many blocks have been read so far.
    fn blocks(&self) -> i64 {
        if self.shared.deployment.postgres.is_some() {
            let read =
                "SELECT sum(shared_blks_hit + shared_blks_read) FROM pg_stat_statements WHERE query LIKE '%meter%'";
            return self.sql(read).parse().unwrap();
        }
        let io = std::fs::read_to_string(format!("/proc/{}/io", self.shared.server.process.id())).unwrap();
        io.split_whitespace().nth(1).unwrap().parse::<i64>().unwrap() / 4096
    }

    /// Background work adds to some tries, so one that costs more than `most` is repeated.
    fn cost(&self, Read { verb, metric, query, is_paged }: &Read, size: i64, most: i64) -> i64 {
        let ask = |more: Value| self.admin.meter(verb, metric, merged(query.clone(), more)).data();
        let mut cursor = json!("");
        let step = if *verb == "events" { 250 } else { 50 };
        for _ in 0..if *is_paged { size / 2 / step } else { 0 } {
            cursor = ask(json!({"cursor": cursor, "page_size": step}))["next_cursor"].take();
            assert!(cursor.is_string(), "{verb} {query}");
        }
        let once = || {
            if self.shared.deployment.postgres.is_none() {
                // Any write makes SQLite's readers empty their caches.
                self.sql("UPDATE meter_webhook SET paused_until = paused_until + 1");
            }
            let before = self.blocks();
            ask(json!({"cursor": cursor, "metric": if *verb == "reports" { *metric } else { "" }}));
            self.blocks() - before
        };
        (0..3).fold(once(), |least, _| if least > most { least.min(once()) } else { least })
    }

    fn reads_cost_what_they_hold(&self) {
        let reads = reads();
        self.fill(0, SMALL);
        let small: Vec<_> = reads.iter().map(|read| self.cost(read, SMALL, 50)).collect();
        self.fill(SMALL, LARGE);
        let mut grown = Vec::new();
        for statistics in ["without", "with"] {
            for (read, small) in reads.iter().zip(&small) {
                let most = 2 * small + 10;
                let large = self.cost(read, LARGE, most);
                let line = format!(
                    "{} {} {}, {statistics} statistics: {small} blocks, then {large}",
                    read.verb, read.metric, read.query
                );
                assert!(*small > 0, "{line}");
                grown.extend((large > most).then_some(line));
            }
            self.sql("ANALYZE");
        }
        assert!(grown.is_empty(), "{grown:#?}");
    }
}

#[test]
fn on_sqlite() {
    Database::new(embedded()).reads_cost_what_they_hold();
}

#[test]
fn on_postgres() {
    let mut deployment = with_redis(RedisServers::single());
    let postgres = deployment.postgres.as_mut().unwrap();
    postgres.sql("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements");
    postgres.sql("ALTER SYSTEM SET autovacuum = off");
    postgres.process.stop("INT");
    postgres.start_again();
    postgres.sql("CREATE EXTENSION pg_stat_statements");
    Database::new(deployment).reads_cost_what_they_hold();
}
