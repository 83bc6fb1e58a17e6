//! The shipped nginx file, in a real nginx.

use snug_testkit::{Process, find_program, free_port, is_listening};

use super::*;

#[test]
fn through_nginx_a_client_gets_a_real_429_with_the_headers() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[("RATE_LIMIT_TRUSTED_PROXIES", "127.0.0.1")]);
    let front = free_port();
    let back = free_port();
    let dir = deployment.dir.path();
    let mut shipped = include_str!("../../../deploy/proxies/nginx.conf").to_owned();
    for (example, port) in [(4000, server.http), (3000, back), (8080, front)] {
        shipped = shipped.replace(&format!(":{example};"), &format!(":{port};"));
    }
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path {name};")).concat();
    let backend = format!(
        "server {{ listen 127.0.0.1:{back}; location / {{ return 200 hello; }} location /secret {{ return 403; }} }}"
    );
    let whole = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {temporary}\n{shipped}\n{backend} }}"
    );
    std::fs::write(dir.join("nginx.conf"), whole).unwrap();
    let mut command = std::process::Command::new(find_program("nginx"));
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(dir);
    let mut nginx = Process::start(command, dir.join("nginx.log"));
    nginx.wait_until(|| is_listening(front));

    let me = User::new(&server);
    me.add_rule("endpoints", 2, json!({"endpoint": "/orders/*"}));
    let client = User { http: front, ..me };
    let order =
        || Answer::from(client.request("POST", "/orders/7?x=1").header("x-forwarded-uri", "/free").body("a body"));
    for remaining in ["1", "0"] {
        let answer = order();
        assert_eq!(
            (answer.text.as_str(), answer.header("ratelimit-remaining"), answer.header("retry-after")),
            ("hello", Some(remaining), None)
        );
    }
    let denial = order();
    denial.fails(429, "rate_limited", denial.header("retry-after").unwrap());
    assert_eq!((denial.header("ratelimit-limit"), denial.header("ratelimit-remaining")), (Some("2"), Some("0")));
    assert!(denial.header("ratelimit-reset").unwrap().parse::<i64>().unwrap() > now());
    assert_eq!(client.get("/secret").status, 403);

    server.process.stop("KILL");
    assert_eq!(order().text, "hello");
}
