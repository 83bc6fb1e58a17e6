//! `snug export` and `snug apply`.

mod packages;

use crate::edits::staff;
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

fn apply(shared: &Shared, me: &User, text: &(impl AsRef<[u8]> + ?Sized), options: &str) -> Ran {
    std::fs::write(shared.deployment.dir.path().join("snug.yaml"), text).unwrap();
    shared.cli(me, &format!("apply -f snug.yaml {options}"))
}

#[test]
fn a_price_that_names_no_currency_keeps_its_metrics() {
    let shared = Shared::start(embedded());
    let me = staff(&shared.user());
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
        assert!(apply(&empty, "--prune --dry-run").stdout.contains("Would keep the metric tokens, which has usage."));
        assert!(apply(&empty, "--prune").stdout.contains("Kept the metric tokens"));
        me.meter("delete", "tokens", json!({"force": true})).data();
        assert_eq!(export(), empty);
    }
}

#[test]
fn a_wrong_file_changes_nothing_and_names_its_line() {
    let shared = Shared::start(embedded());
    let me = staff(&shared.user());
    let before = shared.cli(&me, "export").stdout;
    for (right, wrong, line, naming) in [
        ("  - name: unused", "  - name: Bad", 17, "a-z"),
        ("  - name: unused", "  - name: tokens", 17, "twice"),
        ("    price:", "    prize:", 16, "prize"),
        ("tier: gold", "tier: silver", 12, "silver"),
        ("users:", "user:", 12, "section"),
        ("100000000000000.000000001", ".inf", 15, "hard_limit"),
        ("  - name: unused", "\t- name: unused", 17, ""),
        // Only the server knows its ceiling on costs.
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
    let me = staff(&shared.user());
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

#[test]
fn a_dry_run_finds_whatever_would_be_refused() {
    const STORED: &str = "
plans: [{id: a, limits: &one {max_requests: 1, window_seconds: 1}, tiers: {pro: {limits: *one}}}]
overrides: [{plan: a, subject: s, tier: pro}]
endpoints: [{<<: *one, endpoint: /a/*}]
users: [{principal_id: ada, tier: basic}]
metrics:
  - {name: used, dimensions: [model], price: {per_unit: 1}}
  - {name: spend, sources: {metrics: [used], measure: cost}}
prices: [{metric: used, effective_from: 2140-01-01T00:00:00Z, rules: [{when: {model: x}, per_unit: 2}]}]
";
    for deployment in [embedded(), with_redis(RedisServers::single())] {
        let server = deployment.serve(&[], &[("THROTTLE_MAX_PLANS_PER_OWNER", "2")]);
        let shared = Shared { deployment, server };
        let me = staff(&shared.user());
        let apply = |text: &str, options: &str| {
            apply(&shared, &me, &text.replace("ONE", "max_requests: 1, window_seconds: 1"), options)
        };
        assert_eq!(apply(STORED, "").code, 0);
        me.ingest("used", json!([1]));
        let before = shared.cli(&me, "export").stdout;
        for (text, options, naming) in [
            ("plans: [{id: b, limits: {ONE}}, {id: c, limits: {ONE}}]", "", "plans c: plan_limit_exceeded"),
            ("plans: [{id: a, limits: {ONE}}]", "", "plans a: tier_in_use"),
            ("plans: [{id: b, limits: {ONE}}]\noverrides: [{plan: b, subject: s, tier: pro}]", "", "no tier \"pro\""),
            ("endpoints: [{ONE, endpoint: '/a/{id}'}]", "", "already_exists"),
            ("endpoints: [{ONE, endpoint: /b/*}, {ONE, endpoint: '/b/{id}'}]", "", "already_exists"),
            ("tiers: []", "--prune", "pruning tiers basic: tier_in_use"),
            ("metrics: [{name: used, aggregation: max}]", "", "aggregation cannot be changed"),
            ("metrics: [{name: used, dimensions: [model]}]", "", "metric_in_use"),
            ("metrics: [{name: used, price: {per_unit: 1}}]", "", "not one of the dimensions"),
            ("metrics: [{name: spend, sources: {metrics: [used], measure: units}}]", "", "once the metric has usage"),
            ("metrics: [{name: new}, {name: b, sources: {metrics: [new], measure: cost}}]", "", "this budget needs"),
            ("prices: [{metric: used, effective_from: 2141-01-01T00:00:00Z, per_unit: 1, currency: EUR}]", "", "USD"),
        ] {
            let [dry, real] = ["--dry-run", ""].map(|dry| apply(text, &format!("{options} {dry}")));
            dry.fails(1, naming);
            assert_eq!(real.stderr, dry.stderr);
        }
        assert_eq!(shared.cli(&me, "export").stdout, before);

        // Each is refused alone, and passes after the changes that come before it.
        let moved = STORED.replace("pro", "max").replace("dimensions: [model], ", "");
        let moved = format!("{}prices: []", moved.split("prices:").next().unwrap());
        for options in ["--prune --dry-run", "--prune"] {
            let ran = apply(&moved, options);
            assert_eq!(ran.code, 0, "{ran:?}");
        }
    }
}

#[test]
fn what_a_file_leaves_out_of_a_quota_is_removed() {
    let shared = Shared::start(embedded());
    let me = staff(&shared.user());
    let apply = |quota: &str| apply(&shared, &me, &format!("metrics: [{{name: a, nested: true, quota: {quota}}}]"), "");
    apply("{hard_limit: 9, tiers: {pro: {}}, alert_percents: [50], member: {soft_limit: 1, hard_limit: 2}}");
    for quota in ["{member: {hard_limit: 2}}", "{}", "{member: {}}"] {
        assert!(apply(quota).stdout.ends_with("Made 1 change(s).\n"));
        assert_eq!(apply(quota).stdout, "No changes.\n");
    }
}

#[test]
fn prices_that_are_set_ahead_are_exported_and_stay_once_they_have_begun() {
    const AHEAD: &str = "2140-01-01T00:00:00Z";
    let [(shared, me), (copy, other)] = [(); 2].map(|()| Shared::start(embedded())).map(|shared| {
        let me = staff(&shared.user());
        (shared, me)
    });
    me.metric(json!({"name": "calls", "price": {"per_unit": 1, "currency": "EUR"}}));
    let set = |from: &str| me.meter("price", "calls", json!({"per_unit": 2, "effective_from": from})).data();
    let ahead = set(AHEAD);
    let file = shared.cli(&me, "export").stdout;
    assert!(file.contains("prices:\n- metric: calls\n") && file.contains(AHEAD) && !file.contains("etag"), "{file}");
    assert_eq!(apply(&shared, &me, &file, "--prune").stdout, "No changes.\n");
    assert!(apply(&copy, &other, &file, "").stdout.contains("+ create metric calls\n+ create price calls 2140"));
    let price_list = |who: &User| who.meter("prices", "calls", json!({})).data()["prices"].clone();
    assert_eq!(price_list(&other), price_list(&me));

    // The same file and history, as they are once that time has come.
    let begun = ago(60);
    me.meter(&format!("unprice {}", ahead["id"].as_str().unwrap()), "calls", json!({})).data();
    set(&begun);
    let file = file.replace(AHEAD, &begun);
    assert_eq!(apply(&shared, &me, &file, "--prune").stdout, "No changes.\n");
    apply(&shared, &me, &file.replace("per_unit: '1'", "per_unit: 3"), "").fails(1, "has begun and replaces it");
    me.meter("get", "calls", json!({})).has(json!({"price": {"per_unit": 2, "currency": "EUR"}}));

    // A server that never had it gets it from now, so no past bill changes.
    let dated = format!("prices: [{{metric: calls, effective_from: {begun}, per_unit: 2}}]");
    apply(&copy, &other, &dated, "").fails(1, "effective_from has passed");
    assert!(apply(&copy, &other, &file, "--prune").stdout.starts_with("- delete price calls 2140"));
    assert_holds(&price_list(&other), &json!([{"per_unit": 1}, {"per_unit": 2}]));
    assert_ne!(price_list(&other)[1]["effective_from"], begun);
}

#[test]
fn text_that_yaml_could_take_for_something_else_is_exported_as_text() {
    let shared = Shared::start(embedded());
    let me = staff(&shared.user());
    for text in ["no", "null", "010", "1_000", "1e999", ".inf", "<<", "a: b", "it's #1", "two\nlines\n", " padded "] {
        me.plan(1, 1, json!({"description": text}));
    }
    assert_eq!(apply(&shared, &me, &shared.cli(&me, "export").stdout, "").stdout, "No changes.\n");
}

const PLAN: &str = "\
plans:
  - id: api
    description: Café 😀
    limits:
      max_requests: 1000
      window_seconds: 60
";
const PLAN_JSON: &str = r#"{
  "plans": [
    {"id": "api", "description": "Café 😀", "limits": {"max_requests": 1000, "window_seconds": 60}}
  ]
}"#;

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_ones_result() {
    let shared = Shared::start(embedded());
    let me = staff(&shared.user());
    assert!(apply(&shared, &me, PLAN, "").stdout.ends_with("Made 1 change(s).\n"));
    let texts = [
        PLAN.replace('\n', "\r"),
        PLAN.replace("1000", "'1000'"),
        format!("\u{feff}overrides: []\n\u{feff}{PLAN}"),
        PLAN_JSON.replace("  ", "\t"),
        PLAN_JSON.replace("é 😀", r"\u00e9 \ud83d\ude00"),
        PLAN_JSON.replace("1000", "1e3").replace("60", "60.0"),
    ];
    let wide = [PLAN, PLAN_JSON].map(|text| utf_16(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
    for bytes in texts.map(String::into_bytes).into_iter().chain(wide) {
        let ran = apply(&shared, &me, &bytes, "");
        assert_eq!(ran.stdout, "No changes.\n", "{ran:?}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_refused_for_its_true_cause() {
    let shared = Shared::start(embedded());
    let me = staff(&shared.user());
    let texts = [
        (format!("```yaml\n{PLAN}```"), "line 1: this is a Markdown code fence"),
        (PLAN.replace("description: ", "description:\u{a0}"), "line 3: there is a no-break space"),
        (PLAN.replace("    description", "\tdescription"), "line 3: the line is indented with a tab"),
        (PLAN.replace("Café 😀", "“Note: new”"), "line 3: the quotes are curly"),
        (PLAN.replace("    limits", "=======\n    limits"), "line 4: this marks a merge conflict"),
        (PLAN.replace("Café 😀", "'it’s // so'").replace("60", "[60"), "expected ',' or ']'"),
        (PLAN.replace("Café", "\u{1b}[1mCafé"), "line 3: there is a control character"),
        (format!("{PLAN}    id: other"), "line 7: duplicate"),
        (PLAN.replace("Café", "!new Café"), "line 3: unsupported tag"),
        (PLAN.replace("1000", "10.5"), "line 5: max_requests must be a whole number, not 10.5"),
        (PLAN_JSON.replace("1000", "NaN"), "line 3: max_requests must be a whole number, not NaN"),
        (format!("// Ours\n{PLAN_JSON}"), "line 1: neither YAML nor JSON has comments"),
        ("# Nothing\n".into(), "the file is empty"),
    ];
    let encoded =
        [(b"plans:\n- description: Caf\xe9".to_vec(), "line 2: this is not UTF-8"), (utf_16("plans: []"), "UTF-16")];
    for (bytes, naming) in texts.map(|(text, naming)| (text.into_bytes(), naming)).into_iter().chain(encoded) {
        apply(&shared, &me, &bytes, "").fails(1, naming);
    }
}
