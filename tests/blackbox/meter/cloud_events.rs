//! CloudEvents, in each mode of their HTTP binding.

use super::*;

const STRUCTURED: &str = "application/cloudevents+json";
const BATCH: &str = "application/cloudevents-batch+json";

fn send(me: &User, query: &str, kind: &str, body: &Value) -> Answer {
    me.request("POST", &format!("/api/v1/meter/events{query}"))
        .header("content-type", kind)
        .body(body.to_string())
        .into()
}

fn event(metric: &str, fields: Value) -> Value {
    merged(json!({"specversion": "1.0", "type": metric, "source": "api", "id": unique("id")}), fields)
}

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
fn every_mode_carries_the_same_event() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["model"]}));
    let data = json!({"units": 5, "model": "a"});
    let whole = event(&metric, json!({"id": "é \"1\"", "data": data}));
    send(&me, "", STRUCTURED, &whole).has(json!({"accepted": 1}));

    let same = json!({"duplicates": 1, "results": [{"differs": null}]});
    send(&me, "", "application/json", &whole).has(same.clone());
    send(&me, "", "application/json", &json!([whole])).has(same.clone());
    let encoded = json!({"data": null, "data_base64": "eyJ1bml0cyI6NSwibW9kZWwiOiJhIn0="});
    send(&me, "", STRUCTURED, &merged(whole, encoded)).has(same.clone());
    for id in ["%C3%A9%20%221%22", r#""%C3%A9 \"1\"""#] {
        let attributes = [("ce-specversion", "1.0"), ("ce-type", &metric), ("ce-source", "api"), ("ce-id", id)];
        let request = me.request("POST", "/api/v1/meter/events").json(&data);
        Answer::from(attributes.iter().fold(request, |request, (name, value)| request.header(*name, *value)))
            .has(same.clone());
    }
}

#[test]
fn one_bad_event_fails_no_other_and_what_is_not_metered_is_named() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["model"], "quota": {"hard_limit": 1}}));
    let with = |data| event(&metric, json!({"data": data}));
    let bad = [
        json!(7),
        event(&metric, json!({"specversion": "0.3", "data": {"units": 1}})),
        event(&metric, json!({"data_base64": "?"})),
        with(json!("text")),
        with(json!({"units": {}})),
        with(json!({"units": 1, "model": ["a"]})),
        with(json!({"units": 1, "allow_overage": "yes"})),
    ];
    let good = with(
        json!({"units": 3, "allow_overage": true, "request": {"path": "/"}, "note": "x".repeat(500), "none": null}),
    );
    let invalid = || bad.iter().map(|_| json!({"status": "rejected_invalid"}));
    let accepted = json!({"status": "accepted", "ignored": ["none", "note", "request"]});
    let results: Value = invalid().chain([accepted]).chain(invalid()).collect();
    let batch = bad.iter().chain([&good]).chain(&bad).cloned().collect();
    send(&me, "", BATCH, &batch).has(json!({"accepted": 1, "rejected": 14, "results": results}));
    me.meter("usage", &metric, json!({})).has(json!({"total": 3}));
}

#[test]
fn an_empty_batch_is_taken_from_a_valid_token_only() {
    let me = EMBEDDED.user();
    send(&me, "?strict=true", BATCH, &json!([])).has(json!({"accepted": 0, "results": []}));
    send(&me.with_token("made-up".into()), "", BATCH, &json!([])).fails(401, "unauthorized", "");
    send(&me, "", BATCH, &vec![7; 1001].into()).fails(400, "invalid_value", "1000");
}

#[test]
fn strictly_a_rejection_is_a_422_and_a_duplicate_is_not() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"quota": {"hard_limit": 1}}));
    let first = event(&metric, json!({"data": {"units": 1}}));
    assert_eq!([(); 2].map(|()| send(&me, "?strict=true", STRUCTURED, &first).status), [202, 202]);
    let refused = send(&me, "?strict=true", STRUCTURED, &merged(first, json!({"id": "second"})));
    assert_holds(&refused.body, &json!({"status": 422, "data": {"results": [{"status": "rejected_quota"}]}}));
}
