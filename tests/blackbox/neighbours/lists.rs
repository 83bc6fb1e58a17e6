//! A list is refused at its first entry too many. Each body here is broken further on, where decoding never gets.

use prost::Message;
use snug_proto::meter::{CreateMetricRequest, Event, IngestRequest, Metric, Quota};
use snug_proto::throttle::{BatchCheckRequest, UpdatePlanRequest};

use super::raw::Streams;
use super::*;
use crate::throttle::PLANS;

#[test]
fn json_is_refused_at_the_first_entry_too_many() {
    let me = EMBEDDED.user().with_scope("admin");
    let items = "{},".repeat(1001);
    let fields = |count| (0..count).map(|name| format!("\"{name}\":1,")).collect::<String>();
    let plan = format!("{PLANS}/a");
    let batch = "application/cloudevents-batch+json";
    for (method, path, kind, body, limit) in [
        ("POST", EVENTS, "", format!(r#"{{"events":[{items}"#), 1000),
        ("POST", EVENTS, "", format!(r#"{{"events":[{{"dimensions":{{{}"#, fields(101)), 100),
        ("POST", EVENTS, "", format!("[{items}"), 1000),
        ("POST", EVENTS, batch, format!("[{items}"), 1000),
        ("POST", EVENTS, "", format!(r#"{{"specversion":"1.0","data":{{{}"z":1}}}}"#, fields(100)), 100),
        ("POST", "/api/v1/throttle/check", "", format!(r#"{{"checks":[{items}"#), 1000),
        ("POST", PLANS, "", format!(r#"{{"tags":[{}"#, "\"\",".repeat(1001)), 1000),
        ("PATCH", &plan, "", format!(r#"{{"extra_limits":[{items}"#), 1000),
    ] {
        let answer = Answer::from(me.request(method, path).header("content-type", kind).body(body));
        answer.fails(400, "invalid_value", "limit of");
        assert!(answer.text.split([' ', '"']).any(|word| word == limit.to_string()), "{}", answer.text);
    }
}

#[test]
fn protobuf_is_refused_at_the_first_entry_too_many() {
    let streams = Streams::open(&EMBEDDED.user().with_scope("admin"));
    let ingest = |events| IngestRequest { events, ..Default::default() }.encode_to_vec();
    let dimensions = |count| (0..count).map(|name: u8| (name.to_string(), String::new())).collect();
    let event = |count| Event { dimensions: dimensions(count), ..Default::default() };
    let checks = BatchCheckRequest { checks: vec![Default::default(); 1001], ..Default::default() };
    let update_mask = Some(prost_types::FieldMask { paths: vec![String::new(); 1001] });
    let quota = Some(Quota { alert_percents: vec![300; 501], ..Default::default() });
    let half = CreateMetricRequest { metric: Some(Metric { quota, ..Default::default() }) }.encode_to_vec();
    let meter = "snug.meter.v1.MeterService";
    let throttle = "snug.throttle.v1.ThrottleService";
    for (service, method, mut message, naming) in [
        (meter, "Ingest", ingest(vec![event(0); 1001]), "events: there are more entries than the limit of 1000"),
        (meter, "Ingest", ingest(vec![event(101)]), "dimensions"),
        (meter, "Ingest", ingest(vec![event(100); 3]), "not valid protobuf"),
        // The two are merged into one metric.
        (meter, "CreateMetric", half.repeat(2), "alert_percents"),
        (meter, "CreateMetric", half, "not valid protobuf"),
        (throttle, "BatchCheck", checks.encode_to_vec(), "checks"),
        (throttle, "UpdatePlan", UpdatePlanRequest { update_mask, ..Default::default() }.encode_to_vec(), "paths"),
    ] {
        message.push(0xff);
        let mut call = streams.call(&format!("{service}/{method}"), message.len(), &message).unwrap();
        let (code, said) = call.failure().unwrap();
        assert!(code == tonic::Code::InvalidArgument && said.contains(naming), "{method}: {said}");
    }
}
