//! The kinds of limit from the command line, and from a file.

use super::*;

#[test]
fn options_make_every_kind_and_an_update_keeps_what_it_does_not_name() {
    let me = EMBEDDED.user();
    let run = |line: &str| EMBEDDED.cli(&me, &format!("throttle {line}"));
    let slots = json!({"name": "slots", "algorithm": "concurrency", "max_requests": 1});
    run("create-plan --id p --max 3 --window 86400 --algorithm fixed_window --timezone Asia/Tokyo --limit-name daily \
         --extra-limit 'name=slots algorithm=concurrency max=1 window=600' --tier 'old max=1 window=1' \
         --tier 'pro max=9 window=9 burst=2' --tier 'pro name=slots algorithm=concurrency max=1 window=9'")
    .prints(json!({"extra_limits": [slots], "tiers": {"pro": {"limits": {"burst": 2}, "extra_limits": [slots]}}}));
    let daily = json!({"name": "daily", "algorithm": "fixed_window", "timezone": "Asia/Tokyo", "max_requests": 30});
    run("update-plan --id p --max 30 --window 86400 --remove-tier old --tier 'new max=2 window=2'")
        .prints(json!({"limits": daily, "extra_limits": [slots], "tiers": {"old": null, "new": {}, "pro": {}}}));
    run("update-plan --id p --algorithm sliding_window")
        .prints(json!({"limits": {"name": "daily", "max_requests": 30, "timezone": null}}));
    run("update-plan --id p --extra-limit 'max=x'").fails(2, "whole number");
    run("update-plan --id p --remove-tier absent").fails(1, "absent");
    run("set-override --plan p --subject vip --tier pro").prints(json!({"tier": "pro", "limits": null}));
    run("set-override --plan p --subject vip --tier pro --burst 1").fails(2, "cannot be used with");

    let token = run("check --plan p --subject a --cost 5").prints(json!({"allowed": true}))["consume_token"].take();
    let charge = format!("--plan p --subject a --consume-token {token}");
    assert!(run(&format!("renew {charge}")).prints(json!({}))["expires_at"].is_string());
    run(&format!("release {charge} --cost 2")).prints(json!({"released": true, "cost_refunded": 2}));
    run("check --plan p --subject a --cost 20000 --force").prints(json!({"allowed": true, "remaining": 0}));
    run("check --plan p --subject a").prints(json!({"allowed": false}));
    until(10, "the denial shows", || run("activity --plan p -o table").stdout.contains("Most denied"));
    run("activity --plan p --subject a --minutes 5").prints(json!({"denials": [{"limit": "daily", "count": 1}]}));
    run("update-plan --id p --clear extra_limits").prints(json!({"extra_limits": null}));
}

#[test]
fn a_file_round_trips_and_can_move_overrides_off_a_tier_that_it_removes() {
    let me = EMBEDDED.user();
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("snug.yaml");
    let apply = |text: &str| {
        std::fs::write(&file, text).unwrap();
        let ran = EMBEDDED.cli(&me, &format!("apply --prune -f {}", file.display()));
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.stdout
    };
    let with_tier = |tier: &str, more_overrides: &str| {
        format!(
            "plans:
  - id: p
    limits: {{algorithm: fixed_window, max_requests: 3, window_seconds: 86400, timezone: europe/paris}}
    extra_limits: [{{name: n, counts: calls, burst: 2, max_requests: 1, window_seconds: 1}}]
    tiers: {{{tier}: {{limits: {{max_requests: 9, window_seconds: 9}}}}}}
overrides:
  - {{plan: p, subject: a, tier: {tier}}}
{more_overrides}"
        )
    };
    apply(&with_tier("old", "  - {plan: p, subject: b, tier: old}"));
    assert_eq!(apply(&EMBEDDED.cli(&me, "export").stdout), "No changes.\n");
    apply(&with_tier("new", ""));
    assert_eq!(apply(&with_tier("new", "")), "No changes.\n");
    me.throttle("get", "p", json!({})).has(json!({"tiers": {"old": null, "new": {}}}));
    apply("plans: [{id: p, limits: {max_requests: 1, window_seconds: 1}}]\noverrides: []");
    me.throttle("get", "p", json!({})).has(json!({"tiers": null, "extra_limits": null}));
}

#[test]
fn a_plan_follows_subscriptions_by_a_prefix_that_may_be_empty() {
    let me = EMBEDDED.user().with_scope("meter:delegate");
    let run = |line: &str| EMBEDDED.cli(&me, &format!("throttle {line}"));
    run("create-plan --id p --max 1 --window 1 --customer-prefix org:").prints(json!({"customer_prefix": "org:"}));
    run("update-plan --id p --customer-prefix ''").prints(json!({"customer_prefix": ""}));
    run("update-plan --id p --description kept").prints(json!({"customer_prefix": ""}));
    run("update-plan --id p --clear customer_prefix").prints(json!({"customer_prefix": null}));
}
