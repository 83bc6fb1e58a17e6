//! The quota's options for alarms, and their list.

use super::*;

everywhere!(
    and on Citus:
    a_threshold_that_has_risen_fires_again_on_request,
    a_refused_reservation_alarms_on_request,
    new_alarms_shift_no_page
);

fn a_threshold_that_has_risen_fires_again_on_request(me: &User) {
    for (rearm_alerts, limits) in [(false, vec![10, 8]), (true, vec![20, 16, 10, 8])] {
        let metric =
            me.metric(json!({"quota": {"window": "prepaid", "alert_percents": [80], "rearm_alerts": rearm_alerts}}));
        for key in ["a", "b"] {
            me.other("admin")
                .meter("grants", &metric, json!({"user_id": me.sub, "units": 10, "idempotency_key": key}))
                .data();
            assert_eq!(me.ingest(&metric, json!([9, 1, 1, 1])), "accepted accepted rejected_quota rejected_quota");
        }
        let alarms: Value = limits.iter().map(|limit| json!({"limit": limit, "window_end": null})).collect();
        me.meter("alarms", &metric, json!({})).has(json!({"alarms": alarms}));
    }
}

fn a_refused_reservation_alarms_on_request(me: &User) {
    for wanted in [false, true] {
        let metric = me.metric(json!({"quota": {"hard_limit": 10, "alert_on_reserve": wanted}}));
        (0..2).for_each(|_| me.meter("reserve", &metric, json!({"units": 11})).fails(429, "quota_exceeded", ""));
        me.meter("alarms", &metric, json!({})).has(json!({"total": i32::from(wanted)}));
    }
}

fn new_alarms_shift_no_page(me: &User) {
    let backend = me.with_scope("meter:delegate");
    let metric = me.metric(json!({"quota": {"soft_limit": 1, "hard_limit": 2, "alert_percents": [50]}}));
    let raise =
        |users| backend.ingest(&metric, (0..users).map(|_| json!({"units": 2, "user_id": unique("u")})).collect());
    raise(5);
    let all =
        backend.meter("alarms", &metric, json!({"all_users": true})).has(json!({"count": 10, "next_cursor": null}));
    let mut seen = Vec::new();
    let mut cursor = json!("");
    while !cursor.is_null() {
        let mut page =
            backend.meter("alarms", &metric, json!({"all_users": true, "page_size": 3, "cursor": cursor})).data();
        seen.append(page["alarms"].as_array_mut().unwrap());
        cursor = page["next_cursor"].take();
        raise(1);
    }
    assert_eq!(all["alarms"], Value::from(seen));
}
