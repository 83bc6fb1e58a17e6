//! What only REST has: headers, and the hard 429.

use super::*;

#[test]
fn headers_follow_the_plans_dialect() {
    let me = EMBEDDED.user();
    for (mode, standard, legacy) in [("both", true, true), ("standard", true, false), ("legacy", false, true)] {
        let answer = me.spend(&me.plan(10, 60, json!({"headers_mode": mode})), json!({}));
        let reset_at = answer.data()["reset_at"].to_string();
        let trio =
            |prefix: &str| ["limit", "remaining", "reset"].map(|name| answer.header(&format!("{prefix}-{name}")));
        assert_eq!(trio("ratelimit"), ["10", "9", "6"].map(|value| standard.then_some(value)));
        assert_eq!(trio("x-ratelimit"), ["10", "9", &reset_at].map(|value| legacy.then_some(value)));
    }
}

#[test]
fn a_hard_denial_is_a_bare_429_and_a_replay_follows_its_own_enforcement() {
    let me = EMBEDDED.user();
    let plan = me.plan(1, 3600, json!({"enforcement": "hard"}));
    me.spend(&plan, json!({})).data();
    let denial = me.spend(&plan, json!({"idempotency_key": "k"}));
    assert_holds(&denial.body, &json!({"allowed": false, "remaining": 0, "data": null, "status": null}));
    assert_eq!((denial.status, denial.header("idempotent-replayed")), (429, None));
    assert_eq!(denial.header("retry-after").unwrap(), denial.body["reset_after_seconds"].to_string());

    let request = me.request("POST", &format!("{PLANS}/{plan}/check?enforce=soft")).header("idempotency-key", "k");
    let replay = Answer::from(request.json(&json!({"subject": "user:1"})));
    assert_eq!((replay.data(), replay.header("idempotent-replayed")), (denial.body, Some("true")));
}
