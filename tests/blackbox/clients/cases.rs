//! The requests of the table that all the clients share, through the Rust client's layer in axum.

use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::time::Instant;

use axum::body::Body;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::HeaderMap;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Router};
use futures_util::future::join_all;
use snug_client::{RateLimitLayer, Slot};
use tokio::sync::Notify;
use tower::ServiceExt;

use super::hosts::serve;
use super::wire::Wire;
use super::*;

const CALLER: &str = "203.0.113.7";

/// How the test and the request that it holds keep in step.
#[derive(Default)]
struct Held {
    started: Notify,
    dropped_by_server: Notify,
    may_end: Notify,
    ended: Notify,
}

struct Stage {
    me: User,
    plans: Vec<String>,
    wire: Arc<Wire>,
    app: Router,
    caller: User,
    held: Arc<Held>,
    holder: Option<TcpStream>,
}

fn number(headers: &HeaderMap, name: &str) -> Option<f64> {
    Some(headers.get(name)?.to_str().unwrap().parse().unwrap())
}

async fn handle(State(held): State<Arc<Held>>, Extension(slot): Extension<Slot>, headers: HeaderMap) {
    if let Some(cost) = number(&headers, "give_back") {
        slot.refund(cost as u32);
    }
    // From here on, only the layer keeps it.
    drop(slot);
    if headers.contains_key("hold") {
        held.started.notify_one();
        held.may_end.notified().await;
        held.ended.notify_one();
    }
}

async fn notice_leaving(State(held): State<Arc<Held>>, request: Request, next: Next) -> Response {
    struct OnDrop(Arc<Held>);
    impl Drop for OnDrop {
        fn drop(&mut self) {
            self.0.dropped_by_server.notify_one();
        }
    }
    let _notice = request.headers().contains_key("hold").then(|| OnDrop(held));
    next.run(request).await
}

fn hear(signal: &Notify) {
    wait(async { tokio::time::timeout(Duration::from_secs(30), signal.notified()).await }).unwrap();
}

impl Stage {
    fn new(plans: &[Value], max_wait: Duration) -> Self {
        let me = EMBEDDED.user();
        let plans: Vec<_> = plans.iter().map(|plan| me.plan(1, 1, plan.clone())).collect();
        let (wired, wire) = Wire::start(&me, Duration::ZERO);
        let (snug, held) = (client(&wired), Arc::<Held>::default());
        let limited = |app: Router, plan: &String| {
            let layer = RateLimitLayer::by_address(snug.clone(), plan).max_wait(max_wait);
            app.layer(layer.fractional_cost(|request| number(&request.headers, "cost").unwrap_or(1.0)))
        };
        let app = plans.iter().rev().fold(Router::new().route("/", any(handle)).with_state(held.clone()), limited);
        let app = app.layer(from_fn_with_state(held.clone(), notice_leaving));
        Self { me, plans, wire, caller: serve(app.clone()), app, held, holder: None }
    }

    fn play(&mut self, step: &Value) {
        match step["do"].as_str().unwrap() {
            "request" => self.request(step),
            "hold" => {
                let mut stream = TcpStream::connect(("127.0.0.1", self.caller.http)).unwrap();
                write!(stream, "GET / HTTP/1.1\r\nhost: app\r\nhold: 1\r\nx-forwarded-for: {CALLER}\r\n\r\n").unwrap();
                hear(&self.held.started);
                self.holder = Some(stream);
            }
            "leave" => {
                self.holder = None;
                hear(&self.held.dropped_by_server);
            }
            "finish" => {
                self.held.may_end.notify_one();
                hear(&self.held.ended);
                let request = || self.caller.request("GET", "/").header("x-forwarded-for", CALLER);
                until(10, "the next is admitted", || Answer::from(request()).status == 200);
            }
            "burst" => self.burst(step),
            "flood" => {
                let (started, before) = (Instant::now(), self.wire.tries());
                while started.elapsed().as_secs_f64() < step["seconds"].as_f64().unwrap() {
                    self.request(&json!({"status": 429, "error": "rate_limited"}));
                    std::thread::sleep(Duration::from_millis(5));
                }
                let calls = self.wire.tries() - before;
                assert!(calls as u64 <= step["most_calls"].as_u64().unwrap(), "{calls} calls");
            }
            "cut" => self.wire.cut(),
            unknown => panic!("no step {unknown}"),
        }
    }

    fn request(&self, step: &Value) {
        let mut request = if step["preflight"] == true {
            self.caller.request("OPTIONS", "/").header("origin", "null").header("access-control-request-method", "PUT")
        } else {
            self.caller.request("GET", "/")
        };
        for name in ["cost", "give_back"].into_iter().filter(|name| step.get(name).is_some()) {
            request = request.header(name, step[name].to_string());
        }
        let reply = Answer::from(request.header("x-forwarded-for", step["caller"].as_str().unwrap_or(CALLER)));
        assert_eq!(step["status"], reply.status, "{step}: {reply:?}");
        if let Some(error) = step.get("error") {
            assert!(reply.body["error"] == *error && reply.body["message"].is_string(), "{step}: {reply:?}");
        }
        for (name, wanted) in step["headers"].as_object().into_iter().flatten() {
            let found = reply.header(name).map(|value| if wanted == "*" { "*" } else { value });
            assert_eq!(found, wanted.as_str(), "{name} in {step}");
        }
        if step.get("give_back").is_some() {
            let refunds = || self.me.throttle("stats", &self.plans[0], json!({})).data()["total_refunded"].clone();
            until(10, "it is refunded", || refunds() != 0);
        }
    }

    /// Straight into the app, since a thousand connections are more than many shells allow.
    fn burst(&self, step: &Value) {
        let count = |name| step[name].as_u64().unwrap() as usize;
        let send = |number: usize| {
            let peer = SocketAddr::from(([203, 0, 113, (number % count("callers")) as u8], 1));
            let request = Request::builder().extension(ConnectInfo(peer)).body(Body::empty()).unwrap();
            RUNTIME.spawn(self.app.clone().oneshot(request))
        };
        let replies = wait(join_all((0..count("requests")).map(send)));
        let statuses: Vec<_> = replies.into_iter().map(|reply| reply.unwrap().unwrap().status()).collect();
        let seen = [200, 429].map(|wanted| statuses.iter().filter(|&&status| status == wanted).count());
        assert_eq!(seen, [count("admitted"), count("requests") - count("admitted")]);
    }
}

#[test]
fn each_shared_story_holds() {
    for case in shared_cases("requests") {
        eprintln!("{}", case["name"]);
        let max_wait = Duration::from_millis(case["max_wait_ms"].as_u64().unwrap_or(0));
        let mut stage = Stage::new(case["plans"].as_array().unwrap(), max_wait);
        case["steps"].as_array().unwrap().iter().for_each(|step| stage.play(step));
    }
}
