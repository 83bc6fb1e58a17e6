//! Packages in a configuration file, and the fields that follow them.

use super::*;

const METRICS: &str = "\
metrics:
  - {name: spend, sources: {metrics: [llm.tokens], measure: cost}, wallet: true}
  - {name: llm.tokens, price: {per_unit: 0.01}}
";
const PACKAGES: &str = "\
packages:
  - {id: trial, tier: pro, credits: [{metric: spend, units: 5}], waive_usage: true, trial: {days: 14, then: free}}
  - {id: free, credits: [{metric: spend, units: 1}], waive_usage: true}
  - {id: pro, fee: 20, tier: pro, credits: [{metric: spend, units: 20}], features: {large-model: true, projects: 10}}
  - {id: team, seat_fee: 30, tier: pro, credits: [{metric: spend, units: 20, per_seat: true, rollover_cycles: 1}]}
  - {id: enterprise, tier: pro, minimum: {amount: 1000, wallet: spend}, prices: {llm.tokens: {factor: 0.8}}}
";

struct Site {
    shared: Shared,
    me: User,
}

impl Site {
    fn with(file: &str) -> Self {
        let shared = Shared::start(embedded());
        let site = Self { me: staff(&shared.user()), shared };
        site.applies(file, "");
        site
    }

    fn apply(&self, file: &str, options: &str) -> Ran {
        apply(&self.shared, &self.me, file, options)
    }

    #[track_caller]
    fn applies(&self, file: &str, options: &str) -> String {
        let ran = self.apply(file, options);
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.stdout
    }

    fn export(&self) -> String {
        self.shared.cli(&self.me, "export").stdout
    }

    fn package(&self, id: &str) -> Answer {
        self.me.get(&format!("/api/v1/meter/packages/{id}"))
    }
}

#[test]
fn packages_are_made_after_what_they_name_round_trip_and_are_pruned_before_it() {
    let (site, file) = (Site::with("packages: []"), format!("{PACKAGES}{METRICS}"));
    let empty = site.export();
    assert_eq!(
        site.applies(&file, ""),
        "+ create metric llm.tokens\n+ create metric spend\n+ create package free\n+ create package pro\n\
         + create package team\n+ create package enterprise\n+ create package trial\nMade 7 change(s).\n"
    );
    site.me.rest("PUT", "/api/v1/meter/customers/acme/subscription", json!({"package": "team"})).data();
    let exported = site.export();
    assert!(!exported.contains("acme") && !exported.contains("version"), "{exported}");
    for same in [&file, &exported] {
        assert_eq!(site.applies(same, "--prune"), "No changes.\n");
    }
    site.package("team").has(json!({"version": 1, "credits": [{"per_seat": true, "rollover_cycles": 1}]}));

    let pruned = site.applies(&empty, "--prune");
    let kept = "Kept the package team, which is in use.\nKept the metric spend, which a budget or a package needs.\n";
    assert!(pruned.contains(kept) && pruned.ends_with("Made 4 change(s).\n"), "{pruned}");

    let copy = Site::with("packages: []");
    copy.applies(&exported, "--prune");
    assert_eq!(copy.export(), exported);
    let pruned = copy.applies(&empty, "--prune");
    assert!(pruned.starts_with("- delete package trial, unless it is in use\n"), "{pruned}");
    assert_eq!(copy.export(), empty);
}

#[test]
fn amounts_keep_every_digit_and_features_their_types() {
    const FILE: &str = "
metrics: [{name: calls}]
packages:
  - id: a
    currency: EUR
    fee: 123456789012.123456789
    prices: {calls: {per_unit: 0.000000000000000001}}
    features: {a.b: 0.10, big: 18446744073709551615, half: .5, n: 10, 'on': true, s: '0.10', t: 'true', w: 2.0}
";
    let site = Site::with(FILE);
    for site in [&site, &Site::with(&site.export())] {
        let package = site.package("a");
        package
            .has(json!({"fee": "123456789012.123456789", "prices": {"calls": {"per_unit": 1e-18, "currency": "EUR"}}}));
        let features =
            r#"{"a.b":0.10,"big":18446744073709551615,"half":0.5,"n":10,"on":true,"s":"0.10","t":"true","w":2.0}"#;
        assert!(package.text.contains(features), "{}", package.text);
        assert_eq!(site.applies(FILE, ""), "No changes.\n");
    }
    let changed = site.applies(&FILE.replace("s: '0.10'", "s: 0.10"), "");
    assert!(changed.contains(r#""s":"0.10""#) && changed.contains(r#""s":0.10"#), "{changed}");
}

#[test]
fn the_plan_says_when_an_edit_makes_a_version() {
    let site = Site::with(&format!("{METRICS}{PACKAGES}"));
    let renamed = PACKAGES.replace("id: pro,", "id: pro, name: Pro,");
    assert_eq!(site.applies(&renamed, ""), "~ update package pro\n    name: \"pro\" -> \"Pro\"\nMade 1 change(s).\n");
    site.package("pro").has(json!({"name": "Pro", "version": 1}));
    assert_eq!(
        site.applies(&renamed.replace("fee: 20", "fee: 25"), ""),
        "~ update package pro\n    fee: \"20\" -> \"25\"\n    this makes a new version, and subscribers keep theirs \
         until `snug meter migrate-package pro`\nMade 1 change(s).\n"
    );
    site.package("pro").has(json!({"fee": 25, "version": 2}));
}

#[test]
fn a_package_lets_go_of_a_metric_or_a_package_before_that_changes() {
    let site = Site::with(
        "metrics: [{name: gone}, {name: sold}]
packages:
  - {id: a, credits: [{metric: gone, units: 1}, {metric: sold, units: 1}]}
  - {id: b}
  - {id: t, trial: {days: 1, then: b}}",
    );
    let file = "metrics: [{name: sold, price: {per_unit: 1}}]
packages: [{id: b, trial: {days: 2}}, {id: t, trial: {days: 1, then: a}}, {id: a}]";
    let made = site.applies(file, "--prune");
    let changes: Vec<_> = made.lines().filter(|line| !line.starts_with(' ')).collect();
    let wanted = ["package a", "package t", "package b", "metric sold"].map(|name| format!("~ update {name}"));
    assert_eq!(changes[..4], wanted);
    assert_eq!(changes[4..], ["- delete metric gone, unless it has usage", "Made 5 change(s)."]);
    assert_eq!(site.applies(file, "--prune"), "No changes.\n");
}

#[test]
fn a_wrong_package_changes_nothing_and_names_its_line() {
    let site = Site::with(METRICS);
    let before = site.export();
    for (right, wrong, naming) in [
        ("then: free", "then: gratis", "line 2: its trial.then \"gratis\" is not one of"),
        ("spend, units: 1}", "spent, units: 1}", "line 3: its metric \"spent\" is not one of"),
        ("spend, units: 1}", "llm.tokens, units: 1}", "line 3: packages free: invalid_"),
        ("projects: 10", "projects: [1]", "line 4: features.projects must be a boolean, a number or text"),
        ("fee: 20", "fee: -1", "line 4: fee"),
        ("rollover_cycles: 1", "rollover_cycles: 13", "line 5: credits[0]"),
        ("id: enterprise", "id: team", "line 6: \"team\" is in packages twice"),
    ] {
        site.apply(&PACKAGES.replace(right, wrong), "").fails(1, naming);
    }
    site.apply(&format!("{PACKAGES}metrics: []"), "--prune").fails(1, "its metric \"spend\" is not one of");
    assert_eq!(site.export(), before);
}

#[test]
fn only_a_token_that_may_write_packages_exports_them() {
    let site = Site::with(&format!("{METRICS}{PACKAGES}"));
    for scope in ["", "meter:delegate", "meter:customers"] {
        let other = site.me.other(scope);
        assert_eq!(site.shared.cli(&other, "export").stdout, "plans: []\noverrides: []\n", "{scope}");
        apply(&site.shared, &other, PACKAGES, "").fails(1, "may not manage packages");
    }
    assert!(site.shared.cli(&site.me.other("meter:admin"), "export").stdout.contains("packages:\n- id: enterprise\n"));
}

#[test]
fn the_fields_that_follow_subscriptions_round_trip() {
    const FILE: &str = "
plans:
  - {id: bare, limits: &one {max_requests: 1, window_seconds: 1}, customer_prefix: ''}
  - {id: orgs, limits: *one, customer_prefix: 'org:'}
metrics:
  - {name: calls, nested: true, price: {per_unit: 1}}
  - name: spend
    sources: {metrics: [calls], measure: cost}
    wallet: true
    nested: true
    quota: {alert_on_credit_spent: true, tiers: {pro: {member: {soft_limit: 0.5, hard_limit: null}}}}
";
    let copy = Site::with(&Site::with(FILE).export());
    assert_eq!(copy.applies(FILE, ""), "No changes.\n");
    let prefix = |plan| copy.me.throttle("get", plan, json!({})).data()["customer_prefix"].clone();
    assert_eq!(["bare", "orgs"].map(prefix), ["", "org:"]);
    let quota = copy.me.meter("get", "spend", json!({})).data()["quota"].take();
    assert_eq!(quota["alert_on_credit_spent"], true);
    assert_eq!(quota["tiers"]["pro"]["member"], json!({"soft_limit": 0.5, "hard_limit": null}));

    let plain = FILE.replace(", customer_prefix: ''", "").replace("alert_on_credit_spent: true, ", "");
    assert!(copy.applies(&plain, "").ends_with("Made 2 change(s).\n"));
    assert_eq!((prefix("bare"), copy.applies(&plain, "")), (Value::Null, "No changes.\n".into()));
}
