//! Users who share a limit.

use super::*;

everywhere!(
    every_level_must_fit,
    a_team_is_read_and_billed_as_its_root,
    a_token_reads_below_itself_and_no_more,
    erasing_a_member_takes_those_below_it,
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
    me.meter("check", &metric, json!({})).has(json!({"current_usage": 1, "reserved_units": 0}));
}
