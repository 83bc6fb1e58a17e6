//! What today's meter makes of the rows of earlier formats.

use super::fixture::{Fixture, Stores};
use crate::support::*;

#[test]
fn a_plain_commit_whose_size_was_not_stored_survives_changes_of_window() {
    for stores in Stores::BOTH {
        let (_shared, owner) = Fixture::of("format-1", stores).start();
        let used = |units: f64| {
            owner.meter("check", "credits", json!({"user_id": "alice"})).has(json!({"current_usage": units}));
        };
        for (window, units) in [("day", 0.0), ("prepaid", 35.25), ("month", 0.0), ("prepaid", 35.25)] {
            owner.meter("update", "credits", json!({"quota": {"window": window}})).data();
            used(units);
        }
        owner.meter("void", "credits", json!({"user_id": "alice", "idempotency_key": "e1"})).data();
        used(10.0);
    }
}

#[test]
fn a_new_price_changes_no_stored_events() {
    for stores in Stores::BOTH {
        let (_shared, owner) = Fixture::of("format-1", stores).start();
        let report =
            || owner.meter("reports", "", json!({"from": "2026-01-01", "metric": "tokens", "all_users": true})).text;
        let before = report();
        owner.meter("update", "tokens", json!({"price": {"per_unit": 5}})).data();
        assert_eq!(report(), before);
        owner.ingest("tokens", json!([{"units": 10, "timestamp": "2026-03-02T10:08:00Z"}]));
        owner
            .meter("reports", "", json!({"from": "2026-01-01"}))
            .has(json!({"rows": [{"amount": 0.00003, "currency": "EUR"}]}));
    }
}

#[test]
fn a_user_finds_a_reservation_by_the_key_that_it_had() {
    for stores in Stores::BOTH {
        let fixture = Fixture::of("format-1", stores);
        let (_shared, owner) = fixture.start();
        let alice = User { sub: "alice".into(), ..owner }.with_scope("");
        let wanted = json!({"reservation_id": fixture.names()["credits_open"]});
        alice.meter("reserve", "credits", json!({"units": 12, "idempotency_key": "open"})).has(wanted);
    }
}

/// The recorded answers hold both previews.
#[test]
fn the_next_close_bills_what_format_2_previewed_and_leaves_nothing_to_adjust() {
    for stores in Stores::BOTH {
        let (_shared, owner) = Fixture::of("format-2", stores).start();
        let close = |fields: Value| {
            let data = owner.meter("close", "", fields).data();
            let bill = |statement: &Value| ["user_id", "currency", "lines"].map(|field| statement[field].to_string());
            data["statements"].as_array().unwrap().iter().map(bill).collect::<std::collections::BTreeSet<_>>()
        };
        for period in [
            json!({"from": "2026-03-01", "to": "2026-04-01", "user_id": "initech"}),
            json!({"from": "2026-02-01", "to": "2026-04-01", "all_users": true}),
        ] {
            let preview = close(merged(period.clone(), json!({"dry_run": true})));
            assert!(!preview.is_empty());
            assert_eq!(close(period), preview);
        }
        owner.meter("close", "", json!({"to": "2026-05-01", "all_users": true})).has(json!({"total": 0}));
    }
}
