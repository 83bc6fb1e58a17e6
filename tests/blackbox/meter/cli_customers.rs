//! Customers, their subscriptions and their statements from the command line.

use super::cli_packages::shop;
use super::*;

/// Each row must be in the table, however wide its columns are.
#[track_caller]
fn shows(ran: &Ran, rows: &[&str]) {
    let found: Vec<_> = ran.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in rows {
        assert!(found.iter().any(|line| line == row), "wanted {row:?}:\n{}{}", ran.stdout, ran.stderr);
    }
}

/// As a statement in UTC shows it.
fn clock(time: &Value) -> String {
    time.as_str().unwrap()[..19].replace('T', " ")
}

#[test]
fn a_subscription_is_tried_made_changed_and_cancelled() {
    let (shared, admin) = shop();
    shared.cli(&admin, "meter create-package team --seat-fee 30").prints(json!({}));
    shared.cli(&admin, "meter update-package team --seat-fee 40").prints(json!({"version": 2}));
    let me = admin.with_scope("meter:customers");
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));

    let tried = snug("subscribe acme team --seats 5 --dry-run -o table");
    shows(&tried, &["Package team, version 2, 5 seats", "Total, USD 200.00", "A dry run: nothing was changed."]);
    snug("get-customer acme").fails(1, "not_found");
    snug("subscribe acme team --seats 5 --version 1")
        .prints(json!({"subscription": {"version": 1, "seats": 5}, "statements": [{"number": 1, "total": 150}]}));
    let fewer = snug("subscribe acme team --seats 2").prints(json!({"subscription": {"seats": 5}, "statements": []}));
    let end = fewer["subscription"]["paid_until"].as_str().unwrap();
    assert_eq!(fewer["subscription"]["pending"], json!({"package": "team", "seats": 2, "at": end}));
    shows(&snug("cancel acme -o table"), &[&format!("Pending no package, from {end}"), "This bills nothing now."]);
    snug("cancel acme --when now --dry-run").prints(json!({"statements": [{"id": null, "total": -150}]}));
    snug("cancel acme --when now --no-prorate").prints(json!({"subscription": null, "statements": []}));

    let anchor = ago(-3 * 86_400);
    snug(&format!("subscribe beta team --billing-anchor {anchor}"))
        .prints(json!({"subscription": {"cycle_end": anchor}}));
    snug("subscribe beta team --seats 3 --when term_end").prints(json!({"subscription": {"pending": {"at": anchor}}}));
    snug("list-customers --package team").prints(json!({"total": 1, "customers": [{"id": "beta"}]}));
    let first = snug("list-customers --page-size 1").prints(json!({"customers": [{"id": "acme"}]}));
    snug(&format!("list-customers --cursor {}", first["next_cursor"])).prints(json!({"customers": [{"id": "beta"}]}));
    shows(&snug("list-customers -o table"), &[&format!("beta team 1 {anchor} false")]);
    snug("subscribe acme absent").fails(1, "package_not_found");
    snug("subscribe acme/ada team").fails(1, "has no /");
    snug("subscribe acme team --when later").fails(2, "term_end");
}

#[test]
fn an_update_of_a_customer_keeps_what_it_does_not_name() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    snug("update-customer acme --name Acme --email a@example.com --metadata crm=007")
        .prints(json!({"name": "Acme", "email": "a@example.com", "metadata": {"crm": "007"}}));
    me.rest("PATCH", "/api/v1/meter/customers/acme", json!({"metadata": {"crm": "007", "own": {"share": 0.5}}})).data();
    let changed = snug("update-customer acme --metadata po=1 --remove-metadata crm --clear email")
        .prints(json!({"name": "Acme", "email": null}));
    assert_eq!(changed["metadata"], json!({"own": {"share": 0.5}, "po": "1"}));
    assert_eq!(snug("get-customer acme").prints(json!({})), changed);
    me.ingest("tokens", json!([{"user_id": "walk-in", "units": 1}]));
    snug("update-customer walk-in --metadata a=b").prints(json!({"metadata": {"a": "b"}}));
    snug("update-customer acme").fails(2, "nothing to change");
}

#[test]
fn a_suspended_customers_usage_is_reported_as_such() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    std::fs::write(shared.deployment.dir.path().join("used.csv"), "user_id,units\nacme,1\nbeta,2\n").unwrap();
    snug("suspend acme").prints(json!({"suspended": true}));
    let loaded = snug("ingest --metric tokens --file used.csv");
    loaded.prints(json!({"accepted": 1, "rejected": 1}));
    assert!(loaded.stderr.contains("line 2: rejected_quota: its customer is suspended\n"), "{loaded:?}");
    snug("ingest --metric tokens --user acme --units 1 --idempotency-key k")
        .prints(json!({"results": [{"status": "rejected_quota", "reason": "suspended"}]}));
    shows(&snug("check --metric tokens --user acme -o table"), &["allowed false", "reason suspended"]);
    snug("resume acme").prints(json!({"suspended": false}));
    snug("ingest --metric tokens --file used.csv").prints(json!({"accepted": 1, "duplicates": 1}));
}

#[test]
fn a_fees_statement_shows_its_number_span_and_payment_as_a_table_and_as_csv() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    snug("create-package team --seat-fee 300").prints(json!({}));
    let statement = snug("subscribe =acme team --seats 5").prints(json!({}))["statements"][0].take();
    let (id, fee) = (statement["id"].as_str().unwrap(), &statement["lines"][0]);
    snug(&format!("set-payment {id} paid --reference in_1042"))
        .prints(json!({"payment": {"status": "paid", "reference": "in_1042"}}));
    let [from, to] = [&fee["from"], &fee["to"]].map(clock);
    let (date, line) = (format!("Date {from} (UTC)"), format!("Fee for team, 5 seats, {from} until {to} 1,500.00"));
    shows(&snug(&format!("get-statement --id {id} -o table")), &["Number 1", &date, "Payment paid (in_1042)", &line]);
    shows(&snug(&format!("set-payment {id} failed -o table")), &["Payment failed"]);
    snug(&format!("set-payment {id} late")).fails(2, "open, paid, failed, void");

    let csv = snug(&format!("get-statement --id {id} --format csv")).stdout;
    let [header, row] = csv.lines().collect::<Vec<_>>()[..] else { panic!("{csv}") };
    assert!(header.ends_with(",units,amount,currency,number,package,seats,line_from,line_to,payment"), "{csv}");
    let cells: Vec<_> = row.split(',').collect();
    assert_eq!([cells[1], cells[4], cells[10], cells[17]], ["'=acme", "fee", "1500.00", "failed"]);
    assert_eq!(cells[12..15], ["1", "team", "5"]);
    let time = |text: &str| text.parse::<jiff::Timestamp>().unwrap();
    assert_eq!([cells[15], cells[16]].map(time), ["from", "to"].map(|end| time(fee[end].as_str().unwrap())));
}

#[test]
fn a_table_explains_each_kind_of_line_that_a_package_brings() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    let steps = "steps: [{up_to: 1000, per_unit: 0}, {per_unit: 0.01, flat: 2}]";
    me.metric(json!({"name": "calls", "price": {"per_unit": 1}}));
    std::fs::write(shared.deployment.dir.path().join("steps.yaml"), steps).unwrap();
    for line in [
        "create-package big --minimum 100 --price-file calls=steps.yaml",
        "create-package free --waive-usage",
        "create-package pro --fee 20",
        "create-package cheap --fee 5",
        "subscribe a big",
        "grant --metric spend --user a --units 3 --idempotency-key g --description Welcome",
        "ingest --metric tokens --user a --units 500 --idempotency-key 1",
        "ingest --metric calls --user a --units 1500 --idempotency-key 2",
        "subscribe b free",
        "ingest --metric tokens --user b --units 500 --idempotency-key 3 --allow-overage",
        "subscribe c pro",
    ] {
        snug(line).prints(json!({}));
    }
    let rows = [
        "Statement (a preview)",
        "calls 1,500 7.00",
        "1,000 × 0 = 0",
        "500 × 0.01 + 2 = 7",
        "Paid from credit (spend) -3.00",
        "Welcome: -3",
        "Usage short of the minimum 88.00",
        "Total, USD 97.00",
    ];
    shows(&snug("upcoming a -o table"), &rows);
    shows(&snug("upcoming b -o table"), &["Usage waived -5.00", "Total, USD 0.00"]);
    let lowered = snug("subscribe c cheap --when now -o table");
    shows(&lowered, &["Balance carried to the next statement 15.00", "Total, USD 0.00"]);
    assert!(lowered.stdout.contains("\nUnused time on pro, 1 seat, "), "{lowered:?}");
    shows(&snug("upcoming c -o table"), &["Balance from the last statement -15.00"]);
}

#[test]
fn a_table_names_an_adjustment_that_has_no_metric_and_a_charge_that_has_no_date() {
    let (from, to) = ("2025-01-01T00:00:00Z", "2025-02-01T00:00:00Z");
    let lines = json!([
        {"kind": "adjustment", "metric": null, "description": "minimum", "from": from, "to": to, "amount": -4},
        {"kind": "charge", "description": "Outage", "amount": -2},
    ]);
    let statement = json!({"id": "s", "from": from, "to": to, "timezone": "UTC", "lines": lines});
    let url = http_server(move |_, _| (200, json!({"status": 200, "data": statement}).to_string()));
    let shown = EMBEDDED.cli(&EMBEDDED.user(), &format!("meter get-statement --id s -o table --api-url {url}"));
    shows(&shown, &["Adjustment to the minimum, 2025-01-01 to 2025-01-31 -4", "Outage -2"]);
}

#[test]
fn a_charge_has_the_last_statements_currency_and_can_be_taken_back() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    snug("create-package euro --fee 9 --currency EUR").prints(json!({}));
    snug("subscribe acme euro").prints(json!({}));
    snug("charge --user acme --amount 4 --description Setup --idempotency-key k").prints(json!({"currency": "EUR"}));
    snug("upcoming acme").prints(json!({"statements": [{"total": 13}]}));
    snug("void-charge --user acme --idempotency-key k").fails(2, "-f");
    snug("void-charge --user acme --idempotency-key k -f").prints(json!({"voided": true}));
    snug("upcoming acme").prints(json!({"statements": [{"total": 9}]}));
    snug("void-charge --user acme --idempotency-key other -f").fails(1, "not_found");
}
