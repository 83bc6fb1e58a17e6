//! Replicas and their database are killed while teams spend, hold and get credit, and periods close.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use bigdecimal::BigDecimal;

use super::*;

const TEAMS: [&str; 3] = ["a", "b", "c"];
/// Of each of two clients, while each period closes.
const ROUNDS: i64 = 12;
/// In dollars, of which each event costs one. A team's busiest member reaches its limit on day 4, and the team on day 6.
const ALLOWANCE: i64 = 120;
const MEMBER_LIMIT: i64 = 70;
const CREDIT: i64 = 20;
/// Granted while each period closes.
const TOP_UP: i64 = 5;
const DAY: i64 = 86_400;
/// Each is a period, and each ingested event is in one of them.
const DAYS: i64 = 8;

struct Billing {
    admins: [User; 2],
    sources: [String; 2],
    wallet: String,
    start: i64,
    accepted: [AtomicI64; 3],
}

impl Billing {
    fn new(admins: [User; 2]) -> Self {
        let [admin, _] = &admins;
        let sources = [(); 2].map(|()| admin.metric(json!({"nested": true, "price": {"per_unit": 1}})));
        let quota = json!({"window": "prepaid", "hard_limit": ALLOWANCE, "member": {"hard_limit": MEMBER_LIMIT}});
        let wallet =
            admin.cost_budget(&[&sources[0], &sources[1]], json!({"nested": true, "wallet": true, "quota": quota}));
        let billing = Self { admins, sources, wallet, start: now() - 20 * DAY, accepted: Default::default() };
        billing.grant("sign-up", CREDIT);
        // So that no period is empty, however early it closes.
        (0..DAYS).for_each(|day| billing.spend(0, day - DAYS));
        billing
    }

    /// Tries each replica in turn, until one answers. `None` if a limit refuses it.
    fn insist(&self, mut replica: usize, verb: &str, metric: &str, fields: Value) -> Option<Value> {
        let mut data = None;
        until(60, "a replica answers", || {
            replica += 1;
            let answer = self.admins[replica % 2].meter(verb, metric, fields.clone());
            assert!(matches!(answer.status, 0 | 200 | 201 | 429 | 503), "{answer:?}");
            data = answer.is_ok().then(|| answer.data());
            !matches!(answer.status, 0 | 503)
        });
        data
    }

    /// One batch. Each client names the teams and the metrics in another order.
    fn spend(&self, client: usize, round: i64) {
        let teams = if client == 0 { [0, 1, 2] } else { [2, 1, 0] };
        let event = |team: usize| {
            json!({
                "metric": self.sources[(team + client) % 2],
                "user_id": format!("{}/{}", TEAMS[team], if round % 3 == 0 { "quiet" } else { "busy" }),
                "units": 1,
                "timestamp": self.start + round.rem_euclid(DAYS) * DAY,
                "idempotency_key": format!("{client}.{round}"),
            })
        };
        let reply = self.insist(client, "ingest", "", json!({"events": teams.map(event)})).unwrap();
        for (team, result) in teams.into_iter().zip(reply["results"].as_array().unwrap()) {
            self.accepted[team].fetch_add((result["status"] != "rejected_quota").into(), Relaxed);
        }
    }

    /// Holds two dollars and commits one: on a source for one client, and on the wallet for the other.
    fn hold(&self, client: usize, round: i64) {
        let team = round as usize % TEAMS.len();
        let events = |units: i64| json!({"events": [{"metric": self.sources[1], "units": units}]});
        let (metric, wanted, used) = match client {
            0 => (&self.sources[0], json!({"units": 2}), json!({"actual_units": 1, "record_usage": true})),
            _ => (&self.wallet, events(2), events(1)),
        };
        let key = format!("{client}.{round}");
        let holder = json!({"user_id": format!("{}/holder", TEAMS[team]), "idempotency_key": key});
        let Some(held) = self.insist(client, "reserve", metric, merged(holder, wanted)) else { return };
        let settled = merged(json!({"reservation_id": held["reservation_id"], "idempotency_key": key}), used);
        self.insist(client + 1, "commit", metric, settled).expect("what is held can be committed");
        self.accepted[team].fetch_add(1, Relaxed);
    }

    fn grant(&self, key: &str, units: i64) {
        for (replica, team) in TEAMS.into_iter().enumerate() {
            let grant = json!({"user_id": team, "units": units, "idempotency_key": key});
            self.insist(replica, "grants", &self.wallet, grant).unwrap();
        }
    }

    fn close(&self, replica: usize, from: i64, to: i64) {
        self.insist(replica, "close", "", json!({"all_users": true, "from": from, "to": to})).unwrap();
    }

    fn list(&self, verb: &str, metric: &str, team: &str, things: &str) -> Vec<Value> {
        self.admins[0].meter(verb, metric, json!({"user_id": team})).data()[things].as_array().unwrap().clone()
    }
}

fn sum<'a>(things: impl IntoIterator<Item = &'a Value>, field: &str) -> BigDecimal {
    things.into_iter().map(|thing| decimal(&thing[field])).sum()
}

#[test]
fn statements_add_up_whatever_is_killed_while_they_close() {
    let mut deployment = with_redis(RedisServers::single());
    let mut servers = [(); 2].map(|()| deployment.serve(&["meter"], &[]));
    let billing = &Billing::new(servers.each_ref().map(|server| User::new(server).over_grpc().with_scope("admin")));
    let postgres = deployment.postgres.as_mut().unwrap();
    for day in 0..DAYS {
        std::thread::scope(|scope| {
            let rounds = move || day * ROUNDS..(day + 1) * ROUNDS;
            // The close then waits with its statements written, and not yet committed.
            let in_the_way = postgres.hold("LOCK TABLE meter_periods IN SHARE MODE");
            for client in 0..2 {
                scope.spawn(move || rounds().for_each(|round| billing.spend(client, round)));
                scope.spawn(move || rounds().for_each(|round| billing.hold(client, round)));
            }
            let from = billing.start + day * DAY;
            for replica in 0..2 {
                scope.spawn(move || billing.close(replica, from, from + DAY));
            }
            scope.spawn(move || billing.grant(&format!("top-up {day}"), TOP_UP));
            let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'meter_periods'::regclass";
            until(30, "a close is under way", || postgres.sql(waiting) != "0");
            let victim = &mut servers[day as usize % 2];
            victim.process.stop("KILL");
            // On day 2 the database goes while the close waits, and on day 5 as it goes on.
            let in_the_way = (day == 2).then_some(in_the_way);
            if day % 3 == 2 {
                postgres.process.stop("QUIT");
                postgres.start_again();
            }
            drop(in_the_way);
            victim.start_again();
        });
    }

    // With just that much room left, nothing was lost or doubled, and no hold is left over.
    let [admin, _] = &billing.admins;
    let credit = CREDIT + DAYS * TOP_UP;
    for (team, accepted) in TEAMS.into_iter().zip(&billing.accepted) {
        let room = ALLOWANCE + credit - accepted.load(Relaxed);
        assert!(room >= 0, "{team} is {room} over its limit");
        let events = json!([{"user_id": team, "units": room}, {"user_id": team, "units": "0.01"}]);
        assert_eq!(admin.ingest(&billing.sources[0], events), "accepted rejected_quota");
        for (user, used) in [(team.to_owned(), ALLOWANCE + credit), (format!("{team}/busy"), MEMBER_LIMIT)] {
            let budget = admin.meter("check", &billing.wallet, json!({"user_id": user}));
            budget.has(json!({"current_usage": used, "reserved_units": 0}));
        }
    }
    let end = now() + 1;
    until(5, "the last period has ended", || now() > end);
    billing.close(0, billing.start + DAYS * DAY, end);

    for team in TEAMS {
        let statements = billing.list("statements", "", team, "statements");
        let periods: std::collections::HashSet<_> = statements.iter().map(|statement| &statement["to"]).collect();
        assert_eq!([statements.len(), periods.len()], [DAYS as usize + 1; 2]);
        let lines = statements.iter().flat_map(|statement| statement["lines"].as_array().unwrap());
        let found = [
            sum(&billing.list("reports", "", team, "rows"), "amount"),
            sum(&statements, "total"),
            -sum(lines.filter(|line| line["metric"] == billing.wallet), "amount"),
            sum(&billing.list("granted", &billing.wallet, team, "grants"), "spent"),
        ];
        assert_eq!(found, [ALLOWANCE + credit, ALLOWANCE, credit, credit].map(BigDecimal::from));
    }
    assert!(!postgres.process.log().contains("deadlock"));
}
