//! `snug export` and `snug apply`.

use crate::support::*;

const FILE: &str = "\
plans:
  - id: api
    limits: {max_requests: 10, window_seconds: 60}
overrides:
  - {plan: api, subject: 'org:*', limits: {max_requests: 50, window_seconds: 60}}
default_tier: {max_requests: 9000, window_seconds: 1}
tiers:
  - {name: gold, max_requests: 5, window_seconds: 1}
endpoints:
  - {endpoint: /a/*, max_requests: 5, window_seconds: 1}
users:
  - {principal_id: alice, tier: gold}
metrics:
  - name: tokens
    quota: {hard_limit: 100000000000000.000000001}
    price: {per_unit: 0.000002}
  - name: unused
";

fn apply(shared: &Shared, me: &User, text: &str, options: &str) -> Ran {
    std::fs::write(shared.deployment.dir.path().join("snug.yaml"), text).unwrap();
    shared.cli(me, &format!("apply -f snug.yaml {options}"))
}

#[test]
fn a_price_that_names_no_currency_keeps_its_metrics() {
    let shared = Shared::start(embedded());
    let me = shared.user().with_scope("admin");
    me.metric(json!({"name": "calls", "price": {"per_unit": 1, "currency": "EUR"}}));
    let priced = |price: &str| apply(&shared, &me, &format!("metrics: [{{name: calls, price: {price}}}]"), "").stdout;
    assert_eq!(priced("{per_unit: 1}"), "No changes.\n");
    for (price, currency) in [("{per_unit: 2}", "EUR"), ("{per_unit: 2, currency: USD}", "USD")] {
        priced(price);
        me.meter("get", "calls", json!({})).has(json!({"price": {"per_unit": 2, "currency": currency}}));
    }
}

#[test]
fn a_file_is_planned_applied_once_exported_and_pruned() {
    for shared in [embedded(), with_redis(RedisServers::single())].map(Shared::start) {
        let me = shared.user().with_scope("admin");
        let apply = |text: &str, options| apply(&shared, &me, text, options);
        let export = || shared.cli(&me, "export").stdout;
        let empty = export();
        assert!(
            apply(FILE, "--dry-run")
                .stdout
                .starts_with("+ create plan api\n+ create override api org:*\n~ update default_tier")
        );
        assert_eq!(export(), empty);
        assert!(apply(FILE, "").stdout.ends_with("Made 8 change(s).\n"));
        assert!(export().contains("100000000000000.000000001"));
        for same in [FILE, &format!("\u{feff}{}", FILE.replace('\n', "\r\n")), &export()] {
            assert_eq!(apply(same, "").stdout, "No changes.\n");
        }
        assert!(
            apply(&FILE.replace("max_requests: 5,", "max_requests: 6,"), "")
                .stdout
                .contains("/a/*\n    max_requests: 5 -> 6")
        );
        assert_eq!(shared.cli(&me.other(""), "export").stdout, "plans: []\noverrides: []\n");

        me.ingest("tokens", json!([1]));
        assert!(apply(&empty, "--prune").stdout.contains("Kept the metric tokens"));
        me.meter("delete", "tokens", json!({"force": true})).data();
        assert_eq!(export(), empty);
    }
}

#[test]
fn a_wrong_file_changes_nothing_and_names_its_line() {
    let shared = Shared::start(embedded());
    let me = shared.user().with_scope("admin");
    let before = shared.cli(&me, "export").stdout;
    for (right, wrong, line, naming) in [
        ("  - name: unused", "  - name: Bad", 17, "a-z"),
        ("  - name: unused", "  - name: tokens", 17, "twice"),
        ("    price:", "    prize:", 16, "prize"),
        ("tier: gold", "tier: silver", 12, "silver"),
        ("users:", "user:", 12, "section"),
        ("100000000000000.000000001", ".inf", 15, "hard_limit"),
        ("  - name: unused", "\t- name: unused", 17, ""),
        // Only the server knows its ceiling on costs, so the first plan is made and then undone.
        (
            "overrides:",
            "  - {id: b, limits: {max_requests: 1, window_seconds: 1}, actions: {a: {cost: 10001}}}\noverrides:",
            4,
            "invalid_cost",
        ),
    ] {
        let ran = apply(&shared, &me, &FILE.replace(right, wrong), "");
        ran.fails(1, &format!("line {line}"));
        ran.fails(1, naming);
    }
    apply(&shared, &me.with_scope(""), FILE, "").fails(1, "forbidden");
    assert_eq!(shared.cli(&me, "export").stdout, before);
}

#[test]
fn a_file_that_would_swell_is_refused_at_a_limit() {
    let shared = Shared::start(embedded());
    let me = shared.user();
    let wide = format!("a: &a [{}]\nb: [{}]", "x,".repeat(2000), "*a,".repeat(2000));
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(2000));
    for (text, naming) in [
        (format!("plans: {}", "[".repeat(100_000)), "limit of 64"),
        (format!("plans: {}", "[']', ".repeat(100_000)), "limit of 64"),
        (format!("plans:\n{}", "- ".repeat(100_000)), "limit of 64"),
        (wide, "line 2: aliases repeat more than the limit of 500000 values"),
        (long, "16 MiB"),
        ("plans: [!a,".into(), "line"),
        ("plans: &a [*a]".into(), "*a"),
        ("plans: [&a 1, &a 2, &b 3]".into(), "twice"),
    ] {
        apply(&shared, &me, &text, "").fails(1, naming);
    }
    shared.cli(&me, "apply -f /dev/zero").fails(1, "64 MiB");
    let modest = "plans:\n- &a {id: a, limits: {max_requests: 1, window_seconds: 1}}\n- <<: *a\n  id: b\n  description: |\n    [[";
    assert_eq!(apply(&shared, &me, modest, "").code, 0);
}

const BUDGET: &str = "\
metrics:
  - {name: spend, sources: {metrics: [tokens], measure: cost}, wallet: true, nested: true, quota: {member: {hard_limit: 5}}}
  - {name: tokens, nested: true, dimensions: [model], price: {per_unit: 0.5, rules: [RULES]}}
";

#[test]
fn a_budget_and_its_sources_are_written_in_an_order_that_works() {
    let shared = Shared::start(embedded());
    let me = shared.user().with_scope("admin");
    let apply = |text: &str, options| apply(&shared, &me, text, options);
    let rules: String = (0..50).map(|n| format!("{{when: {{model: m{n}}}, per_unit: 0.{n}1}},")).collect();
    let file = BUDGET.replace("RULES", &rules);
    apply(&file.replace("[tokens]", "[tokns]"), "--dry-run").fails(1, r#"line 2: its sources "tokns""#);
    assert_eq!(apply(&file, "").stdout, "+ create metric tokens\n+ create metric spend\nMade 2 change(s).\n");
    assert_eq!(apply(&shared.cli(&me, "export").stdout, "").stdout, "No changes.\n");
    let changed = apply(&file.replace("0.71}", "0.9}"), "").stdout;
    assert!(
        changed.starts_with("~ update metric tokens\n    price.rules[7]: ") && changed.lines().count() == 3,
        "{changed}"
    );
    assert!(apply("metrics: []", "--prune").stdout.ends_with("Made 2 change(s).\n"));
}
