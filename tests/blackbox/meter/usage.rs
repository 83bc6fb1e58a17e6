use super::*;

everywhere!(
    and on Citus:
    usage_follows_the_time_zone, sums_and_prices_are_exact, each_aggregation_survives_a_void);

fn at(timestamp: &str, units: i64, model: &str) -> Value {
    json!({"timestamp": timestamp, "units": units, "dimensions": {"model": model, "mo": "other"}, "idempotency_key": timestamp})
}

fn usage_follows_the_time_zone(me: &User) {
    let metric = me.metric(json!({"dimensions": ["model", "mo"]}));
    me.ingest(
        &metric,
        json!([
            at("2026-02-28T18:14:59Z", 7, "a"),
            at("2026-03-01T00:00:00+05:45", 3, "b"),
            at("2026-03-01T00:00:00Z", 1, "")
        ]),
    );
    let usage = |fields| me.meter("usage", &metric, merged(json!({"from": "2026-02-01", "to": "2026-04-01"}), fields));
    usage(json!({}))
        .has(json!({"total": 11, "buckets": [{"start": "2026-02-28T00:00:00Z", "value": 10}, {"value": 1}]}));
    let groups = json!([{"key": "", "total": 1}, {"key": "a", "total": 7}, {"key": "b", "buckets": [{"value": 3}]}]);
    let wanted = json!({"buckets": [{"value": 7}, {"start": "2026-02-28T18:15:00Z", "value": 4}], "groups": groups});
    usage(json!({"timezone": "Asia/Kathmandu", "granularity": "month", "group_by": "model"})).has(wanted);
    let rest = json!({"total": 4, "buckets": [{"value": 3}, {"value": 1}]});
    usage(json!({"group_by": "model", "limit": 1}))
        .has(json!({"groups": [{"key": "a"}], "rest": rest, "rest_groups": 2}));
    usage(json!({"from": "2026-02-28T18:14:59.5Z", "to": "2026-02-28T18:15:00Z", "granularity": "hour"}))
        .has(json!({"total": 0}));
    usage(json!({"from": "2026-02-28T18:14:59Z", "to": "2026-02-28T18:15:00Z"})).has(json!({"total": 7}));
    for (field, value) in [
        ("from", "2026-05-01"),
        ("from", "20260201"),
        ("granularity", "week"),
        ("group_by", "x' OR 1"),
        ("timezone", "CEST"),
    ] {
        usage(json!({field: value})).fails(400, "invalid_value", field);
    }
    let top = me.meter("top", &metric, json!({"by": "model", "from": "2026-02-01", "limit": 2}));
    top.has(json!({"entries": [{"key": "a", "value": 7}, {"key": "b", "value": 3}]}));
}

fn sums_and_prices_are_exact(me: &User) {
    let (metric, admin) =
        (me.metric(json!({"price": {"per_unit": "0.000000000000000003", "currency": "USD"}})), me.other("admin"));
    me.ingest(&metric, json!([1e15, 1e15, "0.000000001"]));
    for (price, units) in
        [(json!({"per_unit": 0.1}), 3), (json!({"per_unit": 2, "currency": "EUR"}), 4), (json!(null), 5)]
    {
        admin.meter("update", &metric, json!({"price": price})).data();
        me.ingest(&metric, json!([units]));
    }
    assert!(me.meter("usage", &metric, json!({})).text.contains("2000000000000012.000000001"));
    let report = me.meter("reports", "", json!({}));
    report.has(json!({"rows": [{"units": 5, "amount": null}, {"amount": 8, "currency": "EUR"}, {"currency": "USD"}]}));
    assert!(report.text.contains("0.306000000000000000000000003"), "{}", report.text);
}

fn each_aggregation_survives_a_void(me: &User) {
    let events = json!([
        at("2026-03-02T10:01:00Z", 9, "a"),
        at("2026-03-02T10:00:00Z", 2, "b"),
        at("2026-03-01T10:00:00Z", 4, "b")
    ]);
    for (aggregation, before, after) in
        [("sum", 15, 6), ("count", 3, 2), ("max", 9, 4), ("latest", 9, 2), ("unique_count", 2, 1)]
    {
        let unique_by = if aggregation == "unique_count" { "model" } else { "" };
        let metric =
            me.metric(json!({"aggregation": aggregation, "dimensions": ["model", "mo"], "unique_by": unique_by}));
        me.ingest(&metric, events.clone());
        me.meter("usage", &metric, json!({"from": "2026-01-01"})).has(json!({"total": before}));
        let admin = me.other("admin");
        admin.meter("void", &metric, json!({"idempotency_key": "2026-03-02T10:01:00Z", "user_id": me.sub})).data();
        admin
            .meter("top", &metric, json!({"from": "2026-01-01"}))
            .has(json!({"entries": [{"key": me.sub, "value": after}]}));
    }
    me.other("admin").meter("create", "", json!({"name": "a", "aggregation": "max", "quota": {}})).fails(
        400,
        "invalid_value",
        "quota",
    );
}

#[test]
fn in_csv_users_text_stays_text() {
    let admin = EMBEDDED.user().with_scope("admin");
    let metric = admin.metric(json!({"price": {"per_unit": 0.25}}));
    admin.ingest(&metric, json!([{"units": 2, "user_id": "=1+1"}, {"units": 4, "user_id": "a,\"b"}]));
    let report = admin.meter("reports", "", json!({"all_users": true, "metric": metric, "format": "csv"})).text;
    assert_eq!(
        report,
        format!("user_id,metric,units,amount,currency\n'=1+1,{metric},2,0.5,USD\n\"a,\"\"b\",{metric},4,1,USD\n")
    );
    let exact =
        admin.meter("reports", "", json!({"all_users": true, "metric": metric, "format": "csv", "escape": false}));
    assert_eq!(exact.text, report.replace('\'', ""));
}

#[test]
fn a_dimension_that_is_called_user_can_be_grouped_by() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["user"]}));
    me.ingest(&metric, json!([{"units": 1, "dimensions": {"user": "seat-1"}}]));
    me.meter("usage", &metric, json!({"group_by": "user"})).has(json!({"groups": [{"key": "seat-1"}]}));
}
