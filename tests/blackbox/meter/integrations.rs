//! CloudEvents in, and webhooks out.

use super::*;

#[test]
fn cloudevents_are_keyed_by_source_and_id() {
    for me in [EMBEDDED.user(), CLUSTER.user()] {
        let metric = me.metric(json!({"dimensions": ["model"]}));
        let event = |source, id| json!({"specversion": "1.0", "type": metric, "source": source, "id": id, "extension": 1, "data": {"units": 0.1, "model": 4}});
        let send = |kind, body: Value| {
            Answer::from(me.request("POST", "/api/v1/meter/events").header("content-type", kind).body(body.to_string()))
        };
        let batch = json!([event("a b", "c"), event("a", "b c"), event("a", "")]);
        send("application/cloudevents-batch+json", batch).has(json!({"accepted": 2, "rejected": 1}));
        send("application/cloudevents+json; charset=utf-8", event("a", "b c")).has(json!({"duplicates": 1}));
        me.meter("usage", &metric, json!({"group_by": "model"})).has(json!({"groups": [{"key": "4", "total": 0.2}]}));
    }
}

#[test]
fn an_alarm_reaches_the_webhook_signed_after_a_failure_and_a_crash() {
    const KEY: &str = "whsec_a2tra2tra2tra2tra2tra2tra2tra2tra2tra2tra2s=";
    for deployment in [embedded(), with_redis(RedisServers::single())] {
        let ((sender, deliveries), calls) = (std::sync::mpsc::channel(), std::sync::atomic::AtomicU8::new(0));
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
        let wanted = json!({"type": "meter.alarm", "data": {"alarm_id": first["webhook-id"], "threshold": "percent_90", "usage": 9}});
        python("tests/peers/verify_webhook.py", &[KEY, &headers.to_string(), &body]).prints(wanted);
    }
}
