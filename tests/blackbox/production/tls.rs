use std::os::unix::fs::{MetadataExt, chown};

use snug_testkit::free_port;

use super::*;

#[test]
fn every_hop_can_use_tls_under_a_private_ca_and_no_password_is_logged() {
    let deployment = with_redis(RedisServers::single());
    let postgres = deployment.postgres.as_ref().unwrap();
    let redis = deployment.redis.as_ref().unwrap().nodes[0].0;
    let dir = postgres.dir.path();
    let [ca, cert, key] = certificates(dir);
    chown(dir.join("key"), Some(dir.metadata().unwrap().uid()), None).unwrap();

    let tls_port = free_port().to_string();
    let settings = [
        "tls-cert-file",
        &cert,
        "tls-key-file",
        &key,
        "tls-auth-clients",
        "no",
        "tls-port",
        &tls_port,
        "requirepass",
        "hunter2",
    ];
    assert_eq!(RedisServers::ask(redis, &[&["config", "set"][..], &settings].concat()), "OK");
    for setting in [format!("ssl_cert_file = '{cert}'"), format!("ssl_key_file = '{key}'"), "ssl = on".into()] {
        postgres.sql(&format!("ALTER SYSTEM SET {setting}"));
    }
    std::fs::write(dir.join("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n").unwrap();
    postgres.sql("ALTER ROLE snug PASSWORD 'hunter2'; SELECT pg_reload_conf()");

    let redis_url = format!("rediss://:hunter2@127.0.0.1:{tls_port}");
    let database_url = postgres.url().replace('@', ":hunter2@") + "?sslmode=verify-full";
    let mut env = vec![
        ("SNUG_LOG", "debug"),
        ("SNUG_TLS_CERT_FILE", &cert),
        ("SNUG_TLS_KEY_FILE", &key),
        ("SNUG_TLS_CA_FILE", &ca),
    ];
    env.extend([("SNUG_REDIS_URL", redis_url.as_str()), ("SNUG_DATABASE_URL", &database_url)]);
    let service = deployment.serve(&["throttle"], &env);
    let service_url = format!("https://localhost:{}", service.grpc);
    env.push(("SNUG_THROTTLE_URL", &service_url));
    let gateway = deployment.serve(&["gateway"], &env);

    let token = User::new(&gateway).token;
    let url = format!("https://127.0.0.1:{}", gateway.http);
    let snug = |ca: &str, line: &str| {
        let mut command =
            deployment.command(&[("SNUG_API_URL", &url), ("SNUG_API_TOKEN", &token), ("SNUG_TLS_CA_FILE", ca)]);
        Ran::from(command.args(line.split(' ')).output().unwrap())
    };
    snug(&ca, "throttle create-plan --id a --max 10 --window 60").prints(json!({}));
    snug(&ca, "throttle check --plan a --subject a").prints(json!({"remaining": 9}));
    snug("", "throttle list-plans").fails(1, "certificate");
    let log = service.process.log() + &gateway.process.log();
    assert!(["hunter2", SECRET, &token].iter().all(|secret| !log.contains(secret)), "{log}");
}
