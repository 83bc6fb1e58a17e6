//! Real processes fail while clients keep calling.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use super::*;

const CLIENTS: usize = 3;
const MAX_ROUNDS: usize = 20_000;
const HARD_LIMIT: i64 = 40;

/// Clients that check, and that ingest under a hard limit and without one, retrying each batch until it is acknowledged.
struct Traffic {
    me: User,
    plan: String,
    metrics: [String; 2],
    acknowledged: [AtomicI64; 2],
    failures: AtomicI64,
    stopping: AtomicBool,
}

impl Traffic {
    /// Runs `faults` under traffic, checks the ledger against what was acknowledged, and returns the failed requests.
    fn during(me: User, faults: impl FnOnce(&Self)) -> i64 {
        let metrics = [json!({}), json!({"quota": {"window": "prepaid", "hard_limit": HARD_LIMIT}})]
            .map(|fields| me.metric(fields));
        let plan = me.plan(1_000_000, 60, json!({}));
        let traffic =
            Self { me, plan, metrics, acknowledged: Default::default(), failures: 0.into(), stopping: false.into() };
        std::thread::scope(|scope| {
            for _ in 0..CLIENTS {
                scope.spawn(|| {
                    (0..MAX_ROUNDS)
                        .take_while(|_| !traffic.stopping.load(Relaxed))
                        .for_each(|round| traffic.round(round))
                });
            }
            let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| faults(&traffic)));
            traffic.stopping.store(true, Relaxed);
            ended.unwrap();
        });
        for (metric, acknowledged) in traffic.metrics.iter().zip(&traffic.acknowledged) {
            traffic.me.meter("usage", metric, json!({})).has(json!({"total": acknowledged.load(Relaxed)}));
            let used = || {
                let budget = traffic.me.meter("check", metric, json!({})).data();
                decimal(&budget["current_usage"]) == decimal(&json!(acknowledged.load(Relaxed)))
            };
            until(3, "the quota agrees with usage", used);
        }
        assert_eq!(traffic.acknowledged[1].load(Relaxed), HARD_LIMIT.min(traffic.acknowledged[0].load(Relaxed)));
        traffic.failures.into_inner()
    }

    fn round(&self, round: usize) {
        let worked = |answer: &Answer| {
            self.failures.fetch_add((!answer.is_ok()).into(), Relaxed);
            answer.is_ok()
        };
        worked(&self.me.spend(&self.plan, json!({"subject": round.to_string()})));
        let events = self
            .metrics
            .each_ref()
            .map(|metric| json!({"metric": metric, "units": 1, "idempotency_key": unique("key")}));
        until(30, "a batch is acknowledged", || {
            let answer = self.me.meter("ingest", "", json!({"events": events}));
            for (result, count) in
                answer.body["data"]["results"].as_array().into_iter().flatten().zip(&self.acknowledged)
            {
                count.fetch_add((result["status"] != "rejected_quota").into(), Relaxed);
            }
            worked(&answer)
        });
        std::thread::sleep(Duration::from_millis(10));
    }

    /// All three services work again, for subjects all over the cluster.
    #[track_caller]
    fn recovers(&self, from: &str) {
        let before = self.acknowledged[0].load(Relaxed);
        until(10, &format!("recovery from {from}"), || {
            (0..30).all(|n| self.me.spend(&self.plan, json!({"subject": format!("probe{n}")})).is_ok())
                && self.me.get(PLANS).header("ratelimit-limit").is_some()
                && self.acknowledged[0].load(Relaxed) > before + 5
        });
    }
}

/// Until it restarts, each node then takes one that is silent for 2 seconds to have failed.
fn shorten_node_timeout(redis: &RedisServers) {
    for port in redis.ports() {
        assert_eq!(RedisServers::ask(port, &["config", "set", "cluster-node-timeout", "2000"]), "OK");
    }
}

/// Whether `redis-cli --cluster` succeeds.
fn manage(redis: &RedisServers, verb: &str, options: &str) -> bool {
    let mut command = Command::new(find_program("redis-cli"));
    command.args(["--cluster", verb, &format!("127.0.0.1:{}", redis.nodes[0].0)]).args(options.split_whitespace());
    command.output().unwrap().status.success()
}

fn replica_of(primary: u16) -> u16 {
    let info = RedisServers::ask(primary, &["info", "replication"]);
    info.split(',').find_map(|field| field.strip_prefix("port=")).expect(&info).parse().unwrap()
}

#[test]
fn it_recovers_from_each_fault_and_loses_no_usage() {
    let mut deployment = with_redis(RedisServers::cluster(1));
    let (mut services, mut gateway) = split(&deployment, 1, &[("RATE_LIMIT_TIMEOUT_MS", "")]);
    let redis = deployment.redis.as_mut().unwrap();
    let postgres = deployment.postgres.as_mut().unwrap();
    Traffic::during(User::new(&gateway), |traffic| {
        for server in services.iter_mut().flatten().chain([&mut gateway]) {
            server.process.stop("KILL");
            server.start_again();
            traffic.recovers("a killed process");
        }

        postgres.process.stop("QUIT");
        postgres.start_again();
        traffic.recovers("PostgreSQL's restart");

        let [from, to] = [0, 1].map(|node| RedisServers::ask(redis.nodes[node].0, &["cluster", "myid"]));
        let reshard = format!("--cluster-from {from} --cluster-to {to} --cluster-slots 300 --cluster-yes");
        assert!(manage(redis, "reshard", &reshard));
        traffic.recovers("slots that moved");
        // A replica takes over only the slots that it knows to be its primary's.
        until(60, "every node knows of the move", || manage(redis, "check", ""));

        shorten_node_timeout(redis);
        for (victim, signal) in [(0, "KILL"), (1, "STOP")] {
            let port = redis.nodes[victim].0;
            let replica = replica_of(port);
            redis.nodes[victim].1.signal(signal);
            until(60, "the cluster is down", || {
                RedisServers::ask(replica, &["cluster", "info"]).contains("cluster_state:fail")
            });
            assert_eq!(RedisServers::ask(replica, &["cluster", "failover", "takeover"]), "OK");
            traffic.recovers("a failover");

            redis.nodes[victim].1.stop("KILL");
            redis.nodes[victim].1.start_again();
            until(60, "the old primary follows the new", || RedisServers::ask(port, &["role"]).starts_with("slave"));
            shorten_node_timeout(redis);
            redis.wait_until_healthy();
        }
        traffic.recovers("everything");
    });
}

#[test]
fn calls_spread_over_replicas_and_a_rolling_restart_fails_none() {
    roll_with_delay("0");
}

#[test]
fn a_rolling_restart_fails_no_call_when_replicas_serve_on_as_unhealthy() {
    roll_with_delay("2");
}

fn roll_with_delay(seconds: &str) {
    let deployment = with_redis(RedisServers::single());
    let (mut services, gateway) = split(&deployment, 2, &[("SNUG_SHUTDOWN_DELAY_SECONDS", seconds)]);
    let failures = Traffic::during(User::new(&gateway), |traffic| {
        for server in services.iter_mut().flatten() {
            assert!(server.process.stop("TERM").success());
            traffic.recovers("a replica's leaving");
            server.start_again();
            until(10, "the new replica gets calls", || server.metric("snug_rpc_duration_seconds_count") > 0.0);
        }
    });
    assert_eq!((failures, gateway.metric("snug_rate_limit_errors_total")), (0, 0.0));

    let me = User::new(&gateway);
    services[0][0].process.signal("STOP");
    until(10, "a frozen replica gets no calls", || (0..6).all(|_| me.get(PLANS).is_ok()));
}
