use super::*;

/// A primary named `Main`, its replica, and a Sentinel, each with a password of its own kind.
fn watched() -> ([RedisServers; 2], RedisServers) {
    let pair = [(); 2].map(|()| RedisServers::single());
    let [primary, replica] = pair.each_ref().map(|redis| redis.nodes[0].0);
    pair.iter().for_each(|redis| tell_all(redis, "acl setuser snug on >data-word ~snug:* +@all"));
    tell(replica, &format!("replicaof 127.0.0.1 {primary}"));
    until(30, "the replica follows", || RedisServers::ask(replica, &["role"]).contains("connected"));
    let sentinel = RedisServers::sentinel(&format!(
        "sentinel monitor Main 127.0.0.1 {primary} 1\nsentinel down-after-milliseconds Main 2000\n\
         user asker on >sentinel-word +sentinel|get-master-addr-by-name\n"
    ));
    (pair, sentinel)
}

fn follows_a_failover(fail: impl FnOnce(&mut RedisServers, u16)) {
    let ([mut primary, replica], sentinel) = watched();
    let mut stopped = RedisServers::sentinel("");
    stopped.signal("STOP");
    let port = sentinel.nodes[0].0;
    let urls = format!("redis://127.0.0.1:{},redis://asker:sentinel-word@127.0.0.1:{port}", stopped.nodes[0].0);
    let deployment = embedded();
    let env = [("SNUG_REDIS_URL", "redis://snug:data-word@Main"), ("SNUG_REDIS_SENTINEL_URL", &urls)];
    let server = deployment.serve(&["throttle"], &env);
    let me = User::new(&server).over_grpc();
    let plan = me.plan(10, FOR_EVER, json!({}));
    me.spend(&plan, json!({})).has(json!({"remaining": 9}));
    until(30, "the replica has the keys", || replica.keys().len() == 2);
    until(30, "Sentinel knows the replica", || {
        RedisServers::ask(port, &["sentinel", "replicas", "Main"]).contains("master-link-status\nok")
    });

    fail(&mut primary, port);
    until(60, "checks reach the new primary", || {
        let subject = unique("probe");
        RedisServers::ask(replica.nodes[0].0, &["role"]).starts_with("master")
            && me.spend(&plan, json!({"subject": subject})).is_ok()
            && replica.keys().iter().any(|key| key.ends_with(&subject))
    });
    me.spend(&plan, json!({})).has(json!({"remaining": 8}));
    assert!(!server.process.log().contains("-word"));
}

#[test]
fn it_follows_sentinel_when_the_primary_dies() {
    follows_a_failover(|primary, _| primary.signal("KILL"));
}

#[test]
fn it_follows_sentinel_though_the_old_primary_still_takes_writes() {
    follows_a_failover(|primary, sentinel| {
        // So that Sentinel cannot make it a replica.
        tell_all(primary, "acl setuser default -slaveof -replicaof");
        tell(sentinel, "sentinel failover Main");
    });
}

#[test]
fn a_sentinel_and_a_server_are_not_taken_for_each_other() {
    let ([primary, _replica], sentinel) = watched();
    let [server, sentinel] = [&primary, &sentinel].map(|redis| format!("redis://127.0.0.1:{}", redis.nodes[0].0));
    let without_info = sentinel.replace("//", "//asker:sentinel-word@");
    for (url, sentinels, naming) in [
        (sentinel.as_str(), "", "it is a Sentinel"),
        (&without_info, "", "ACL"),
        ("redis://Main", &server, "must lead to Sentinels"),
        ("redis://other", &sentinel, "no primary named \"other\""),
        ("", &sentinel, "needs SNUG_REDIS_URL"),
    ] {
        let log = refusal(&embedded(), &[], &[("SNUG_REDIS_URL", url), ("SNUG_REDIS_SENTINEL_URL", sentinels)]);
        assert!(log.contains(naming), "{log}");
    }
}
