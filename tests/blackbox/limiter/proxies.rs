//! The shipped files, each in its real proxy.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::mpsc;

use snug_testkit::{Process, find_program, free_port, is_listening};

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Proxy {
    Nginx,
    Caddy,
    Traefik,
}

struct Running {
    port: u16,
    _process: Process,
    _dir: tempfile::TempDir,
}

fn port_of(url: &str) -> u16 {
    url.rsplit(':').next().unwrap().parse().unwrap()
}

impl Proxy {
    /// In front of a backend that echoes the body, and takes a body that is a number for the status to answer.
    fn start(self, snug: u16) -> Running {
        let backend = http_server(|_, body| {
            let body = String::from_utf8(body).unwrap();
            (body.parse().unwrap_or(200), body)
        });
        let (port, second_hop) = (free_port(), free_port());
        let dir = snug_testkit::scratch_dir();
        let (program, file, arguments) = match self {
            Self::Nginx => {
                ("nginx", "nginx.conf", format!("-e stderr -c proxies/nginx.conf -p {}", dir.path().display()))
            }
            Self::Caddy => ("caddy", "Caddyfile", "run --config proxies/Caddyfile --adapter caddyfile".into()),
            Self::Traefik => (
                "traefik",
                "traefik.yaml",
                format!(
                    "--entrypoints.web.address=127.0.0.1:{port} --providers.file.filename=proxies/traefik.yaml \
                     --global.checknewversion=false --global.sendanonymoususage=false"
                ),
            ),
        };
        let shipped = std::fs::read_to_string(format!("{}/deploy/proxies/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let ports = [(":4000", snug), (":3000", port_of(&backend)), (":8080", port), (":8081", second_hop)];
        let moved = |line: &str| match ports.iter().find(|(example, _)| line.contains(example)) {
            Some((example, port)) => line.replace(example, &format!(":{port}")),
            None => line.to_owned(),
        };
        let shipped = shipped.lines().map(moved).collect::<Vec<_>>().join("\n");
        // On a busy machine, the shipped timeouts would fail open before Snug had answered.
        let shipped = shipped.replace("timeout 500ms", "timeout 30s").replace("timeout 1s", "timeout 30s");
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path {name};"));
        let whole = match self {
            Self::Nginx => format!(
                "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {}\n{shipped}\n}}",
                temporary.concat()
            ),
            Self::Caddy => format!("{{\n\tadmin off\n}}\n{shipped}\n"),
            Self::Traefik => shipped,
        };
        std::fs::create_dir(dir.path().join("proxies")).unwrap();
        std::fs::write(dir.path().join("proxies").join(file), whole).unwrap();
        let mut command = Command::new(find_program(program));
        command.args(arguments.split(' ')).current_dir(&dir).env_clear().env("HOME", dir.path());
        let mut process = Process::start(command, dir.path().join("proxy.log"));
        process.wait_until(|| match self {
            Self::Nginx => is_listening(port),
            // It opens its ports in any order.
            Self::Caddy => is_listening(port) && is_listening(second_hop),
            // It listens before it has read its routes.
            Self::Traefik => !answers_404(port),
        });
        Running { port, _process: process, _dir: dir }
    }
}

fn answers_404(port: u16) -> bool {
    snug_testkit::ops_get(port, "/").is_none_or(|reply| reply.starts_with("HTTP/1.0 404"))
}

fn post(client: &User, proxy: &Running, body: &'static str) -> Answer {
    User { http: proxy.port, ..client.clone() }.request("POST", "/other").body(body).into()
}

fn meters_the_real_request(kind: Proxy) {
    let deployment = embedded();
    let server = deployment.serve(&[], &[("RATE_LIMIT_TRUSTED_PROXIES", "127.0.0.1")]);
    let proxy = kind.start(server.http);
    let me = User::new(&server);
    me.add_rule("endpoints", 2, json!({"endpoint": "POST,OPTIONS /orders/*"}));
    for client in [me.clone(), me.with_token(String::new())] {
        let client = User { http: proxy.port, ..client };
        let order = |method: &str, from: u8| {
            let mut request = client.request(method, "/orders/a%2Fb?deny_status=5").body("a body");
            for start in ["x-forwarded", "x-original"] {
                request = request.header(format!("{start}-uri"), "/free").header(format!("{start}-method"), "PUT");
            }
            request.header("x-forwarded-for", format!("192.0.2.{from}"))
        };
        for (from, remaining) in [(1, "1"), (2, "0")] {
            let answer = Answer::from(order("POST", from));
            let remaining = Some(remaining).filter(|_| kind != Proxy::Traefik);
            assert_eq!(
                (answer.text.as_str(), answer.header("ratelimit-remaining"), answer.header("retry-after")),
                ("a body", remaining, None)
            );
        }
        let denial = Answer::from(order("POST", 3));
        denial.fails(429, "rate_limited", denial.header("retry-after").unwrap());
        assert_eq!((denial.header("ratelimit-limit"), denial.header("ratelimit-remaining")), (Some("2"), Some("0")));
        assert!(denial.header("ratelimit-reset").unwrap().parse::<i64>().unwrap() > now());

        let preflight = order("OPTIONS", 4).header("access-control-request-method", "POST");
        let others = [order("PUT", 4), order("OPTIONS", 4), preflight];
        assert_eq!(others.map(|request| Answer::from(request).status), [200, 429, 200]);
    }
    assert_eq!(me.budget_for("POST", "/orders/1")["remaining"], 0);
    for status in ["401", "403", "503"] {
        assert_eq!(post(&me, &proxy, status).text, status, "the backend's own answer");
    }
}

fn passes_snug_only_the_headers_that_it_names(kind: Proxy) {
    let others = ["x-user", "x_user", "x-forwarded-user", "x-original-uri", "cookie", "user-agent", "idempotency-key"];
    let (asked, questions) = mpsc::channel();
    let recorder = http_server(move |headers, _| (asked.send(headers).map_or(500, |()| 200), String::new()));
    let proxy = kind.start(port_of(&recorder));
    let me = EMBEDDED.user();
    for (token, authorization) in [("secret", json!("Bearer secret")), ("", Value::Null)] {
        let client = User { http: proxy.port, ..me.with_token(token.into()) };
        let request = others.iter().fold(client.request("GET", "/a?b"), |request, name| request.header(*name, "mine"));
        assert_eq!(Answer::from(request).status, 200);
        let headers = questions.try_iter().last().unwrap();
        assert!(!headers.to_string().contains("mine"), "{headers}");
        let wanted = json!({"authorization": authorization, "x-forwarded-for": "127.0.0.1", "access-control-request-method": null});
        assert_holds(&headers, &wanted);
    }
}

fn lets_no_caller_choose_who_is_limited(kind: Proxy) {
    let deployment = embedded();
    let env = [("RATE_LIMIT_TRUSTED_PROXIES", "127.0.0.1"), ("RATE_LIMIT_PRINCIPAL_HEADER", "X-User")];
    let server = deployment.serve(&[], &env);
    let proxy = kind.start(server.http);
    let (me, vip) = (User::new(&server), User::new(&server));
    me.assign(2, json!({}));
    vip.assign(2, json!({"bypass": true}));
    let send = |client: &User, name: &str, value: &str| {
        Answer::from(User { http: proxy.port, ..client.clone() }.request("GET", "/").header(name, value)).status
    };
    assert_eq!([(); 3].map(|()| send(&me, "x-user", &vip.sub)), [200, 200, 429]);
    assert_eq!(send(&vip, "authorization", &format!("Bearer {}", me.token)), 400, "a spent token behind another");
}

/// Takes the only place that the gateway has, until it is dropped.
fn overload(me: &User) -> TcpStream {
    let mut upload = TcpStream::connect(("127.0.0.1", me.http)).unwrap();
    let head = "HTTP/1.1\r\nhost: snug\r\nexpect: 100-continue\r\ncontent-length: 9";
    write!(upload, "POST {PLANS} {head}\r\nauthorization: Bearer {}\r\n\r\n", me.token).unwrap();
    upload.read_exact(&mut [0; 12]).unwrap();
    me.authorize("/").fails(503, "unavailable", "overloaded");
    upload
}

fn fails_open_unless_snug_says_otherwise(kind: Proxy) {
    let deployment = embedded();
    let no_limiter = format!("http://127.0.0.1:{}", free_port());
    for (fail_open, wanted) in [("true", 200), ("false", 503)] {
        let env = [("RATE_LIMIT_FAIL_OPEN", fail_open), ("SNUG_MAX_IN_FLIGHT", "1")];
        let mut busy = deployment.serve(&[], &env);
        let me = User::new(&busy);
        let proxy = kind.start(busy.http);
        let upload = overload(&me);
        assert_eq!(post(&me, &proxy, "a body").status, wanted);
        drop(upload);
        busy.process.stop("KILL");
        assert_eq!(post(&me, &proxy, "a body").text, "a body");

        let alone = deployment.serve(&["gateway"], &[env[0], ("SNUG_PLATFORM_LIMITER_URL", &no_limiter)]);
        let answer = post(&me, &kind.start(alone.http), "a body");
        assert_eq!((answer.status, answer.header("ratelimit-limit")), (wanted, None));
    }
    for status in [502, 503, 504] {
        let balancer = http_server(move |_, _| (status, "no healthy upstream".into()));
        assert_eq!(post(&EMBEDDED.user(), &kind.start(port_of(&balancer)), "a body").text, "a body");
    }
}

#[test]
fn nginx_meters_the_real_request() {
    meters_the_real_request(Proxy::Nginx);
}

#[test]
fn caddy_meters_the_real_request() {
    meters_the_real_request(Proxy::Caddy);
}

#[test]
#[ignore = "Debian lacks Traefik, so .ci/run runs it"]
fn traefik_meters_the_real_request() {
    meters_the_real_request(Proxy::Traefik);
}

#[test]
fn nginx_passes_only_named_headers_so_no_caller_names_its_principal() {
    passes_snug_only_the_headers_that_it_names(Proxy::Nginx);
    lets_no_caller_choose_who_is_limited(Proxy::Nginx);
}

#[test]
fn caddy_passes_only_named_headers_so_no_caller_names_its_principal() {
    passes_snug_only_the_headers_that_it_names(Proxy::Caddy);
    lets_no_caller_choose_who_is_limited(Proxy::Caddy);
}

#[test]
#[ignore = "Debian lacks Traefik, so .ci/run runs it"]
fn traefik_passes_only_named_headers_so_no_caller_names_its_principal() {
    passes_snug_only_the_headers_that_it_names(Proxy::Traefik);
    lets_no_caller_choose_who_is_limited(Proxy::Traefik);
}

#[test]
fn nginx_fails_open_unless_snug_says_otherwise() {
    fails_open_unless_snug_says_otherwise(Proxy::Nginx);
}

#[test]
fn caddy_fails_open_unless_snug_says_otherwise() {
    fails_open_unless_snug_says_otherwise(Proxy::Caddy);
}
