use super::*;

#[test]
fn each_meter_verb_works() {
    let (me, name) = (EMBEDDED.user().with_scope("admin"), unique("m"));
    let snug = |line: &str| EMBEDDED.cli(&me, &format!("meter {line} --metric {name}"));
    snug("create-metric --window prepaid --soft-limit 1 --hard-limit 100000000000000.000000001 --dimension model --price 2 --tier pro=5/9").prints(json!({}));
    let updated = snug("update-metric --soft-limit none --currency EUR --tier free=1");
    updated
        .prints(json!({"quota": {"soft_limit": null, "tiers": {"pro": {"hard_limit": 9}, "free": {"hard_limit": 1}}}, "price": {"per_unit": 2}}));
    assert!(updated.stdout.contains("100000000000000.000000001"));
    snug("set-user --user a/b --tier pro").prints(json!({"tier": "pro"}));
    snug("grant --user a/b --units 1 --idempotency-key g").prints(json!({"total_granted": 1}));
    snug("ingest --user a/b --units 11 --idempotency-key k").prints(json!({"rejected": 1}));
    snug("ingest --units -1 --idempotency-key k").fails(1, "rejected_invalid");
    snug("ingest --units 8 --idempotency-key k --dimension model=a").prints(json!({"accepted": 1}));
    let id = snug("reserve --units 5 --ttl 60").prints(json!({}))["reservation_id"].clone();
    snug(&format!("commit --reservation-id {id} --actual-units 2 --record-usage --dimension model=b"))
        .prints(json!({"released_units": 3}));
    assert_eq!(snug("top --by model -o table").stdout, format!("a  8  {}\nb  2  {}\n", "█".repeat(40), "█".repeat(10)));
    assert!(snug("usage --group-by model -o table").stdout.ends_with("█\n\nTotal: 10\n"));
    snug("void --idempotency-key k -f").prints(json!({"voided": true}));
    snug("check").prints(json!({"current_usage": 2}));
    snug("alarms --all-users").prints(json!({"count": 1}));
    assert!(snug("report --format csv").stdout.ends_with(",2,4,EUR\n"));
    snug("list-users").prints(json!({"total": 1}));
    snug("delete-user --user a/b -f").prints(json!({"deleted": true}));
    snug("get-user --user a/b").fails(1, "not_found");
    snug("delete-metric -f").fails(1, "--with-usage");
    snug("delete-metric --with-usage -f").prints(json!({"deleted": true}));
    snug("get-metric").fails(1, "metric_not_found");
}
