//! The meter on a Citus coordinator and its workers. Its other behaviours run there too, as `citus_rest`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::*;

const USERS: usize = 64;

fn database(deployment: &Deployment) -> &Postgres {
    deployment.postgres.as_ref().unwrap()
}

fn user(number: usize) -> String {
    format!("user-{number}")
}

/// One for each user, whose key is the round's number.
fn round(metric: &str, round: usize) -> Value {
    let event = |id| json!({"metric": metric, "user_id": user(id), "units": 1, "idempotency_key": round.to_string()});
    json!({"events": (0..USERS).map(event).collect::<Vec<_>>()})
}

/// Sends it until it is taken, as a client would.
fn deliver(me: &User, events: &Value) {
    until(60, "the batch is taken", || me.meter("ingest", "", events.clone()).is_ok());
}

fn assert_each_has(me: &User, metric: &str, units: usize) {
    me.meter("usage", metric, json!({"all_users": true})).has(json!({"total": units * USERS}));
    let listed = me.meter("events", metric, json!({"user_id": user(0), "page_size": 1000})).data();
    assert_eq!(listed["events"].as_array().unwrap().len(), units);
    for id in 0..USERS {
        me.meter("check", metric, json!({"user_id": user(id)})).has(json!({"current_usage": units}));
    }
}

/// The users whose events are on a worker.
fn users_on(coordinator: &Postgres, worker: usize) -> Vec<String> {
    let select = format!(
        "SELECT user_id FROM (SELECT DISTINCT customer, user_id FROM meter_events OFFSET 0) found \
         JOIN pg_dist_shard_placement ON shardid = get_shard_id_for_distribution_column('meter_events', customer) \
         WHERE nodeport = {}",
        coordinator.workers[worker].port
    );
    coordinator.sql(&select).lines().map(Into::into).collect()
}

/// What each worker is sent while `work` runs.
fn sent_to_workers(coordinator: &Postgres, work: impl FnOnce()) -> Vec<String> {
    let logs = || coordinator.workers.iter().map(|worker| worker.process.log());
    let before: Vec<_> = logs().map(|log| log.len()).collect();
    work();
    logs().zip(before).map(|(log, start)| log[start..].to_owned()).collect()
}

#[test]
fn a_customers_calls_go_to_one_worker_and_reads_of_all_are_summed_on_the_workers() {
    let Some(deployment) = on_citus() else { return };
    let server = deployment.serve(&[], &[("METER_SWEEP_INTERVAL_SECONDS", "3600")]);
    let (me, coordinator) = (User::new(&server).with_scope("admin"), database(&deployment));
    let calls = me.metric(json!({"nested": true, "price": {"per_unit": 1}}));
    let wallet = me.cost_budget(&[&calls], json!({"nested": true, "wallet": true, "quota": {"hard_limit": 500}}));
    for worker in &coordinator.workers {
        worker.sql("ALTER SYSTEM SET log_statement = 'all'");
        worker.sql("SELECT pg_reload_conf()");
    }

    let sent = sent_to_workers(coordinator, || {
        me.meter("grants", &wallet, json!({"user_id": "acme", "units": 10, "idempotency_key": "a"})).data();
        let events = json!([{"metric": calls, "units": 2}]);
        let held = me.meter("reserve", &wallet, json!({"user_id": "acme/ada", "events": events})).data();
        commit(&me, &wallet, &held, json!({"events": events})).data();
        me.ingest(&calls, json!([{"user_id": "acme/bo", "units": 1}, {"user_id": "acme/cy", "units": 1}]));
        me.meter("check", &wallet, json!({"user_id": "acme"})).has(json!({"current_usage": 4}));
        me.meter("usage", &calls, json!({"user_id": "acme"})).has(json!({"total": 4}));
        me.meter("reports", "", json!({"user_id": "acme"})).has(json!({"rows": [{"amount": 4}]}));
        me.meter("events", &calls, json!({"user_id": "acme"})).data();
    });
    assert_eq!(sent.iter().filter(|log| log.contains("meter_accounts") || log.contains("meter_events")).count(), 1);

    let sent = sent_to_workers(coordinator, || deliver(&me, &round(&calls, 0)));
    assert!(sent.iter().all(|log| log.contains("meter_events") && !log.contains("PREPARE TRANSACTION")));
    let sent = sent_to_workers(coordinator, || {
        me.meter("usage", &calls, json!({"all_users": true})).has(json!({"total": 4 + USERS}));
    });
    for log in sent {
        let mut reads = log.lines().filter(|line| line.contains("meter_days")).peekable();
        assert!(reads.peek().is_some() && reads.all(|line| line.contains("sum(")), "{log}");
    }
}

/// A meter whose users each have one event, and a webhook.
struct TwoWorkers {
    me: User,
    calls: String,
    /// The users on the worker that fails, and on the other.
    lost: Vec<String>,
    kept: Vec<String>,
    posts: Receiver<String>,
    _server: Server,
}

impl TwoWorkers {
    fn on(deployment: &Deployment) -> Self {
        let (sender, posts) = std::sync::mpsc::channel();
        let url = http_server(move |_, body| {
            let _ = sender.send(String::from_utf8(body).unwrap());
            (200, String::new())
        });
        let server = deployment.serve(&[], &[("METER_WEBHOOK_URL", &url), ("METER_WEBHOOK_SECRET", webhook::KEY)]);
        let me = User::new(&server).with_scope("admin");
        let calls = me.metric(json!({"quota": {"window": "prepaid", "soft_limit": 50, "hard_limit": 100}}));
        deliver(&me, &round(&calls, 0));
        let [lost, kept] = [0, 1].map(|worker| users_on(database(deployment), worker));
        assert!(lost.len() > 8 && kept.len() > 8 && lost.len() + kept.len() == USERS);
        Self { me, calls, lost, kept, posts, _server: server }
    }

    /// The second round is a 503, though the working half of it is recorded.
    fn assert_the_others_go_on(&self) {
        let Self { me, calls, kept, .. } = self;
        me.meter("ingest", "", round(calls, 1)).fails(503, "unavailable", "");
        for id in kept {
            me.meter("check", calls, json!({"user_id": id})).has(json!({"current_usage": 2}));
        }
        me.meter("close", "", json!({"user_id": kept[0], "from": "2020-01-01", "to": "2020-02-01"})).data();

        me.meter("reserve", calls, json!({"user_id": kept[0], "units": 5, "ttl_seconds": 1})).data();
        let reserved = || me.meter("check", calls, json!({"user_id": kept[0]})).data()["reserved_units"].clone();
        until(30, "the hold expires", || decimal(&reserved()) == decimal(&json!(0)));
        let other = me.metric(json!({"quota": {"soft_limit": 1}}));
        me.ingest(&other, json!([{"user_id": kept[0], "units": 2}]));
        assert!(self.posts.recv_timeout(Duration::from_secs(30)).unwrap().contains("soft_limit"));
    }

    fn assert_nothing_is_lost(&self) {
        deliver(&self.me, &round(&self.calls, 1));
        assert_each_has(&self.me, &self.calls, 2);
    }
}

#[test]
fn with_a_worker_killed_its_customers_get_a_quick_503_and_the_others_go_on() {
    let Some(mut deployment) = on_citus() else { return };
    let cluster = TwoWorkers::on(&deployment);
    let TwoWorkers { me, calls, lost, .. } = &cluster;
    let worker = &mut deployment.postgres.as_mut().unwrap().workers[0];
    worker.process.stop("QUIT");
    let started = Instant::now();
    for id in &lost[..4] {
        me.meter("check", calls, json!({"user_id": id})).fails(503, "unavailable", "");
        me.meter("reserve", calls, json!({"user_id": id, "units": 1})).fails(503, "unavailable", "");
    }
    assert!(started.elapsed() < Duration::from_secs(15), "none waited for its deadline");
    cluster.assert_the_others_go_on();
    worker.start_again();
    cluster.assert_nothing_is_lost();
}

#[test]
fn a_frozen_worker_holds_up_only_its_own_customers() {
    let Some(mut deployment) = on_citus() else { return };
    let cluster = TwoWorkers::on(&deployment);
    let worker = &mut deployment.postgres.as_mut().unwrap().workers[0];
    worker.process.signal_with_children("STOP");
    cluster.assert_the_others_go_on();
    worker.process.signal_with_children("CONT");
    cluster.assert_nothing_is_lost();
}

/// Sends rounds to two replicas while `change` runs, and then checks that each event counts once.
fn under_load(mut deployment: Deployment, change: impl FnOnce(&mut Deployment)) -> Deployment {
    let servers = [(); 2].map(|()| deployment.serve(&["meter"], &[]));
    let me = User::new(&servers[0]).over_grpc().with_scope("admin");
    let calls = me.metric(json!({"quota": {"window": "prepaid", "hard_limit": 1000}}));
    deliver(&me, &round(&calls, 0));
    let is_done = AtomicBool::new(false);
    let rounds = std::thread::scope(|scope| {
        let load = scope.spawn(|| {
            let mut rounds = 1;
            while !is_done.load(Relaxed) && rounds < 900 {
                deliver(&me.at(&servers[rounds % 2]), &round(&calls, rounds));
                rounds += 1;
            }
            rounds
        });
        change(&mut deployment);
        is_done.store(true, Relaxed);
        load.join().unwrap()
    });
    deliver(&me, &round(&calls, rounds));
    assert_each_has(&me, &calls, rounds + 1);
    deployment
}

#[test]
fn adding_workers_and_moving_shards_under_load_loses_and_doubles_nothing() {
    if !has_citus() {
        return;
    }
    // With no worker, the shards begin on the coordinator.
    let deployment = Deployment::new(BINARY, None, Some(Postgres::citus(0)));
    database(&deployment).sql("ALTER DATABASE postgres SET citus.shard_count = 6");
    let deployment = under_load(deployment, |deployment| {
        let coordinator = deployment.postgres.as_mut().unwrap();
        for _ in 0..2 {
            coordinator.add_worker();
            coordinator.sql("SELECT rebalance_table_shards('meter_customers', rebalance_strategy => 'by_shard_count')");
        }
    });
    assert!((0..2).all(|worker| !users_on(database(&deployment), worker).is_empty()));
}

#[test]
fn a_database_that_gains_citus_is_distributed_by_migrate_with_its_data() {
    if !has_citus() {
        return;
    }
    let deployment = Deployment::new(BINARY, None, Some(Postgres::ready_for_citus()));
    let distributed = |deployment: &Deployment| database(deployment).sql("SELECT count(*) FROM citus_tables");
    let deployment = under_load(deployment, |deployment| {
        deployment.postgres.as_mut().unwrap().gain_citus(2);
        assert!(deployment.serve(&["meter"], &[]).process.log().contains("snug migrate"));
        assert_eq!(distributed(deployment), "0");
        for _ in 0..2 {
            assert_eq!(Ran::from(deployment.command(&[]).arg("migrate").output().unwrap()).code, 0);
        }
    });
    assert_eq!(distributed(&deployment), "20");
    assert_eq!(database(&deployment).sql("SELECT pg_relation_size('meter_events')"), "0");
    assert!((0..2).all(|worker| !users_on(database(&deployment), worker).is_empty()));
}
