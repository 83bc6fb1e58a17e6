//! Users who share a limit.

use super::*;

everywhere!(
    and on Citus:
    every_level_must_fit,
    a_team_is_read_and_billed_as_its_root,
    a_token_reads_below_itself_and_no_more,
    erasing_a_member_takes_those_below_it,
    an_erased_member_stays_in_the_teams_figures_and_is_listed_nowhere,
    a_members_charge_goes_on_its_roots_statement,
    a_teams_max_or_latest_is_the_sum_of_its_members,
);

/// A root with 10, whose members have 6 each.
fn team(me: &User) -> (String, impl Fn(&str) -> User) {
    let quota = json!({"hard_limit": 10, "member": {"hard_limit": 6}});
    let metric = me.metric(json!({"nested": true, "quota": quota, "price": {"per_unit": 2}}));
    (metric, |path: &str| User { sub: format!("{}/{path}", me.sub), ..me.clone() }.with_scope(""))
}

fn every_level_must_fit(me: &User) {
    let (metric, member) = team(me);
    assert_eq!(member("lab/ada").ingest(&metric, json!([7, 5])), "rejected_quota accepted");
    let blocks = |units: i64, user: &User| {
        let check = member("lab/bo").meter("check", &metric, json!({"planned_units": units}));
        check.has(json!({"current_usage": 0, "blocked_by": {"user_id": user.sub}}));
    };
    blocks(2, &member("lab"));
    member("cy").meter("reserve", &metric, json!({"units": 5})).data();
    blocks(1, me);
    assert_eq!(member("a/b/c/d").ingest(&metric, json!([0])), "rejected_invalid");
    me.other("admin").meter("update", &metric, json!({"nested": false, "quota": null})).fails(
        400,
        "invalid_value",
        "usage",
    );
}

fn a_team_is_read_and_billed_as_its_root(me: &User) {
    let (metric, member) = team(me);
    me.by_admin("price", &metric, json!({"per_unit": 1})).data();
    for (user, units) in [(member("lab/ada"), 3), (member("lab"), 1), (member("bo"), 2)] {
        user.ingest(&metric, json!([units]));
    }
    me.meter("usage", &metric, json!({})).has(json!({"total": 6}));
    me.other("admin").meter("usage", &metric, json!({"all_users": true})).has(json!({"total": 6}));
    let ranked = json!([{"key": member("lab").sub, "value": 4}, {"key": member("bo").sub, "value": 2}]);
    me.by_admin("top", &metric, json!({})).has(json!({"entries": ranked}));
    me.has_rows(&metric, json!([{"user_id": me.sub, "amount": 6}]));
    member("lab").has_rows(&metric, json!([]));
}

fn a_token_reads_below_itself_and_no_more(me: &User) {
    let (metric, member) = team(me);
    let ada = member("ada");
    me.meter("usage", &metric, json!({"user_id": ada.sub})).data();
    me.meter("reserve", &metric, json!({"user_id": ada.sub, "units": 1})).fails(403, "forbidden", "");
    ada.meter("usage", &metric, json!({"user_id": me.sub})).fails(403, "forbidden", "");
    me.meter("usage", &me.metric(json!({})), json!({"user_id": ada.sub})).fails(403, "forbidden", "");
}

fn erasing_a_member_takes_those_below_it(me: &User) {
    let (metric, member) = team(me);
    member("lab/ada").ingest(&metric, json!([3]));
    member("lab").meter("reserve", &metric, json!({"units": 2})).data();
    member("labs").ingest(&metric, json!([1]));
    member("lab").by_admin("erase", "", json!({})).data();
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 4, "reserved_units": 0}));
    for (path, used) in [("lab", 0), ("lab/ada", 0), ("labs", 1)] {
        member(path).meter("check", &metric, json!({})).has(json!({"current_usage": used}));
    }
}

fn an_erased_member_stays_in_the_teams_figures_and_is_listed_nowhere(me: &User) {
    let (metric, member) = team(me);
    let [ada, bo] = ["ada", "bo"].map(member);
    let event = json!([{"units": 5, "idempotency_key": "hers"}]);
    ada.ingest(&metric, event.clone());
    bo.ingest(&metric, json!([2]));
    ada.by_admin("erase", "", json!({})).data();

    me.meter("check", &metric, json!({})).has(json!({"current_usage": 7}));
    me.meter("usage", &metric, json!({})).has(json!({"total": 7}));
    me.has_rows(&metric, json!([{"user_id": me.sub, "amount": 14}]));
    me.by_admin("top", &metric, json!({})).has(json!({"entries": [{"key": bo.sub}]}));
    me.other("admin")
        .meter("events", &metric, json!({"all_users": true}))
        .has(json!({"events": [{"user_id": bo.sub}]}));
    ada.meter("usage", &metric, json!({})).has(json!({"total": 0}));
    // Her key is free again, and the team's room is not.
    assert_eq!(ada.ingest(&metric, event), "rejected_quota");
}

fn a_members_charge_goes_on_its_roots_statement(me: &User) {
    let (metric, member) = team(me);
    let [using, with_terms, stranger] = ["ada", "bo", "cy"].map(member);
    using.ingest(&metric, json!([1]));
    let path = format!("/api/v1/meter/metrics/{metric}/users/{}", with_terms.sub.replace('/', "%2F"));
    me.other("admin").rest("PUT", &path, json!({"hard_limit": 1})).data();
    for (user, amount) in [(&using, 1), (&with_terms, 20), (&stranger, 300)] {
        user.by_admin("charge", "", json!({"amount": amount, "description": "Seat", "idempotency_key": "k"})).data();
    }
    let close = |user: &User| user.by_admin("close", "", json!({"from": "2025-01-01", "to": "2025-02-01"}));
    close(&using).has(json!({"total": 0}));
    close(me).has(json!({"statements": [{"total": 21}]}));
    close(&stranger).has(json!({"statements": [{"total": 300}]}));
}

fn a_teams_max_or_latest_is_the_sum_of_its_members(me: &User) {
    for (aggregation, total) in [("max", 5 + 4), ("latest", 2 + 4)] {
        let metric = me.metric(json!({"nested": true, "aggregation": aggregation, "price": {"per_unit": 10}}));
        let event = |(name, units, age): (&str, i64, i64)| json!({"user_id": format!("{}/{name}", me.sub), "units": units, "timestamp": ago(age)});
        let events = [("ada", 5, 90), ("ada", 2, 30), ("bo", 1, 80), ("bo", 4, 60)].map(event);
        me.other("meter:delegate").ingest(&metric, json!(events));
        me.meter("usage", &metric, json!({})).has(json!({"total": total}));
        me.has_rows(&metric, json!([{"units": total, "amount": 10 * total}]));
    }
}
