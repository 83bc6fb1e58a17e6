//! Billing from the command line.

use super::*;

const PRICE: &str = "\
per_unit: 0.123456789012345678
rules:
  - {when: {version: 4.10}, per_unit: 2.5e-1}
";

#[test]
fn each_billing_verb_works() {
    let shared = Shared::start(embedded());
    let me = shared.user().with_scope("admin");
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    let write = |name: &str, text: &str| std::fs::write(shared.deployment.dir.path().join(name), text).unwrap();
    write("price.yaml", PRICE);
    let created =
        snug("create-metric --name tokens --nested --dimension version --price-file price.yaml --currency EUR");
    assert!(created.stdout.contains("0.123456789012345678"), "{created:?}");
    snug("create-metric --name spend --nested --source tokens --measure cost --currency EUR --wallet --hard-limit 9 --member 1/8")
        .prints(json!({"sources": {"currency": "EUR"}, "quota": {"member": {"soft_limit": 1, "hard_limit": 8}}}));

    let own = snug("create-price --metric tokens --user acme --price 1 --effective-from 2100-01-01")
        .prints(json!({"currency": "EUR"}));
    assert!(snug("list-prices --metric tokens --user acme -o table").stdout.contains("2100-01-01T00:00:00Z"));
    snug(&format!("delete-price --metric tokens --id {} -f", own["id"])).prints(json!({"deleted": true}));
    snug("grant --metric spend --user acme --units 3 --idempotency-key g --expires-at 2100-01-01 --priority 1")
        .prints(json!({}));

    snug("check --metric tokens --user acme/ada --planned-units 33 --dimension version=4.10")
        .prints(json!({"allowed": false}));
    let held = snug("reserve --metric spend --user acme/ada --event 'tokens 20 version=4.10'")
        .prints(json!({"reserved_units": 5}));
    write("used.json", r#"[{"metric": "tokens", "units": 4, "dimensions": {"version": 4.10}}]"#);
    snug(&format!("commit --metric spend --reservation-id {} --events-file used.json", held["reservation_id"]))
        .prints(json!({"committed_units": 1}));
    snug("reserve --metric spend --events-file price.yaml").fails(1, "a list of events");
    snug("list-grants --metric spend --user acme").prints(json!({"grants": [{"remaining": 2}]}));
    snug("void-grant --metric spend --user acme --idempotency-key g -f").prints(json!({"taken_back": 2}));
}

const PERIOD: &str = "\
For        acme
Period     2025-02-01 to 2025-02-28 (Europe/Paris)
";
const LINES: &str = "
Item                                                 Units     Amount
─────────────────────────────────────────────────────────────────────
tokens                                           1,500,000   3,000.00
  1,500,000 × 0.002 = 3,000
Adjustment to tokens, 2025-01-01 to 2025-01-31         250       0.50
Outage, YYYY-MM-DD                                              -2.50
─────────────────────────────────────────────────────────────────────
Total, USD                                                   2,998.00
";

#[test]
fn a_statement_is_a_table_that_one_could_send() {
    let shared = Shared::start(embedded());
    let me = shared.user().with_scope("admin");
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    let close = |period: &str| snug(&format!("close-statements --user acme --timezone Europe/Paris {period}"));
    me.metric(json!({"name": "tokens", "price": {"per_unit": 0.002}}));
    close("--from 2025-01-01 --to 2025-02-01").prints(json!({"total": 0}));
    let event = |units: i64, at: &str| json!({"user_id": "acme", "units": units, "timestamp": at});
    me.ingest("tokens", json!([event(250, "2025-01-31T22:59:59Z"), event(1_500_000, "2025-01-31T23:00:00Z")]));
    let charge =
        snug("charge --user acme --amount -2.50 --description Outage --idempotency-key ticket").prints(json!({}));
    let charged_at: jiff::Timestamp = charge["created_at"].as_str().unwrap().parse().unwrap();
    let day = jiff::tz::TimeZone::get("Europe/Paris").unwrap().to_datetime(charged_at).date();
    let lines = LINES.replace("YYYY-MM-DD", &day.to_string());

    let preview = close("--from 2025-02-01 --to 2025-03-01 --dry-run -o table").stdout;
    assert!(preview.starts_with(&format!("Statement  (a preview)\n{PERIOD}{lines}")), "{preview}");
    let id = close("--from 2025-02-01 --to 2025-03-01").prints(json!({}))["statements"][0]["id"].take();
    let shown = snug(&format!("get-statement --id {id} -o table")).stdout;
    assert_eq!(shown, format!("Statement  {}\nNumber     1\n{PERIOD}Payment    open\n{lines}", id.as_str().unwrap()));
    let in_utc = snug(&format!("get-statement --id {id} --timezone UTC -o table")).stdout;
    assert!(in_utc.contains("2025-01-31 23:00:00 until 2025-02-28 23:00:00 (UTC)"), "{in_utc}");
    assert_eq!(snug(&format!("get-statement --id {id} --format csv")).stdout.lines().count(), 4);
}
