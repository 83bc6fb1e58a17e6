//! Alarms on their way to the webhook.

use std::sync::{Arc, RwLock, mpsc};
use std::time::Duration;

use super::*;

const KEY: &str = "whsec_a2tra2tra2tra2tra2tra2tra2tra2tra2tra2tra2s=";

/// Starts a server whose alarms `answer` is given. Those that it answers with 200 come out of the channel.
fn serve(
    deployment: &Deployment,
    answer: impl Fn(&Value) -> u16 + Send + Sync + 'static,
) -> (Server, impl Fn() -> Value) {
    let (sender, taken) = mpsc::channel();
    let url = http_server(move |_, body| {
        let alarm = parse_exactly(str::from_utf8(&body).unwrap()).unwrap()["data"].take();
        let status = answer(&alarm);
        if status == 200 {
            let _ = sender.send(alarm);
        }
        (status, String::new())
    });
    let server = deployment.serve(&[], &[("METER_WEBHOOK_URL", &url), ("METER_WEBHOOK_SECRET", KEY)]);
    (server, move || taken.recv_timeout(Duration::from_secs(30)).unwrap())
}

fn for_users(users: impl Iterator<Item = String>) -> Value {
    users.map(|user| json!({"units": 2, "user_id": user})).collect()
}

const DEPTH: &str = "snug_queue_depth{queue=\"webhook\"}";

#[test]
fn posts_that_hang_hold_up_no_other_and_show_in_the_depth() {
    for deployment in [embedded(), with_redis(RedisServers::single())] {
        let gate = Arc::new(RwLock::new(()));
        let closed = gate.write().unwrap();
        let waited_for = gate.clone();
        let (server, next) = serve(&deployment, move |alarm| {
            if alarm["scope"].as_str().unwrap().starts_with("user:stuck") {
                drop(waited_for.read());
            }
            200
        });
        let backend = User::new(&server).with_scope("meter:delegate");
        let metric = backend.metric(json!({"quota": {"soft_limit": 1}}));
        backend.ingest(&metric, for_users((0..100).map(|number| format!("stuck-{number}"))));
        backend.ingest(&metric, for_users((0..50).map(|number| format!("free-{number}"))));
        (0..50).for_each(|_| assert!(next()["scope"].as_str().unwrap().starts_with("user:free")));
        // None has timed out, so the others did not wait for that.
        assert_eq!(server.metric("snug_webhook_failures_total"), 0.0);
        until(30, "only the stuck ones wait", || server.metric(DEPTH) == 100.0);
        drop(closed);
        until(30, "none waits", || server.metric(DEPTH) == 0.0);
    }
}

#[test]
fn a_backfill_sends_no_alarm_for_a_window_that_has_ended() {
    let deployment = embedded();
    let (server, next) = serve(&deployment, |_| 200);
    let admin = User::new(&server).with_scope("admin");
    let metric = admin.metric(json!({"quota": {"soft_limit": 1}}));
    let backfill = |units: i64, timestamp: Value| {
        let event = json!({"metric": metric, "units": units, "timestamp": timestamp, "idempotency_key": unique("key")});
        admin.meter("ingest", "", json!({"events": [event], "backfill": true})).has(json!({"accepted": 1}));
    };
    backfill(5, json!("2025-03-13T10:00:00Z"));
    backfill(9, json!(null));
    assert_holds(&next(), &json!({"usage": 9}));
    let past = json!({"usage": 5, "window_start": "2025-03-01T00:00:00Z", "window_end": "2025-04-01T00:00:00Z"});
    admin.meter("alarms", &metric, json!({})).has(json!({"alarms": [{"usage": 9}, past]}));
}

#[test]
fn erasing_a_user_withdraws_their_undelivered_alarms() {
    for deployment in [embedded(), with_redis(RedisServers::single())] {
        let (server, _) = serve(&deployment, |_| 500);
        let admin = User::new(&server).with_scope("admin");
        let metric = admin.metric(json!({"quota": {"soft_limit": 1}}));
        admin.ingest(&metric, for_users(["a\"é", "a\"é2", "b"].map(String::from).into_iter()));
        until(30, "all wait", || server.metric(DEPTH) == 3.0);
        admin.meter("erase", "", json!({"user_id": "a\"é"})).data();
        until(30, "the others wait", || server.metric(DEPTH) == 2.0);
    }
}

#[test]
fn an_alarm_reaches_the_webhook_signed_after_a_failure_and_a_crash() {
    for deployment in [embedded(), with_redis(RedisServers::single())] {
        let (sender, deliveries) = mpsc::channel();
        let calls = std::sync::atomic::AtomicU8::new(0);
        let url = http_server(move |headers, body| {
            let _ = sender.send((headers, String::from_utf8(body).unwrap()));
            (if calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 0 { 500 } else { 200 }, String::new())
        });
        let mut server = deployment.serve(&[], &[("METER_WEBHOOK_URL", &url), ("METER_WEBHOOK_SECRET", KEY)]);
        let me = User::new(&server);
        me.ingest(&me.metric(json!({"quota": {"hard_limit": 10, "alert_percents": [90]}})), json!([9]));
        let next = || deliveries.recv_timeout(std::time::Duration::from_secs(30)).unwrap();
        let (first, _) = next();
        until(5, "the failure is seen", || server.metric("snug_webhook_failures_total") == 1.0);
        server.process.stop("KILL");
        server.start_again();

        let (headers, body) = next();
        assert_eq!(headers["user-agent"], snug_runtime::USER_AGENT);
        let wanted = json!({"type": "meter.alarm", "data": {"alarm_id": first["webhook-id"], "threshold": "percent_90", "usage": 9}});
        python("tests/peers/verify_webhook.py", &[KEY, &headers.to_string(), &body]).prints(wanted);
    }
}

#[test]
fn a_statement_is_sent_once_it_is_closed() {
    let deployment = embedded();
    let (server, next) = serve(&deployment, |_| 200);
    let me = User::new(&server);
    me.by_admin("charge", "", json!({"amount": 5, "description": "Setup", "idempotency_key": "setup"})).data();
    let period = json!({"from": "2025-01-01", "to": "2025-02-01"});
    me.by_admin("close", "", merged(period.clone(), json!({"dry_run": true}))).data();
    assert_eq!(me.by_admin("close", "", period).data()["statements"][0], next());
}
