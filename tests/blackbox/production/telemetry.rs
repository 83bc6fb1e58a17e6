use std::sync::mpsc::{Receiver, channel};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::{Span, status::StatusCode};
use prost::Message;

use super::*;

/// Its URL, and the bodies that it is sent.
fn collector() -> (String, Receiver<Vec<u8>>) {
    let (sender, received) = channel();
    (http_server(move |_, body| (sender.send(body).map_or(500, |()| 200), String::new())), received)
}

fn spans(received: &Receiver<Vec<u8>>) -> impl Iterator<Item = Span> {
    let exports =
        received.try_iter().flat_map(|body| ExportTraceServiceRequest::decode(&*body).unwrap().resource_spans);
    exports.flat_map(|export| export.scope_spans).flat_map(|scope| scope.spans)
}

/// Its attributes, with its name and whether it failed.
fn described(span: Span) -> Value {
    let attribute = |KeyValue { key, value, .. }| match value.and_then(|value| value.value) {
        Some(any_value::Value::StringValue(text)) => (key, json!(text)),
        Some(any_value::Value::IntValue(number)) => (key, json!(number)),
        other => panic!("{key} is {other:?}"),
    };
    let failed = span.status.is_some_and(|status| status.code() == StatusCode::Error);
    merged(span.attributes.into_iter().map(attribute).collect(), json!({"name": span.name, "failed": failed}))
}

#[test]
fn spans_have_the_semantic_conventions_attributes() {
    let (collector, received) = collector();
    let deployment = Deployment::new(BINARY, Some(RedisServers::single()), None);
    let mut server = deployment.serve(&[], &[("OTEL_EXPORTER_OTLP_ENDPOINT", &collector)]);
    let me = User::new(&server);
    let plan = me.plan(10, 60, json!({}));
    me.get(&format!("{PLANS}/missing?a=b"));
    me.request("MADEUP", "/nowhere").send().unwrap();
    me.clone().over_grpc().throttle("list", "", json!({})).data();
    RedisServers::ask(deployment.redis.as_ref().unwrap().nodes[0].0, &["config", "set", "maxmemory", "1"]);
    me.spend(&plan, json!({})).fails(503, "unavailable", "Redis");
    assert!(server.process.stop("TERM").success());

    let spans: Vec<_> = spans(&received).map(described).collect();
    let rpc = |method: &str, status: &str| {
        let name = format!("snug.throttle.v1.ThrottleService/{method}");
        json!({"name": name, "rpc.system.name": "grpc", "rpc.method": name, "rpc.response.status_code": status})
    };
    let route = format!("{PLANS}/{{id}}");
    for wanted in [
        json!({"name": format!("GET {route}"), "http.request.method": "GET", "http.route": route, "url.scheme": "http",
            "url.path": format!("{PLANS}/missing"), "http.response.status_code": 404, "failed": false}),
        json!({"name": format!("POST {route}/check"), "http.response.status_code": 503, "error.type": "503", "failed": true}),
        json!({"name": "HTTP", "http.request.method": "_OTHER", "http.route": null}),
        merged(rpc("ListPlans", "OK"), json!({"error.type": null, "failed": false})),
        merged(rpc("GetPlan", "NOT_FOUND"), json!({"error.type": null, "failed": false})),
        merged(rpc("Check", "UNAVAILABLE"), json!({"error.type": "UNAVAILABLE", "failed": true})),
        json!({"name": "redis decide", "db.system.name": "redis", "db.operation.name": "decide"}),
    ] {
        let span = spans.iter().find(|span| span["name"] == wanted["name"]);
        assert_holds(span.unwrap_or_else(|| panic!("{wanted} is not in {spans:#?}")), &wanted);
    }
}

#[test]
fn a_rest_check_is_one_trace_through_three_processes_down_to_redis() {
    let (collector, received) = collector();
    let deployment = with_redis(RedisServers::single());
    let (mut services, mut gateway) = split(&deployment, 1, &[("OTEL_EXPORTER_OTLP_ENDPOINT", &collector)]);
    let me = User::new(&gateway);
    let request = me.request("POST", &format!("{PLANS}/{}/check", me.plan(10, 60, json!({}))));
    Answer::from(
        request
            .header("traceparent", format!("00-{}-{}-01", "07".repeat(16), "09".repeat(8)))
            .json(&json!({"subject": "a"})),
    )
    .data();
    services
        .iter_mut()
        .flatten()
        .chain([&mut gateway])
        .for_each(|server| assert!(server.process.stop("TERM").success()));

    let spans: Vec<_> = spans(&received).filter(|span| span.trace_id == [7; 16]).collect();
    let name_of = |id: &[u8]| {
        spans
            .iter()
            .find(|span| span.span_id == id)
            .map_or_else(|| format!("{id:?}"), |span| span.name.rsplit('.').next().unwrap().into())
    };
    let mut edges: Vec<_> =
        spans.iter().map(|span| format!("{} > {}", name_of(&span.parent_span_id), name_of(&span.span_id))).collect();
    edges.sort();
    let route = "POST /api/v1/throttle/plans/{id}/check";
    let wanted = [
        format!("{route} > PlatformLimiterService/Admit"),
        format!("{route} > ThrottleService/Check"),
        "PlatformLimiterService/Admit > redis decide".into(),
        "ThrottleService/Check > redis decide".into(),
        format!("{:?} > {route}", [9; 8]),
    ];
    assert_eq!(edges, wanted);
}

#[test]
fn a_write_is_audited_in_json_and_metrics_hold_no_users_text() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[("SNUG_LOG_FORMAT", "json")]);
    let me = User::new(&server);
    let plan = me.plan(1, FOR_EVER, json!({"description": "old"}));
    me.throttle("update", &plan, json!({"description": "new\nline"})).data();
    let lines: Vec<Value> = server.process.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let audit = lines.last().unwrap();
    assert_holds(audit, &json!({"target": "snug::audit", "who": me.sub, "what": "throttle plan", "id": plan}));
    let description =
        |side: &str| serde_json::from_str::<Value>(audit[side].as_str().unwrap()).unwrap()["description"].clone();
    assert_eq!([description("before"), description("after")], ["old", "new\nline"]);

    (0..3).for_each(|_| _ = me.spend(&plan, json!({})));
    me.with_token("bad".into()).over_grpc().throttle("list", "", json!({}));
    assert_eq!(server.metric("snug_decisions_total{outcome=\"denied\",part=\"throttle\"}"), 2.0);
    assert_eq!(server.metric("snug_tokens_refused_total"), 1.0);
    let metrics = snug_testkit::ops_get(server.ops, "/metrics").unwrap();
    assert!(!metrics.contains(&plan) && !metrics.contains(&me.sub));
}
