//! Closing periods, and what changes afterwards.

use super::*;

everywhere!(
    and on Citus:
    lines_are_rounded_and_a_period_closes_once,
    what_changes_in_a_closed_period_is_adjusted_once,
    credit_that_paid_in_full_leaves_nothing_to_pay,
    late_credit_is_billed_with_the_usage_that_it_paid_for,
    late_credit_goes_with_the_member_that_it_paid_for,
    a_wallet_goes_on_paying_when_a_source_is_deleted,
    a_first_price_for_seats_leaves_closed_periods_alone,
    erasing_and_deleting_adjust_nothing,
);

/// Of 2025.
fn month(number: i64) -> Value {
    json!({"from": format!("2025-{number:02}-01"), "to": format!("2025-{:02}-01", number + 1)})
}

fn event(month: i64, units: f64, key: &str) -> Value {
    json!({"units": units, "timestamp": format!("2025-{month:02}-15T00:00:00Z"), "idempotency_key": key})
}

fn close(me: &User, number: i64) -> Answer {
    me.by_admin("close", "", month(number))
}

fn lines_are_rounded_and_a_period_closes_once(me: &User) {
    for (per_unit, currency) in [(0.005, "USD"), (0.015, "usd"), (10.5, "JPY")] {
        me.ingest(
            &me.metric(json!({"price": {"per_unit": per_unit, "currency": currency}})),
            json!([event(1, 1.0, "a")]),
        );
    }
    let totals = json!([{"total": 0.03, "id": null}, {"total": 11}]);
    let mut preview = me.by_admin("close", "", merged(month(1), json!({"dry_run": true}))).data()["statements"].take();
    preview.as_array_mut().unwrap().sort_by_key(|statement| statement["currency"] == "JPY");
    assert_holds(&preview, &totals);

    let closes = in_parallel(4, |_| close(me, 1).has(json!({"total": 2})));
    assert!(closes.iter().all(|closed| *closed == closes[0]));
    let first = &closes[0]["statements"][0];
    let get = format!("statement {}", first["id"].as_str().unwrap());
    assert_eq!(me.meter(&get, "", json!({})).data(), *first);
    me.other("").meter(&get, "", json!({})).fails(404, "not_found", "");
    me.by_admin("close", "", json!({"from": "2025-01-31", "to": "2025-03-01"})).fails(
        409,
        "period_closed",
        "2025-01-01",
    );
    me.by_admin("close", "", json!({"from": ago(60), "to": ago(-60)})).fails(400, "invalid_value", "ahead of now");
}

fn what_changes_in_a_closed_period_is_adjusted_once(me: &User) {
    let metric = me.metric(json!({"price": {"per_unit": 1}}));
    me.ingest(&metric, json!([event(1, 10.0, "wrong"), event(1, 5.0, "right")]));
    let january = close(me, 1).data()["statements"][0]["id"].take();
    close(me, 2).has(json!({"total": 0}));
    me.by_admin("void", &metric, json!({"idempotency_key": "wrong"})).data();
    me.ingest(&metric, json!([event(2, 3.0, "late")]));
    me.by_admin("price", &metric, json!({"per_unit": 2, "effective_from": "2025-02-01T00:00:00Z"})).data();
    let refund = json!({"amount": -0.5, "description": "Outage", "idempotency_key": "ticket"});
    me.by_admin("charge", "", refund.clone()).has(json!({"duplicate": false}));
    me.meter("charges", "", json!({})).has(json!({"charges": [{"amount": -0.5, "statement_id": null}], "total": 1}));
    me.other("").meter("charges", "", json!({"user_id": me.sub})).fails(403, "forbidden", "");

    let lines = json!([
        {"kind": "adjustment", "statement_id": january, "units": -10, "amount": -10},
        {"kind": "adjustment", "statement_id": null, "units": 3, "amount": 6},
        {"kind": "charge", "description": "Outage", "amount": -0.5},
    ]);
    close(me, 3).has(json!({"statements": [{"total": -4.5, "lines": lines}]}));
    me.by_admin("charge", "", refund).has(json!({"duplicate": true}));
    close(me, 4).has(json!({"total": 0}));
    let newest = me.meter("statements", "", json!({"page_size": 1})).has(json!({"statements": [{"total": -4.5}]}));
    me.meter("statements", "", json!({"cursor": newest["next_cursor"]}))
        .has(json!({"statements": [{"total": 15}], "next_cursor": null}));
}

fn credit_that_paid_in_full_leaves_nothing_to_pay(me: &User) {
    let sources = [(); 2].map(|()| me.metric(json!({"price": {"per_unit": 0.005}})));
    let wallet = me.cost_budget(&[&sources[0], &sources[1]], json!({"wallet": true}));
    give_from_2025(me, &wallet, 1);
    sources.iter().for_each(|source| _ = me.ingest(source, json!([event(1, 1.0, "a")])));
    let lines = json!([{"amount": 0.01}, {"amount": 0.01}, {"kind": "credit", "metric": wallet, "amount": -0.02}]);
    close(me, 1).has(json!({"statements": [{"total": 0, "lines": lines}]}));
}

#[track_caller]
fn totals(me: &User, month: i64, total: f64) {
    close(me, month).has(json!({"statements": [{"total": total}]}));
}

fn give(me: &User, wallet: &str, units: i64) {
    me.by_admin("grants", wallet, json!({"units": units, "idempotency_key": "credit"})).data();
}

fn give_from_2025(me: &User, wallet: &str, units: i64) {
    let grant = json!({"units": units, "idempotency_key": "credit", "effective_at": "2025-01-01T00:00:00Z"});
    me.by_admin("grants", wallet, grant).data();
}

fn overage(month: i64, units: f64, key: &str) -> Value {
    merged(event(month, units, key), json!({"allow_overage": true}))
}

fn late_credit_is_billed_with_the_usage_that_it_paid_for(me: &User) {
    for by_void in [false, true] {
        let me = &me.other("");
        let source = me.metric(json!({"price": {"per_unit": 1}}));
        let wallet =
            me.cost_budget(&[&source], json!({"wallet": true, "quota": {"window": "prepaid", "hard_limit": 0}}));
        if by_void {
            give(me, &wallet, 200);
            me.ingest(&source, json!([event(3, 200.0, "mistake")]));
        }
        me.ingest(&source, json!([overage(1, 100.0, "a"), overage(2, 0.005, "b")]));
        if by_void {
            me.by_admin("void", &source, json!({"idempotency_key": "mistake"})).data();
        } else {
            give(me, &wallet, 200);
        }
        totals(me, 1, 0.0);
        totals(me, 2, 0.0);
        me.meter("granted", &wallet, json!({})).has(json!({"grants": [{"remaining": 99.995}]}));
    }
}

fn late_credit_goes_with_the_member_that_it_paid_for(me: &User) {
    let source = me.metric(json!({"nested": true, "price": {"per_unit": 1}}));
    let wallet = me.cost_budget(
        &[&source],
        json!({"nested": true, "wallet": true, "quota": {"hard_limit": 0, "window": "prepaid"}}),
    );
    let [ada, bob] = ["ada", "bob"].map(|name| User { sub: format!("{}/{name}", me.sub), ..me.clone() }.with_scope(""));
    ada.ingest(&source, json!([overage(1, 10.0, "a")]));
    bob.ingest(&source, json!([overage(1, 30.0, "b")]));
    give(me, &wallet, 30);
    bob.by_admin("erase", "", json!({})).data();
    totals(me, 1, 10.0);
}

fn a_wallet_goes_on_paying_when_a_source_is_deleted(me: &User) {
    let [kept, deleted] = [(); 2].map(|()| me.metric(json!({"price": {"per_unit": 1}})));
    let wallet = me.cost_budget(&[&kept, &deleted], json!({"wallet": true}));
    give_from_2025(me, &wallet, 100);
    for source in [&kept, &deleted] {
        me.ingest(source, json!([event(1, 10.0, "a"), event(2, 20.0, "b")]));
    }
    totals(me, 1, 0.0);
    me.change(&wallet, json!({"sources": {"metrics": [kept], "measure": "cost", "currency": "USD"}}));
    me.other("admin").meter("delete", &deleted, json!({"force": true})).data();
    me.ingest(&kept, json!([event(1, 7.0, "late")]));
    let lines = json!([{"amount": 20}, {"kind": "credit", "amount": -20}, {"amount": 7}, {"amount": -7}]);
    close(me, 2).has(json!({"statements": [{"total": 0, "lines": lines}]}));
    close(me, 3).has(json!({"total": 0}));
}

fn a_first_price_for_seats_leaves_closed_periods_alone(me: &User) {
    let seats = me.metric(json!({"aggregation": "max"}));
    me.ingest(&seats, json!([event(1, 5.0, "free")]));
    close(me, 1).has(json!({"total": 0}));
    me.change(&seats, json!({"price": {"per_unit": 10}}));
    me.ingest(&seats, json!([event(2, 3.0, "billed")]));
    totals(me, 2, 30.0);
}

fn erasing_and_deleting_adjust_nothing(me: &User) {
    let [kept, deleted] = [(); 2].map(|()| me.metric(json!({"nested": true, "price": {"per_unit": 1}})));
    let ada = User { sub: format!("{}/ada", me.sub), ..me.clone() }.with_scope("");
    ada.ingest(&kept, json!([event(1, 10.0, "billed")]));
    me.ingest(&deleted, json!([event(1, 20.0, "billed")]));
    close(me, 1).has(json!({"statements": [{"total": 30}]}));
    me.ingest(&kept, json!([event(1, 1.0, "late")]));
    ada.by_admin("erase", "", json!({})).data();
    me.other("admin").meter("delete", &deleted, json!({"force": true})).data();
    close(me, 2).has(json!({"statements": [{"total": 1}]}));
    // With usage she is a member again, so her charge is the team's, and goes with it.
    ada.ingest(&kept, json!([event(3, 1.0, "back")]));
    ada.by_admin("charge", "", json!({"amount": 1, "description": "Seat", "idempotency_key": "seat"})).data();
    me.by_admin("erase", "", json!({})).data();
    for user in [me, &ada] {
        close(user, 3).has(json!({"total": 0}));
    }
    me.meter("statements", "", json!({})).has(json!({"total": 2}));
}

#[test]
fn a_close_for_all_takes_many_pages_and_skips_those_in_its_way() {
    for shared in [embedded(), with_redis(RedisServers::single())].map(Shared::start) {
        let admin = shared.user().with_scope("admin");
        // With this many metrics in use, a page has 100 users. These are not nested, so a slash makes no team.
        let metrics = in_parallel(100, |_| admin.metric(json!({"price": {"per_unit": 1}})));
        let of_user = |n: usize| {
            merged(event(1, 1.0, "a"), json!({"user_id": format!("u/{n:03}"), "metric": metrics[n.min(99)]}))
        };
        admin.ingest("", (0..250).map(of_user).collect());
        admin.meter("close", "", json!({"user_id": "u/007", "from": "2025-01-20", "to": "2025-02-20"})).data();
        let for_all = |number| admin.meter("close", "", merged(month(number), json!({"all_users": true})));
        in_parallel(2, |_| for_all(1).has(json!({"total": 249, "skipped": ["u/007"]})));
        admin.ingest(&metrics[0], json!([merged(event(1, 4.0, "a"), json!({"user_id": "=newcomer"}))]));
        for_all(2).has(json!({"statements": [{"lines": [{"kind": "adjustment", "amount": 4}]}]}));

        let csv = shared.cli(&admin, "meter list-statements --all-users --format csv").stdout;
        assert_eq!(csv.lines().count(), 1 + 250);
        assert!(csv.contains(",'=newcomer,"));
    }
}
