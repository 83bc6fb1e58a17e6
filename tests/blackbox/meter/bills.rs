//! Edges at which a bill could go wrong: of a range, of a price, and of a window.

use super::*;

everywhere!(
    and on Citus:
    ranges_that_meet_at_any_instant_share_no_event,
    a_time_in_milliseconds_is_refused_as_such,
    an_event_has_the_price_of_its_own_time,
    a_first_price_reaches_back_only_for_events_that_arrive_after_it,
    a_change_of_window_or_zone_forgives_nothing,
    a_moved_anchor_keeps_what_lies_in_the_new_cycle,
    a_refusal_says_what_is_left_and_until_when,
);

const DAY: i64 = 86_400;

fn ranges_that_meet_at_any_instant_share_no_event(me: &User) {
    let turn = "2026-03-13T10:07:31Z";
    let event = |at: &str, units: i64| json!({"timestamp": at, "units": units, "dimensions": {"seat": at}});
    let events = json!([
        event("2026-03-13T09:50:00Z", 200),
        event("2026-03-13T10:07:30.999999Z", 100),
        event(turn, 7),
        event("2026-03-13T10:20:00Z", 3),
    ]);
    for (aggregation, before, after) in
        [("sum", 300, 10), ("count", 2, 2), ("max", 200, 7), ("latest", 100, 3), ("unique_count", 2, 2)]
    {
        let unique_by = if aggregation == "unique_count" { "seat" } else { "" };
        let metric = me.metric(json!({"aggregation": aggregation, "dimensions": ["seat"], "unique_by": unique_by}));
        me.ingest(&metric, events.clone());
        for (range, units) in
            [(json!({"from": "2026-02-13T10:07:31Z", "to": turn}), before), (json!({"from": turn}), after)]
        {
            me.meter("usage", &metric, range.clone()).has(json!({"total": units}));
            me.other("admin").meter("top", &metric, range.clone()).has(json!({"entries": [{"value": units}]}));
            me.meter("reports", "", merged(range, json!({"metric": metric}))).has(json!({"rows": [{"units": units}]}));
        }
    }
}

fn a_time_in_milliseconds_is_refused_as_such(me: &User) {
    let metric = me.metric(json!({}));
    for time in ["1773396000000", "1773396000000000000"] {
        me.meter("usage", &metric, json!({"to": time})).fails(400, "invalid_value", "milliseconds");
        let event = json!({"metric": metric, "units": 1, "idempotency_key": "k", "timestamp": time});
        assert!(me.meter("ingest", "", json!({"events": [event]})).text.contains("milliseconds"));
    }
}

fn an_event_has_the_price_of_its_own_time(me: &User) {
    let metric = me.metric(json!({"price": {"per_unit": 1}}));
    me.ingest(&metric, json!([{"units": 500, "timestamp": ago(-240)}]));
    let held = me.meter("reserve", &metric, json!({"units": 4})).data();
    me.change(&metric, json!({"price": {"per_unit": 10}}));
    me.ingest(&metric, json!([{"units": 2, "timestamp": ago(3600)}, 3]));
    commit(me, &metric, &held, json!({"actual_units": 4, "record_usage": true})).data();
    me.has_rows(&metric, json!([{"amount": 2 + 4 + 30 + 5000}]));

    me.change(&metric, json!({"price": null}));
    me.ingest(&metric, json!([{"units": 1, "timestamp": ago(3600)}, 60]));
    // The event that is timed ahead keeps the price at which it arrived.
    me.has_rows(&metric, json!([{"units": 60, "amount": null}, {"amount": 37 + 500}]));
}

fn a_first_price_reaches_back_only_for_events_that_arrive_after_it(me: &User) {
    let metric = me.metric(json!({}));
    me.ingest(&metric, json!([{"units": 5, "timestamp": ago(60)}]));
    me.change(&metric, json!({"price": {"per_unit": 2}}));
    me.change(&metric, json!({"price": {"per_unit": 9}}));
    me.ingest(&metric, json!([{"units": 3, "timestamp": ago(60)}]));
    me.has_rows(&metric, json!([{"units": 5, "amount": null}, {"units": 3, "amount": 6}]));
}

fn a_change_of_window_or_zone_forgives_nothing(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 100}}));
    me.ingest(&metric, json!([{"units": 60, "idempotency_key": "first"}]));
    let plain = me.meter("reserve", &metric, json!({"units": 30})).data();
    commit(me, &metric, &plain, json!({"actual_units": 20})).data();
    let held = me.meter("reserve", &metric, json!({"units": 10})).data();
    let changes =
        [json!({"timezone": "Pacific/Auckland"}), json!({"window": "day"}), json!({"window": "prepaid"}), json!({})];
    for (used, change) in (80..).zip(changes) {
        me.change(&metric, json!({"quota": merged(json!({"window": null, "timezone": null}), change)}));
        assert_eq!(me.ingest(&metric, json!([11, 1])), "rejected_quota accepted");
        me.meter("check", &metric, json!({})).has(json!({"current_usage": used + 1, "reserved_units": 10}));
    }
    me.change(&metric, json!({"quota": {"window": "day", "hard_limit": 100}}));
    me.other("admin").meter("void", &metric, json!({"user_id": me.sub, "idempotency_key": "first"})).data();
    commit(me, &metric, &held, json!({"actual_units": 6})).data();
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 30, "reserved_units": 0, "remaining": 70}));
}

fn a_moved_anchor_keeps_what_lies_in_the_new_cycle(me: &User) {
    let metric = me.metric(json!({"quota": {"window": "billing_cycle", "tiers": {"pro": {"hard_limit": 500}}}}));
    let anchor = ago(5 * DAY);
    let just_before = anchor.parse::<jiff::Timestamp>().unwrap() - jiff::SignedDuration::from_micros(1);
    me.ingest(&metric, json!([{"units": 30, "timestamp": just_before}, {"units": 40, "timestamp": anchor}]));
    let patch = |fields| me.other("admin").meter(&format!("patch {}", me.sub), &metric, fields);
    patch(json!({"billing_anchor": ago(10 * DAY)})).data();
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 70}));
    patch(json!({"billing_anchor": anchor, "soft_limit": 1})).data();
    patch(json!({"tier": "pro"})).has(json!({"billing_anchor": anchor, "soft_limit": 1}));
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 40, "hard_limit": 500, "window_start": anchor}));
    patch(json!({"tier": "missing"})).fails(400, "invalid_value", "missing");
}

fn a_refusal_says_what_is_left_and_until_when(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 10}}));
    let held = me.meter("reserve", &metric, json!({"units": 2.5})).data();
    let budget = me.meter("check", &metric, json!({"planned_units": 100})).has(json!({"remaining": 7.5}));
    let wanted = json!({"error": "quota_exceeded", "remaining": 7.5, "window_end": budget["window_end"]});
    assert_holds(&me.meter("reserve", &metric, json!({"units": 8})).body, &wanted);
    assert_holds(&commit(me, &metric, &held, json!({"actual_units": 11})).body, &wanted);
    me.ingest(&metric, json!([{"units": 20, "allow_overage": true}]));
    me.meter("check", &metric, json!({})).has(json!({"remaining": 0}));
    assert!(me.meter("check", &me.metric(json!({})), json!({})).text.contains("\"remaining\":null"));
}
