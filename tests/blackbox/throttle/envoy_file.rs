//! The shipped Envoy files, in a real Envoy.

use sha2::{Digest, Sha256};
use snug_testkit::{Process, find_program, free_port, is_listening};

use super::*;

const BY_REQUESTS: &str = include_str!("../../../deploy/proxies/envoy.yaml");
const BY_TOKENS: &str = include_str!("../../../deploy/proxies/envoy-tokens.yaml");

struct Envoy {
    client: User,
    _process: Process,
}

impl Envoy {
    /// With the token of the plan's owner. Each of the backend's answers has used 600 tokens.
    fn start(file: &str, deployment: &Deployment, owner: &User) -> Self {
        let front = free_port();
        let backend = http_server_with("x-tokens-used: 600\r\n", |_, _| (200, "hello".into()));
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
        Self { client: User { http: front, ..owner.with_token(String::new()) }, _process: process }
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
    assert!(alerts.contains(&format!("snug_rpc_failures_total{{{method}}}")));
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
