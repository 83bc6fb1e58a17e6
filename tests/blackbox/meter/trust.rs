//! A user's own token cannot undo its bill, and a retry changes nothing.

use super::*;

everywhere!(
    and on Citus:
    on_a_metric_for_delegates_users_only_read,
    a_users_keys_do_not_reach_a_delegates_reservation_or_commit,
    a_commit_records_its_usage_whatever_has_taken_its_key,
    a_commit_with_a_key_repeats_its_first_answer,
    a_duplicate_says_if_it_differs_and_outlives_its_dimensions,
    a_delegates_event_replaces_the_users_own,
    a_delegates_hold_is_committed_only_by_a_delegate,
    only_delegates_write_where_an_event_can_lower_the_bill,
);

fn on_a_metric_for_delegates_users_only_read(me: &User) {
    let metric = me.metric(json!({"delegates_only": true}));
    let backend = me.other("meter:delegate");
    let held = backend.meter("reserve", &metric, json!({"units": 5, "user_id": me.sub})).data();
    let open = me.metric(json!({}));
    let events = [&open, &metric].map(|metric| json!({"metric": metric, "units": 1, "idempotency_key": "k"}));
    for refused in [
        me.meter("ingest", "", json!({"events": events})),
        me.meter("reserve", &metric, json!({"units": 0})),
        commit(me, &metric, &held, json!({"actual_units": 0})),
    ] {
        refused.fails(403, "forbidden", "delegates_only");
    }
    me.meter("usage", &open, json!({})).has(json!({"total": 0}));
    me.meter("check", &metric, json!({})).has(json!({"reserved_units": 5}));
}

fn a_users_keys_do_not_reach_a_delegates_reservation_or_commit(me: &User) {
    let metric = me.metric(json!({}));
    let backend = me.other("meter:delegate");
    let reserve = |who: &User, key| {
        who.meter("reserve", &metric, json!({"units": 5, "user_id": me.sub, "idempotency_key": key})).data()
    };
    for (key, order) in [("a", [me, &backend]), ("b", [&backend, me])] {
        let first = order.map(|who| reserve(who, key));
        assert_ne!(first[0]["reservation_id"], first[1]["reservation_id"]);
        assert_eq!(order.map(|who| reserve(who, key)), first);
    }
    let held = reserve(&backend, "a");
    let by_user = |held| commit(me, &metric, held, json!({"actual_units": 0, "idempotency_key": "a"}));
    by_user(&held).fails(403, "forbidden", "delegate");
    let own = reserve(me, "a");
    by_user(&own).data();
    let late =
        commit(&backend, &metric, &own, json!({"actual_units": 5, "record_usage": true, "idempotency_key": "a"}));
    assert_eq!(late.body["reason"], "already_committed");
}

fn a_commit_records_its_usage_whatever_has_taken_its_key(me: &User) {
    let backend = me.other("meter:delegate");
    // The user's own event is replaced, and a delegate's is not.
    for (who, taken_by, total) in [
        (me, json!({"units": 0}), 40),
        (me, json!({"units": 40, "timestamp": ago(60)}), 40),
        (me, json!({"units": 40}), 40),
        (&backend, json!({"units": 40, "timestamp": ago(60)}), 80),
    ] {
        let metric = me.metric(json!({"quota": {"window": "prepaid", "hard_limit": 100}}));
        let held = backend.meter("reserve", &metric, json!({"units": 50, "user_id": me.sub})).data();
        let key = json!({"user_id": me.sub, "idempotency_key": held["reservation_id"]});
        assert_eq!(who.ingest(&metric, json!([merged(taken_by, key)])), "accepted");
        let settled = commit(&backend, &metric, &held, json!({"actual_units": 40, "record_usage": true})).data();
        me.meter("usage", &metric, json!({})).has(json!({"total": total}));
        me.meter("check", &metric, json!({})).has(json!({"current_usage": total}));
        me.meter("events", &metric, json!({"idempotency_key": settled["event_key"]}))
            .has(json!({"events": [{"units": 40}]}));
    }
}

fn a_commit_with_a_key_repeats_its_first_answer(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 100}}));
    let held = me.meter("reserve", &metric, json!({"units": 50})).data();
    let settle = |units: i64, key: &str| {
        commit(me, &metric, &held, json!({"actual_units": units, "record_usage": true, "idempotency_key": key}))
    };
    settle(101, "k").fails(429, "quota_exceeded", "stays open");
    let answers = in_parallel(8, |_| settle(40, "k").has(json!({"committed_units": 40, "released_units": 10})));
    let replay = settle(1, "k");
    assert!(answers.iter().all(|answer| *answer == replay.data()));
    assert_eq!(replay.header("idempotent-replayed").is_some(), !me.uses_grpc);
    assert_eq!(settle(40, "other").body["reason"], "already_committed");
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 40}));
}

fn a_duplicate_says_if_it_differs_and_outlives_its_dimensions(me: &User) {
    let metric = me.metric(json!({"dimensions": ["model"]}));
    let event = json!({"metric": metric, "units": 5, "idempotency_key": "k", "dimensions": {"model": "a"}});
    let send =
        |fields| me.meter("ingest", "", json!({"events": [merged(event.clone(), fields)]})).data()["results"][0].take();
    send(json!({}));
    assert_eq!(send(json!({"units": 0}))["differs"], true);
    assert_eq!(send(json!({"dimensions": {"model": "b"}}))["differs"], true);
    me.change(&metric, json!({"dimensions": []}));
    assert_holds(&send(json!({"units": "5.0"})), &json!({"status": "duplicate", "differs": null}));
    assert_eq!(send(json!({"idempotency_key": "new"}))["status"], "rejected_invalid");
}

fn a_delegates_event_replaces_the_users_own(me: &User) {
    let metric = me.metric(json!({"quota": {"window": "prepaid", "hard_limit": 10}}));
    let at = ago(60);
    let send = |who: &User, key: &str, units: i64| {
        who.ingest(&metric, json!([{"user_id": me.sub, "units": units, "idempotency_key": key, "timestamp": at}]))
    };
    let backend = &me.other("meter:delegate");
    for (who, key, units, status, used) in [
        (me, "a", 6, "accepted", 6),
        (backend, "a", 11, "rejected_quota", 6),
        // It fits only without the one that it replaces.
        (backend, "a", 8, "accepted", 8),
        (backend, "a", 1, "duplicate", 8),
        (me, "a", 0, "duplicate", 8),
        // An equal event becomes the delegate's, and so is replaced no more.
        (me, "b", 1, "accepted", 9),
        (backend, "b", 1, "duplicate", 9),
        (backend, "b", 2, "duplicate", 9),
    ] {
        assert_eq!(send(who, key, units), status, "{units} under {key}");
        me.meter("check", &metric, json!({})).has(json!({"current_usage": used}));
        me.meter("usage", &metric, json!({})).has(json!({"total": used}));
    }
}

fn a_delegates_hold_is_committed_only_by_a_delegate(me: &User) {
    let metric = me.metric(json!({}));
    let held = me.other("meter:delegate").meter("reserve", &metric, json!({"units": 5, "user_id": me.sub})).data();
    commit(me, &metric, &held, json!({"actual_units": 0})).fails(403, "forbidden", "delegate");
    me.meter("check", &metric, json!({})).has(json!({"reserved_units": 5}));
    commit(&me.other("meter:delegate"), &metric, &held, json!({"actual_units": 4})).has(json!({"committed_units": 4}));
}

fn only_delegates_write_where_an_event_can_lower_the_bill(me: &User) {
    let steps = json!([{"up_to": 10, "per_unit": 2}, {"per_unit": 1}]);
    for (fields, status) in [
        (json!({"aggregation": "latest", "price": {"per_unit": 1}}), "rejected_invalid"),
        (json!({"price": {"steps": steps, "mode": "volume"}}), "rejected_invalid"),
        (json!({"aggregation": "latest"}), "accepted"),
        (json!({"price": {"steps": steps, "mode": "graduated"}}), "accepted"),
    ] {
        let metric = me.metric(fields);
        assert_eq!(me.ingest(&metric, json!([1])), status);
        assert_eq!(me.other("meter:delegate").ingest(&metric, json!([{"units": 1, "user_id": me.sub}])), "accepted");
    }
}
