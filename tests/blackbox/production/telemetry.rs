use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;

use super::*;

#[test]
fn a_rest_check_is_one_trace_through_three_processes_down_to_redis() {
    let (sender, received) = std::sync::mpsc::channel();
    let collector = http_server(move |_, body| (sender.send(body).map_or(500, |()| 200), String::new()));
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

    let exports =
        received.try_iter().flat_map(|body| ExportTraceServiceRequest::decode(&*body).unwrap().resource_spans);
    let spans: Vec<_> = exports
        .flat_map(|export| export.scope_spans)
        .flat_map(|scope| scope.spans)
        .filter(|span| span.trace_id == [7; 16])
        .collect();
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
