use super::*;

/// Like a sharded service behind one endpoint: it takes every key, but not two slots in one call, and has no `CLUSTER`.
fn sharded() -> Deployment {
    let redis = RedisServers::single_of("redis-server", &["--cluster-enabled", "yes"]);
    tell_all(&redis, "cluster addslotsrange 0 16383");
    redis.wait_until_healthy();
    tell_all(&redis, "acl setuser default -cluster");
    on(redis)
}

fn takes_everything(server: &Server, redis: &RedisServers) {
    tell_all(redis, "config resetstat");
    use_everything(server, redis);
    let refusals = RedisServers::ask(redis.nodes[0].0, &["info", "errorstats"]);
    assert!(!refusals.contains("CROSSSLOT"), "{refusals}");
}

#[test]
fn a_sharded_server_behind_one_endpoint_needs_no_setting() {
    let deployment = sharded();
    takes_everything(&deployment.serve(&[], &[]), servers(&deployment));
}

#[test]
fn one_that_is_down_at_start_up_is_tried_when_it_is_back() {
    let mut deployment = sharded();
    tell_all(servers(&deployment), "config set maxmemory-policy volatile-lru");
    deployment.redis.as_mut().unwrap().signal("STOP");
    let server = deployment.serve(&[], &[]);
    assert!(server.process.log().contains("cannot reach"));
    deployment.redis.as_mut().unwrap().signal("CONT");
    until(10, "the probe", || server.process.log().contains("maxmemory-policy volatile-lru"));
    takes_everything(&server, servers(&deployment));
}
