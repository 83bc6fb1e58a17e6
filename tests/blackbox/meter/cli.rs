use super::*;

#[test]
fn each_meter_verb_works() {
    let me = EMBEDDED.user().with_scope("admin");
    let name = unique("m");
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

#[test]
fn a_change_says_what_it_drops() {
    let admin = EMBEDDED.user().with_scope("admin");
    let metric = admin.metric(json!({"quota": {"tiers": {"pro": {}, "free": {}, "unused": {}}}}));
    let snug = |line: &str| EMBEDDED.cli(&admin, &format!("meter {line} --metric {metric}"));
    assert_eq!(snug("set-user --user a --tier pro --hard-limit 5 --soft-limit none").stderr, "");
    let kept = snug("update-user --user a --billing-anchor 2026-01-31T09:00:00Z --clear hard_limit");
    assert!(
        !kept
            .prints(json!({"tier": "pro", "billing_anchor": "2026-01-31T09:00:00Z"}))
            .to_string()
            .contains("hard_limit")
    );
    let replaced = snug("set-user --user a --tier pro");
    assert!(
        replaced.stderr.starts_with("dropped soft_limit (none), billing_anchor (2026-01-31T09:00:00Z);"),
        "{replaced:?}"
    );
    snug("update-user --user b --tier pro").prints(json!({}));
    snug("update-user --user c --tier free").prints(json!({}));

    let path = EMBEDDED.deployment.dir.path().join(unique("file"));
    std::fs::write(&path, format!("metrics: [{{name: {metric}}}]")).unwrap();
    let planned = EMBEDDED.cli(&admin, &format!("apply --dry-run -f {}", path.display())).stdout;
    assert!(planned.contains("2 users are on the removed tier \"pro\""), "{planned}");
    assert_eq!(planned.matches("on the removed tier").count(), 2);
    assert!(snug("update-metric --remove-tier free").stderr.starts_with("1 user is on the removed tier \"free\""));
    snug("update-user --user c --hard-limit 3").prints(json!({"tier": "free", "hard_limit": 3}));
    snug("update-metric --remove-tier free").fails(1, "no tier");
    EMBEDDED.cli(&admin, "meter erase --user nobody").fails(2, "-f");
    EMBEDDED.cli(&admin, "meter erase --user nobody -f").prints(json!({"erased": true}));
}

#[test]
fn an_export_of_events_is_read_back_as_the_same_events() {
    let admin = EMBEDDED.user().with_scope("admin");
    let metric = admin.metric(json!({"dimensions": ["units", "User ID", "a.b"]}));
    let texts = ["=1+1", "'quoted", " padded ", "-1,\"a\"", "é;", " @x"];
    let event = |text| json!({"units": "0.000000001", "user_id": text, "idempotency_key": text, "dimensions": {"units": text, "User ID": text, "a.b": text}});
    admin.ingest(&metric, texts.map(event).into());
    admin.meter("void", &metric, json!({"user_id": "é;", "idempotency_key": "é;"})).data();
    let path = EMBEDDED.deployment.dir.path().join(unique("file"));
    let load = |text: &str| {
        std::fs::write(&path, text).unwrap();
        EMBEDDED.cli(&admin, &format!("meter ingest --file {}", path.display()))
    };
    for format in ["csv", "jsonl"] {
        let line = format!("meter events --metric {metric} --all-users --all --page-size 4 --format {format}");
        let exported = EMBEDDED.cli(&admin, &line).stdout;
        assert_eq!(exported.contains(",'=1+1,"), format == "csv");
        let loaded = load(&exported);
        loaded.prints(json!({"accepted": 0, "duplicates": texts.len()}));
        assert_eq!(loaded.stderr, "");
        load(&exported.replacen("0.000000001", "2", 1)).fails(1, "differ");

        let copy = admin.metric(json!({"dimensions": ["units", "User ID", "a.b"]}));
        std::fs::write(&path, exported.replace(&metric, &copy)).unwrap();
        EMBEDDED
            .cli(&admin, &format!("meter ingest --file {}", path.display()))
            .prints(json!({"accepted": texts.len()}));
        assert_eq!(EMBEDDED.cli(&admin, &line.replace(&metric, &copy)).stdout, exported.replace(&metric, &copy));
        admin.meter("usage", &copy, json!({"all_users": true})).has(json!({"total": 5e-9}));
    }
}

#[test]
fn a_file_that_leaves_an_option_out_turns_it_off() {
    let admin = EMBEDDED.user().with_scope("admin");
    let metric = admin.metric(json!({"delegates_only": true}));
    let path = EMBEDDED.deployment.dir.path().join(unique("file"));
    std::fs::write(&path, format!("metrics: [{{name: {metric}}}]")).unwrap();
    let apply = || EMBEDDED.cli(&admin, &format!("apply -f {}", path.display())).stdout;
    assert!(apply().contains("delegates_only: true -> null"));
    assert_eq!(apply(), "No changes.\n");
}
