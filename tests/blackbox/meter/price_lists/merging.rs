//! An import beside the prices that a metric has, and beside a file that defines the metric.

use super::*;

fn rule(when: Value, per_unit: &str) -> Value {
    json!({"when": when, "per_unit": per_unit})
}

#[test]
fn a_dry_run_shows_the_differences_and_an_import_of_nothing_new_writes_nothing() {
    let tokens = Tokens::new(json!({}));
    let cached = |price| merged(plain("1e-6", "1e-6"), price);
    let first =
        json!({"a": cached(json!({"cache_creation_input_token_cost_above_1hr": 2e-6})), "b": plain("10", "10")});
    tokens.import(&first, "").prints(json!({"added": 3, "written": true}));
    let history = tokens.history();
    for options in ["", "--model a", "--effective-from 2100-01-01"] {
        tokens.import(&first, options).prints(json!({"added": 0, "changed": 0, "removed": 0, "written": false}));
    }

    let second = json!({"a": plain("3e-6", "3e-6"), "c": plain("4e-6", "4e-6")});
    let shown = "\
~ a: 0.000001 -> 0.000003
- a cache_write_1h: 0.000002
+ c: 0.000004

Models: 2 imported, 0 not. Rules: 1 added, 1 changed, 1 removed, 3 in all.
A dry run: nothing was changed.
";
    assert_eq!(tokens.import(&second, "--dry-run -o table").stdout, shown);
    let added = json!({"when": {"model": "c"}, "before": null, "after": "0.000004"});
    tokens.import(&second, "--dry-run --model c").prints(json!({"differences": [added], "written": false}));
    assert_eq!(tokens.history(), history);
}

#[test]
fn other_rules_stay_and_a_general_one_takes_no_event_from_an_imported_model() {
    let rules = [
        rule(json!({"kind": "cache_read", "service": "batch"}), "1e-8"),
        rule(json!({"kind": "input"}), "2e-8"),
        rule(json!({"model": "mine"}), "5e-6"),
        rule(json!({"model": "painter", "kind": "image_output"}), "30e-6"),
        rule(json!({"model": "a", "kind": "search"}), "40e-6"),
    ];
    let tokens = Tokens::new(json!({"price": {"per_unit": "99e-6", "rules": rules}}));
    let painter = merged(plain("1e-6", "2e-6"), json!({"output_cost_per_image": 0.04}));
    let list = json!({"a": plain("1e-6", "2e-6"), "b": plain("3e-6", "4e-6"), "painter": painter});
    let ran = tokens.import(&list, "");
    assert!(ran.stderr.contains("costs the price's per_unit"), "{ran:?}");
    tokens.import(&list, "--model a --markup 100%").prints(json!({"removed": 0}));
    tokens.charges(&[
        ("a input", "2"),
        ("a cache_read batch", "2"),
        ("a search", "40"),
        ("b output", "4"),
        ("mine output", "5"),
        ("mine input", "0.02"),
        ("painter image_output", "30"),
        ("unknown output", "99"),
    ]);
    tokens.import(&list, "--model a --prune").prints(json!({"written": true}));
    tokens.charges(&[("a output", "2"), ("a search", "40"), ("b output", "99")]);
}

#[test]
fn an_import_builds_on_the_price_in_force_at_its_time() {
    let tokens = Tokens::new(json!({}));
    let list = |model: &str, price| json!({model: plain(price, price)});
    tokens.import(&list("a", "1e-6"), "--effective-from 2021-01-01").prints(json!({}));
    tokens.import(&list("b", "2e-6"), "--effective-from 2100-01-01").prints(json!({"rules": 2}));
    tokens.import(&list("c", "3e-6"), "--effective-from 2100-01-01").prints(json!({"rules": 3}));
    tokens.charges(&[("a input", "1"), ("b input", REJECTED)]);

    let correction = tokens.import(&list("a", "5e-6"), "--effective-from 2022-01-01");
    correction.prints(json!({"changed": 1, "rules": 1}));
    assert!(correction.stderr.contains("takes over at 2100-01-01"), "{correction:?}");
    let range = json!({"metric": tokens.metric, "from": "2020-01-01", "to": ago(-60), "all_users": true});
    tokens.me.meter("reports", "", range).has(json!({"rows": [{"amount": 5}]}));

    for options in ["--dry-run", ""] {
        tokens
            .import(&list("b", "1"), &format!("--prune --effective-from 2023-01-01 {options}"))
            .fails(1, "metric_in_use");
    }
    tokens.import(&list("d", "1"), "").prints(json!({"rules": 2}));
}

#[test]
fn a_file_that_is_applied_again_leaves_the_imported_rules() {
    let shared = Shared::start(embedded());
    let tokens = Tokens::on(&shared, json!({}));
    let apply = |price: &str, options: &str| {
        let metric = format!("{{name: {}, dimensions: [model, kind, service, prompt], {price}}}", tokens.metric);
        let wallet = format!("{{name: spend, wallet: true, sources: {{metrics: [{}], measure: cost}}}}", tokens.metric);
        let ran = tokens.with_file(&format!("apply {options} -f"), format!("metrics: [{metric}, {wallet}]"));
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.stdout
    };
    apply("price: {per_unit: 9e-6}", "");
    tokens.import(&(0..20).map(|n| (format!("m{n}"), plain("1e-6", "2e-6"))).collect(), "").prints(json!({}));
    for options in ["", "--prune"] {
        assert_eq!(apply("price: {per_unit: 9e-6}", options), "No changes.\n");
    }
    assert_eq!(tokens.with_file("apply --prune -f", shared.cli(&tokens.me, "export").stdout).stdout, "No changes.\n");

    let with_a_rule = "price: {per_unit: 8e-6, rules: [{when: {model: mine}, per_unit: 5e-6}]}";
    assert_eq!(apply(with_a_rule, "").lines().count(), 4);
    assert_eq!(apply(with_a_rule, ""), "No changes.\n");
    tokens.charges(&[("m1 output", "2"), ("mine output", "5"), ("other output", "8")]);
    apply("", "");
    assert_eq!(apply("", ""), "No changes.\n");
    tokens.charges(&[("m1 output", "2"), ("other output", REJECTED)]);
    apply(with_a_rule, "--prune");
    tokens.charges(&[("m1 output", "8")]);
}

#[test]
fn a_list_that_is_larger_than_any_other_body_fits_and_has_a_short_summary() {
    let shared = Shared::start(embedded());
    let tokens = Tokens::on(&shared, json!({}));
    let name = |n: usize| format!("{}-{n}", "long".repeat(30));
    let entry = |n| merged(plain("1e-6", "2e-6"), json!({format!("cost_per_{}", n % 500): 1}));
    let ran = tokens.import(&(0..5000).map(|n| (name(n), entry(n))).collect(), "-o table");
    assert!(ran.stdout.contains("25000 added") && ran.stdout.lines().count() < 20, "{ran:?}");
    assert!(ran.stdout.contains("and 488 more, which `-o json` lists"), "{ran:?}");
    assert!(tokens.history().to_string().len() > 4 << 20);
    tokens.charges(&[(format!("{} reasoning", name(4999)), "2")]);
}
