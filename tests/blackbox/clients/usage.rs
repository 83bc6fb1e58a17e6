//! The Rust client's holds and recorded events.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, channel};

use snug_client::proto::meter::{Event, EventStatus, IngestRequest};
use snug_client::{Error, Undelivered, Usage};

use super::*;

fn with_callback(builder: Builder) -> (Snug, Receiver<(Event, Undelivered)>) {
    let (sender, undelivered) = channel();
    (build(builder.on_undelivered(move |event, why| sender.send((event, why)).unwrap())), undelivered)
}

/// What is used and what is reserved.
pub fn balance(me: &User, metric: &str) -> [String; 2] {
    let seen = me.meter("check", metric, json!({})).data();
    ["current_usage", "reserved_units"].map(|field| decimal(&seen[field]).normalized().to_plain_string())
}

#[test]
fn a_hold_bills_what_was_added_at_snugs_prices_even_past_the_limit() {
    let me = EMBEDDED.user();
    let rules = json!([{"when": {"model": "large"}, "per_unit": "0.01"}]);
    let tokens = me.metric(json!({"dimensions": ["model"], "price": {"rules": rules}}));
    let spend = me.cost_budget(&[&tokens], json!({"quota": {"hard_limit": 1}}));
    let large = |units: &str| Usage::new(&tokens, units).dimension("model", "large");
    let snug = client(&me.other("meter:delegate"));

    let mut hold = wait(snug.reserve_for(&spend, [large("70")]).user(&me.sub)).unwrap();
    assert_eq!(balance(&me, &spend), ["0", "0.7"]);
    let Err(Error::QuotaExceeded { remaining, .. }) = wait(snug.reserve(&spend, "0.40").user(&me.sub)) else {
        panic!()
    };
    assert_eq!(remaining, "0.3");
    (0..1500).for_each(|_| hold.add(large("0.1")));
    assert_eq!(wait(hold.commit()).unwrap().committed_units, "1.5");
    assert_eq!(balance(&me, &spend), ["1.5", "0"]);
}

#[test]
fn a_hold_that_is_dropped_is_billed_or_freed_however_many_its_events() {
    let me = EMBEDDED.user();
    let calls = me.metric(json!({"aggregation": "count"}));
    let snug = build(builder(&me).buffer(10));
    let [mut few, mut many, unused] = [(); 3].map(|()| wait(snug.reserve(&calls, 5)).unwrap());
    (0..3).for_each(|_| few.add(Usage::new(&calls, 1)));
    (0..150).for_each(|_| many.add(Usage::one(&calls)));
    drop((few, many, unused));
    wait(snug.close());
    assert_eq!(balance(&me, &calls), ["153", "0"]);
}

#[test]
fn a_hold_sums_only_what_its_metric_sums() {
    let me = EMBEDDED.user();
    let priced = |aggregation| me.metric(json!({"aggregation": aggregation, "price": {"per_unit": 1}}));
    let [tokens, calls] = ["sum", "count"].map(priced);
    let spend = me.cost_budget(&[&tokens, &calls], json!({}));
    let mut hold = wait(client(&me).reserve(&spend, 5)).unwrap();
    for units in 0..150 {
        hold.add(Usage::new(&tokens, units % 3 + 1));
        hold.add(Usage::new(&calls, units % 2 + 1));
    }
    wait(hold.commit()).unwrap();
    assert_eq!(
        [&tokens, &calls, &spend].map(|metric| balance(&me, metric)),
        [["300", "0"], ["150", "0"], ["450", "0"]]
    );
    me.meter("events", &tokens, json!({})).has(json!({"events": [{"units": 300}]}));
}

#[test]
fn what_is_recorded_is_stored_past_a_limit() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"quota": {"hard_limit": 10}}));
    let snug = client(&me);
    snug.record(Usage::new(&metric, 11));
    snug.record(Event { metric: metric.clone(), units: "2".into(), ..Default::default() });
    wait(snug.flush()).unwrap();
    assert_eq!(balance(&me, &metric), ["13", "0"]);
}

#[test]
fn a_user_is_text_an_integer_or_a_uuid_and_an_empty_one_is_billed_to_nobody() {
    let me = EMBEDDED.user().with_scope("meter:delegate");
    let metric = me.metric(json!({}));
    let (snug, undelivered) = with_callback(builder(&me));
    let (uuid, usage) = (uuid::Uuid::new_v4(), || Usage::new(&metric, 1));
    for event in [usage().user(42), usage().user(uuid), usage().user("")] {
        snug.record(event);
    }
    let mut hold = wait(snug.reserve(&metric, 5).user(42_u64)).unwrap();
    hold.add(usage());
    wait(hold.commit()).unwrap();
    assert!(matches!(wait(snug.reserve(&metric, 5).user(String::new())), Err(Error::Invalid(_))));
    wait(snug.flush()).unwrap();

    let (event, why) = undelivered.try_recv().unwrap();
    assert!(matches!(why, Undelivered::Failed(Error::Invalid(_))));
    _ = wait(snug.meter().ingest(IngestRequest { events: vec![event], ..Default::default() }));
    let used = |sub| balance(&User { sub, ..me.clone() }.with_scope(""), &metric);
    assert_eq!(["42".into(), uuid.to_string(), me.sub.clone()].map(used), [["2", "0"], ["1", "0"], ["0", "0"]]);
}

#[test]
fn a_bad_event_in_a_hold_loses_no_good_one() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let (snug, undelivered) = with_callback(builder(&me));
    let mut hold = wait(snug.reserve(&metric, 50)).unwrap();
    hold.add(Usage::new(&metric, 7));
    hold.add(Usage::new(&metric, "seven"));
    assert!(matches!(wait(hold.commit()), Err(Error::Refused { .. })));
    wait(snug.flush()).unwrap();
    assert_eq!(balance(&me, &metric), ["7", "0"]);
    assert_eq!(undelivered.try_iter().map(|(event, _)| event.units).collect::<Vec<_>>(), ["seven"]);
}

#[test]
fn calls_whose_replies_are_lost_count_once() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let (proxied, faults) = behind_a_proxy(&me);
    let (snug, undelivered) = with_callback(builder(&proxied));
    wait(wait(snug.reserve(&metric, 1)).unwrap().commit()).unwrap();
    let lose_reply = |wanted| {
        until(10, "the call has arrived", || balance(&me, &metric) == wanted);
        faults.swallow_replies.store(false, SeqCst);
    };

    faults.swallow_replies.store(true, SeqCst);
    let reserving = RUNTIME.spawn(snug.reserve(&metric, 10).into_future());
    lose_reply(["0", "10"]);
    let mut hold = wait(reserving).unwrap().unwrap();
    hold.add(Usage::new(&metric, 4));

    faults.swallow_replies.store(true, SeqCst);
    let committing = RUNTIME.spawn(hold.commit());
    lose_reply(["4", "0"]);
    assert!(wait(committing).unwrap().unwrap().replayed);

    faults.swallow_replies.store(true, SeqCst);
    snug.record(Usage::new(&metric, 3));
    lose_reply(["7", "0"]);
    wait(snug.flush()).unwrap();
    assert_eq!(balance(&me, &metric), ["7", "0"]);
    assert!(undelivered.try_recv().is_err());
}

#[test]
fn each_event_that_is_not_stored_goes_to_the_callback_and_takes_no_other() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"quota": {"hard_limit": 10}}));
    let (snug, undelivered) = with_callback(builder(&me));
    let overlong = (0..101).fold(Usage::new(&metric, 2), |usage, n| usage.dimension(n.to_string(), "a"));
    for usage in [Usage::new(&metric, 1), overlong, Usage::new(&metric, 50), Usage::new(&metric, 4)] {
        snug.record_within_limits(usage);
    }
    wait(snug.flush()).unwrap();
    assert_eq!(balance(&me, &metric), ["5", "0"]);
    let reasons: Vec<_> = undelivered.try_iter().map(|(_, why)| why).collect();
    let [Undelivered::Failed(Error::Refused { .. }), Undelivered::Rejected(result)] = &reasons[..] else {
        panic!("{reasons:?}")
    };
    assert_eq!(result.status(), EventStatus::RejectedQuota);
}

#[test]
fn events_wait_out_a_restart_in_a_bounded_buffer_and_closing_sends_them() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let metric = me.metric(json!({}));
    let (snug, undelivered) = with_callback(builder(&me).buffer(3));
    server.process.stop("TERM");
    (0..5).for_each(|_| snug.record(Usage::new(&metric, 1)));
    assert_eq!(undelivered.try_iter().filter(|(_, why)| matches!(why, Undelivered::BufferFull)).count(), 2);
    server.start_again();
    wait(snug.close());
    assert_eq!(balance(&me, &metric), ["3", "0"]);
    snug.record(Usage::new(&metric, 1));
    assert!(matches!(undelivered.try_recv(), Ok((_, Undelivered::Closed))));
}
