//! Alarms on their way to the webhook.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock, mpsc};
use std::time::{Duration, Instant};

use super::*;
use crate::serve::refusal;
use crate::upgrade::run_sql;

pub const KEY: &str = "whsec_a2tra2tra2tra2tra2tra2tra2tra2tra2tra2tra2s=";
const OLD_KEY: &str = "whsec_b29vb29vb29vb29vb29vb29vb29vb29vb29vb29vb28=";

/// Starts a server whose alarms `answer` is given. Those that it answers with 200 come out of the channel.
fn serve<A>(deployment: &Deployment, answer: A) -> (Server, impl Fn() -> Value + use<A>)
where
    A: Fn(&Value) -> u16 + Send + Sync + 'static,
{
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
const GIVEN_UP: &str = "snug_webhook_messages_given_up ";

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
fn an_alarm_reaches_the_webhook_signed_with_both_secrets_after_a_failure_and_a_crash() {
    for deployment in [embedded(), with_redis(RedisServers::single())] {
        let (sender, deliveries) = mpsc::channel();
        let calls = AtomicU16::new(0);
        let url = http_server(move |headers, body| {
            let _ = sender.send((headers, String::from_utf8(body).unwrap()));
            (if calls.fetch_add(1, Relaxed) == 0 { 500 } else { 200 }, String::new())
        });
        let env = [
            ("METER_WEBHOOK_URL", url.as_str()),
            ("METER_WEBHOOK_SECRET", KEY),
            ("METER_WEBHOOK_SECRET_PREVIOUS", OLD_KEY),
        ];
        let mut server = deployment.serve(&[], &env);
        let me = User::new(&server);
        me.ingest(&me.metric(json!({"quota": {"hard_limit": 10, "alert_percents": [90]}})), json!([9]));
        let next = || deliveries.recv_timeout(Duration::from_secs(60)).unwrap();
        let (first, _) = next();
        until(5, "the failure is seen", || server.metric("snug_webhook_failures_total") == 1.0);
        server.process.stop("KILL");
        server.start_again();

        let (headers, body) = next();
        assert_eq!(headers["user-agent"], snug_base::USER_AGENT);
        let wanted = json!({"type": "meter.alarm", "data": {"alarm_id": first["webhook-id"], "threshold": "percent_90", "usage": 9}});
        for key in [KEY, OLD_KEY] {
            python("tests/peers/verify_webhook.py", &[key, &headers.to_string(), &body]).prints(wanted.clone());
        }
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

#[test]
fn a_previous_secret_is_checked_as_the_secret_is() {
    let webhook = [("METER_WEBHOOK_URL", "http://127.0.0.1:1"), ("METER_WEBHOOK_SECRET", KEY)];
    for (others, previous) in [(&webhook[..], "whsec_c2hvcnQ="), (&[], OLD_KEY)] {
        let log = refusal(&embedded(), &["meter"], &[others, &[("METER_WEBHOOK_SECRET_PREVIOUS", previous)]].concat());
        assert!(log.contains("METER_WEBHOOK_SECRET_PREVIOUS") && !log.contains(previous), "{log}");
    }
}

#[test]
fn a_receiver_with_a_rate_limit_gets_all_of_a_burst_and_refuses_few() {
    let deployment = embedded();
    let taken = Mutex::new(Vec::new());
    let (server, next) = serve(&deployment, move |_| {
        let mut taken = taken.lock().unwrap();
        taken.retain(|then: &Instant| then.elapsed().as_secs() == 0);
        if taken.len() == 20 {
            return 429;
        }
        taken.push(Instant::now());
        200
    });
    let backend = User::new(&server).with_scope("meter:delegate");
    let metric = backend.metric(json!({"quota": {"soft_limit": 1}}));
    backend.ingest(&metric, for_users((0..100).map(|number| number.to_string())));
    assert_eq!((0..100).map(|_| next()["scope"].take()).collect::<HashSet<_>>().len(), 100);
    assert!(server.metric("snug_webhook_failures_total") < 100.0);
}

#[test]
fn an_overload_pauses_every_replica_for_its_retry_after_and_uses_up_no_attempt() {
    for (deployment, overload) in [(embedded(), 429), (with_redis(RedisServers::single()), 503)] {
        let posts = Arc::new(AtomicU16::new(0));
        let counted = posts.clone();
        let url = http_server_with("retry-after: 600\r\n", move |_, _| {
            (if counted.fetch_add(1, Relaxed) == 0 { overload } else { 200 }, String::new())
        });
        let replica = || deployment.serve(&["meter"], &[("METER_WEBHOOK_URL", &url), ("METER_WEBHOOK_SECRET", KEY)]);
        let first = replica();
        let me = User::new(&first).over_grpc();
        let metric = me.metric(json!({"quota": {"soft_limit": 1}}));
        me.ingest(&metric, json!([2]));
        let waiting = "SELECT attempts FROM meter_messages, meter_webhook WHERE due_at = paused_until";
        until(30, "the pause is stored", || run_sql(&deployment, waiting) == "0");
        let end: i64 = run_sql(&deployment, "SELECT paused_until / 1000000 FROM meter_webhook").parse().unwrap();
        assert!((540..=600).contains(&(end - now())));

        let second = replica();
        me.other("").at(&second).ingest(&metric, json!([2]));
        // It looks for messages several times between two counts.
        until(30, "both wait", || second.metric(DEPTH) == 2.0);
        assert_eq!(posts.load(Relaxed), 1);
        drop(first);
        run_sql(&deployment, "UPDATE meter_messages SET due_at = 0; UPDATE meter_webhook SET paused_until = 0");
        until(30, "both are delivered", || second.metric(DEPTH) == 0.0);
        assert_eq!(posts.load(Relaxed), 3);
    }
}

#[test]
fn a_message_that_is_given_up_is_kept_until_it_is_resent_or_its_user_erased() {
    for deployment in [embedded(), with_redis(RedisServers::single())].into_iter().chain(on_citus()) {
        let status = Arc::new(AtomicU16::new(500));
        let answered = status.clone();
        let (server, next) = serve(&deployment, move |_| answered.load(Relaxed));
        let shared = Shared { server, deployment };
        let Shared { server, deployment } = &shared;
        let admin = shared.user().with_scope("meter:admin");
        let metric = admin.metric(json!({"quota": {"soft_limit": 1}}));
        admin.ingest(&metric, for_users(["stays", "leaves"].map(String::from).into_iter()));
        run_sql(deployment, "UPDATE meter_messages SET created_at = created_at - 3 * 86400000000");
        until(60, "both are given up", || [GIVEN_UP, DEPTH].map(|name| server.metric(name)) == [2.0, 0.0]);
        admin.meter("erase", "", json!({"user_id": "leaves"})).data();
        admin.other("meter:delegate").meter("resend", "", json!({})).fails(403, "forbidden", "meter:admin");

        // It then has three more days.
        shared.cli(&admin, "meter resend-webhooks").prints(json!({"resent": 1}));
        let retried = format!("SELECT attempts > 0 FROM meter_messages WHERE due_at < {}", i64::MAX);
        until(60, "it fails once more", || ["t", "1"].contains(&run_sql(deployment, &retried).as_str()));
        status.store(200, Relaxed);
        admin.meter("alarms", &metric, json!({"all_users": true})).has(json!({"alarms": [next()]}));
        until(30, "none is left", || [GIVEN_UP, DEPTH].map(|name| server.metric(name)) == [0.0, 0.0]);
        admin.meter("resend", "", json!({})).has(json!({"resent": 0}));
    }
    EMBEDDED.user().with_scope("admin").meter("resend", "", json!({})).fails(400, "invalid_value", "METER_WEBHOOK_URL");
}

#[test]
fn only_the_newest_of_too_many_are_kept() {
    for deployment in [embedded(), with_redis(RedisServers::single())].into_iter().chain(on_citus()) {
        let (server, _) = serve(&deployment, |_| 200);
        let insert = format!(
            "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100005) \
             INSERT INTO meter_messages SELECT 0, 'm' || n, '', (n + 1) / 2, 1, {} FROM numbers; \
             UPDATE meter_webhook SET paused_until = {0} - 1",
            i64::MAX
        );
        run_sql(&deployment, &insert);
        until(60, "they are counted", || server.metric(GIVEN_UP) == 100_000.0);
        assert_eq!(run_sql(&deployment, "SELECT count(*), min(created_at) FROM meter_messages"), "100000|3");
        User::new(&server).with_scope("admin").meter("resend", "", json!({})).has(json!({"resent": 100_000}));
    }
}
