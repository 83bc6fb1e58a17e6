//! Replicas and their database are killed while teams spend and periods close.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::*;

const TEAMS: [&str; 3] = ["a", "b", "c"];
/// Of each of two clients, while each period closes.
const ROUNDS: i64 = 12;
/// In dollars, of which each event costs one.
const ALLOWANCE: i64 = 150;
const CREDIT: i64 = 20;
const DAY: i64 = 86_400;
/// Each is a period, and each event is in one of them.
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
        let quota = json!({"window": "prepaid", "hard_limit": ALLOWANCE});
        let wallet =
            admin.cost_budget(&[&sources[0], &sources[1]], json!({"nested": true, "wallet": true, "quota": quota}));
        for team in TEAMS {
            admin
                .meter("grants", &wallet, json!({"user_id": team, "units": CREDIT, "idempotency_key": "sign-up"}))
                .data();
        }
        Self { admins, sources, wallet, start: now() - 20 * DAY, accepted: Default::default() }
    }

    /// Tries each replica in turn, until one answers.
    fn insist(&self, mut replica: usize, verb: &str, fields: &Value) -> Value {
        let mut data = Value::Null;
        until(60, "a replica answers", || {
            replica += 1;
            let answer = self.admins[replica % 2].meter(verb, "", fields.clone());
            assert!(matches!(answer.status, 0 | 200 | 503), "{answer:?}");
            data = answer.body["data"].clone();
            answer.is_ok()
        });
        data
    }

    /// One batch. Each client names the teams and the metrics in another order.
    fn spend(&self, client: usize, round: i64) {
        let teams = if client == 0 { [0, 1, 2] } else { [2, 1, 0] };
        let event = |team: usize| {
            json!({
                "metric": self.sources[(team + client) % 2],
                "user_id": format!("{}/{}", TEAMS[team], round % 3),
                "units": 1,
                "timestamp": self.start + round % DAYS * DAY,
                "idempotency_key": format!("{client}.{round}"),
            })
        };
        let reply = self.insist(client, "ingest", &json!({"events": teams.map(event)}));
        for (team, result) in teams.into_iter().zip(reply["results"].as_array().unwrap()) {
            self.accepted[team].fetch_add((result["status"] != "rejected_quota").into(), Relaxed);
        }
    }

    fn close(&self, replica: usize, day: i64) {
        let from = self.start + day * DAY;
        self.insist(replica, "close", &json!({"all_users": true, "from": from, "to": from + DAY}));
    }
}

#[test]
fn statements_add_up_whatever_is_killed_while_they_close() {
    let mut deployment = with_redis(RedisServers::single());
    let mut servers = [(); 2].map(|()| deployment.serve(&["meter"], &[]));
    let billing = Billing::new(servers.each_ref().map(|server| User::new(server).over_grpc().with_scope("admin")));
    let postgres = deployment.postgres.as_mut().unwrap();
    for day in 0..DAYS {
        let billing = &billing;
        std::thread::scope(|scope| {
            for client in 0..2 {
                scope.spawn(move || (0..ROUNDS).for_each(|round| billing.spend(client, day * ROUNDS + round)));
            }
            // The close then waits with its statements written, and not yet committed.
            let in_the_way = postgres.hold("LOCK TABLE meter_billed IN SHARE MODE");
            let closers = [0, 1].map(|replica| scope.spawn(move || billing.close(replica, day)));
            let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'meter_billed'::regclass";
            until(30, "a close is under way", || {
                postgres.sql(waiting) != "0" || closers.iter().all(|closer| closer.is_finished())
            });
            let victim = &mut servers[day as usize % 2];
            victim.process.stop("KILL");
            drop(in_the_way);
            if day == DAYS / 2 {
                postgres.process.stop("QUIT");
                postgres.start_again();
            }
            victim.start_again();
        });
    }
    billing.close(0, DAYS);

    let [admin, _] = &billing.admins;
    for (team, accepted) in TEAMS.into_iter().zip(&billing.accepted) {
        assert_eq!(accepted.load(Relaxed), ALLOWANCE + CREDIT);
        admin
            .meter("check", &billing.wallet, json!({"user_id": team}))
            .has(json!({"current_usage": ALLOWANCE + CREDIT}));
        let sum = |verb: &str, things: &str, field: &str| {
            let data = admin.meter(verb, "", json!({"user_id": team})).data();
            data[things].as_array().unwrap().iter().map(|thing| decimal(&thing[field])).sum::<bigdecimal::BigDecimal>()
        };
        assert_eq!(
            [sum("reports", "rows", "amount"), sum("statements", "statements", "total")],
            [ALLOWANCE + CREDIT, ALLOWANCE].map(bigdecimal::BigDecimal::from)
        );
    }
    assert!(!postgres.process.log().contains("deadlock"));
}
