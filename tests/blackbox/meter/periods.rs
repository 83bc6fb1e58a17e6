//! Where a period starts, and the time between two.

use super::*;

everywhere!(
    and on Citus:
    a_close_with_no_from_follows_the_last, a_gap_is_refused_unless_allowed_and_then_stays_open,);

/// The start of a month of 2025.
fn first(month: i64) -> String {
    format!("2025-{month:02}-01T00:00:00Z")
}

/// In each month until May, the user spends as many dollars as its number.
fn spend(me: &User, metric: &str) {
    me.ingest(metric, (1..=5).map(|month| json!({"units": month, "timestamp": first(month)})).collect());
}

fn between(from: i64, to: i64) -> Value {
    json!({"from": first(from), "to": first(to)})
}

fn billed(from: i64, to: i64, total: i64) -> Value {
    json!({"statements": [merged(between(from, to), json!({"total": total}))]})
}

fn a_close_with_no_from_follows_the_last(me: &User) {
    spend(me, &me.metric(json!({"price": {"per_unit": 1}})));
    let until = |to: &str| me.by_admin("close", "", json!({"to": to}));
    until(&first(2)).fails(400, "invalid_value", "from");
    me.by_admin("close", "", between(1, 2)).data();
    let second = until(&first(4)).has(billed(2, 4, 5));
    until(&first(5)).has(billed(4, 5, 4));
    assert_eq!(until(&first(4)).data(), second);
    until(&first(3)).fails(409, "period_closed", "2025-04-01");
}

fn a_gap_is_refused_unless_allowed_and_then_stays_open(me: &User) {
    spend(me, &me.metric(json!({"price": {"per_unit": 1}})));
    let close = |from, to, fields| me.by_admin("close", "", merged(between(from, to), fields));
    close(1, 2, json!({})).data();
    close(3, 4, json!({})).fails(409, "period_gap", &first(2));
    close(3, 4, json!({"dry_run": true})).has(billed(3, 4, 3));
    close(3, 4, json!({"allow_gap": true})).has(billed(3, 4, 3));
    close(2, 3, json!({})).has(billed(2, 3, 2));
    // The last period is the one that ends latest, and not the one that was closed last.
    me.by_admin("close", "", json!({"to": first(5)})).has(billed(4, 5, 4));
}

#[test]
fn a_close_for_all_takes_each_user_up_where_its_own_period_ended() {
    for shared in [embedded(), with_redis(RedisServers::single())].map(Shared::start) {
        let admin = shared.user().with_scope("admin");
        let metric = admin.metric(json!({"price": {"per_unit": 1}}));
        let [behind, ahead, usual] = [(); 3].map(|()| shared.user());
        [&behind, &ahead, &usual].iter().for_each(|user| spend(user, &metric));
        let for_all = |fields| admin.meter("close", "", merged(fields, json!({"all_users": true})));
        let last = |user: &User, wanted| _ = user.meter("statements", "", json!({"page_size": 1})).has(wanted);

        behind.by_admin("close", "", json!({"from": "2024-12-01", "to": first(1)})).data();
        for_all(json!({"to": first(3)})).fails(400, "invalid_value", "from");
        for_all(between(2, 3)).has(json!({"skipped": []}));
        last(&behind, billed(1, 3, 3));
        last(&usual, billed(2, 3, 2));

        ahead.by_admin("close", "", json!({"to": first(4)})).has(billed(3, 4, 3));
        for_all(between(4, 5)).fails(409, "period_gap", &first(3));
        let closed = for_all(json!({"to": first(5)})).has(json!({"skipped": []}));
        last(&ahead, billed(4, 5, 4));
        last(&usual, billed(3, 5, 7));
        assert_eq!(for_all(json!({"to": first(5)})).data(), closed);

        for_all(merged(between(6, 7), json!({"allow_gap": true}))).has(json!({"total": 0}));
        usual.by_admin("close", "", between(5, 6)).has(billed(5, 6, 5));
    }
}
