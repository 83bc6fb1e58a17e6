//! Start-up, settings and shutdown.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;

use snug_testkit::{is_listening, ops_get};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::support::*;
use crate::throttle::{FOR_EVER, PLANS, limits};

/// What `snug serve` says as it refuses to start.
#[track_caller]
pub fn refusal(deployment: &Deployment, parts: &[&str], env: &[(&str, &str)]) -> String {
    let mut server = deployment.spawn(parts, env);
    until(30, "a refusal", || server.process.log().contains("error:"));
    assert_eq!(server.process.stop("CONT").code(), Some(1));
    server.process.log()
}

#[test]
fn a_bad_setting_stops_start_up_and_is_named() {
    let taken = format!("127.0.0.1:{}", EMBEDDED.server.http);
    for (name, value) in [
        ("SNUG_HTTP_ADDR", "4000"),
        ("SNUG_GRPC_ADDR", &taken),
        ("SNUG_HTTP_IDLE_SECONDS", "0"),
        ("SNUG_JWT_SECRET", "hunter2"),
        ("SNUG_JWT_AUDIENCE", ","),
        ("SNUG_DATABASE_URL", "mysql://a:hunter2@127.0.0.1/a"),
        ("SNUG_DATABASE_URL", "postgres://a:hunter2@127.0.0.1:port/a"),
        ("SNUG_REDIS_URL", "reddis://a:hunter2@127.0.0.1"),
        ("SNUG_REDIS_CLUSTER", "true"),
        ("SNUG_THROTTLE_URL", "throttle:50051"),
        ("SNUG_DATA_DIR", "/dev/null/data"),
        ("THROTTLE_PLAN_SCOPE", "two scopes"),
        ("RATE_LIMIT_DEFAULT", "100"),
        ("RATE_LIMIT_SEED_TIERS", "a=1/1,a=2/1"),
        ("RATE_LIMIT_TRUSTED_PROXIES", "10.0.0.0/33"),
        ("RATE_LIMIT_FAIL_OPEN", "maybe"),
        ("METER_SWEEP_INTERVAL_SECONDS", "0"),
        ("THROTTLE_MAX_COST", "1000001"),
        ("THROTTLE_BUCKET_TTL_SECONDS", "1h"),
    ] {
        let log = refusal(&embedded(), &[], &[(name, value)]);
        assert!(log.contains(name) && !log.contains("hunter2"), "{log}");
    }
    assert!(refusal(&embedded(), &["throttle"], &[("SNUG_JWT_SECRET", "")]).contains("SNUG_JWT_SECRET"));
    let node = format!("redis://127.0.0.1:{}", CLUSTER.deployment.redis.as_ref().unwrap().nodes[0].0);
    assert!(refusal(&embedded(), &[], &[("SNUG_REDIS_URL", &node)]).contains("SNUG_REDIS_CLUSTER"));
}

#[test]
fn a_data_directorys_buckets_serve_one_process_and_are_never_lost_silently() {
    assert!(refusal(&EMBEDDED.deployment, &[], &[]).contains("another process"));
    let deployment = embedded();
    std::fs::create_dir(deployment.dir.path().join("data")).unwrap();
    std::fs::write(deployment.dir.path().join("data/throttle.buckets"), "snug buckets 1\n\x05").unwrap();
    assert!(refusal(&deployment, &[], &[]).contains("damaged"));
}

#[test]
fn with_no_settings_it_makes_a_secret_and_prints_commands_that_work() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[("SNUG_JWT_SECRET", "")]);
    let secret = deployment.dir.path().join("data/jwt-secret");
    assert_eq!(secret.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let commands = server.process.log().split_once("another terminal:").unwrap().1.to_owned();
    let ran = Ran::from(std::process::Command::new("/bin/sh").env_clear().args(["-ec", &commands]).output().unwrap());
    assert!(ran.stdout.contains(r#""remaining": 9"#) && ran.stdout.contains(r#""bypass": true"#), "{ran:?}");
}

#[test]
fn throttle_settings_take_effect() {
    let deployment = embedded();
    let env = [
        ("THROTTLE_MAX_PLANS_PER_OWNER", "1"),
        ("THROTTLE_MAX_ACTIONS_PER_PLAN", "1"),
        ("THROTTLE_MAX_COST", "3"),
        ("THROTTLE_REFUND_WINDOW_SECONDS", "7"),
        ("SNUG_MAX_LOCAL_BUCKETS", "1"),
    ];
    let server = deployment.serve(&[], &env);
    let me = User::new(&server);
    let plan = me.plan(10, FOR_EVER, json!({}));
    me.throttle("get", &plan, json!({})).has(json!({"refund_window_seconds": 7}));
    me.throttle("create", "", json!({"id": "b", "limits": limits(1, 1)})).fails(400, "plan_limit_exceeded", "1");
    me.throttle("update", &plan, json!({"actions": {"a": {}, "b": {}}})).fails(400, "invalid_value", "limit is 1");
    me.spend(&plan, json!({"cost": 4})).fails(400, "invalid_cost", "3");
    me.spend(&plan, json!({})).data();
    me.spend(&plan, json!({"subject": "user:2"})).fails(503, "unavailable", "SNUG_MAX_LOCAL_BUCKETS");
}

#[test]
fn on_sigterm_it_turns_unready_finishes_calls_under_way_and_exits_0() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let body = json!({"id": "a", "limits": limits(1, 1)}).to_string();
    let mut stream = std::net::TcpStream::connect(("127.0.0.1", server.http)).unwrap();
    let head = format!("authorization: Bearer {}\r\ncontent-length: {}\r\nexpect: 100-continue", me.token, body.len());
    write!(stream, "POST {PLANS} HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    stream.read_exact(&mut [0; b"HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

    server.process.signal("TERM");
    until(10, "the listener closes", || !is_listening(server.http));
    assert!(ops_get(server.ops, "/readyz").unwrap().starts_with("HTTP/1.0 503"));
    let mut reply = String::new();
    stream.write_all(body.as_bytes()).and_then(|()| stream.read_to_string(&mut reply)).unwrap();
    assert!(reply.starts_with("HTTP/1.1 201"), "{reply}");
    assert!(server.process.stop("CONT").success());
}

#[test]
fn through_the_shutdown_delay_grpc_health_is_not_serving_and_a_last_replica_still_gets_calls() {
    let deployment = embedded();
    let mut service = deployment.serve(&["throttle"], &[("SNUG_SHUTDOWN_DELAY_SECONDS", "600")]);
    let me = User::new(&service);
    let mut health = HealthClient::new(me.channel());
    let mut watches = ["", "snug.throttle.v1.ThrottleService"].map(|name| {
        grpc::RUNTIME.block_on(health.watch(HealthCheckRequest { service: name.into() })).unwrap().into_inner()
    });
    let mut next = || {
        watches.each_mut().map(|watch| {
            let heard = async { tokio::time::timeout(std::time::Duration::from_secs(30), watch.message()).await };
            grpc::RUNTIME.block_on(heard).unwrap().unwrap().unwrap().status()
        })
    };
    assert_eq!(next(), [ServingStatus::Serving; 2]);
    service.process.signal("TERM");
    assert_eq!(next(), [ServingStatus::NotServing; 2]);

    let gateway = deployment.serve(&["gateway"], &[("SNUG_THROTTLE_URL", &service.grpc_url())]);
    me.at(&gateway).get(PLANS).data();
}
