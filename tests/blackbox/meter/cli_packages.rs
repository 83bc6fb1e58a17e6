//! Packages from the command line, and the options that they brought to other verbs.

use super::*;

/// A server with `tokens` at a cent each, and the wallet `spend`; and its admin.
pub fn shop() -> (Shared, User) {
    let shared = Shared::start(embedded());
    let me = crate::edits::staff(&shared.user());
    me.metric(json!({"name": "tokens", "dimensions": ["model"], "price": {"per_unit": 0.01}}));
    me.cost_budget(&["tokens"], json!({"name": "spend", "wallet": true}));
    (shared, me)
}

#[test]
fn options_write_every_field_of_a_package() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    let team = snug(
        "create-package team --name Team --fee 10.5 --seat-fee 30 --interval year --tier pro --platform-tier basic \
           --credit spend=20,per-seat,rollover=2 --factor tokens=0.8 --minimum 100 --minimum-wallet spend \
           --feature a=true --feature b=10 --feature c=0.10 --feature d=eu=1 --feature 'e=\"10\"'",
    );
    team.prints(json!({
        "name": "Team", "fee": 10.5, "seat_fee": 30, "interval": "year", "tier": "pro", "platform_tier": "basic",
        "credits": [{"metric": "spend", "units": 20, "per_seat": true, "rollover_cycles": 2}],
        "prices": {"tokens": {"factor": 0.8}}, "minimum": {"amount": 100, "wallet": "spend"},
        "features": {"a": true, "b": 10, "c": 0.1, "d": "eu=1", "e": "10"}, "version": 1,
    }));
    assert!(team.stdout.contains("\"c\": 0.10,"), "{team:?}");
    snug("create-package trial --waive-usage --trial-days 14 --trial-then team --price tokens=0.5").prints(
        json!({"waive_usage": true, "trial": {"days": 14, "then": "team"}, "prices": {"tokens": {"per_unit": 0.5}}}),
    );
    snug("create-package euro --currency EUR").prints(json!({"currency": "EUR"}));
    snug("get-package trial").prints(json!({"name": "trial"}));
    snug("list-packages -q team").prints(json!({"total": 1, "packages": [{"id": "team"}]}));
    let listed = snug("list-packages -o table").stdout;
    assert!(listed.starts_with("ID     NAME   VERSION  FEE") && listed.lines().count() == 4, "{listed}");

    snug("delete-package team -f").fails(1, "package_in_use");
    snug("delete-package trial").fails(2, "-f");
    snug("delete-package trial -f").prints(json!({"deleted": true}));
    snug("get-package trial").fails(1, "package_not_found");
    snug("create-package x --credit spend=1,000").fails(2, "METRIC=UNITS");
    snug("create-package x --price tokens=1 --factor tokens=2").fails(2, "more than one price");
    snug("create-package x --trial-then team").fails(1, "trial.days");
    snug("create-package x --fee 1,5").fails(1, "fee");
}

#[test]
fn an_update_of_a_package_keeps_what_it_does_not_name() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    me.metric(json!({"name": "images"}));
    let price = "{per_unit: 1, rules: [{when: {model: large}, per_unit: 0.123456789012345678}]}";
    std::fs::write(shared.deployment.dir.path().join("price.yaml"), price).unwrap();
    snug(
        "create-package pro --credit spend=20 --credit images=5 --price-file tokens=price.yaml --minimum 9 \
          --minimum-wallet spend --feature share=0.50 --feature old=x",
    )
    .prints(json!({"version": 1}));

    let same = snug("update-package pro --credit spend=20 --minimum 9 --feature new=1 --remove-feature old");
    same.prints(json!({"version": 1, "features": {"share": 0.5, "new": 1, "old": null}}));
    assert!(same.stderr.is_empty() && same.stdout.contains("0.50"), "{same:?}");
    let next = snug("update-package pro --credit spend=25 --price tokens=2 --minimum 10");
    next.prints(json!({
        "version": 2, "credits": [{"units": 25}, {"units": 5}], "minimum": {"amount": 10, "wallet": "spend"},
        "prices": {"tokens": {"per_unit": 2, "rules": [{"per_unit": "0.123456789012345678"}]}},
    }));
    assert!(next.stderr.contains("version 2, and subscribers keep theirs"), "{next:?}");
    snug("update-package pro --remove-credit spend --remove-price tokens --clear minimum")
        .prints(json!({"version": 3, "credits": [{"metric": "images"}], "prices": null, "minimum": null}));
    snug("migrate-package pro").prints(json!({"version": 3}));
    snug("update-package pro").fails(2, "nothing to change");
    snug("update-package pro --remove-credit spend").fails(1, "no credit \"spend\"");
}

#[test]
fn a_users_own_price_can_be_a_factor() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    snug("create-price --metric tokens --factor 0.8").fails(2, "--user");
    snug("create-price --metric tokens --user acme --factor 0.8 --price 1").fails(2, "cannot be used with");
    snug("create-price --metric tokens --user acme --factor 0.8").prints(json!({"factor": 0.8}));
    assert!(snug("list-prices --metric tokens --user acme -o table").stdout.contains(" 0.8 "));
    me.ingest("tokens", json!([{"user_id": "acme", "units": 1000}]));
    snug("upcoming acme").prints(json!({"statements": [{"total": 8}]}));
}

#[test]
fn a_quotas_options_set_the_credit_alarm_and_a_tiers_members() {
    let (shared, me) = shop();
    let snug = |line: &str| shared.cli(&me, &format!("meter {line}"));
    snug("update-metric --name spend --alert-on-credit-spent")
        .prints(json!({"quota": {"alert_on_credit_spent": true}}));
    let pro = |tier| json!({"quota": {"tiers": {"pro": tier}}});
    snug("create-metric --name calls --nested --tier pro=100 --tier-member pro=5/10")
        .prints(pro(json!({"hard_limit": 100, "member": {"soft_limit": 5, "hard_limit": 10}})));
    snug("update-metric --name calls --tier pro=200")
        .prints(pro(json!({"hard_limit": 200, "member": {"hard_limit": 10}})));
    snug("update-metric --name calls --tier-member pro=20")
        .prints(pro(json!({"hard_limit": 200, "member": {"soft_limit": null, "hard_limit": 20}})));
}
