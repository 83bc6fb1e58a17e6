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

#[test]
fn a_delegates_event_needs_a_subject() {
    let backend = EMBEDDED.user().with_scope("meter:delegate");
    let metric = backend.metric(json!({}));
    let about = |subject: Value| event(&metric, json!({"subject": subject, "data": {"units": 1}}));
    let batch = json!([about(json!(null)), about(json!("")), about(json!("ada")), about(json!(backend.sub))]);
    let results = send(&backend, "", BATCH, &batch).has(json!({"accepted": 2, "rejected": 2}));
    assert!(results["results"][0]["msg"].as_str().unwrap().contains("subject is required"));
    assert_eq!(send(&backend, "?strict=true", STRUCTURED, &about(json!(null))).status, 422);
    let attributes = [("ce-specversion", "1.0"), ("ce-type", &metric), ("ce-source", "api"), ("ce-id", "binary")];
    let request = backend.request("POST", "/api/v1/meter/events").json(&json!({"units": 1}));
    Answer::from(attributes.iter().fold(request, |request, (name, value)| request.header(*name, *value)))
        .has(json!({"rejected": 1}));
    backend.meter("usage", &metric, json!({})).has(json!({"total": 1}));
    assert_eq!(backend.ingest(&metric, json!([1])), "accepted");
}

#[test]
fn only_a_key_that_is_too_long_is_hashed() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let from = |length, id| event(&metric, json!({"source": "s".repeat(length), "id": id, "data": {"units": 1}}));
    let batch = json!([from(253, "1"), from(254, "1"), from(5000, "1"), from(5000, "2"), from(5000, "1")]);
    let results = send(&me, "", BATCH, &batch).has(json!({"accepted": 4, "duplicates": 1}));
    let key = |place: usize| results["results"][place]["idempotency_key"].as_str().unwrap();
    assert_eq!(key(0), format!("{} 1", "s".repeat(253)));
    assert_eq!(key(1), "sha256:f0dd32aac2bd651ac723469643b675ecbd0994d8515be214f6d6513581a069f4");
    me.meter("events", &metric, json!({"idempotency_key": key(2)})).has(json!({"events": [{"units": 1}]}));
}

#[test]
fn a_senders_handshake_is_agreed_to_without_a_token() {
    let options = || EMBEDDED.user().with_token(String::new()).request("OPTIONS", "/api/v1/meter/events");
    let agreed = Answer::from(options().header("webhook-request-origin", "eventgrid.azure.net"));
    let headers = ["webhook-allowed-origin", "webhook-allowed-rate", "allow"].map(|name| agreed.header(name).unwrap());
    assert_eq!((agreed.status, headers), (200, ["eventgrid.azure.net", "*", "OPTIONS, POST"]));
    assert_eq!(Answer::from(options()).header("webhook-allowed-origin"), None);
}
