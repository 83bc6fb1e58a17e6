use super::*;
use crate::manual::{blocks, page};

/// The manual's `ACL SETUSER` command.
fn manuals_acl() -> String {
    let page = page("docs/redis.md");
    let block = blocks(&page, "text").into_iter().find_map(|block| block.strip_prefix("ACL SETUSER")).unwrap();
    format!("acl setuser {}", block.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn as_snug(redis: &RedisServers) -> String {
    format!("redis://snug:PASSWORD@127.0.0.1:{}", redis.nodes[0].0)
}

#[test]
fn the_manuals_acl_is_enough_and_draws_no_warning() {
    for redis in [RedisServers::single(), RedisServers::cluster(0)] {
        tell_all(&redis, &manuals_acl());
        let url = as_snug(&redis);
        let deployment = on(redis);
        let server = deployment.serve(&[], &[("SNUG_REDIS_URL", &url)]);
        assert!(!server.process.log().contains("WARN"), "{}", server.process.log());
        assert_eq!(servers(&deployment).keys(), [""; 0]);
        use_everything(&server, servers(&deployment));
        for port in servers(&deployment).ports() {
            let log = RedisServers::ask(port, &["acl", "log"]);
            let mut denied = log.split("object\n").skip(1);
            assert!(denied.all(|name| name.starts_with("client|setinfo\n")), "{log}");
        }
    }
}

#[test]
fn an_acl_that_lacks_any_of_the_manuals_commands_stops_start_up_and_it_is_named() {
    let deployment = on(RedisServers::cluster(0));
    let redis = servers(&deployment);
    let url = as_snug(redis);
    let acl = manuals_acl();
    let said = |env: &[_]| refusal(&deployment, &[], &[&[("SNUG_REDIS_URL", url.as_str())], env].concat());
    let (needed, _for_shares) = acl.split_once(" +info").unwrap();
    for command in needed.split(' ').filter_map(|rule| rule.strip_prefix('+')) {
        tell_all(redis, &format!("{acl} -{command}"));
        let log = said(&[]);
        assert!(log.contains("ACL") && log.to_lowercase().contains(command) && !log.contains("PASSWORD"), "{log}");
    }
    tell_all(redis, &format!("{acl} resetkeys ~other:*"));
    assert!(said(&[]).contains("ACL"));
    tell_all(redis, &acl);
    assert!(said(&[("SNUG_REDIS_CLUSTER", "false")]).contains("set SNUG_REDIS_CLUSTER=true"));
    tell_all(redis, "acl setuser snug resetpass >other");
    assert!(said(&[]).contains("user or password"));
}

#[test]
fn an_acl_that_hides_the_memory_works_and_draws_a_warning() {
    let deployment = on(RedisServers::single());
    tell_all(servers(&deployment), &format!("{} -info", manuals_acl()));
    let server = deployment.serve(&[], &[("SNUG_REDIS_URL", &as_snug(servers(&deployment)))]);
    until(10, "the warning", || server.process.log().contains("one owner can fill"));
    let me = User::new(&server);
    me.spend(&me.plan(10, FOR_EVER, json!({})), json!({})).has(json!({"remaining": 9}));
}

#[test]
#[ignore = "Debian lacks Redis 6, so .ci/run runs it"]
fn a_server_that_is_too_old_stops_start_up() {
    let old = on(RedisServers::single_of("redis-6-server", &[]));
    assert!(refusal(&old, &[], &[]).contains("Redis 7 or later"));
}

#[test]
fn a_server_that_is_no_cluster_stops_start_up() {
    let single = on(RedisServers::single());
    assert!(refusal(&single, &[], &[("SNUG_REDIS_CLUSTER", "true")]).contains("not part of a cluster"));
}

#[test]
fn a_server_that_lacks_a_command_stops_start_up_and_it_is_named() {
    for command in ["TIME", "MGET", "SETEX", "HINCRBY", "UNLINK", "EVALSHA"] {
        let deployment = on(RedisServers::single_of("redis-server", &["--rename-command", command, ""]));
        let log = refusal(&deployment, &[], &[]);
        assert!(log.contains(command) && log.contains("docs/redis.md"), "{log}");
    }
}

#[test]
fn so_does_a_refusal_in_words_that_snug_does_not_know() {
    // `SAVE` is one of the commands that a script may not call.
    let swapped = ["--rename-command", "TIME", "", "--rename-command", "SAVE", "TIME"];
    let log = refusal(&on(RedisServers::single_of("redis-server", &swapped)), &[], &[]);
    assert!(log.contains("TIME in a script failed: it refuses") && log.contains("not allowed"), "{log}");
}

#[test]
fn a_server_that_takes_no_writes_for_now_does_not() {
    let deployment = on(RedisServers::single());
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (change, cause) in [
        ("config set min-replicas-to-write 1", "good replicas"),
        (&format!("replicaof 127.0.0.1 {}", silent.local_addr().unwrap().port()), "read only"),
        ("config set replica-serve-stale-data no", "MASTER is down"),
    ] {
        tell_all(servers(&deployment), change);
        let log = deployment.serve(&[], &[]).process.log();
        assert!(log.contains(cause) && log.contains("trying again"), "{log}");
    }
}

#[test]
fn a_server_that_is_full_for_now_does_not() {
    let deployment = on(RedisServers::single_of("redis-server", &["--maxmemory", "1"]));
    let server = deployment.serve(&[], &[]);
    assert!(server.process.log().contains("OOM"));
    tell_all(servers(&deployment), "config set maxmemory 0");
    let me = User::new(&server);
    me.spend(&me.plan(10, FOR_EVER, json!({})), json!({})).has(json!({"remaining": 9}));
}

#[test]
fn an_eviction_policy_on_any_primary_draws_a_warning() {
    let deployment = on(RedisServers::cluster(0));
    tell(servers(&deployment).nodes[2].0, "config set maxmemory-policy allkeys-lru");
    assert!(deployment.serve(&[], &[]).process.log().contains("maxmemory-policy allkeys-lru"));
}

#[test]
fn a_process_that_runs_only_the_meter_opens_no_connection() {
    let deployment = on(RedisServers::single());
    let connections = || {
        let stats = RedisServers::ask(servers(&deployment).nodes[0].0, &["info", "stats"]);
        stats.lines().find_map(|line| line.strip_prefix("total_connections_received:")).unwrap().parse::<u64>().unwrap()
    };
    let before = connections();
    let meter = deployment.serve(&["meter"], &[]);
    let me = User::new(&meter).over_grpc();
    assert_eq!(me.ingest(&me.metric(json!({})), json!([1])), "accepted");
    // Asking is a connection too.
    assert_eq!(connections(), before + 1);
    let _throttle = deployment.serve(&["throttle"], &[]);
    assert!(connections() > before + 2);
}
