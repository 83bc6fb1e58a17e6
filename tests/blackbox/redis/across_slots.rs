//! One script call to each primary, whatever the slots.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use snug_testkit::find_program;

use super::*;

const SUBJECTS: usize = 60;
const MAX: i64 = 100_000;

/// It regains nothing while a test runs.
fn large_plan(me: &User) -> String {
    me.plan_of(&[merged(limits(1, FOR_EVER), json!({"burst": MAX}))])
}

/// A result for each subject, or none if the call failed.
fn check_all(me: &User, plan: &str) -> Vec<Value> {
    let checks: Vec<_> = (0..SUBJECTS).map(|n| json!({"plan_id": plan, "subject": format!("s{n}")})).collect();
    let answer = me.throttle("batch", "", json!({"checks": checks}));
    if answer.is_ok() { answer.data()["results"].as_array().unwrap().clone() } else { Vec::new() }
}

/// For one check of each subject.
fn script_calls(deployment: &Deployment) -> usize {
    let redis = servers(deployment);
    let server = deployment.serve(&["throttle"], &[]);
    let me = User::new(&server).over_grpc();
    let plan = large_plan(&me);
    check_all(&me, &plan);
    tell_all(redis, "config resetstat");
    let decisions = check_all(&me, &plan);
    assert!(decisions.len() == SUBJECTS && decisions.iter().all(|it| it["remaining"] == MAX - 2), "{decisions:?}");
    let calls = |port| {
        let stats = RedisServers::ask(port, &["info", "commandstats"]);
        stats.split_once("cmdstat_time:calls=").unwrap().1.split(',').next().unwrap().parse::<usize>().unwrap()
    };
    redis.ports().map(calls).sum()
}

#[test]
fn checks_in_many_slots_share_script_calls() {
    let calls = script_calls(&on(RedisServers::cluster(0)));
    assert!(calls < SUBJECTS / 2, "{calls}");
}

/// Puts a first line in the probe's script, with which Redis keeps it to one slot.
fn strict_proxy(node: u16) -> u16 {
    const FIRST: &[u8] = b"-- Writes each";
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(("127.0.0.1", node)) else { return };
            proxy::relay(&server, &client, |_| true);
            proxy::relay(&client, &server, |request| {
                if let Some(at) = request.windows(FIRST.len()).position(|text| text == FIRST) {
                    request[at..][..8].copy_from_slice(b"#!lua\n--");
                }
                true
            });
        }
    });
    port
}

#[test]
fn a_cluster_that_keeps_a_script_to_one_slot_gets_a_call_for_each() {
    let redis = RedisServers::cluster(0);
    announce(&redis, &redis.ports().map(strict_proxy).collect::<Vec<_>>());
    let calls = script_calls(&on(redis));
    assert!(calls > SUBJECTS * 2 / 3, "{calls}");
}

fn id_of(node: u16) -> String {
    RedisServers::ask(node, &["cluster", "myid"])
}

/// The node's first 1,200 slots.
fn move_key_by_key(from: u16, to: u16) {
    let options = format!("127.0.0.1:{from} --cluster-from {} --cluster-to {}", id_of(from), id_of(to));
    let mut reshard = Command::new(find_program("redis-cli"));
    reshard.args(["--cluster", "reshard"]).args(options.split(' ')).args(["--cluster-slots", "1200", "--cluster-yes"]);
    assert!(reshard.output().unwrap().status.success());
}

/// Valkey 9 sends the slots' writes to the other node, as it does to a replica.
fn move_atomically(from: u16, to: u16) {
    for (done, range) in (1..).zip(["2000 2999", "3000 3999", "4000 4999"]) {
        tell(from, &format!("cluster migrateslots slotsrange {range} node {}", id_of(to)));
        let moved = || RedisServers::ask(from, &["cluster", "getslotmigrations"]).matches("success").count();
        until(30, "the slots have moved", || moved() == done);
    }
}

fn stays_exact_through_resharding_and_failover(program: &str, moves: &[fn(u16, u16)]) {
    let deployment = on(RedisServers::cluster_of(program, 1));
    let redis = servers(&deployment);
    let server = deployment.serve(&["throttle"], &[]);
    let me = User::new(&server).over_grpc();
    let plan = large_plan(&me);
    let ports: Vec<_> = redis.ports().collect();
    let is_primary = |port| RedisServers::ask(port, &["role"]).starts_with("master");
    let epoch = |port| {
        let info = RedisServers::ask(port, &["cluster", "info"]);
        info.lines().find(|line| line.starts_with("cluster_current_epoch")).unwrap().to_owned()
    };
    let faults = || {
        moves.iter().for_each(|move_slots| move_slots(ports[0], ports[1]));
        for &replica in &ports[3..] {
            // An election fails unless all know the latest epoch, and who is a replica.
            let is_informed = |&port: &u16| {
                let replicas = RedisServers::ask(port, &["cluster", "nodes"]).matches("slave").count();
                epoch(port) == epoch(replica) && replicas == 3
            };
            until(120, "the nodes agree", || ports.iter().all(is_informed));
            tell(replica, "cluster failover");
            until(60, "a replica takes over", || is_primary(replica));
        }
    };
    let is_over = AtomicBool::new(false);
    let rounds: Vec<_> = std::thread::scope(|scope| {
        let load = || (0..5000).take_while(|_| !is_over.load(SeqCst)).map(|_| check_all(&me, &plan)).collect();
        let callers = [(); 2].map(|()| scope.spawn(load));
        let ended = scope.spawn(faults).join();
        is_over.store(true, SeqCst);
        ended.unwrap();
        callers.into_iter().flat_map(|caller| -> Vec<Vec<Value>> { caller.join().unwrap() }).collect()
    });

    let mut charged = 0;
    for subject in 0..SUBJECTS {
        let mut seen: Vec<_> = rounds.iter().filter_map(|round| round.get(subject)?["remaining"].as_i64()).collect();
        let unanswered = rounds.len() - seen.len();
        let left = me.remaining(&plan, &format!("s{subject}")).as_i64().unwrap();
        seen.sort_unstable();
        assert!(seen.windows(2).all(|pair| pair[0] < pair[1]) && seen[0] >= left, "a token was given twice");
        assert!(MAX - left <= (seen.len() + unanswered) as i64 && unanswered < seen.len());
        charged += MAX - left;
    }
    me.throttle("stats", &plan, json!({})).has(json!({"total_allowed": charged}));
}

#[test]
fn redis_stays_exact_through_resharding_and_failover() {
    stays_exact_through_resharding_and_failover("redis-server", &[move_key_by_key]);
}

#[test]
#[ignore = "Debian lacks Valkey, so .ci/run runs it"]
fn valkey_stays_exact_through_resharding_and_failover() {
    stays_exact_through_resharding_and_failover("valkey-server", &[move_key_by_key, move_atomically]);
    assert!(script_calls(&on(RedisServers::cluster_of("valkey-server", 0))) < SUBJECTS / 2);
}
