//! What finance reads: sums by month, closes, a month as CSV, and the sender.

use super::*;

const DAY: u64 = 86_400;

#[test]
fn revenue_is_the_statements_lines_by_month_package_and_payment() {
    let mut deployment = on_postgres();
    let server = deployment.serve(&[], &[]);
    let shop = Shop::open(&User::new(&server));
    let max = shop.package(json!({"id": "max", "fee": 50, "tier": "pro"}));
    let free =
        shop.package(json!({"id": "free", "credits": [{"metric": shop.spend, "units": 1}], "waive_usage": true}));
    let subscribe = |id: &str, package: &str| {
        shop.call("PUT", &format!("customers/{id}/subscription"), json!({"package": package})).data()
    };
    let first = subscribe("a", &max)["statements"][0].clone();
    subscribe("a", &shop.pro);
    subscribe("b", &free);
    let voided = subscribe("c", &max)["statements"][0].clone();
    shop.call("DELETE", "customers/c/subscription", json!({})).data();
    for (user, units) in [("a", 35), ("b", 3)] {
        shop.backend.ingest(&shop.tokens, json!([{"user_id": user, "units": units, "allow_overage": true}]));
    }
    let charge =
        json!({"user_id": "b", "amount": 700, "currency": "JPY", "description": "Setup", "idempotency_key": "k"});
    shop.backend.meter("charge", "", charge).data();
    let pay = |statement: &Value, status| {
        let path = format!("statements/{}", statement["id"].as_str().unwrap());
        shop.call("PATCH", &path, json!({"payment": {"status": status}})).data()
    };
    pay(&first, "paid");
    pay(&voided, "void");
    deployment.postgres.as_mut().unwrap().set_clock_ahead(33 * DAY);
    let list = |fields| shop.call("GET", "statements", merged(json!({"all_users": true}), fields));
    until(60, "the cycles close", || list(json!({})).body["data"]["total"] == 5);
    let second = shop.call("GET", "statements", json!({"user_id": "a"})).data()["statements"][0].clone();
    assert_holds(&pay(&second, "failed"), &json!({"package": "max", "total": 55}));

    let [began, ended] = [&first, &second].map(|statement| statement["to"].as_str().unwrap()[..7].to_owned());
    let revenue = shop.call("GET", "revenue", json!({"first_month": began, "last_month": ended})).data();
    let rows = json!([
        {"currency": "JPY", "month": ended, "package": "free", "other": 700, "total": 700, "open": 700},
        {"currency": "USD", "month": began, "package": "max", "fees": 50, "total": 50, "paid": 50, "voided": 50},
        {"month": ended, "package": "free", "usage": 3, "credit": -1, "waivers": -2, "total": 0},
        {"month": ended, "package": "max", "fees": 0, "usage": 35, "failed": 35},
        {"month": ended, "package": shop.pro, "fees": 20, "failed": 20},
    ]);
    let dollars = json!({"fees": 70, "usage": 38, "credit": -1, "waivers": -2, "total": 105, "paid": 50, "failed": 55, "open": 0});
    let months = json!([{"month": began, "total": 0}, {"total": 700}, {"total": 50}, {"total": 55, "package": null}]);
    let packages = json!([{"total": 700}, {"total": 0}, {"package": "max", "total": 85, "month": null}, {"total": 20}]);
    assert_holds(
        &revenue,
        &json!({"rows": rows, "totals": [{"total": 700}, dollars], "months": months, "packages": packages}),
    );
    assert_eq!(shop.call("GET", "revenue", json!({})).data()["months"].as_array().unwrap().len(), 24);

    for (fields, total) in [
        (json!({"month": began}), 2),
        (json!({"month": ended, "payment": "open"}), 2),
        (json!({"payment": "failed"}), 1),
    ] {
        list(fields).has(json!({"total": total}));
    }
    list(json!({"payment": "late"})).fails(400, "invalid_value", "payment");
    list(json!({"month": "2026-13"})).fails(400, "invalid_value", "month");
    shop.call("GET", "revenue", json!({"first_month": "2020-01", "last_month": "2025-01"})).fails(
        400,
        "invalid_value",
        "60",
    );
}

#[test]
fn a_large_close_is_previewed_in_pages_and_downloads_whole_in_its_zones_month() {
    const USERS: usize = 250;
    for deployment in [Some(embedded()), Some(on_postgres()), on_citus()].into_iter().flatten() {
        let shared = Shared::start(deployment);
        let shop = Shop::open(&shared.user());
        let event = |number| json!({"user_id": format!("u{number:03}"), "units": 2, "timestamp": "2024-01-15T00:00:00Z", "allow_overage": true});
        // In small batches, since a call has a deadline, and other tests share the machine.
        for first in (0..USERS).step_by(10) {
            shop.backend.ingest(&shop.tokens, (first..first + 10).map(event).collect());
        }
        let january = json!({"from": "2024-01-01", "to": "2024-02-01", "timezone": "America/Los_Angeles"});
        let close = |fields| shop.call("POST", "statements", merged(january.clone(), fields));
        close(json!({"user_id": "u100"})).data();
        shop.call("GET", "statements", json!({"user_id": "u100", "month": "2024-01"})).has(json!({"total": 1}));

        let whole = json!({"total": USERS, "totals": [{"currency": "USD", "total": 2 * USERS}]});
        let (mut users, mut cursor) = (Vec::new(), json!(""));
        while !cursor.is_null() {
            let page = close(json!({"all_users": true, "dry_run": true, "preview_cursor": cursor})).has(whole.clone());
            users.extend(
                page["statements"].as_array().unwrap().iter().map(|it| it["user_id"].as_str().unwrap().to_owned()),
            );
            cursor = page["preview_cursor"].clone();
        }
        users.sort();
        assert_eq!(users, (0..USERS).map(|number| format!("u{number:03}")).collect::<Vec<_>>());
        shop.call("GET", "closes", json!({})).has(json!({"closes": []}));
        close(json!({"all_users": true})).has(json!({"total": USERS}));
        let closed = json!({"to": "2024-02-01T08:00:00Z", "timezone": "America/Los_Angeles", "finished": true});
        shop.call("GET", "closes", json!({})).has(json!({"closes": [closed]}));

        let month = json!({"all_users": true, "month": "2024-01"});
        let file =
            shop.call("GET", "statements", merged(month.clone(), json!({"format": "csv", "all_pages": true}))).text;
        let ids: std::collections::BTreeSet<_> = file.lines().filter_map(|row| row.split(',').nth(1)).collect();
        assert_eq!((file.lines().count(), ids.len()), (USERS + 1, USERS + 1));
        shop.call("GET", "statements", merged(month, json!({"all_pages": true}))).fails(
            400,
            "invalid_value",
            "format=csv",
        );
        let months = "--first-month 2024-01 --last-month 2024-01";
        shared
            .cli(&shop.admin, &format!("meter revenue {months}"))
            .prints(json!({"rows": [{"usage": 500, "package": null}]}));
    }
}

#[test]
fn a_packages_versions_count_their_subscribers_and_who_will_move() {
    for shop in shops_with_citus() {
        let subscribe = |id: &str| {
            shop.call("PUT", &format!("customers/{}{id}/subscription", shop.acme), json!({"package": shop.pro})).data()
        };
        let path = format!("packages/{}", shop.pro);
        let versions = || shop.call("GET", &format!("{path}/versions"), json!({}));
        ["a", "b", "c"].into_iter().for_each(|id| _ = subscribe(id));
        shop.call("DELETE", &format!("customers/{}b/subscription", shop.acme), json!({})).data();
        shop.call("DELETE", &format!("customers/{}c/subscription", shop.acme), json!({"when": "now"})).data();
        shop.call("PATCH", &path, json!({"fee": 25})).data();
        subscribe("d");
        let latest = json!({"package": {"version": 2, "fee": 25}, "subscribers": 1, "migrating": 0});
        let first = |migrating| json!({"package": {"version": 1, "fee": 20}, "subscribers": 2, "migrating": migrating});
        versions().has(json!({"versions": [latest, first(0)]}));
        shop.call("POST", &format!("{path}/migrate"), json!({})).data();
        versions().has(json!({"versions": [latest, first(1)]}));
    }
}

#[test]
fn the_sender_is_edited_field_by_field_and_is_part_of_the_file() {
    let shared = Shared::start(embedded());
    let (anyone, admin) = (shared.user(), shared.user().with_scope("admin"));
    let path = "/api/v1/meter/sender";
    let unset = anyone.get(path).has(json!({"name": ""}));
    assert!(!shared.cli(&admin, "export").stdout.contains("sender"));
    shared
        .cli(&admin, "meter update-sender --name 'Example Ltd' --address '1 Road\nVAT 2'")
        .prints(json!({"email": ""}));
    let stale = admin.with_header("if-match", unset["etag"].as_str().unwrap());
    stale.rest("PATCH", path, json!({"name": "Other"})).fails(412, "precondition_failed", "sender");
    admin.rest("PATCH", path, json!({"name": "a\nb"})).fails(400, "invalid_value", "name");

    let file = shared.deployment.dir.path().join("snug.yaml");
    std::fs::write(&file, shared.cli(&admin, "export").stdout).unwrap();
    let apply = || shared.cli(&admin, &format!("apply -f {}", file.display())).stdout;
    assert_eq!(apply(), "No changes.\n");
    shared
        .cli(&admin, "meter update-sender --clear address --note Thanks")
        .prints(json!({"name": "Example Ltd", "address": ""}));
    let applied = apply();
    assert!(applied.starts_with("~ update sender\n") && applied.contains("Made 1 change"), "{applied}");
    anyone.get(path).has(json!({"name": "Example Ltd", "address": "1 Road\nVAT 2", "note": ""}));
}

#[test]
fn a_payment_or_a_subscription_is_not_changed_from_a_stale_page() {
    for shop in shops() {
        let first = shop.subscribe(&shop.pro, json!({})).data();
        let path = format!("statements/{}", first["statements"][0]["id"].as_str().unwrap());
        let pay =
            |status| shop.call("PATCH", &path, json!({"payment": {"status": status}, "replaces": {"status": "open"}}));
        pay("paid").has(json!({"lines": [{"term_price": {"fee": 20, "seat_fee": 0, "interval": "month"}}]}));
        pay("void").fails(412, "precondition_failed", "payment");

        let backend = shop.backend.with_header("if-match", first["subscription_etag"].as_str().unwrap());
        let stale = Shop { backend, ..shop };
        stale.subscribe(&stale.pro, json!({"seats": 2})).data();
        stale.subscribe(&stale.pro, json!({"seats": 1})).fails(412, "precondition_failed", "subscription");
        stale.customer("DELETE", "/subscription", json!({})).fails(412, "precondition_failed", "subscription");
    }
}

#[test]
fn a_wallets_usage_downloads_by_group() {
    let shop = Shop::open(&EMBEDDED.user());
    let event = |user, units| json!({"user_id": user, "units": units, "timestamp": "2024-01-15T12:00:00Z", "allow_overage": true});
    let calls = shop.admin.metric(json!({"price": {"per_unit": 0.5}}));
    let spend = shop.admin.cost_budget(&[&calls], json!({"wallet": true}));
    shop.backend.ingest(&calls, json!([event("=a", 3), event("b", 1)]));
    let asked = json!({"all_users": true, "from": "2024-01-01", "format": "csv"});
    let file = |fields| shop.call("GET", &format!("metrics/{spend}/usage"), merged(asked.clone(), fields)).text;
    assert_eq!(file(json!({})), "start,group,value\n2024-01-15T00:00:00Z,,2\n");
    let rows = "start,group,value\n2024-01-15T00:00:00Z,'=a,1.5\n2024-01-15T00:00:00Z,(the rest),0.5\n";
    assert_eq!(file(json!({"group_by": "user", "limit": 1})), rows);
}
