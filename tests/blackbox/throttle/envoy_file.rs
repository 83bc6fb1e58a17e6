//! The shipped Envoy files, in a real Envoy.

use std::io::Write;
use std::net::TcpStream;
use std::sync::mpsc;

use sha2::{Digest, Sha256};
use snug_testkit::{Process, find_program, free_port, is_listening};

use super::*;

const BY_REQUESTS: &str = include_str!("../../../deploy/proxies/envoy.yaml");
const BY_TOKENS: &str = include_str!("../../../deploy/proxies/envoy-tokens.yaml");

struct Envoy {
    client: User,
    /// The headers of each request that has reached the backend.
    reached: mpsc::Receiver<Value>,
    _process: Process,
}

impl Envoy {
    /// With the token of the plan's owner. Each of the backend's answers has used 600 tokens, and one with
    /// `x-slow` is not sent while Envoy runs.
    fn start(file: &str, deployment: &Deployment, owner: &User) -> Self {
        let front = free_port();
        let (reach, reached) = mpsc::channel();
        let backend = http_server_with("x-tokens-used: 600\r\n", move |headers, _| {
            let is_slow = headers["x-slow"].is_string();
            reach.send(headers).unwrap();
            if is_slow {
                until(120, "Envoy has stopped", || !is_listening(front));
            }
            (200, "hello".into())
        });
        let back: u16 = backend.rsplit(':').next().unwrap().parse().unwrap();
        let mut shipped = file.replace("SNUG_API_TOKEN", &owner.token);
        for (example, port) in [(50051, owner.grpc), (3000, back), (8080, front)] {
            shipped = shipped.replace(&format!("port_value: {example} "), &format!("port_value: {port} "));
        }
        // A busy test machine must not make Envoy fail open.
        shipped = shipped.replace("timeout: 0.25s", "timeout: 10s");
        let file = deployment.dir.path().join("envoy.yaml");
        std::fs::write(&file, shipped).unwrap();
        let mut command = std::process::Command::new(find_program("envoy"));
        command.args(["--disable-hot-restart", "--concurrency", "1", "-c"]).arg(file);
        let mut process = Process::start(command, deployment.dir.path().join("envoy.log"));
        process.wait_until(|| is_listening(front));
        Self { client: User { http: front, ..owner.with_token(String::new()) }, reached, _process: process }
    }

    fn get(&self, key: Option<&str>) -> Answer {
        key.into_iter().fold(self.client.request("GET", "/"), |request, key| request.header("x-api-key", key)).into()
    }
}

fn subject(key: &str) -> String {
    Sha256::digest(key).iter().fold("key:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

#[test]
fn through_envoy_a_request_spends_from_one_bucket_and_its_key_is_not_stored() {
    let deployment = with_redis(RedisServers::single());
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    me.plan(2, FOR_EVER, json!({"id": "api", "headers_mode": "standard"}));
    me.throttle("override", "api", json!({"subject": subject("hunter2-vip"), "limits": limits(4, FOR_EVER)})).data();
    let envoy = Envoy::start(BY_REQUESTS, &deployment, &me);

    let spend_all = |key, limit: usize| {
        for remaining in (0..limit).rev() {
            let answer = envoy.get(key);
            assert_eq!((&*answer.text, answer.header("ratelimit-remaining")), ("hello", Some(&*remaining.to_string())));
        }
        let denial = envoy.get(key);
        assert!(denial.status == 429 && denial.header("retry-after").is_some(), "{denial:?}");
    };
    spend_all(Some("hunter2-vip"), 4);
    assert_eq!(me.remaining("api", "remote_address:127.0.0.1"), 2);
    spend_all(None, 2);
    assert_eq!(me.remaining("api", "remote_address:127.0.0.1"), 0);
    spend_all(Some("hunter2"), 2);
    spend_all(Some(""), 2);

    let stored = deployment.redis.as_ref().unwrap().keys().concat();
    assert!(stored.contains(&subject("hunter2")) && !stored.contains("hunter2"), "{stored}");
    server.process.stop("KILL");
    assert_eq!(envoy.get(None).text, "hello");
}

#[test]
fn envoys_expired_token_is_logged_and_counted_where_an_alert_looks() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    me.plan(1, FOR_EVER, json!({"id": "api"}));
    let envoy = Envoy::start(
        BY_REQUESTS,
        &deployment,
        &me.with_token(sign(&json!({"sub": me.sub, "exp": now() - 60}), SECRET)),
    );
    assert_eq!([(); 3].map(|()| envoy.get(None).status), [200; 3]);

    let log = server.process.log();
    assert!(log.lines().any(|line| ["WARN", "Envoy", "expired"].iter().all(|word| line.contains(word))), "{log}");
    let method = r#"method="RateLimitService/ShouldRateLimit""#;
    assert_eq!(server.metric(&format!(r#"snug_rpc_failures_total{{code="Unauthenticated",{method}}}"#)), 3.0);
    let alerts = include_str!("../../../deploy/helm/snug/files/alerts.yaml");
    assert!(alerts.contains(&format!("snug_rpc_failures_total{{{method}, ")));
}

#[test]
fn through_envoy_tokens_are_charged_after_the_response_and_their_debt_denies() {
    let me = EMBEDDED.user();
    me.plan(1000, 1_000_000, json!({"id": "tokens"}));
    let deployment = embedded();
    let envoy = Envoy::start(BY_TOKENS, &deployment, &me.with_scope("keys:admin").key(json!({"access": "use"})).holder);
    for left in [400, 0] {
        assert_eq!(envoy.get(Some("hunter2")).text, "hello");
        until(10, "the response is charged", || me.remaining("tokens", &subject("hunter2")) == left);
    }
    // It owes 200 tokens, and regains one in 1,000 seconds.
    let denial = envoy.get(Some("hunter2"));
    let wait: i64 = denial.header("retry-after").unwrap().parse().unwrap();
    assert!(denial.status == 429 && (200_900..=201_000).contains(&wait), "{denial:?}");
    assert_eq!(envoy.get(Some("another")).text, "hello");
    let denied = json!([{"subject": subject("hunter2"), "count": 1}]);
    until(10, "the denial shows", || me.throttle("activity", "tokens", json!({})).data()["top_denied"] == denied);
}

#[test]
fn through_envoy_a_caller_that_leaves_is_charged_the_most_that_a_call_can_use() {
    let me = EMBEDDED.user();
    me.plan(5000, 1_000_000, json!({"id": "tokens"}));
    let deployment = embedded();
    let envoy = Envoy::start(BY_TOKENS, &deployment, &me);
    for left in [904, 0] {
        let mut caller = TcpStream::connect(("127.0.0.1", envoy.client.http)).unwrap();
        caller.write_all(b"GET / HTTP/1.1\r\nhost: api\r\nx-api-key: hunter2\r\nx-slow: yes\r\n\r\n").unwrap();
        until(30, "the backend is at work", || envoy.reached.try_recv().is_ok());
        drop(caller);
        until(10, "the call is charged", || me.remaining("tokens", &subject("hunter2")) == left);
    }
    // It owes 3,192 tokens, and regains one in 200 seconds. A denial adds nothing to that.
    for denial in [(); 2].map(|()| envoy.get(Some("hunter2"))) {
        let wait: i64 = denial.header("retry-after").unwrap().parse().unwrap();
        assert!(denial.status == 429 && (638_400..=638_600).contains(&wait), "{denial:?}");
    }
}

#[test]
fn through_envoy_the_backend_sees_only_the_key_that_is_limited_and_snug_only_envoys_token() {
    for (file, plan, left) in [(BY_REQUESTS, "api", 999), (BY_TOKENS, "tokens", 400)] {
        let (me, other) = (EMBEDDED.user(), EMBEDDED.user());
        for owner in [&me, &other] {
            owner.plan(1000, 1_000_000, json!({"id": plan}));
        }
        let deployment = embedded();
        let envoy = Envoy::start(file, &deployment, &me);
        let request = || envoy.client.with_token(other.token.clone()).request("GET", "/").header("x-api-key", "new");
        for second in ["spent", ""] {
            assert_eq!(Answer::from(request().header("x-api-key", second)).status, 400);
        }
        assert_eq!(Answer::from(request().header("x_api_key", "spent")).text, "hello");
        let reached: Value = envoy.reached.try_iter().collect();
        assert_holds(&reached, &json!([{"x-api-key": "new", "x_api_key": null}]));
        until(10, "the call is charged", || me.remaining(plan, &subject("new")) == left);
        assert_eq!(other.remaining(plan, &subject("new")), 1000);
    }
}
