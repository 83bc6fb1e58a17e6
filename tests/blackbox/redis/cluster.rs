use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::*;

/// A cluster whose nodes announce proxies.
fn behind_proxies() -> (Deployment, Arc<proxy::Faults>) {
    let redis = RedisServers::cluster(0);
    let faults = Arc::<proxy::Faults>::default();
    announce(&redis, &redis.ports().map(|port| proxy::start(port, faults.clone())).collect::<Vec<_>>());
    (on(redis), faults)
}

#[test]
fn a_check_whose_reply_is_lost_is_charged_once() {
    let (deployment, faults) = behind_proxies();
    let server = deployment.serve(&["throttle"], &[]);
    let me = User::new(&server).over_grpc();
    let plan = me.plan(100, FOR_EVER, json!({}));
    me.spend(&plan, json!({})).has(json!({"remaining": 99}));
    faults.lose_replies.store(true, SeqCst);
    (0..3).for_each(|_| me.spend(&plan, json!({})).fails(503, "unavailable", "Redis"));
    faults.lose_replies.store(false, SeqCst);
    me.spend(&plan, json!({})).has(json!({"remaining": 95}));
}

#[test]
fn addresses_that_lead_nowhere_stop_start_up_but_one_dead_node_does_not() {
    let (mut deployment, faults) = behind_proxies();
    faults.refuse.store(true, SeqCst);
    assert!(refusal(&deployment, &[], &[]).contains("cluster-announce"));
    faults.refuse.store(false, SeqCst);
    deployment.redis.as_mut().unwrap().nodes[0].1.stop("KILL");
    assert!(deployment.serve(&[], &[]).process.log().contains("trying again"));
}

#[test]
fn nodes_need_not_announce_a_host() {
    let deployment = on(RedisServers::cluster(0));
    tell_all(servers(&deployment), "config set cluster-preferred-endpoint-type unknown-endpoint");
    use_everything(&deployment.serve(&[], &[]), servers(&deployment));
    tell_all(servers(&deployment), "config set cluster-preferred-endpoint-type hostname");
    assert!(refusal(&deployment, &[], &[]).contains("cluster-announce-hostname"));
}

#[test]
fn checks_follow_a_slot_while_it_moves_and_afterwards() {
    let deployment = on(RedisServers::cluster(0));
    let redis = servers(&deployment);
    let server = deployment.serve(&["throttle"], &[]);
    let me = User::new(&server).over_grpc();
    let plan = me.plan(10, FOR_EVER, json!({}));
    me.spend(&plan, json!({})).has(json!({"remaining": 9}));

    let keys = redis.keys();
    let from = redis.ports().find(|&port| RedisServers::ask(port, &["dbsize"]) != "0").unwrap();
    let to = redis.ports().find(|&port| port != from).unwrap();
    let [from_id, to_id] = [from, to].map(|port| RedisServers::ask(port, &["cluster", "myid"]));
    let slot = RedisServers::ask(from, &["cluster", "keyslot", &keys[0]]);
    let migrate = |key: &str| tell(from, &format!("migrate 127.0.0.1 {to} {key} 0 5000"));
    tell(to, &format!("cluster setslot {slot} importing {from_id}"));
    tell(from, &format!("cluster setslot {slot} migrating {to_id}"));
    migrate(&keys[0]);
    me.spend(&plan, json!({})).fails(503, "unavailable", "Redis");
    migrate(&keys[1]);
    me.spend(&plan, json!({})).has(json!({"remaining": 8}));
    [to, from].into_iter().for_each(|port| tell(port, &format!("cluster setslot {slot} node {to_id}")));
    me.spend(&plan, json!({})).has(json!({"remaining": 7}));
    let refusals = RedisServers::ask(from, &["info", "errorstats"]);
    assert!(refusals.contains("errorstat_ASK"), "{refusals}");
}
