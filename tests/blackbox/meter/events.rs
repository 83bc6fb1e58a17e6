//! Listing events, and erasing a user's.

use bigdecimal::BigDecimal;

use super::*;
use crate::upgrade::dump_sql;

everywhere!(
    and on Citus:
    events_come_back_as_sent_newest_first, new_events_shift_no_page);

fn events_come_back_as_sent_newest_first(me: &User) {
    let metric = me.metric(json!({"dimensions": ["model"]}));
    let old = json!({"idempotency_key": "old", "units": 1.5, "timestamp": "2026-03-13T10:00:00.000001Z", "allow_overage": true, "dimensions": {"model": "é"}});
    me.ingest(&metric, json!([old, {"units": 2, "idempotency_key": "new"}]));
    me.other("admin").meter("void", &metric, json!({"user_id": me.sub, "idempotency_key": "new"})).data();
    let old = merged(old, json!({"metric": metric, "user_id": me.sub, "voided": false}));
    let list = |fields| me.meter("events", &metric, fields);
    list(json!({"from": "2026-03-13"}))
        .has(json!({"events": [{"units": 2, "voided": true}, old], "next_cursor": null}));
    list(json!({"idempotency_key": "old"})).has(json!({"events": [old]}));
    list(json!({"from": "2026-03-13", "to": old["timestamp"]})).has(json!({"events": []}));
    // The last is well formed, but holds a NUL.
    for cursor in ["?", "e30", "eyJzdGFydCI6MCwibGFzdCI6eyJhdCI6MCwidXNlciI6Ilx1MDAwMCIsImtleSI6ImEifX0"] {
        list(json!({"cursor": cursor})).fails(400, "invalid_value", "cursor");
    }
}

fn new_events_shift_no_page(me: &User) {
    let metric = me.metric(json!({}));
    let moment = ago(60);
    me.ingest(&metric, (0..25).map(|units| json!({"units": units, "timestamp": moment})).collect());
    let mut seen = Vec::new();
    let mut cursor = json!("");
    while !cursor.is_null() {
        let mut page = me.meter("events", &metric, json!({"page_size": 10, "cursor": cursor})).data();
        seen.extend(page["events"].as_array().unwrap().iter().map(|event| decimal(&event["units"])));
        cursor = page["next_cursor"].take();
        me.ingest(&metric, json!([1000]));
    }
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter((0..25).map(BigDecimal::from)));
}

#[test]
fn erasing_leaves_nothing_of_a_user_in_any_table_and_the_others_whole() {
    for shared in [embedded(), with_redis(RedisServers::single())].map(Shared::start) {
        let me = shared.user();
        let admin = me.other("admin");
        let metrics =
            [(); 2].map(|()| me.metric(json!({"quota": {"window": "prepaid", "soft_limit": 1, "hard_limit": 9000}})));
        for metric in &metrics {
            me.set_terms(metric, json!({"soft_limit": 2})).data();
            admin.meter("grants", metric, json!({"user_id": me.sub, "units": 1, "idempotency_key": "g"})).data();
            me.meter("reserve", metric, json!({"units": 1, "idempotency_key": "r"})).data();
            me.ingest(metric, json!([{"units": 3, "idempotency_key": "k"}]));
            admin.ingest(metric, json!([7]));
        }
        let [kept, deleted] = &metrics;
        admin.meter("delete", deleted, json!({"force": true})).data();
        // More than one step removes.
        (0..6).for_each(|_| _ = me.ingest(kept, vec![1; 1000].into()));

        admin.meter("erase", "", json!({})).fails(400, "invalid_value", "user_id");
        admin.meter("erase", "", json!({"user_id": me.sub})).has(json!({"erased": true}));
        me.meter("check", kept, json!({})).has(json!({"current_usage": 0, "reserved_units": 0, "hard_limit": 9000}));
        assert!(!dump_sql(&shared.deployment).contains(&me.sub));
        admin.meter("usage", kept, json!({"all_users": true})).has(json!({"total": 7}));
        assert_eq!(me.ingest(kept, json!([{"units": 3, "idempotency_key": "k"}])), "accepted");
    }
}
